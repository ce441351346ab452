/* Whether the bound's prediction can be updated step by step. With T = U1' weight_root for the
 * active modes U1, the paper's two conditions read:
 *
 *     (A)  T K = G T for some G;
 *     (B)  |diag(kept)^(1/2) G diag(kept)^(-1/2)|_2 <= 1.
 *
 * The water level cancels from (B), and is left out because it can underflow. */
#include "capacity/theorem6.h"

#include <float.h>

static const double SLACK = 1e-8;

/* The G that brings G T nearest to TK. Without a weight, T's rows are orthonormal. */
static bool fit_transition(backend *be, matrix T, matrix TK, bool weighted, matrix G) {
    gemm(be, 1, TK, transposed(T), 0, G);
    if (!weighted)
        return true;
    matrix gram = scratch_like(be, G);
    gemm_symmetric(be, 1, T, transposed(T), 0, gram);
    if (!cholesky(be, gram))
        return false;
    divide_triangular(be, gram, true, G);
    divide_triangular(be, gram, false, G);
    return true;
}

matrix active_rows(backend *be, const c3l_bound *bound) {
    const c3l_steady *steady = bound->steady;
    matrix U1_transposed = transposed(columns(steady->U, 0, bound->water.active));
    if (!steady->weight_root.data)
        return U1_transposed;
    matrix T = scratch_like(be, U1_transposed);
    gemm(be, 1, U1_transposed, steady->weight_root, 0, T);
    return T;
}

static bool active_modes_are_closed(backend *be, const c3l_bound *bound, matrix G) {
    const c3l_steady *steady = bound->steady;
    matrix T = active_rows(be, bound);
    matrix K = steady->filter.K;
    matrix TK = scratch_like(be, T);
    bool weighted = steady->weight_root.data != NULL;
    double size = norm(be, K);
    if (weighted) {
        matrix weighted_K = scratch_like(be, K);
        gemm(be, 1, steady->weight_root, K, 0, weighted_K);
        size = norm(be, weighted_K);
    }
    gemm(be, 1, T, K, 0, TK);
    if (!fit_transition(be, T, TK, weighted, G))
        return false;
    gemm(be, -1, G, T, 1, TK);
    /* Precise sensors leave K near 0, and then its round-off is a large share of it. */
    double round_off = 16 * (double)K.rows * DBL_EPSILON * norm(be, steady->model.A);
    return norm(be, TK) <= (SLACK + fmin(round_off / norm(be, K), 1)) * size;
}

void whiten_transition(backend *be, const c3l_bound *bound, matrix G) {
    matrix roots = kept_fractions(be, bound);
    sqrt_entries(be, roots, roots);
    scale_rows(be, roots, G, G);
    invert_entries(be, roots, roots);
    scale_columns(be, G, roots, G);
    discard(be, roots);
}

/* |G|_2 < c exactly when c^2 I - G'G has a Cholesky factor. */
static bool noise_decays(backend *be, matrix G) {
    matrix margin = scratch_like(be, G);
    gemm_symmetric(be, -1, transposed(G), G, 0, margin);
    add_identity(be, (1 + SLACK) * (1 + SLACK), margin);
    return isfinite(norm(be, margin)) && cholesky(be, margin);
}

bool theorem6_transition(backend *be, const c3l_bound *bound, matrix G) {
    int64_t start = mark(be);
    bool holds = active_modes_are_closed(be, bound, G);
    if (holds) {
        whiten_transition(be, bound, G);
        holds = noise_decays(be, G);
    }
    release_to(be, start);
    return holds;
}

bool theorem6_holds(backend *be, const c3l_bound *bound) {
    if (isinf(bound->nats) || bound->water.active == 0)
        return true;
    matrix G = scratch(be, bound->water.active, bound->water.active);
    bool holds = theorem6_transition(be, bound, G);
    discard(be, G);
    return holds;
}
