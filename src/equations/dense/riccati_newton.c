/* Hewer's iteration, written as corrections to X. With the residual in extended precision, a step
 * cannot cost digits, and its size measures the error that it removes. */
#include "equations/dense/gain.h"
#include "equations/dense/riccati.h"
#include "equations/dense/stein.h"

/* The next step makes up for whatever a correction lacks. */
static const double CORRECTION_TOLERANCE = 1e-2;

bool riccati_precise_gain(backend *be, const riccati *equation, matrix X, double tolerance,
                          matrix F) {
    int64_t start = mark(be);
    double_double XB = dd_product(be, exactly(X), exactly(equation->B));
    double_double T = XB;
    if (equation->continuous)
        XB = exactly(no_matrix());
    else
        T = dd_product(be, exactly(transposed(equation->A)), XB);
    if (equation->S.data)
        dd_add(be, 1, equation->S, T);
    fill(be, 0, F);
    bool exists = refine_gain(be, equation->B, equation->R, XB, T, tolerance, F);
    release_to(be, start);
    return exists;
}

/* E = K'XK + F'RF - SF - F'S' + Q - X, for the closed loop K = A - BF; in continuous time K'X + XK
 * replaces K'XK - X. Round-off in F reaches this form of the residual only to second order. */
static void precise_residual(backend *be, const riccati *equation, matrix X, matrix F,
                             double_double K, double_double E) {
    int64_t start = mark(be);
    double_double F_transposed = exactly(transposed(F));
    if (equation->continuous) {
        dd_add_product(be, 1, dd_transposed(K), exactly(X), E);
        dd_add_product(be, 1, exactly(X), K, E);
    } else {
        dd_add(be, -1, X, E);
        dd_add_product(be, 1, dd_transposed(K), dd_product(be, exactly(X), K), E);
    }
    release_to(be, start);
    dd_add_product(be, 1, F_transposed, dd_product(be, exactly(equation->R), exactly(F)), E);
    if (equation->S.data) {
        dd_add_product(be, -1, exactly(equation->S), exactly(F), E);
        dd_add_product(be, -1, F_transposed, exactly(transposed(equation->S)), E);
    }
    symmetrize(be, E.high);
    release_to(be, start);
}

triple riccati_close_loop(backend *be, const riccati *equation, matrix X, matrix F) {
    double_double K = dd_copy(be, equation->A);
    double_double E = dd_copy(be, equation->Q);
    dd_add_product(be, -1, exactly(equation->B), exactly(F), K);
    precise_residual(be, equation, X, F, K, E);
    discard(be, K.low);
    discard(be, E.low);
    return (triple){K.high, no_matrix(), E.high};
}

/* Solves correction = K' correction K + E, or its continuous counterpart. */
static outcome newton_step(backend *be, const riccati *equation, matrix X, matrix F, units scale,
                           matrix correction) {
    int64_t start = mark(be);
    triple closed = riccati_close_loop(be, equation, X, F);
    stein step = {.A = transposed(closed.A),
                  .Q = closed.H,
                  .continuous = equation->continuous,
                  .phase = "refining",
                  .scale = scale};
    outcome result = stein_solve(be, step, CORRECTION_TOLERANCE, correction).outcome;
    release_to(be, start);
    return result;
}

verdict riccati_newton(backend *be, const riccati *equation, matrix gain, double tolerance,
                       matrix X) {
    require_memory(be, refinement_job(X.rows, equation->B.cols));
    int64_t start = mark(be);
    matrix F = scratch_like(be, transposed(equation->B));
    matrix correction = scratch_like(be, X);
    units scale = scratch_units(be, X.rows);
    outcome result = SOLVED;
    if (gain.data) {
        fill(be, 0, X);
        result = newton_step(be, equation, X, gain, no_units(), correction);
        copy(be, correction, X);
    }
    refinement run = refinement_start(tolerance);
    for (bool more = result == SOLVED; more;) {
        measure_units(be, X, scale);
        /* The square of the gain's error reaches X unseen, since no later step removes it. */
        result = riccati_precise_gain(be, equation, X, sqrt(tolerance / SAFETY), F)
                     ? newton_step(be, equation, X, F, scale, correction)
                     : SINGULAR;
        more = result == SOLVED && refinement_continues(be, &run, scale, correction, X);
    }
    release_to(be, start);
    /* A cross term can cancel all of Q, and an answer near 0 is judged against that. */
    if (equation->S.data && !equation->continuous && norm(be, X) < norm(be, equation->Q))
        run.error *= norm(be, X) / norm(be, equation->Q);
    if (result == SOLVED && !refinement_succeeded(run))
        result = INACCURATE;
    /* The corrections only halve to the end where the solution is a double root. */
    bool marginal = result == SOLVED && fabs(run.ratio - 0.5) < 0.01 && run.steps > 2;
    return (verdict){.outcome = result, .marginal = marginal, .error = run.error};
}
