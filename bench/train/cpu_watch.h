/* Threads meet several times in a step of microseconds, so one that has lost its CPU to another
 * program stalls them all: training can take twenty times as long as on one thread. The watch
 * notices that, and has one thread do every part of the work, which gives the same results. */
#ifndef CPU_WATCH_H
#define CPU_WATCH_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint32_t threads;
    double wall_seconds, cpu_seconds; /* at the last look */
    bool gave_way;
} cpu_watch;

/* While they are not allowed, every parallel region of the program runs on one thread. */
void cpu_watch_allow_threads(bool allowed);

/* A watch of one thread does nothing. */
cpu_watch cpu_watch_start(uint32_t threads);

/* Cheap enough for every step. */
void cpu_watch_check(cpu_watch *watch);

#endif
