#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "progress.h"

/* timeout(1) and launchers send one signal twice, to a process and to its group. */
static const long long echo_ms = 100;

/* When the first came, or 0. Atomic, since a signal may come to any thread. */
static atomic_llong first_ms;

static void note_signal(int number) {
    long long now = (long long)(1e3 * progress_clock_seconds()), first = 0;
    if (atomic_compare_exchange_strong(&first_ms, &first, now) || now - first < echo_ms) return;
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

bool interrupt_is_asked(void) { return atomic_load(&first_ms) != 0; }
