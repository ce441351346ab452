/* The vocabulary of linalg/algebra.h, for many matrices at once. Small ones go to kernels that take
 * them all together, and large or single ones to BLAS. */
#ifndef C3L_LINALG_BATCHED_H
#define C3L_LINALG_BATCHED_H

#include "core/batched_ops.h"
#include "linalg/algebra.h"

/* The longest side at which one thread or lane an item beats a library call an item. */
enum { SMALL_SIDE = 64 };

/* Where to put `count` matrices that will meet others of up to `side` rows and columns. */
typedef struct batch_layout {
    int64_t count, side;
    matrix (*take)(backend *be, int64_t rows, int64_t cols); /* `scratch` or `lasting` */
} batch_layout;

/* Uninitialised. Small items are interleaved, so that vector lanes and warps run across them. */
matrices take_each(backend *be, batch_layout layout, int64_t rows, int64_t cols);
void discard_each(backend *be, matrices X);

c3l_array array_of_each(const backend *be, matrices X);

/* The rows of X cut into `count` equal items. */
static inline matrices split_rows(matrix X, int64_t count) {
    int64_t rows = X.rows / count;
    return (matrices){X.data, count, rows, X.cols, rows * X.row_step, X.row_step, X.col_step};
}

static inline matrices transposed_each(matrices X) {
    return (matrices){X.data, X.count, X.cols, X.rows, X.item_step, X.col_step, X.row_step};
}

static inline matrices block_each(matrices X, int64_t row, int64_t col, int64_t rows,
                                  int64_t cols) {
    double *start = X.data ? entry_of(X, 0, row, col) : NULL;
    return (matrices){start, X.count, rows, cols, X.item_step, X.row_step, X.col_step};
}

static inline matrices columns_each(matrices X, int64_t first, int64_t count) {
    return block_each(X, 0, first, X.rows, count);
}

static inline matrices diagonal_each(matrices X) {
    return (matrices){X.data, X.count, X.rows, 1, X.item_step, X.row_step + X.col_step, 1};
}

static inline matrices some_items(matrices X, int64_t first, int64_t count) {
    X.data = X.data ? entry_of(X, first, 0, 0) : NULL;
    X.count = count;
    return X;
}

static inline matrix one_item(matrices X, int64_t item) {
    return (matrix){some_items(X, item, 1).data, X.rows, X.cols, X.row_step, X.col_step, false};
}

void draw(backend *be, noise part, matrix X);

/* A and B may be absent, as in `map`. */
void map_each(backend *be, map_function function, double p, double q, matrices A, matrices B,
              matrices C);
void fill_each(backend *be, double value, matrices A);
void copy_each(backend *be, matrices A, matrices C);
double largest_of_each(backend *be, matrices A);
double sum_of_each(backend *be, matrices A);
/* The first item with an entry that is NaN or larger than `limit`, or that is not finite; or -1. */
int64_t first_item_above(backend *be, matrices A, double limit);
int64_t first_unsound_item(backend *be, matrices A);

/* The array has rank 3 and the shape of the matrices. Neither checks the values. */
void load_each(backend *be, const char *name, c3l_array from, matrices to);
void store_each(backend *be, const char *name, matrices from, c3l_array to);
/* The same for square items, where one number is a multiple of I and a vector is a diagonal. */
void load_squares(backend *be, const char *name, c3l_array from, matrices to);

void multiply_each(backend *be, double alpha, matrices A, matrices B, double beta, matrices C);

/* L L' = X, or NaN for an item that is no covariance. L depends continuously on X, as eigenvectors
 * would not, so a seed gives the same noise on any back end. */
void root_each(backend *be, matrices X, matrices L);

#endif
