/* Where a table's header is, below any titles, and what it calls the columns. */
#ifndef C3L_IO_TEXT_CSV_HEADER_H
#define C3L_IO_TEXT_CSV_HEADER_H

#include "io/text/csv_dialect.h"

typedef struct csv_header {
    csv_dialect dialect;
    int64_t line;   /* the last that is not of values, or 0 */
    bool has_names; /* if not, they are 1, 2, ... */
    bool is_quoted; /* as R writes it */
    io_texts names;
    io_texts first_row; /* below the header, with a cell for each name */
} csv_header;

/* As strcasecmp, but "Loss weight" and "lossWeight" are "loss_weight" too. */
int csv_compare_names(const char *one, const char *other);

/* As table_open and table_open_series describe it. Free the header even after a failure. */
bool csv_header_find(const char *path, const char *key, bool is_one_column, csv_header *header,
                     io_error *error);
void csv_header_free(csv_header *header);

#endif
