/* An open call on the back end under test, and matrices in its memory. */
#ifndef C3L_TESTS_BACKEND_FIXTURE_H
#define C3L_TESTS_BACKEND_FIXTURE_H

#include "backend/placement.h"
#include "linalg/batched.h"

#include <criterion/criterion.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

extern backend *be;
extern uint64_t seed;

void enter_backend(void);
void leave_backend(void);

typedef struct shape {
    int64_t rows, cols;
} shape;

/* One entry, a column, a row, and sizes under, at and over the widths of warps and tiles. */
enum { SHAPE_COUNT = 7 };
extern const shape SHAPES[SHAPE_COUNT];

/* By columns and by rows, which BLAS takes, and then scattered. */
enum { BLAS_LAYOUT_COUNT = 2, MATRIX_LAYOUT_COUNT = 3 };
extern const layout MATRIX_LAYOUTS[MATRIX_LAYOUT_COUNT];

dense gaussian(int64_t rows, int64_t cols);
dense filled(int64_t rows, int64_t cols, double value);

matrix put(dense values, layout how);
/* For a matrix from `put`, once. Checks that nothing around it was written. */
dense get(matrix A);

/* A tolerance of 0 asks for equality. */
#define assert_near(actual, expected, tolerance)                                                   \
    do {                                                                                           \
        dense found = (actual);                                                                    \
        double difference = dense_error(found, expected);                                          \
        cr_assert(difference <= (tolerance), "off by %g at %lld by %lld", difference,              \
                  (long long)found.rows, (long long)found.cols);                                   \
    } while (0)

#endif
