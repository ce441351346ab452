/* The ladder of ways to solve a Riccati equation, cheapest first. */
#include "equations/dense/riccati.h"

#include "equations/dense/gain.h"
#include "linalg/schur.h"

#include <float.h>

/* The residual as it stands and in X's units; both NaN if W is singular. */
typedef struct residuals {
    double plain, scaled;
} residuals;

static bool form_residual(backend *be, const riccati *equation, matrix X, matrix E) {
    return (equation->residual ? equation->residual : riccati_residual)(be, equation, X, E);
}

static residuals measure_residual(backend *be, const riccati *equation, matrix X) {
    int64_t start = mark(be);
    matrix E = scratch_like(be, X);
    units scale = scratch_units(be, X.rows);
    residuals size = {NAN, NAN};
    if (form_residual(be, equation, X, E)) {
        measure_units(be, X, scale);
        size = (residuals){relative(be, E, X), relative_in(be, scale, E, X)};
    }
    release_to(be, start);
    return size;
}

/* Doubling and the plain residual are both blind to a direction that W loses to round-off. A
 * caller's own residual sees to that itself. */
static bool residual_is_sound(backend *be, const riccati *equation, double tolerance, matrix X) {
    if (equation->residual)
        return true;
    int64_t start = mark(be);
    matrix W = scratch_copy(be, equation->R);
    congruence(be, transposed(equation->B), X, 1, W);
    matrix variances = scratch_copy(be, diagonal(W));
    bool sound = cholesky(be, W) && is_sound_root(be, variances, W, tolerance);
    release_to(be, start);
    return sound;
}

/* Q + diag(Q + A'QA), with the largest entry for any that is not positive. It reaches the modes
 * that Q leaves out, in each state's own units; a multiple of I would ruin a badly scaled system.
 */
static matrix wider_shift(backend *be, const riccati *equation) {
    matrix shift = scratch_copy(be, equation->Q);
    matrix extra = scratch(be, shift.rows, 1);
    congruence(be, transposed(equation->A), equation->Q, 1, shift);
    double largest = largest_magnitude(be, diagonal(shift));
    replace_up_to(be, diagonal(shift), 0, largest > 0 ? largest : 1, extra);
    copy(be, equation->Q, shift);
    add(be, 1, extra, diagonal(shift));
    return shift;
}

static verdict solve_from_wider_shift(backend *be, const riccati *equation, double tolerance,
                                      matrix X) {
    int64_t start = mark(be);
    bool converged = riccati_double(be, equation, wider_shift(be, equation), X).converged;
    release_to(be, start);
    return converged ? riccati_newton(be, equation, no_matrix(), tolerance, X)
                     : (verdict){.outcome = INACCURATE};
}

/* The gain for unit costs, which exists exactly when some gain is stabilising. */
static bool find_stabilising_gain(backend *be, const riccati *equation, matrix X, matrix F) {
    riccati benign = {.A = equation->A, .B = equation->B};
    benign.Q = scratch_like(be, equation->Q);
    benign.R = scratch_like(be, equation->R);
    set_identity(be, benign.Q);
    set_identity(be, benign.R);
    double reach = largest_magnitude(be, equation->B);
    scale(be, reach > 0 ? reach * reach : 1, benign.R);
    return riccati_double(be, &benign, benign.Q, X).converged && riccati_gain(be, &benign, X, F);
}

/* Slow, but it converges from any stabilising gain, and so can tell why there is no answer. */
static verdict solve_by_newton(backend *be, const riccati *equation, double tolerance, matrix X) {
    int64_t start = mark(be);
    verdict result = {.outcome = NO_SOLUTION};
    double radius = spectral_radius(be, equation->A);
    matrix F = scratch_like(be, transposed(equation->B));
    fill(be, 0, F);
    if (!is_unstable(radius) || find_stabilising_gain(be, equation, X, F))
        result = riccati_newton(be, equation, F, tolerance, X);
    result.radius = radius;
    release_to(be, start);
    return result;
}

/* Returns the relative residual, or NaN if this way does not suit the equation. */
static double solve_by_reduction(backend *be, const riccati *equation, double tolerance, matrix X) {
    if (!riccati_reduce(be, equation, X))
        return NAN;
    int64_t start = mark(be);
    matrix E = scratch_like(be, X);
    bool certain = form_residual(be, equation, X, E) &&
                   is_negligible(riccati_error_bound(be, equation, X, E), tolerance);
    double residual = certain ? relative(be, E, X) : NAN;
    release_to(be, start);
    return residual;
}

static verdict with_residual(backend *be, const riccati *equation, verdict result, matrix X) {
    if (result.outcome == SOLVED) {
        result.residual = measure_residual(be, equation, X).plain;
        result.outcome = isfinite(result.residual) ? SOLVED : SINGULAR;
    }
    return result;
}

verdict riccati_solve(backend *be, const riccati *equation, double tolerance, matrix X) {
    report_progress(be, "riccati", 0);
    double residual = solve_by_reduction(be, equation, tolerance, X);
    if (!isnan(residual))
        return (verdict){.outcome = SOLVED, .residual = residual};

    /* Shifting by Q factors B'QB + R rather than R, which may be tiny or singular. */
    doubling run = riccati_double(be, equation, equation->Q, X);
    verdict result = {.outcome = INACCURATE};
    if (run.converged) {
        residuals size = measure_residual(be, equation, X);
        if (is_certain(run, size.scaled, tolerance) &&
            residual_is_sound(be, equation, tolerance, X))
            return (verdict){.outcome = SOLVED,
                             .residual = size.plain,
                             .error = doubling_error(run, size.scaled)};
        result = riccati_newton(be, equation, no_matrix(), tolerance, X);
    }
    if (result.outcome != SOLVED)
        result = solve_from_wider_shift(be, equation, tolerance, X);
    if (result.outcome != SOLVED)
        result = solve_by_newton(be, equation, tolerance, X);
    return with_residual(be, equation, result, X);
}

verdict riccati_refine(backend *be, const riccati *equation, double aim, double tolerance,
                       matrix X) {
    verdict result = riccati_newton(be, equation, no_matrix(), fmax(aim, DBL_EPSILON), X);
    if (result.outcome == INACCURATE && result.error <= tolerance)
        result.outcome = SOLVED;
    return with_residual(be, equation, result, X);
}
