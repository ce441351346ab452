/* The complex Schur form, for taking a matrix apart by its eigenvalues. Unlike the real form, it
 * has no 2 x 2 blocks to keep together. All of it is on the host, in the scratch of `host`. */
#ifndef C3L_LINALG_COMPLEX_SCHUR_H
#define C3L_LINALG_COMPLEX_SCHUR_H

#include "linalg/schur.h"

#include <complex.h>

/* Column-major, with no gaps. */
typedef struct complex_matrix {
    double complex *data;
    int64_t rows, cols;
} complex_matrix;

#define ENTRY(M, i, j) ((M).data[(i) + (j) * (M).rows])

/* Zeros; no data on failure. */
complex_matrix scratch_complex(backend *host, int64_t rows, int64_t cols);

/* diag(units)^-1 A diag(units) = V T V*, with T triangular and V unitary. */
typedef struct complex_schur {
    complex_matrix T, V;
    double *units;
    int64_t *labels; /* the caller's, one for each eigenvalue; they move with it */
    double size;     /* about the Frobenius norm of T; NaN if there is no form */
} complex_schur;

/* The units balance A + shift I. Balancing shrinks a one-way coupling to the size of the diagonal,
 * so a shift keeps a tiny diagonal from hiding it. */
complex_schur complex_schur_decompose(backend *host, matrix A, double shift);

/* Moves the eigenvalues with this label to the start of T's diagonal, or to its end, and counts
 * them. The columns of V there then span their right, or left, invariant subspace. */
int64_t gather_eigenvalues(complex_schur form, int64_t label, bool at_start);

/* Whether a change of T by `distance` can make z an eigenvalue. `work` has T's rows. */
bool is_nearly_eigenvalue(complex_schur form, double complex z, double distance,
                          double complex *work);

/* A subspace, spanned by the first `rank` columns of a square matrix, which are orthonormal. */
typedef struct span {
    complex_matrix basis;
    int64_t rank;
} span;

/* Adds the part of v that lies outside, if its norm is over `negligible`. Overwrites v. */
void extend_span(span *space, double complex *v, double negligible);

/* The place of the entry that is largest in magnitude, in the columns from `first` on. */
typedef struct pivot {
    int64_t row, col;
    double size;
} pivot;
pivot largest_entry(complex_matrix M, int64_t first);

/* Moves the pivot's column to `col`, scales it to make the pivot 1, and subtracts it from the
 * columns from `first` on so as to clear the rest of the pivot's row. */
void eliminate(complex_matrix M, pivot at, int64_t col, int64_t first);

#endif
