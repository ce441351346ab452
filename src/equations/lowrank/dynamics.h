/* The covariance Sigma of a large model as a series, for its noise N = G Q G':
 *
 *     Sigma = sum over k of Z_k N Z_k',    Z_k = S_k r_(k-1) ... r_1.
 *
 * In discrete time S = E^-1 and r = A E^-1, which is Smith's series. In continuous time it is ADI,
 * with S = sqrt(2p) (pE - A)^-1 and r = I - sqrt(2p) E S for a shift p. A complex p stands for the
 * pair with its conjugate, and gives two real blocks S (Benner, Kuerschner and Saak, "Efficient
 * Handling of Complex Shift Parameters in the Low-Rank Cholesky Factor ADI Method", 2013). */
#ifndef C3L_EQUATIONS_LOWRANK_DYNAMICS_H
#define C3L_EQUATIONS_LOWRANK_DYNAMICS_H

#include "linalg/pencil.h"
#include "model/operators.h"

typedef struct dynamics {
    operator_model *model;
    const row_space *space;
    backend *be;
    const linear_operator *A, *E;
    bool continuous;
    pencil pencil;
} dynamics;

/* Fails if the descriptor is singular. Close it either way. */
void open_dynamics(operator_model *m, dynamics *dyn);
void close_dynamics(dynamics *dyn);

/* A block of vectors in scratch, in the order in memory that its steps are fastest in. */
matrix scratch_block(const dynamics *dyn, int64_t cols);
matrix copy_block(const dynamics *dyn, matrix X);

/* S X, in scratch. The second block is absent unless the shift is complex. */
typedef struct series_term {
    double complex shift;
    matrix blocks[2];
} series_term;

void discard_term(backend *be, series_term term);

/* Returns S rest, and makes `rest` r rest; or does both for the transposes of E and A. `rest` is a
 * whole block in scratch, and may be replaced by another. */
series_term advance(dynamics *dyn, double complex shift, bool transpose, matrix *rest);

/* A step of Horner's rule, given a term of the transposed series: total = r~ total + S N term,
 * where r~ = E^-1 r E. It takes the term's first columns, as many as `total` has. */
void retreat(dynamics *dyn, series_term term, matrix *total);

/* Y = N X, or Y += N X. */
void apply_noise(const dynamics *dyn, matrix X, double beta, matrix Y);

/* The next vectors of the Krylov space, in the first columns of `next`, which is column-major:
 * (pE - A)^-1 E X, with its imaginary part beside it, or in discrete time E^-1 A X. Returns them.
 */
matrix krylov_step(dynamics *dyn, double complex shift, matrix X, matrix next);

#endif
