/* The border between callers' arrays and a back end's matrices. A failure names the array. */
#ifndef C3L_CORE_ARRAYS_H
#define C3L_CORE_ARRAYS_H

#include "core/context.h"

typedef enum vector_reading { VECTOR_IS_COLUMN, VECTOR_IS_ROW } vector_reading;

static inline bool is_none(c3l_array array) {
    return !array.data && array.rank == 0;
}

bool require_within_limit(c3l_context *context, const char *name, int64_t rows, int64_t cols);

/* Checks the view and its size limit, and gives it rank 2. Needs no device. */
bool array_as_matrix(c3l_context *context, const char *name, vector_reading reading,
                     c3l_array *array);
/* The same with no limit but BLAS's, for an array along the states of a sparse model. */
bool array_as_tall(c3l_context *context, const char *name, vector_reading reading,
                   c3l_array *array);
/* As array_as_matrix, for an array that must be square. */
bool array_as_square(c3l_context *context, const char *name, c3l_array *array);
/* For an array of rank 2. `reason` finishes the message, as in "to match A". */
bool require_shape(c3l_context *context, const char *name, c3l_array array, int64_t rows,
                   int64_t cols, const char *reason);
/* Checks that an output is a writable rows x cols view, and gives it rank 2. */
bool array_as_output(c3l_context *context, const char *name, int64_t rows, int64_t cols,
                     c3l_array *array);

/* Whether an array of rank 2 stands for an n x n matrix by its diagonal or by one number. */
bool is_abbreviated(c3l_array array, int64_t n);
bool require_square_shape(c3l_context *context, const char *name, c3l_array array, int64_t n);
/* Checks that the array is on the host or on this device. */
bool within_reach(backend *be, const char *name, c3l_array array);

/* Copies an array of rank 2 and the shape of `to`. */
void load(backend *be, const char *name, c3l_array from, matrix to);
/* Checks `to` as an output of the shape of `from`, and fills it. */
void store(backend *be, const char *name, matrix from, c3l_array to);

/* Copies between any back end and a matrix in host memory. */
void upload(backend *be, matrix host, matrix to);
void download(backend *be, matrix from, matrix host);

#endif
