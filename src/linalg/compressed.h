/* Sparse matrices in compressed rows, with no zeros and no repeated positions. */
#ifndef C3L_LINALG_COMPRESSED_H
#define C3L_LINALG_COMPRESSED_H

#include "core/sparse_ops.h"
#include "linalg/algebra.h"

#include <c3l/sparse.h>

/* The arguments of c3l_model_set_sparse. */
typedef struct sparse_arrays {
    c3l_sparse_layout layout;
    int64_t base;
    c3l_array row_indices, column_indices, values;
} sparse_arrays;

/* What these return is lasting, and has no `starts` once the error is set. `width` numbers make a
 * value. All are on the host, but for the result of `compressed_upload`. */
compressed compressed_new(backend *be, int64_t rows, int64_t cols, int64_t count, int width);
void compressed_discard(backend *be, compressed A);

/* Checks the indices and the values, naming `name`. */
compressed compressed_from_arrays(backend *cpu, const char *name, int64_t rows, int64_t cols,
                                  sparse_arrays given);
compressed compressed_from_dense(backend *cpu, matrix dense);
compressed compressed_from_diagonal(backend *cpu, matrix entries);
compressed compressed_transpose(backend *cpu, compressed A);
compressed compressed_upload(backend *be, compressed host, int width);

/* Writes the entries into a host matrix of zeros. */
void compressed_expand(compressed A, matrix dense);
double compressed_entry(compressed A, int64_t row, int64_t col);

bool compressed_equal(compressed A, compressed B);

#endif
