#include "equations/lowrank/innovations.h"

#include "equations/dense/riccati.h"
#include "model/sampling.h"

/* Whether the Euclidean norm of every state decays, which is a cheap proof of stability. */
static bool is_dissipative(backend *be, projection small, matrix F) {
    matrix margin = scratch_like(be, F);
    if (small.step == 0) {
        gemm_symmetric(be, -1, transposed(F), F, 0, margin);
        add_identity(be, 1, margin);
    } else {
        /* With a descriptor it is the norm under E that decays. */
        matrix EF = small.E.data ? scratch_copy(be, small.E) : scratch_identity(be, F.rows);
        symmetrize(be, EF);
        gemm(be, -1, EF, F, 0, margin);
        symmetrize(be, margin);
        if (!cholesky(be, EF))
            return false;
    }
    return cholesky(be, margin);
}

/* Overwrites S with its sign, by Newton's iteration with norm scaling. */
static bool take_sign(backend *be, matrix S) {
    matrix inverse = scratch_like(be, S), spare = scratch_like(be, S);
    double change = INFINITY;
    for (int step = 0; step < 60 && change > 1e-8; step++) {
        set_identity(be, inverse);
        copy(be, S, spare);
        if (!solve(be, spare, inverse))
            return false;
        double factor = change > 1e-2 ? sqrt(norm(be, inverse) / norm(be, S)) : 1;
        combine(be, factor / 2 - 1, S, 0.5 / factor, inverse, spare);
        add(be, 1, spare, S);
        change = norm(be, spare) / norm(be, S);
    }
    return change <= 1e-8;
}

/* Projecting an F that is far from normal, such as a structure's, leaves spurious modes that are
 * not stable. Once the basis suffices they carry nothing, so they are mirrored, F = -F sign(F). In
 * discrete time they are removed, by the sign of (F + I)^-1 (F - I). */
static bool stabilize(backend *be, projection small, matrix F) {
    if (is_dissipative(be, small, F))
        return true;
    matrix S = scratch_copy(be, F);
    if (small.step == 0) {
        matrix divisor = scratch_copy(be, F);
        add_identity(be, 1, divisor);
        add_identity(be, -1, S);
        if (!solve(be, divisor, S))
            return false;
    }
    if (!take_sign(be, S))
        return false;
    bool is_stable = sum(be, diagonal(S)) < 1 - (double)F.rows;
    if (!is_stable)
        combine(be, small.step > 0 ? -1 : -0.5, product(be, F, S), small.step > 0 ? 0 : 0.5, F, F);
    return true;
}

static bool find_transition(backend *be, projection small, matrix F) {
    int64_t start = mark(be);
    copy(be, small.A, F);
    bool exists = (!small.E.data || solve(be, scratch_copy(be, small.E), F)) &&
                  isfinite(norm(be, F)) && stabilize(be, small, F);
    if (exists && small.step > 0)
        sample_dynamics(be, small.step, F, no_matrix());
    release_to(be, start);
    return exists;
}

/* Doubling from 0 has a negative H here, and may lose half its digits. Doubling again for what the
 * answer lacks gets them back. */
static bool double_and_refine(backend *be, const riccati *equation, matrix X) {
    enum { MOST_PASSES = 3 };
    matrix shift = scratch_like(be, X), residual = scratch_like(be, X);
    fill(be, 0, shift);
    for (int pass = 0; pass < MOST_PASSES; pass++) {
        if (!riccati_double(be, equation, shift, X).converged ||
            !riccati_residual(be, equation, X, residual))
            return false;
        if (relative(be, residual, X) < 1e-13)
            break;
        copy(be, X, shift);
    }
    return true;
}

/* The covariance form of the Riccati equation needs only g = Sigma C', and not Sigma:
 *
 *     P = A X A',    X = P + (g - P C') V^-1 (g - P C')',    V = Cov Y - C P C'.
 *
 * That is the control form's equation for -P, with Q = 0, R = Cov Y and S = A g. */
bool find_innovations(backend *be, projection small, innovations *found) {
    matrix A = scratch_like(be, small.A), X = scratch_like(be, A), zero = scratch_like(be, A);
    matrix root = scratch_copy(be, small.outputs), L = scratch_copy(be, small.cross);
    *found = (innovations){A, small.C, L, root, X};
    if (!find_transition(be, small, A))
        return false;
    fill(be, 0, zero);
    riccati equation = {.A = transposed(A),
                        .B = transposed(small.C),
                        .Q = zero,
                        .R = small.outputs,
                        .S = product(be, A, small.cross)};
    if (!double_and_refine(be, &equation, X))
        return false;
    gemm(be, 1, X, transposed(small.C), 1, L);
    congruence(be, small.C, X, 1, root);
    if (!isfinite(norm(be, root)) || !cholesky(be, root))
        return false;
    divide_triangular(be, root, true, L);
    gemm_symmetric(be, 1, L, transposed(L), -1, X);
    divide_triangular(be, root, false, L);
    return true;
}
