/* Lets a program answer Ctrl-C by keeping what it has finished. */
#ifndef INTERRUPT_H
#define INTERRUPT_H

#include <stdbool.h>

/* From here on, the first SIGINT or SIGTERM only asks the program to stop. A second one, of either
 * kind and a moment later, ends the process as that signal does by default. */
void interrupt_watch(void);

/* Whether the first has come. Any thread may ask. */
bool interrupt_is_asked(void);

#endif
