/* Numbers as spreadsheets write them: either decimal mark, with the other between thousands. */
#ifndef CSV_NUMBER_H
#define CSV_NUMBER_H

#include <stdbool.h>

/* The cell's value when `decimal_mark` is '.' or ','; NaN unless it is a finite number. */
double csv_number(const char *cell, char decimal_mark);

/* Whether it is one with either mark. */
bool csv_is_number(const char *cell);

/* Whether the cell stands for a missing or infinite value, as programs write those. */
bool csv_is_gap(const char *cell);

#endif
