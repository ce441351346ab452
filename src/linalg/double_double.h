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

/* Both in scratch. */
double_double dd_copy(backend *be, matrix A);
double_double dd_product(backend *be, double_double A, double_double B);

/* C += sign A and C += sign A B, for a sign of 1 or -1. */
void dd_add(backend *be, double sign, matrix A, double_double C);
void dd_add_product(backend *be, double sign, double_double A, double_double B, double_double C);

#endif
