#include "capacity/conditions.h"

#include "capacity/water.h"

#include <float.h>

double mode_resolution(backend *be, matrix weight_root, matrix sizes, matrix variances) {
    double terms = weight_root.data ? scaled_norm(be, sizes, weight_root, no_matrix()) : 0;
    return exp(-MOST_MODE_NATS) * fmax(terms, sqrt(largest_magnitude(be, variances)));
}

/* In scratch: the G for which G T estimate best predicts F estimate. Y holds F factor on entry, and
 * on return the part of it that G T factor leaves. The rows of T factor are orthogonal only up to
 * round-off, which matters to the smallest, hence the Gram matrix. */
static matrix regress_on_modes(backend *be, const active_set *modes, matrix Y) {
    matrix G = scratch(be, Y.rows, modes->T.rows);
    int64_t start = mark(be);
    matrix deviations = scratch_like(be, modes->variances);
    matrix V = product(be, modes->T, modes->factor);
    sqrt_entries(be, modes->variances, deviations);
    divide_rows(be, V, deviations, V);
    matrix gram = quadratic_form(be, V, no_matrix());
    if (!cholesky(be, gram))
        fill(be, NAN, gram);
    gemm(be, 1, Y, transposed(V), 0, G);
    divide_triangular(be, gram, true, G);
    divide_triangular(be, gram, false, G);
    gemm(be, -1, G, V, 1, Y);
    divide_columns(be, G, deviations, G);
    release_to(be, start);
    return G;
}

/* factor sqrt(kept) for each active mode, in scratch. */
static matrix kept_roots(backend *be, const active_set *modes, double factor) {
    matrix roots = scratch_like(be, modes->shares);
    shares_kept(be, modes->shares, roots);
    replace_up_to(be, roots, DBL_MIN, DBL_MIN, roots);
    sqrt_entries(be, roots, roots);
    scale(be, factor, roots);
    return roots;
}

transition mode_transition(backend *be, const active_set *before, const active_set *now, matrix K) {
    matrix TK = product(be, now->T, K);
    matrix leak = product(be, TK, before->factor);
    matrix regression = regress_on_modes(be, before, leak), G = scratch_like(be, regression);
    double level_ratio = exp(fmin((before->log_level - now->log_level) / 2, 300));
    scale_rows(be, kept_roots(be, now, level_ratio), regression, G);
    divide_columns(be, G, kept_roots(be, before, 1), G);
    return (transition){G, regression, norm(be, leak),
                        scaled_norm(be, no_matrix(), TK, before->sizes)};
}

matrix mode_input(backend *be, const active_set *now, matrix L) {
    matrix H = product(be, now->T, L);
    scale_rows(be, kept_roots(be, now, exp(-now->log_level / 2)), H, H);
    return H;
}

/* The regression of the estimate on the modes, each shrunk by its kept fraction. */
matrix mode_readout(backend *be, const active_set *now) {
    matrix D = regress_on_modes(be, now, scratch_copy(be, now->factor));
    scale_columns(be, D, kept_roots(be, now, exp(now->log_level / 2)), D);
    return D;
}

/* |G|_2 < c exactly when c^2 I - G'G has a Cholesky factor. */
static bool noise_fits(backend *be, matrix G) {
    matrix margin = scratch(be, G.cols, G.cols);
    gemm_symmetric(be, -1, transposed(G), G, 0, margin);
    add_identity(be, (1 + CONDITION_SLACK) * (1 + CONDITION_SLACK), margin);
    return isfinite(norm(be, margin)) && cholesky(be, margin);
}

bool conditions_hold(backend *be, transition step, const active_set *now, double round_off) {
    round_off += exp(-MOST_MODE_NATS) * step.terms;
    return step.leak <=
               CONDITION_SLACK * exp(now->log_level / 2) + (double)now->T.cols * round_off &&
           noise_fits(be, step.G);
}
