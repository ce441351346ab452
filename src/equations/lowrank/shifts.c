/* The pencil is projected on the residual and the latest terms. Each of its Ritz values suggests a
 * shift, and the one that shrinks the projected residual most for its cost is taken (Kuerschner,
 * "Approximate Residual-Minimizing Shift Parameters for the Low-Rank ADI Iteration", 2019). A
 * factorisation costs several solves, so a suggestion gives way to any shift near it that is in
 * use.
 */
#include "equations/lowrank/shifts.h"

#include "linalg/complex_schur.h"

enum { WINDOW = 11, MOST_RITZ_VALUES = WINDOW + 1 };

/* Real shifts are powers of this over the sampling step. Each then shrinks the modes between it and
 * its neighbours to 0.46 or less. */
static const double RUNG = 7;
/* A shift is near a mode that it shrinks to this; and a real one, which costs less, to this. */
static const double NEAR = 0.46, NEAR_REAL = 0.6;
/* A complex solve costs about this many real ones. */
static const double COMPLEX_COST = 2.5;

shift_chooser start_shifts(dynamics *dyn, bool transpose) {
    return (shift_chooser){
        dyn, transpose, .window = scratch(dyn->be, dyn->space->rows, dyn->continuous ? WINDOW : 0)};
}

static void sum_columns(backend *be, matrix X, matrix total) {
    matrix ones = scratch(be, X.cols, 1);
    fill(be, 1, ones);
    gemm(be, 1, X, ones, 0, total);
    discard(be, ones);
}

void note_block(shift_chooser *chooser, matrix block) {
    sum_columns(chooser->dyn->be, block, columns(chooser->window, chooser->seen++ % WINDOW, 1));
}

/* What the shift p leaves of a mode with the eigenvalue -q. */
static double remainder_of(double complex p, double complex q) {
    return cabs(q - p) / cabs(q + conj(p));
}

/* A mode that decays under 1e-13 of the fastest rate cannot be told from one that does not. */
static double complex shift_for(const dynamics *dyn, double complex ritz_value) {
    const pencil *P = &dyn->pencil;
    double fastest = cabs(ritz_value);
    for (int i = 0; i < P->count; i++)
        fastest = fmax(fastest, i ? cabs(P->shifts[i].shift) : 0);
    double complex q = fmax(fabs(creal(ritz_value)), 1e-13 * fastest) + I * fabs(cimag(ritz_value));
    double complex nearest = P->shifts->shift;
    for (int i = 0; i < P->count; i++)
        if (remainder_of(P->shifts[i].shift, q) < remainder_of(nearest, q))
            nearest = P->shifts[i].shift;
    if (remainder_of(nearest, q) <= NEAR || P->count >= MOST_SHIFTS - SHIFTS_AT_A_TIME ||
        !isnormal(creal(q)))
        return nearest;
    double step = dyn->model->step;
    double rung = pow(RUNG, round(log(cabs(q) * step) / log(RUNG))) / step;
    return remainder_of(rung, q) <= NEAR_REAL ? rung : q;
}

/* The projected residual, in the coordinates that make A E^-1 the triangle T. */
typedef struct small_residual {
    double complex y[MOST_RITZ_VALUES];
} small_residual;

/* y -= 2 Re p (p - T)^-1 y */
static void shrink(complex_matrix T, double complex p, small_residual *r) {
    double complex v[MOST_RITZ_VALUES];
    for (int64_t i = T.rows - 1; i >= 0; i--) {
        v[i] = r->y[i];
        for (int64_t j = i + 1; j < T.rows; j++)
            v[i] += ENTRY(T, i, j) * v[j];
        v[i] /= p - ENTRY(T, i, i);
        r->y[i] -= 2 * creal(p) * v[i];
    }
}

static small_residual after_step(complex_matrix T, double complex p, small_residual r) {
    shrink(T, p, &r);
    if (cimag(p) != 0)
        shrink(T, conj(p), &r);
    return r;
}

static double log_size(const small_residual *r) {
    double squares = 0;
    for (int i = 0; i < MOST_RITZ_VALUES; i++)
        squares += pow(cabs(r->y[i]), 2);
    return log(squares);
}

static double complex best_shift(const dynamics *dyn, complex_matrix T, small_residual r) {
    double complex best = dyn->pencil.shifts->shift;
    double best_rate = INFINITY;
    for (int64_t i = 0; i < T.rows; i++) {
        double complex p = shift_for(dyn, ENTRY(T, i, i));
        small_residual next = after_step(T, p, r);
        double rate = (log_size(&next) - log_size(&r)) / (cimag(p) == 0 ? 1 : COMPLEX_COST);
        if (rate < best_rate) {
            best_rate = rate;
            best = p;
        }
    }
    return best;
}

/* Ritz values that are not stable are mirrored. If one is true, its shift soon shows that. */
static void plan_from_projection(shift_chooser *chooser, backend *host, matrix F, matrix y) {
    c3l_progress progress = pause_progress(host);
    complex_schur form = complex_schur_decompose(host, F, 0);
    resume_progress(host, progress);
    if (failed(host) || isnan(form.size))
        return;
    small_residual r = {0};
    for (int64_t j = 0; j < F.rows; j++) {
        for (int64_t i = 0; i < F.rows; i++)
            r.y[j] += conj(ENTRY(form.V, i, j)) * y.data[i] / form.units[i];
        ENTRY(form.T, j, j) -= 2 * fmax(creal(ENTRY(form.T, j, j)), 0);
    }
    for (int k = 0; k < chooser->left; k++) {
        double complex p = best_shift(chooser->dyn, form.T, r);
        chooser->planned[chooser->left - 1 - k] = p;
        r = after_step(form.T, p, r);
    }
}

/* With W an orthonormal basis, F = (W'AW) (W'EW)^-1 and y = W' rest. */
static void plan_shifts(shift_chooser *chooser, matrix rest) {
    dynamics *dyn = chooser->dyn;
    backend *be = dyn->be;
    int64_t start = mark(be), held = chooser->seen < WINDOW ? chooser->seen : WINDOW;
    matrix W = scratch(be, rest.rows, held + 1), total = scratch(be, rest.rows, 1);
    sum_columns(be, rest, total);
    copy(be, total, columns(W, 0, 1));
    copy(be, columns(chooser->window, 0, held), columns(W, 1, held));
    W = columns(W, 0, orthonormalize(dyn->space, columns(W, 0, 0), W));
    matrix image = scratch_like(be, W), y = scratch(be, W.cols, 1);
    matrix F = scratch(be, W.cols, W.cols), mass = scratch_like(be, F);
    tall_product(dyn->space, W, total, y);
    apply(dyn->space, 1, dyn->A, chooser->transpose, W, 0, image);
    tall_product(dyn->space, image, W, F);
    apply(dyn->space, 1, dyn->E, chooser->transpose, W, 0, image);
    tall_product(dyn->space, image, W, mass);
    if (W.cols > 0 && solve(be, mass, F)) {
        backend *host = borrow_host(be, 1);
        int64_t host_start = mark(host);
        plan_from_projection(chooser, host, host_copy(be, host, transposed(F)),
                             host_copy(be, host, y));
        release_to(host, host_start);
        return_host(be, host);
    }
    release_to(be, start);
}

/* The first shift is 1 over the sampling step, which the basis needs whatever the spectrum. */
double complex next_shift(shift_chooser *chooser, matrix rest) {
    if (chooser->left == 0) {
        chooser->left = chooser->seen < SHIFTS_AT_A_TIME ? 1 : SHIFTS_AT_A_TIME;
        for (int k = 0; k < chooser->left; k++)
            chooser->planned[k] = 1 / chooser->dyn->model->step;
        if (chooser->seen > 0)
            plan_shifts(chooser, rest);
    }
    return chooser->planned[--chooser->left];
}
