#include "batch/blocks.h"
#include "capacity/modes.h"
#include "core/arrays.h"
#include "core/options.h"
#include "equations/dense/stein.h"
#include "equations/jobs.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

static void solve_filter(backend *be, model system, double tolerance, c3l_steady *steady) {
    steady->filter = lasting_filter(be, system);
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
    stein equation = {
        .A = steady->system->model.A, .Q = steady->system->model.Q, .phase = "refining"};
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

static void solve_whole(backend *be, const c3l_system *system, double tolerance,
                        c3l_steady *steady) {
    solve_filter(be, system->model, tolerance, steady);
    double doubt = solve_estimate_covariance(be, system->model.A, tolerance, steady);
    if (!is_negligible(doubt, tolerance))
        correct_X(be, tolerance, steady);
    find_modes(be, system->weight, tolerance, steady);
    if (small_modes_matter(be, steady, tolerance))
        refine_small_modes(be, tolerance, steady);
    else
        drop_round_off(be, steady->variances);
    require_whole_variance(be, system->weight, tolerance, steady);
    report_progress(be, "modes", 1);
}

static void solve_steady_state(backend *be, const c3l_options *options, c3l_steady *steady) {
    const c3l_system *system = steady->system;
    if (option_value(options, OPTION_DENSE) == 0)
        steady->blocks = find_partition(be, system->model, system->weight);
    if (steady->blocks.count > 0)
        solve_blocks(be, options, steady);
    else
        solve_whole(be, system, option_value(options, OPTION_TOLERANCE), steady);
    double round_off = 16 * (double)steady->X.rows * DBL_EPSILON * norm(be, system->model.A);
    steady->K_round_off = fmin(round_off / norm(be, steady->filter.K), 1);
}

c3l_status c3l_steady_solve(const c3l_system *system, const c3l_options *options,
                            c3l_steady **steady) {
    if (steady)
        *steady = NULL;
    if (!system)
        return C3L_INVALID_ARGUMENT;
    backend *be =
        call_enter_for(system->be, steady_job(system->model.C.cols, system->model.C.rows));
    require_pointer(be->context, steady, "steady");
    c3l_steady *made = allocate_object(be->context, sizeof *made);
    if (made) {
        context_retain(be->context);
        made->be = be;
        made->references = 1;
        made->system = (c3l_system *)system; /* only its count of references changes */
        made->system->references++;
        solve_steady_state(be, options, made);
    }
    c3l_status status = call_end(be->context);
    if (status == C3L_OK && steady)
        *steady = made;
    else
        c3l_steady_destroy(made);
    return status;
}

void c3l_steady_destroy(c3l_steady *steady) {
    if (!steady || --steady->references > 0)
        return;
    backend *be = steady->be;
    discard_filter(be, steady->filter);
    discard(be, steady->X);
    discard(be, steady->weight_root);
    discard(be, steady->U);
    discard(be, steady->variances);
    free_partition(steady->blocks);
    c3l_system_destroy(steady->system);
    c3l_context_destroy(be->context);
    free(steady);
}

c3l_status c3l_steady_get_number(const c3l_steady *steady, const char *name, double *value) {
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    const named_number numbers[] = {{"states", (double)steady->filter.L.rows},
                                    {"outputs", (double)steady->filter.L.cols},
                                    {"blocks", fmax((double)steady->blocks.count, 1)},
                                    {"loss_prior", steady->loss_prior},
                                    {"loss_kalman", steady->loss_kalman},
                                    {"residual_riccati", steady->residual_riccati},
                                    {"residual_lyapunov", steady->residual_lyapunov},
                                    {NULL, 0}};
    return get_number(steady->be->context, numbers, name, value);
}

static matrix steady_matrix(backend *be, const c3l_steady *steady, const char *name) {
    if (strcmp(name, "eigenvalues") == 0)
        return steady->variances;
    if (strcmp(name, "U") == 0)
        return steady->U;
    if (strcmp(name, "state_blocks") == 0) {
        matrix labels = scratch_like(be, steady->variances);
        label_states(be, steady->blocks, labels);
        return labels;
    }
    if (strcmp(name, "Sigma") != 0)
        return filter_matrix(steady->filter, name);
    matrix Sigma = scratch_like(be, steady->X);
    combine(be, 1, steady->X, 1, steady->filter.M, Sigma);
    return Sigma;
}

c3l_status c3l_steady_get_array(const c3l_steady *steady, const char *name, c3l_array out) {
    if (!steady)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_on(steady->be, steady->X.rows);
    if (require_pointer(be->context, name, "name")) {
        matrix value = steady_matrix(be, steady, name);
        if (value.data)
            store(be, name, value, out);
        else
            fail_unknown_name(be->context, name,
                              "Sigma, P, M, K, L, eigenvalues, U or state_blocks");
    }
    return call_end(be->context);
}
