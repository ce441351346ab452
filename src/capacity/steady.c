#include "capacity/modes.h"
#include "equations/dense/stein.h"

#include <float.h>
#include <stdlib.h>

static void solve_filter(backend *be, model system, double tolerance, c3l_steady *steady) {
    steady->filter = scratch_filter(be, system);
    keep_filter(be, steady->filter);
    verdict result = filter_solve(be, system, tolerance, steady->filter);
    /* A better sensor would not help a system that has no steady state. */
    if (result.outcome != SOLVED && is_unstable(result.radius))
        require_stein_solved(be, "A", (verdict){.outcome = UNSTABLE, .radius = result.radius});
    require_filter_solved(be, result);
    steady->residual_riccati = result.residual;
}

/* X = A X A' + L V L'. The paper's Sigma - M cancels when the sensors are poor. Returns by what
 * share of Sigma the filter's round-off, which this equation amplifies, may have moved X. */
static double solve_estimate_covariance(backend *be, matrix A, double tolerance,
                                        c3l_steady *steady) {
    int64_t start = mark(be);
    filter f = steady->filter;
    stein equation = {
        .A = A, .Q = scratch_like(be, A), .factor = f.innovation, .phase = "lyapunov"};
    gemm_symmetric(be, 1, f.innovation, transposed(f.innovation), 0, equation.Q);
    steady->X = lasting(be, A.rows, A.rows);
    verdict result = stein_solve(be, equation, tolerance, steady->X);
    discard(be, f.innovation);
    require_stein_solved(be, "A", result);
    steady->residual_lyapunov = result.residual;

    /* Exactly, L V L' + M - P is 0. */
    add(be, 1, f.M, equation.Q);
    add(be, -1, f.P, equation.Q);
    /* The amplification holds in each state's own units, where a small state's error shows. */
    matrix Sigma = scratch_like(be, A);
    units scale = scratch_units(be, A.rows);
    combine(be, 1, steady->X, 1, f.M, Sigma);
    measure_units(be, Sigma, scale);
    double round_off =
        relative_in(be, scale, equation.Q, Sigma) +
        (steady->residual_riccati + DBL_EPSILON) * relative_in(be, scale, f.P, Sigma);
    release_to(be, start);
    return round_off == 0 ? 0 : round_off * (1 + result.amplification);
}

/* Sigma - M - X, from Sigma's own equation, in which the filter plays no part. Returns how much
 * that equation amplifies round-off. */
static double remainder_of_X(backend *be, const c3l_steady *steady, double_double X,
                             matrix remainder) {
    int64_t start = mark(be);
    double_double Sigma = dd_copy(be, X.high);
    dd_add(be, 1, steady->filter.M, Sigma);
    if (X.low.data)
        dd_add(be, 1, X.low, Sigma);
    stein equation = {.A = steady->model.A, .Q = steady->model.Q, .phase = "refining"};
    verdict result = stein_remainder(be, equation, Sigma, remainder);
    require_stein_solved(be, "A", result);
    release_to(be, start);
    return result.amplification;
}

/* A remainder has only a few digits, so a large one takes more passes. */
static void correct_X(backend *be, double tolerance, c3l_steady *steady) {
    enum { MOST_PASSES = 5 };
    matrix remainder = scratch_like(be, steady->X);
    double share = INFINITY;
    for (int pass = 0; pass < MOST_PASSES && !failed(be); pass++) {
        remainder_of_X(be, steady, exactly(steady->X), remainder);
        double size = norm(be, remainder);
        share = size == 0 ? 0 : size / (norm(be, steady->X) + norm(be, steady->filter.M));
        if (is_negligible(share, tolerance))
            break;
        add(be, 1, remainder, steady->X);
    }
    discard(be, remainder);
    if (!(share <= tolerance))
        fail(be->error, C3L_INACCURATE,
             "the state's covariance is uncertain by %.2g of its size, as A magnifies round-off; "
             "damp A's slowest modes, or raise the tolerance",
             share);
}

static void refine_small_modes(backend *be, double tolerance, c3l_steady *steady) {
    double_double X = {steady->X, scratch_like(be, steady->X)};
    double amplification = remainder_of_X(be, steady, exactly(X.high), X.low);
    resolve_small_modes(be, X, tolerance, steady);
    if (small_modes_are_in_doubt(be, steady, amplification, tolerance)) {
        remainder_of_X(be, steady, X, X.low);
        require_resolved_modes(be, X.low, tolerance, steady);
    }
}

void solve_steady_whole(backend *be, double tolerance, c3l_steady *steady) {
    solve_filter(be, steady->model, tolerance, steady);
    double doubt = solve_estimate_covariance(be, steady->model.A, tolerance, steady);
    if (!is_negligible(doubt, tolerance))
        correct_X(be, tolerance, steady);
    find_modes(be, steady->model.weight, tolerance, steady);
    if (small_modes_matter(be, steady, tolerance))
        refine_small_modes(be, tolerance, steady);
    else
        drop_round_off(be, steady->variances);
    require_whole_variance(be, steady->model.weight, tolerance, steady);
    report_progress(be, "modes", 1);
}

void discard_steady(c3l_steady *steady) {
    backend *be = steady->be;
    discard_filter(be, steady->filter);
    discard(be, steady->X);
    discard(be, steady->weight_root);
    discard(be, steady->U);
    discard(be, steady->variances);
    free_partition(steady->blocks);
    free(steady->packed);
}

void c3l_steady_destroy(c3l_steady *steady) {
    if (steady && --steady->references == 0) {
        discard_steady(steady);
        release_model(steady->system, steady->model);
        free(steady);
    }
}
