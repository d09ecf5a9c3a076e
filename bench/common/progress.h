/* One line of progress on standard error, shown only when that is a terminal. */
#ifndef PROGRESS_H
#define PROGRESS_H

/* Shows the share done (0 to 1), the time left, and a label; at most ten times a second. The time
 * counts from the first call. */
__attribute__((format(printf, 2, 3))) void progress_show(double share_done, const char *format,
                                                         ...);

/* Erases the line: call it before printing anything else. */
void progress_clear(void);

/* A clock that only goes forward, for differences. */
double progress_clock_seconds(void);

#endif
