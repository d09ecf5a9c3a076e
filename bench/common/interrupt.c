#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

/* Atomic, since a signal may come to any thread. */
static atomic_bool is_asked;

static void note_signal(int number) {
    if (!atomic_exchange(&is_asked, true)) return;
    signal(number, SIG_DFL);
    raise(number);
}

void interrupt_watch(void) {
    /* SA_RESTART: a write that the signal meets goes on, so that no output is cut short. */
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigemptyset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool interrupt_is_asked(void) { return atomic_load(&is_asked); }
