#include "equations/lowrank/sweep.h"

enum { MOST_SOLVES = 3000, MOST_PRODUCTS = 200000 };
/* A product costs about as much as a norm, so in discrete time the rest is measured less often. */
enum { PRODUCTS_A_MEASURE = 8, FIRST_REVIEW_OF_SOLVES = 128, FIRST_REVIEW_OF_PRODUCTS = 512 };

sweep start_sweep(dynamics *dyn, bool transpose, matrix leading, matrix extra, double tolerance) {
    backend *be = dyn->be;
    sweep s = {dyn,
               transpose,
               leading.cols,
               scratch_block(dyn, leading.cols + 1 + extra.cols),
               start_shifts(dyn, transpose),
               .tolerance = tolerance,
               .slowest_rate = INFINITY,
               .next_review = dyn->continuous ? FIRST_REVIEW_OF_SOLVES : FIRST_REVIEW_OF_PRODUCTS};
    double squares = tall_squares(dyn->space, leading) / (double)leading.cols;
    matrix random = scratch(be, leading.rows, 1);
    draw_normals(dyn->space, 0, random);
    scale_into(be, sqrt((squares > 0 ? squares : 1) / (double)dyn->space->total_rows), random,
               columns(s.rest, leading.cols, 1));
    discard(be, random);
    copy(be, leading, columns(s.rest, 0, leading.cols));
    copy(be, extra, extra_columns(&s, s.rest));
    s.first_squares = tall_squares(dyn->space, columns(s.rest, 0, leading.cols + 1));
    s.of_leading = (truncation){s.first_squares, 0, 1};
    s.of_extra = (truncation){tall_squares(dyn->space, extra), 0, 1};
    return s;
}

static void refuse_as_unstable(const sweep *s, double squares) {
    FAIL_ARGUMENT(s->dyn->be->error, "A", C3L_UNSTABLE,
                  "A is not stable, or too nearly so for the sparse method: after %lld %s a "
                  "disturbance has %.2g of its first size, and is not dying away; damp A's slowest "
                  "modes, or check whether A is in %s time",
                  (long long)s->steps, s->dyn->continuous ? "shifted solves" : "steps",
                  sqrt(squares / s->first_squares), s->dyn->continuous ? "discrete" : "continuous");
}

/* Each review comes after twice the steps of the one before. It gives up if, at the rate since
 * then, the sweep would pass its limit. The first only takes a reading, as a rest may grow at
 * first.
 */
static void review_progress(sweep *s, double squares) {
    bool continuous = s->dyn->continuous;
    double steps = (double)s->steps, most = continuous ? MOST_SOLVES : MOST_PRODUCTS;
    if (!(squares < 1e60 * s->first_squares))
        refuse_as_unstable(s, squares);
    if (2 * s->steps == s->next_review)
        s->reviewed_squares = squares;
    if (s->steps != s->next_review)
        return;
    double rate = log(s->reviewed_squares / squares) / (steps / 2);
    if (!(rate > 1e-3 / steps))
        refuse_as_unstable(s, squares);
    else if (steps + log(s->of_leading.share / s->tolerance) / rate > most)
        FAIL_ARGUMENT(s->dyn->be->error, "A", C3L_INACCURATE,
                      "A's modes decay too slowly for the sparse method, which would take over "
                      "%.0f %s; damp them, or use the dense method",
                      most, continuous ? "shifted solves" : "products");
    s->reviewed_squares = squares;
    s->next_review *= 2;
}

/* A mode of rate r holds 1 / 2r of what it takes off |rest|^2, and a shift takes off mostly the
 * modes of its own rate. In discrete time a step adds |rest|^2 itself. */
static double measure(const sweep *s, double complex shift, matrix rest, truncation *cut) {
    double squares = tall_squares(s->dyn->space, rest);
    cut->added += s->dyn->continuous ? fmax(cut->squares - squares, 0) / (2 * creal(shift))
                                     : cut->squares + (PRODUCTS_A_MEASURE - 1) * squares;
    cut->squares = squares;
    cut->share = squares == 0 ? 0 : squares / (2 * s->slowest_rate) / cut->added;
    return squares;
}

static void take_stock(sweep *s, series_term term) {
    /* In discrete time, a mode that is still there after k steps has a rate of about 1 / k. */
    s->slowest_rate =
        fmin(s->slowest_rate, s->dyn->continuous ? creal(term.shift) : 2 / (double)s->steps);
    int64_t extra = extra_columns(s, s->rest).cols;
    /* With time constants over many decades, the share is far too high for random columns. */
    double extra_tolerance = s->dyn->continuous ? 1e-3 : 1e-4;
    double squares = measure(s, term.shift, columns(s->rest, 0, s->leading + 1), &s->of_leading);
    /* A rest that has grown makes any sum look long enough. */
    s->of_leading.share = fmax(s->of_leading.share, squares / s->first_squares);
    if (extra > 0)
        measure(s, term.shift, extra_columns(s, s->rest), &s->of_extra);
    if (extra > 0 && s->of_extra.share <= extra_tolerance) {
        matrix wide = s->rest;
        s->rest = copy_block(s->dyn, columns(wide, 0, s->leading + 1));
        discard(s->dyn->be, wide);
    }
    review_progress(s, squares);
    double done = log(s->of_leading.share) / log(s->tolerance);
    report_progress(s->dyn->be, "covariance", fmin(fmax(done, 0), 1));
}

bool next_term(sweep *s, series_term *term) {
    dynamics *dyn = s->dyn;
    int64_t guiding = s->leading + 1;
    bool has_extra = s->rest.cols > guiding;
    if (failed(dyn->be) || (s->of_leading.share <= s->tolerance && !has_extra))
        return false;
    /* If the extra columns are the last to finish, they choose the shifts. */
    guiding = s->of_leading.share <= s->tolerance ? s->rest.cols : guiding;
    double complex shift =
        dyn->continuous ? next_shift(&s->chooser, columns(s->rest, 0, guiding)) : 0;
    *term = advance(dyn, shift, s->transpose, &s->rest);
    for (int i = 0; dyn->continuous && i < 2 && term->blocks[i].data; i++)
        note_block(&s->chooser, columns(term->blocks[i], 0, guiding));
    if (++s->steps % PRODUCTS_A_MEASURE == 0 || dyn->continuous)
        take_stock(s, *term);
    return !failed(dyn->be);
}
