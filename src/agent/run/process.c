/* A covariance P in float64 does not show the directions whose variance is under 1e-16 of the
 * states', yet F may amplify them, as a companion form does, or the loss may lie in them, as a
 * precise agent's does. So where they matter the process is whitened: x = T y for T T' = P, in
 * double-double, and the equation is solved again for y, whose covariance is nearer to I. */
#include "agent/run/process.h"

#include "linalg/batched.h"
#include "linalg/roots.h"

#include <float.h>

/* Each whitening resolves variances down to JITTER of the last, so three pass DBL_EPSILON^2. */
enum { MOST_WHITENINGS = 3, MOST_DAMPINGS = 10 };
static const double JITTER = 1e-12;

/* P's error is under TOLERANCE / SAFETY in each state's units, and a sum may magnify it so much. */
static const double TOLERANCE = 1e-9, MOST_CANCELLATION = 1e4;

/* The process in y, where x = basis y, and the covariance of y. */
typedef struct whitened_process {
    process y;
    matrix basis, inverse, P;
} whitened_process;

static void whiten(backend *be, const whitened_process *w) {
    int64_t start = mark(be);
    matrix T = triangular_root(be, w->P, JITTER);
    matrix inverse = triangular_inverse(be, T);
    dd_assign(be, dd_fine_product(be, w->y.F, exactly(T)), w->y.F);
    dd_divide(be, T, inverse, w->y.F);
    dd_divide(be, T, inverse, w->y.N);
    if (w->y.E.high.data)
        dd_assign(be, dd_fine_product(be, w->y.E, exactly(T)), w->y.E);
    copy(be, product(be, w->basis, T), w->basis);
    copy(be, product(be, inverse, w->inverse), w->inverse);
    release_to(be, start);
}

/* X = factor^2 A X A' + Q */
static verdict solve_scaled(backend *be, double factor, matrix A, matrix Q, matrix X) {
    int64_t start = mark(be);
    stein equation = {.A = scratch_like(be, A), .Q = Q, .phase = "lyapunov"};
    scale_into(be, factor, A, equation.A);
    verdict result = stein_solve(be, equation, TOLERANCE, X);
    release_to(be, start);
    return result;
}

/* Round-off moves clustered poles far, even past the unit circle. A damped F has a covariance that
 * is easier to find, and whitened by that F is nearer to normal. So the damping is lifted by steps,
 * until F can be solved or its unstable pole stays where it is. */
static outcome solve_covariance(backend *be, const whitened_process *w) {
    double radius = 0;
    for (int k = 0;; k++) {
        int64_t start = mark(be);
        matrix Q = quadratic_form(be, w->y.N.high, no_matrix());
        verdict result = solve_scaled(be, 1, w->y.F.high, Q, w->P);
        bool is_final =
            result.outcome == SOLVED || k == MOST_DAMPINGS ||
            (result.outcome == UNSTABLE && fabs(result.radius / radius - 1) < TOLERANCE);
        radius = result.radius;
        double damping = (1 - pow(3, -k) / 2) / fmax(radius, 1);
        is_final = is_final || solve_scaled(be, damping, w->y.F.high, Q, w->P).outcome != SOLVED;
        release_to(be, start);
        if (is_final)
            return result.outcome;
        whiten(be, w);
    }
}

static whitened_process unwhitened(backend *be, process given) {
    int64_t n = given.F.high.rows;
    return (whitened_process){given, scratch_identity(be, n), scratch_identity(be, n),
                              scratch(be, n, n)};
}

static outcome take_root(backend *be, const whitened_process *w, matrix root) {
    matrix L = scratch_like(be, w->P);
    root_each(be, split_rows(w->P, 1), split_rows(L, 1));
    gemm(be, 1, w->basis, L, 0, root);
    return isfinite(norm(be, root)) ? SOLVED : INACCURATE;
}

/* Whether tr(X P) is far less than its diagonal terms, and so magnifies the error of P. */
static bool cancels(backend *be, matrix X, matrix P) {
    return !(inner_product(be, diagonal(X), diagonal(P)) <=
             MOST_CANCELLATION * fabs(inner_product(be, X, P)));
}

/* Whether some direction's variance is far less than the states'. */
static bool is_ill_conditioned(backend *be, matrix P) {
    int64_t start = mark(be);
    matrix deviations = scratch(be, P.rows, 1);
    sqrt_magnitudes(be, diagonal(P), 0, deviations);
    matrix inverse = triangular_inverse(be, triangular_root(be, P, JITTER));
    double size = scaled_norm(be, no_matrix(), inverse, deviations);
    release_to(be, start);
    return size * size > MOST_CANCELLATION * (double)P.rows;
}

outcome process_root(backend *be, matrix F, matrix N, matrix root) {
    int64_t start = mark(be);
    whitened_process w = unwhitened(be, (process){.F = dd_copy(be, F), .N = dd_copy(be, N)});
    outcome found = solve_covariance(be, &w);
    for (int k = 0; k < MOST_WHITENINGS && found == SOLVED && is_ill_conditioned(be, w.P); k++) {
        whiten(be, &w);
        found = solve_covariance(be, &w);
    }
    found = found == SOLVED ? take_root(be, &w, root) : found;
    release_to(be, start);
    return found;
}

/* Z = E' weight E */
static void loss_matrix(backend *be, process y, matrix Z) {
    int64_t start = mark(be);
    copy(be, dd_product(be, dd_transposed(y.E), dd_product(be, exactly(y.weight), y.E)).high, Z);
    symmetrize(be, Z);
    release_to(be, start);
}

/* Whitens until P, Z and O, as `lag_discount` has them, give the loss without cancellation. */
static outcome solve_gramians(backend *be, const whitened_process *w, int64_t steps, matrix Z,
                              matrix O) {
    for (int k = 0;; k++) {
        outcome found = solve_covariance(be, w);
        if (found != SOLVED)
            return found;
        loss_matrix(be, w->y, Z);
        bool is_last = k == MOST_WHITENINGS;
        if (is_last || !cancels(be, Z, w->P)) {
            found =
                solve_scaled(be, sqrt(lag_discount(steps)), transposed(w->y.F.high), Z, O).outcome;
            if (is_last || (found == SOLVED && !cancels(be, O, w->P)))
                return found == SOLVED ? SOLVED : INACCURATE;
        }
        whiten(be, w);
    }
}

/* A step rounds x_i by a variance of about eps^2 / 8 times the sum over j of F_ij^2 P_jj, and each
 * unit of that adds O_ii to the loss. `squares` holds the F_ij^2. */
static double round_off_loss(backend *be, const whitened_process *w, matrix squares, matrix O,
                             matrix root) {
    matrix variances = scratch_copy(be, diagonal(quadratic_form(be, root, no_matrix())));
    matrix gains = diagonal(quadratic_form(be, transposed(w->inverse), O));
    return DBL_EPSILON * DBL_EPSILON / 8 *
           inner_product(be, product(be, squares, variances), gains);
}

loss_moments process_moments(backend *be, process given, int64_t steps, matrix root) {
    int64_t start = mark(be);
    whitened_process w = unwhitened(be, given);
    matrix Z = scratch_like(be, w.P), O = scratch_like(be, w.P), squares = scratch_like(be, w.P);
    multiply_entries(be, given.F.high, given.F.high, squares);
    loss_moments found = {.outcome = solve_gramians(be, &w, steps, Z, O)};
    if (found.outcome == SOLVED) {
        matrix ZP = product(be, Z, w.P);
        double all_lags =
            2 * inner_product(be, ZP, product(be, w.P, O)) - inner_product(be, ZP, transposed(ZP));
        found.outcome = take_root(be, &w, root);
        found.mean = fmax(sum(be, diagonal(ZP)), 0);
        found.variance = 2 * fmax(all_lags, 0) / (double)steps;
        found.round_off = round_off_loss(be, &w, squares, O, root);
    }
    release_to(be, start);
    return found;
}
