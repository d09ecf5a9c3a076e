#include "progress.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "platform.h"

static const double seconds_between_lines = 0.1;
static const double seconds_before_estimate = 1;

static double first_call, last_line;
static bool is_showing;

double progress_clock_seconds(void) { return 1e-9 * (double)gradstep_platform_clock_ns(); }

/* A line that wraps can't be erased. */
static int usable_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

static int format_estimate(char *line, size_t bytes, double share_done, double elapsed) {
    if (share_done < 0.001 || share_done > 1 || elapsed < seconds_before_estimate)
        return snprintf(line, bytes, "%3.0f%%  ", 100 * share_done);
    long left = (long)(elapsed * (1 - share_done) / share_done) + 1;
    return snprintf(line, bytes, "%3.0f%%  %ld:%02ld left  ", 100 * share_done, left / 60,
                    left % 60);
}

void progress_show(double share_done, const char *format, ...) {
    double now = progress_clock_seconds();
    if (first_call == 0) first_call = now;
    if (now - last_line < seconds_between_lines) return;
    last_line = now;
    if (!isatty(STDERR_FILENO)) return;

    char estimate[48] = "", label[256];
    int used = format_estimate(estimate, sizeof estimate, share_done, now - first_call);
    va_list values;
    va_start(values, format);
    vsnprintf(label, sizeof label, format, values);
    va_end(values);
    fprintf(stderr, "\r%s%.*s\033[K", estimate, usable_columns() - used, label);
    is_showing = true;
}

void progress_clear(void) {
    if (!is_showing) return;
    fputs("\r\033[K", stderr);
    is_showing = false;
    last_line = 0;
}
