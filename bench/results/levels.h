/* Which level of memory a row ran from. The cache sizes that a system reports are only a hint, and
 * in a virtual machine often wrong, so the speed of the row's ceiling has to confirm them. */
#ifndef LEVELS_H
#define LEVELS_H

#include "row.h"

/* Each row comes with the first level that its caches say should hold it. Where the speed of its
 * traffic says otherwise, this makes it LEVEL_BETWEEN. Only the rows of one run judge each other.
 */
void levels_confirm(result_row *rows, size_t count, bool only_format_1);

/* For the confirmed rows of one run: whether a larger size than this row's would add nothing. */
bool levels_has_flattened(const result_set *run, const result_row *row);

#endif
