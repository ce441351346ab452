/* Matrices of about 75 bits, as unevaluated sums of two, for residuals that cancel. */
#ifndef C3L_LINALG_DOUBLE_DOUBLE_H
#define C3L_LINALG_DOUBLE_DOUBLE_H

#include "linalg/algebra.h"

typedef struct double_double {
    matrix high; /* the sum, rounded */
    matrix low;  /* absent in an operand that is exact */
} double_double;

static inline double_double exactly(matrix A) {
    return (double_double){A, no_matrix()};
}

static inline double_double dd_transposed(double_double A) {
    return (double_double){transposed(A.high), transposed(A.low)};
}

static inline double_double dd_block(double_double A, int64_t row, int64_t col, int64_t rows,
                                     int64_t cols) {
    return (double_double){block(A.high, row, col, rows, cols), block(A.low, row, col, rows, cols)};
}

void dd_assign(backend *be, double_double from, double_double to);

/* In scratch. */
double_double dd_zeros(backend *be, int64_t rows, int64_t cols);
double_double dd_copy(backend *be, matrix A);
double_double dd_product(backend *be, double_double A, double_double B);

/* C += sign A and C += sign A B, for a sign of 1 or -1. */
void dd_add(backend *be, double sign, matrix A, double_double C);
void dd_add_product(backend *be, double sign, double_double A, double_double B, double_double C);

/* The same products to about 100 bits, at three times the cost. */
double_double dd_fine_product(backend *be, double_double A, double_double B);
void dd_add_fine_product(backend *be, double sign, double_double A, double_double B,
                         double_double C);

/* B = L^-1 B, by refinement from a rounded inverse of L. */
void dd_divide(backend *be, matrix L, matrix inverse, double_double B);

#endif
