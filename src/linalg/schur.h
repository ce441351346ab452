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

#endif
