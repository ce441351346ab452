/* The block of numbers in a table, without the titles, headings and row labels around it. */
#ifndef C3L_IO_TEXT_CSV_GRID_H
#define C3L_IO_TEXT_CSV_GRID_H

#include "io/text/csv_dialect.h"
#include "io/text/rounding.h"

typedef struct csv_grid {
    double *values; /* row-major; the caller frees them, even after a failure */
    int64_t rows, columns;
    int64_t first_line;
    digit_tally digits;
    bool may_have_header;  /* the first row is like 0,1,2, and there are more */
    bool has_zero_decimal; /* some number is like 1,0 */
} csv_grid;

/* Stops as soon as it is plain that there are more than `most` rows or columns, unless that is 0.
 */
bool csv_grid_read(const char *path, csv_dialect dialect, int64_t most, csv_grid *grid,
                   io_error *error);

#endif
