/* The lists of entries that the readers of sparse matrices fill. */
#ifndef C3L_IO_SPARSE_H
#define C3L_IO_SPARSE_H

#include "io/arrays.h"

/* Gives `array` an empty list for a matrix of this shape, with space for `most` entries. */
bool sparse_allocate(io_array *array, io_shape shape, int64_t most, io_error *error);

/* For a position within the shape, while there is space. */
static inline void sparse_add(io_sparse *list, int64_t row, int64_t column, double value) {
    list->row_of[list->count] = (int32_t)row;
    list->column_of[list->count] = (int32_t)column;
    list->values[list->count++] = value;
}

/* Replaces an array's list, if it has one, by a dense matrix. */
bool sparse_expand(io_array *array, io_error *error);
bool sparse_check_finite(const io_sparse *list, io_error *error);

#endif
