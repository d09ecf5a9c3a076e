/* A file that is written whole or not at all. Its contents wait in memory until the commit, so a
 * program that dies before then leaves the old file, and no litter. */
#ifndef OUTPUT_FILE_H
#define OUTPUT_FILE_H

#include <stdbool.h>
#include <stdio.h>

/* Write to `stream`; the rest is private. The struct may not move while it is open. */
typedef struct {
    FILE *stream;
    const char *path;
    char *target; /* the regular file to replace; NULL when the stream goes straight out */
    char *contents;
    size_t bytes;
} output_file;

/* Fails if the path can't be written, so open before long work. "-" is standard output, which like
 * a pipe or a device is written as the program goes. `path` must outlive the file.
 * This and the commit say why on standard error when they return false. */
bool output_file_open(output_file *file, const char *path);

/* Either one ends the file. */
bool output_file_commit(output_file *file);
void output_file_discard(output_file *file);

#endif
