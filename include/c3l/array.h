/* A borrowed view of the caller's numbers: the one public struct. */
#ifndef C3L_ARRAY_H
#define C3L_ARRAY_H

#include <stddef.h>
#include <stdint.h>

/* The most rows or columns that a matrix may have. */
#define C3L_MAX_DIMENSION 32000
/* The most items of a stack, and subsystems in one process. */
#define C3L_MAX_SUBSYSTEMS 2147483647

typedef enum c3l_type { C3L_FLOAT64 = 0, C3L_FLOAT32 = 1, C3L_INT64 = 2, C3L_INT32 = 3 } c3l_type;

typedef enum c3l_memory { C3L_HOST = 0, C3L_CUDA = 1 } c3l_memory;

/* Element (i, j, k) is data[i * strides[0] + j * strides[1] + k * strides[2]]. Only a model keeps a
 * view, and no call modifies an input. An output is a view too, of writable float64 or float32
 * memory. */
typedef struct c3l_array {
    const void *data;
    int32_t type;   /* a c3l_type */
    int32_t memory; /* a c3l_memory */
    int32_t device; /* which GPU, for C3L_CUDA */
    int32_t rank;   /* 0 to 3; the rest of shape and strides is ignored */
    int64_t shape[3];
    int64_t strides[3]; /* in elements; may be negative, or zero in an input */
} c3l_array;

/* A matrix as C stores it: row i starts at data + i * leading. */
static inline c3l_array c3l_array_row_major(const double *data, int64_t rows, int64_t columns,
                                            int64_t leading) {
    c3l_array array = {data, C3L_FLOAT64, C3L_HOST, 0, 2, {rows, columns, 0}, {leading, 1, 0}};
    return array;
}

/* A matrix as Fortran and MATLAB store it: column j starts at data + j * leading. */
static inline c3l_array c3l_array_column_major(const double *data, int64_t rows, int64_t columns,
                                               int64_t leading) {
    c3l_array array = {data, C3L_FLOAT64, C3L_HOST, 0, 2, {rows, columns, 0}, {1, leading, 0}};
    return array;
}

static inline c3l_array c3l_array_vector(const double *data, int64_t length) {
    c3l_array array = {data, C3L_FLOAT64, C3L_HOST, 0, 1, {length, 0, 0}, {1, 0, 0}};
    return array;
}

static inline c3l_array c3l_array_scalar(const double *data) {
    c3l_array array = {data, C3L_FLOAT64, C3L_HOST, 0, 0, {0, 0, 0}, {0, 0, 0}};
    return array;
}

/* `count` matrices laid out as `first`, each `stride` elements after the one before. */
static inline c3l_array c3l_array_stack(c3l_array first, int64_t count, int64_t stride) {
    c3l_array stack = {first.data,
                       first.type,
                       first.memory,
                       first.device,
                       3,
                       {count, first.shape[0], first.shape[1]},
                       {stride, first.strides[0], first.strides[1]}};
    return stack;
}

/* Stands for an optional array that is left out. */
static inline c3l_array c3l_array_none(void) {
    return c3l_array_scalar(NULL);
}

/* The layout of `array` over other data, of any type. */
static inline c3l_array c3l_array_with_data(c3l_array array, const void *data, c3l_type type) {
    array.data = data;
    array.type = type;
    return array;
}

/* The same view, its data being in the memory of GPU `device`. */
static inline c3l_array c3l_array_on_cuda(c3l_array array, int32_t device) {
    array.memory = C3L_CUDA;
    array.device = device;
    return array;
}

#endif
