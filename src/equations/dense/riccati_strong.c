/* The strong solution, whose closed loop may keep modes on the boundary of stability. Iterations
 * creep towards it, and round-off moves it by a root of epsilon. So the modes that cause this are
 * taken out, which leaves an ordinary equation. */
#include "equations/dense/deflation.h"
#include "equations/dense/marginal.h"

/* The longest delay from an input to a cost that is looked for, where R is singular. */
enum { MOST_DELAYS = 64 };

/* sizes += |M|' weights */
static void add_magnitudes(backend *be, matrix M, matrix weights, matrix sizes) {
    matrix magnitudes = scratch(be, M.cols, M.rows);
    abs_entries(be, transposed(M), magnitudes);
    gemm(be, 1, magnitudes, weights, 1, sizes);
    discard(be, magnitudes);
}

static matrix deviations(backend *be, matrix X) {
    matrix sizes = scratch(be, X.rows, 1);
    sqrt_magnitudes(be, diagonal(X), 0, sizes);
    return sizes;
}

/* In scratch: w, such that w w' bounds the terms that sum to W at X. */
static matrix terms_of_W(backend *be, const riccati *equation, matrix X) {
    matrix terms = deviations(be, equation->R);
    add_magnitudes(be, equation->B, deviations(be, X), terms);
    return terms;
}

/* The same for the residual at X, whose gain is F. */
static matrix terms_of_residual(backend *be, const riccati *equation, matrix X, matrix F) {
    matrix terms =
        equation->Q_terms.data ? scratch_copy(be, equation->Q_terms) : deviations(be, equation->Q);
    add_magnitudes(be, equation->A, deviations(be, X), terms);
    add_magnitudes(be, F, terms_of_W(be, equation, X), terms);
    return terms;
}

/* F = W^+ T', without the directions in which W is round-off. Says whether there are none. */
static bool generalised_gain(backend *be, const riccati *equation, matrix X, matrix F) {
    int64_t start = mark(be);
    coupling at = riccati_coupling(be, equation, X);
    matrix terms = terms_of_W(be, equation, X);
    matrix values = scratch_like(be, terms), squares = scratch_like(be, terms);
    replace_up_to(be, terms, 0, 1, terms);
    divide_rows(be, at.W, terms, at.W);
    divide_columns(be, at.W, terms, at.W);
    if (!isfinite(norm(be, at.W)))
        fill(be, 0, at.W);
    eigen(be, at.W, values);
    divide_rows(be, at.W, terms, at.W);

    double least = pow(ENTRY_ROUND_OFF * (double)values.rows, 2);
    multiply_entries(be, values, values, squares);
    bool regular = sum_above(be, squares, least).count == values.rows;
    replace_up_to(be, squares, least, INFINITY, squares);
    divide_entries(be, values, squares, values);
    matrix along = product(be, at.T, at.W);
    scale_columns(be, along, values, along);
    gemm(be, 1, at.W, transposed(along), 0, F);
    release_to(be, start);
    return regular;
}

static bool is_round_off(backend *be, matrix E, matrix terms) {
    replace_up_to(be, terms, 0, 1, terms);
    divide_rows(be, E, terms, E);
    divide_columns(be, E, terms, E);
    return largest_magnitude(be, E) <= ENTRY_ROUND_OFF;
}

/* Takes steps of the Riccati recursion from X until W is regular, which it then stays. It never
 * will be once X stands still, or after as many steps as there are states. */
static outcome reach_regular_W(backend *be, const riccati *equation, matrix X, matrix F) {
    for (int64_t step = 0; !generalised_gain(be, equation, X, F); step++) {
        if (step > MOST_DELAYS || equation->continuous || !isfinite(norm(be, X)))
            return INACCURATE;
        int64_t start = mark(be);
        matrix change = riccati_close_loop(be, equation, X, F).H;
        matrix terms = terms_of_residual(be, equation, X, F);
        add(be, 1, change, X);
        bool settled = is_round_off(be, change, terms) && step > 0;
        release_to(be, start);
        if ((settled || step > X.rows) && !generalised_gain(be, equation, X, F))
            return SINGULAR;
    }
    return SOLVED;
}

/* In scratch: the equation of the solution minus X, which has no cross term. */
static riccati shifted_equation(backend *be, const riccati *equation, matrix X, matrix F) {
    triple closed = riccati_close_loop(be, equation, X, F);
    return (riccati){.A = closed.A,
                     .B = equation->B,
                     .Q = closed.H,
                     .R = riccati_coupling(be, equation, X).W,
                     .Q_terms = terms_of_residual(be, equation, X, F),
                     .continuous = equation->continuous};
}

/* X += U Y U', for the solution Y over the states that are kept. */
static verdict solve_kept(backend *be, riccati equation, deflation kept, double tolerance,
                          matrix X) {
    if (kept.U.cols == 0)
        return (verdict){.outcome = SOLVED};
    equation.A = product(be, transposed(kept.U), product(be, equation.A, kept.E));
    equation.B = product(be, transposed(kept.U), equation.B);
    equation.Q = quadratic_form(be, transposed(kept.E), equation.Q);
    equation.Q_terms = product(be, transposed(kept.E), equation.Q_terms);
    matrix Y = scratch_like(be, equation.A);
    verdict result = riccati_solve(be, &equation, tolerance, Y);
    congruence(be, kept.U, Y, 1, X);
    return result;
}

/* Whether X solves the whole equation, and so whether the modes taken out did cost nothing. */
static bool solves(backend *be, const riccati *equation, matrix terms, double tolerance, matrix X,
                   matrix F) {
    if (!riccati_precise_gain(be, equation, X, tolerance, F))
        return false;
    double size = norm(be, equation->continuous ? product(be, X, equation->A) : X);
    return norm(be, riccati_close_loop(be, equation, X, F).H) <=
           tolerance * (size + norm(be, equation->Q)) + ENTRY_ROUND_OFF * pow(norm(be, terms), 2);
}

/* X is a step of the recursion with a regular W. `any` allows a solution that is not marginal. */
static verdict solve_from(backend *be, const riccati *equation, bool any, double tolerance,
                          matrix X, matrix F) {
    verdict result = {.outcome = INACCURATE};
    if (!riccati_precise_gain(be, equation, X, tolerance, F))
        return result;
    riccati shifted = shifted_equation(be, equation, X, F);
    if (!isfinite(norm(be, shifted.Q) + norm(be, shifted.Q_terms)))
        return result;
    deflation kept = deflate(be, &shifted);
    if (kept.marginal && !is_stabilisable(be, &shifted))
        return (verdict){.outcome = NO_SOLUTION};
    if (!kept.found || !(kept.marginal || any))
        return result;
    verdict rest = solve_kept(be, shifted, kept, tolerance, X);
    if (rest.outcome == SOLVED && solves(be, equation, shifted.Q_terms, tolerance, X, F))
        result = (verdict){.outcome = SOLVED, .marginal = kept.marginal || rest.marginal};
    return result;
}

/* Whether some input's own cost is lost in the round-off of B'QB. */
static bool loses_R(backend *be, const riccati *equation) {
    matrix shares = deviations(be, equation->R);
    divide_entries(be, shares, terms_of_W(be, equation, equation->Q), shares);
    return sum_above(be, shares, sqrt(ENTRY_ROUND_OFF)).count < shares.rows;
}

/* Whether A's powers vanish soon, which is far cheaper to learn than its eigenvalues. */
static bool decays_plainly(backend *be, matrix A) {
    enum { MOST_SQUARINGS = 20 };
    int64_t start = mark(be);
    matrix power = scratch_copy(be, A), spare = scratch_like(be, power);
    double size = norm(be, power);
    for (int step = 0; step < MOST_SQUARINGS && size > 0.1 && isfinite(size); step++) {
        gemm(be, 1, power, power, 0, spare);
        swap(&power, &spare);
        size = norm(be, power);
    }
    release_to(be, start);
    return size <= 0.1;
}

/* Where the gain at X is 0, the modes in question are A's own. An R that is lost in B'QB also
 * leaves modes on the circle wherever an R of 0 would. */
static verdict solve_from_regular(backend *be, const riccati *equation, double tolerance, matrix X,
                                  matrix F) {
    if (equation->continuous || equation->S.data || norm(be, X) > 0)
        return solve_from(be, equation, true, tolerance, X, F);
    verdict result = {.outcome = INACCURATE};
    int64_t start = mark(be);
    if (!decays_plainly(be, equation->A))
        result = solve_from(be, equation, true, tolerance, X, F);
    release_to(be, start);
    if (result.outcome != INACCURATE || !loses_R(be, equation))
        return result;
    copy(be, equation->Q, X);
    return solve_from(be, equation, false, tolerance, X, F);
}

verdict riccati_solve_strong(backend *be, const riccati *equation, double tolerance, matrix X) {
    require_memory(be, refinement_job(2 * X.rows, equation->B.cols));
    int64_t start = mark(be);
    matrix F = scratch_like(be, transposed(equation->B));
    fill(be, 0, X);
    verdict result = {.outcome = reach_regular_W(be, equation, X, F)};
    if (result.outcome == SOLVED)
        result = solve_from_regular(be, equation, tolerance, X, F);
    release_to(be, start);
    return result;
}
