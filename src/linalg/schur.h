/* The real Schur form, which is always computed on the host. */
#ifndef C3L_LINALG_SCHUR_H
#define C3L_LINALG_SCHUR_H

#include "linalg/algebra.h"

/* A = V T V_inverse, with T quasi-triangular. */
typedef struct schur_form {
    matrix T, V, V_inverse;
    double radius;
} schur_form;

/* In scratch. */
schur_form schur_decompose(backend *be, matrix A);

/* Bracket work on the host's back end, which is `be` itself unless that is a GPU's. */
backend *borrow_host(backend *be, int64_t size);
void return_host(backend *be, backend *host);

/* A copy in the host's scratch, and an entry of one. */
matrix host_copy(backend *be, backend *host, matrix A);
static inline double *host_entry(matrix A, int64_t row, int64_t col) {
    return A.data + row * A.row_step + col * A.col_step;
}

#endif
