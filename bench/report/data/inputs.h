/* Reads the files that the command line names. Both exit on one that can't be read. */
#ifndef INPUTS_H
#define INPUTS_H

#include "results/row.h"

/* The argument is FILE or NAME=FILE. */
void inputs_load(const char *argument, result_set *set);

/* Marks the rows so far as the user's, and adds those of the other results files in a folder. */
void inputs_add_company(const char *folder, result_set *set);

#endif
