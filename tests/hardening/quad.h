/* Small matrices in 113-bit arithmetic, passed by value. */
#ifndef C3L_TESTS_HARDENING_QUAD_H
#define C3L_TESTS_HARDENING_QUAD_H

#include "support/dense.h"

#include <float.h>

#if LDBL_MANT_DIG >= 113
typedef long double quad;
#else
typedef __float128 quad;
#endif

enum { QUAD_SIDE = 13 };

typedef struct quads {
    int64_t rows, cols;
    quad at[QUAD_SIDE * QUAD_SIDE];
} quads;

quads quads_of(dense A);
quads quads_identity(int64_t n);
quads quads_transpose(quads A);
quads quads_sum(quads A, quad factor, quads B); /* A + factor B */
quads quads_product(quads A, quads B);
quads quads_congruence(quads A, quads X); /* A X A' */
quads quads_solve(quads definite, quads B);
quads quads_root(quads definite);         /* Cholesky's */
quads quads_eigenvalues(quads symmetric); /* a column, descending */
quad quads_trace(quads A);
long double quads_norm(quads A);

#endif
