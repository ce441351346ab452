/* One step of Theorem 2, and its test under Theorem 3.
 *
 * An unstable mode soon has 1e16 times the variance of a stable one, and X itself would lose the
 * latter. So X is kept as a factor, which spans twice as many digits. */
#include "capacity/horizon.h"

#include <float.h>

/* States whose deviations are within this ratio can share one unit without losing digits. */
static const double EVEN_SIZES = 100;

/* B B' = U diag(variances) U', descending, and B becomes U'B. Each pass takes up again the modes
 * that were too small beside the largest of the pass before. */
static void decompose_factor(backend *be, matrix B, matrix U, matrix variances) {
    double least = 0;
    for (int64_t first = 0; first < B.rows && !failed(be);) {
        int64_t start = mark(be);
        int64_t count = B.rows - first;
        matrix rows = block(B, first, 0, count, B.cols);
        matrix small = block(variances, first, 0, count, 1);
        matrix V = first == 0 ? U : scratch(be, count, count);
        gemm_symmetric(be, 1, rows, transposed(rows), 0, V);
        eigen(be, V, small);
        gemm(be, 1, transposed(V), scratch_copy(be, rows), 0, rows);
        if (first > 0)
            gemm(be, 1, scratch_copy(be, columns(U, first, count)), V, 0, columns(U, first, count));
        release_to(be, start);
        double top = largest_magnitude(be, small);
        least = first == 0 ? top * DBL_EPSILON * DBL_EPSILON : least;
        first += top > least ? sum_above(be, small, SMALL_MODE * top).count : count;
    }
    positive_part(be, variances, variances);
}

/* A square factor of B B', which destroys B. */
static void compress(backend *be, matrix B, matrix U, matrix variances, matrix factor) {
    matrix deviations = scratch_like(be, variances);
    decompose_factor(be, B, U, variances);
    sqrt_entries(be, variances, deviations);
    scale_columns(be, U, deviations, factor);
}

/* The factor is taken in balanced units, since a weight or a large entry of A may make the state of
 * least variance matter most. An absent root is the identity. */
static void find_balanced_modes(backend *be, matrix root, matrix B, horizon_step *step) {
    matrix U = scratch_like(be, step->factor);
    matrix weighted = scratch_like(be, step->factor);
    matrix units_of_B = scratch_like(be, step->sizes);
    powers_of_two_above(be, step->sizes, units_of_B);
    divide_rows(be, B, units_of_B, B);
    compress(be, B, U, step->variances, step->factor);
    scale_rows(be, units_of_B, step->factor, step->factor);
    if (!root.data)
        root = scratch_identity(be, U.rows);
    gemm(be, 1, transposed(root), step->factor, 0, weighted);
    decompose_factor(be, weighted, U, step->variances);
    gemm(be, 1, root, U, 0, step->modes);
}

/* X = A X A' + L V L' */
static void find_step_modes(backend *be, const c3l_horizon *horizon, matrix earlier,
                            matrix innovation, horizon_step *step) {
    int64_t d = earlier.rows;
    matrix B = scratch(be, d, d + innovation.cols);
    gemm(be, 1, horizon->model.A, earlier, 0, columns(B, 0, d));
    copy(be, innovation, columns(B, d, innovation.cols));
    column_maxima(be, transposed(B), step->sizes);
    if (!(norm(be, B) < 1e150))
        fail(be->error, C3L_INACCURATE,
             "the state's variance overflows float64 at step %lld; use fewer steps",
             (long long)step->number);
    double least = largest_magnitude(be, step->sizes) / EVEN_SIZES;
    if (horizon->weight_root.data || sum_above(be, step->sizes, least).count < d)
        find_balanced_modes(be, horizon->weight_root, B, step);
    else
        compress(be, B, step->modes, step->variances, step->factor);
}

/* Variances up to `least` count as none. The capacity stops at 1000 nats a mode: the level is 0 by
 * then, and larger shares would lose the digits of their differences. */
static void fill_modes(backend *be, const c3l_horizon *horizon, double least, horizon_step *step) {
    double nats = fmin(horizon->nats, 1000 * (double)step->variances.rows);
    replace_up_to(be, step->variances, least, 0, step->variances);
    step->water = water_fill(be, step->variances, nats, step->shares);
    step->log_level =
        log(largest_magnitude(be, step->variances)) - 2 * largest_magnitude(be, step->shares);
    step->loss_kalman = fmax(weighted_trace(be, horizon->model.weight, step->M), 0);
    step->loss_prior = step->loss_kalman + sum(be, step->variances);
    step->loss_bound = fmin(step->loss_kalman + step->water.distortion, step->loss_prior);
}

/* Modes that were lost would have added up to `least` each to the bound, or to the level. */
static void require_resolved(backend *be, const c3l_horizon *horizon, double least, matrix P,
                             const horizon_step *step) {
    int64_t lost = P.rows - sum_above(be, step->variances, 0).count;
    if (lost > 0 && isfinite(horizon->nats) &&
        (double)lost * least >
            horizon->tolerance *
                (step->loss_bound + 1e-8 * fmax(weighted_trace(be, horizon->model.weight, P), 0)))
        fail(
            be->error, C3L_INACCURATE,
            "at step %lld the modes' variances span more than float64 resolves; use fewer steps or "
            "less capacity, rescale the states, or raise the tolerance",
            (long long)step->number);
}

active_set modes_of_step(const horizon_step *step) {
    int64_t active = step->water.active;
    return (active_set){.T = transposed(columns(step->modes, 0, active)),
                        .variances = top_rows(step->variances, active),
                        .shares = top_rows(step->shares, active),
                        .factor = step->factor,
                        .sizes = step->sizes,
                        .log_level = step->log_level};
}

static bool passes_theorem3(backend *be, const horizon_step *before, const horizon_step *step,
                            double round_off) {
    active_set earlier = modes_of_step(before), now = modes_of_step(step);
    return conditions_hold(be, mode_transition(be, &earlier, &now, step->K), &now, round_off);
}

static void filter_step(backend *be, const c3l_horizon *horizon, const horizon_step *before,
                        filter f) {
    model system = horizon->model;
    copy(be, system.Q, f.P);
    congruence(be, system.A, before->M, 1, f.P);
    if (!(largest_magnitude(be, f.P) < 1e300))
        fail(be->error, C3L_INACCURATE,
             "the state's variance overflows float64 at step %lld; use fewer steps",
             (long long)before->number + 1);
    if (!filter_update(be, system, horizon->tolerance, f))
        require_filter_solved(be, (verdict){.outcome = SINGULAR});
}

static void add_to_totals(const horizon_step *before, horizon_step *step) {
    step->total_kalman = before->total_kalman + step->loss_kalman;
    step->total_prior = before->total_prior + step->loss_prior;
    step->total_bound = before->total_bound + step->loss_bound;
    step->first_failing =
        before->first_failing || step->passes ? before->first_failing : step->number;
}

horizon_step next_step(backend *be, const c3l_horizon *horizon, const horizon_step *before) {
    int64_t d = horizon->model.C.cols;
    int64_t m = horizon->model.C.rows;
    horizon_step step = {.number = before->number + 1,
                         .M = lasting(be, d, d),
                         .K = lasting(be, d, d),
                         .L = lasting(be, d, m),
                         .factor = lasting(be, d, d),
                         .sizes = lasting(be, d, 1),
                         .modes = lasting(be, d, d),
                         .variances = lasting(be, d, 1),
                         .shares = lasting(be, d, 1)};
    int64_t start = mark(be);
    filter f = {scratch(be, d, d), step.M, step.K, step.L, scratch(be, d, m)};
    filter_step(be, horizon, before, f);
    find_step_modes(be, horizon, before->factor, f.innovation, &step);
    double round_off = mode_resolution(be, horizon->weight_root, step.sizes, step.variances);
    fill_modes(be, horizon, round_off * round_off, &step);
    require_resolved(be, horizon, round_off * round_off, f.P, &step);
    step.passes = before->number == 0 || isinf(horizon->nats) || step.water.active == 0 ||
                  passes_theorem3(be, before, &step, round_off);
    add_to_totals(before, &step);
    release_to(be, start);
    return step;
}

void discard_step(backend *be, const horizon_step *step) {
    const matrix held[] = {step->M,     step->K,     step->L,         step->factor,
                           step->sizes, step->modes, step->variances, step->shares};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        discard(be, held[i]);
}
