/* Numbers as spreadsheets write them: either decimal mark, with the other between thousands. */
#ifndef CSV_NUMBER_H
#define CSV_NUMBER_H

#include <stdbool.h>

enum { CSV_NUMBER_BYTES = 400 }; /* room for the largest double written out in full */

typedef struct {
    double value;
    char plain[CSV_NUMBER_BYTES]; /* the same digits, with a decimal point and no grouping */
} csv_number;

/* Whether the cell is a finite number when `decimal_mark` is '.' or ','. */
bool csv_number_parse(const char *cell, char decimal_mark, csv_number *number);

/* The only decimal mark that makes the cell a number; 0 if both or neither do. */
char csv_number_mark(const char *cell);

#endif
