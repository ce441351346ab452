#include "equations/lowrank/dynamics.h"

static bool divide_by_descriptor(dynamics *dyn, bool transpose, matrix X) {
    backend *be = dyn->be;
    if (!dyn->E->is_diagonal)
        return !is_given(dyn->E) || pencil_solve(&dyn->pencil, INFINITY, transpose, X);
    matrix entries = operator_diagonal(dyn->space, dyn->E, X.rows);
    divide_rows(be, X, entries, X);
    discard(be, entries);
    return true;
}

/* E^-1 E x gives back x, unless E is singular to round-off. An x that E^-1 has made is in the
 * states' own units. */
static bool undoes_descriptor(dynamics *dyn) {
    backend *be = dyn->be;
    matrix x = scratch(be, dyn->space->rows, 1), again = scratch_like(be, x);
    draw_normals(dyn->space, 0, x);
    bool solved = divide_by_descriptor(dyn, false, x);
    apply(dyn->space, 1, dyn->E, false, x, 0, again);
    solved = solved && divide_by_descriptor(dyn, false, again);
    add(be, -1, x, again);
    return solved && tall_squares(dyn->space, again) < 1e-14 * tall_squares(dyn->space, x);
}

/* A mass matrix is proved definite by a few products, and need not be factored. */
static void require_regular_descriptor(dynamics *dyn) {
    const linear_operator *E = dyn->E;
    if (!is_given(E) || E->callback.multiply)
        return;
    int64_t start = mark(dyn->be);
    bool is_mass = sum_over_parts(dyn->space, !E->is_symmetric) == 0 &&
                   probe_definiteness(dyn->space, E) == DEFINITE;
    if (!is_mass && !undoes_descriptor(dyn))
        FAIL_ARGUMENT(dyn->be->error, E->name, C3L_INVALID_DATA,
                      "the descriptor E is singular, or too nearly so to divide by in float64; "
                      "eliminate the states that its algebraic equations fix");
    release_to(dyn->be, start);
}

void open_dynamics(operator_model *m, dynamics *dyn) {
    const linear_operator *A = &m->terms[TERM_A], *E = &m->terms[TERM_E];
    *dyn = (dynamics){m,
                      &m->space,
                      m->space.be,
                      A,
                      E,
                      m->step > 0,
                      .pencil = {&m->space, A, E, .callback = m->solver}};
    require_regular_descriptor(dyn);
    /* That factorisation is none of the shifts. */
    if (dyn->continuous) {
        pencil_close(&dyn->pencil);
        dyn->pencil = (pencil){&m->space, A, E, .callback = m->solver};
    }
}

void close_dynamics(dynamics *dyn) {
    pencil_close(&dyn->pencil);
}

/* Solvers and callers' operators take columns. For products alone, a state's numbers are best side
 * by side: each entry of A then reads one cache line. */
matrix scratch_block(const dynamics *dyn, int64_t cols) {
    int64_t rows = dyn->space->rows;
    if (dyn->continuous || is_given(dyn->E) || dyn->A->callback.multiply || cols == 1)
        return scratch(dyn->be, rows, cols);
    if (dyn->be->gpu >= 0)
        return transposed(scratch(dyn->be, cols, rows));
    return transposed(column_major(scratch(dyn->be, rows * cols, 1).data, cols, rows, cols));
}

matrix copy_block(const dynamics *dyn, matrix X) {
    matrix Y = scratch_block(dyn, X.cols);
    copy(dyn->be, X, Y);
    return Y;
}

void discard_term(backend *be, series_term term) {
    discard(be, term.blocks[0]);
    discard(be, term.blocks[1]);
}

static void solve_shifted(dynamics *dyn, double complex shift, bool transpose, matrix X) {
    if (!pencil_solve(&dyn->pencil, shift, transpose, X))
        FAIL_ARGUMENT(dyn->be->error, "A", C3L_UNSTABLE,
                      "A is not stable: it has the eigenvalue %g%+gi, so the state has no steady "
                      "covariance",
                      creal(shift), cimag(shift));
}

/* With v = (pE - A)^-1 X, the blocks of S X are gain (Re v + slope Im v) and second_gain Im v. */
typedef struct step_gains {
    double gain, slope, second_gain;
} step_gains;

static step_gains gains_of(double complex shift) {
    double real = creal(shift);
    if (cimag(shift) == 0)
        return (step_gains){sqrt(2 * real), 0, 0};
    double slope = real / cimag(shift);
    return (step_gains){2 * sqrt(real), slope, 2 * sqrt(real) * hypot(1, slope)};
}

/* (pE - A)^-1 (real + i imaginary), in scratch. */
static matrix solve_complex(dynamics *dyn, double complex shift, bool transpose, matrix real,
                            matrix imaginary) {
    matrix v = scratch(dyn->be, 2 * real.rows, real.cols);
    copy(dyn->be, real, complex_part(v, false));
    copy(dyn->be, imaginary, complex_part(v, true));
    solve_shifted(dyn, shift, transpose, v);
    return v;
}

static series_term advance_by_shift(dynamics *dyn, double complex shift, bool transpose,
                                    matrix rest) {
    backend *be = dyn->be;
    step_gains g = gains_of(shift);
    series_term term = {shift, {scratch_like(be, rest), no_matrix()}};
    if (cimag(shift) == 0) {
        scale_into(be, g.gain, rest, term.blocks[0]);
        solve_shifted(dyn, shift, transpose, term.blocks[0]);
    } else {
        matrix v = solve_complex(dyn, shift, transpose, rest, no_matrix());
        combine(be, g.gain, complex_part(v, false), g.gain * g.slope, complex_part(v, true),
                term.blocks[0]);
        term.blocks[1] = scratch_like(be, rest);
        scale_into(be, g.second_gain, complex_part(v, true), term.blocks[1]);
        discard(be, v);
    }
    apply(dyn->space, -g.gain, dyn->E, transpose, term.blocks[0], 1, rest);
    return term;
}

series_term advance(dynamics *dyn, double complex shift, bool transpose, matrix *rest) {
    if (dyn->continuous)
        return advance_by_shift(dyn, shift, transpose, *rest);
    series_term term = {shift, {*rest, no_matrix()}};
    divide_by_descriptor(dyn, transpose, term.blocks[0]);
    *rest = scratch_block(dyn, rest->cols);
    apply(dyn->space, 1, dyn->A, transpose, term.blocks[0], 0, *rest);
    return term;
}

void apply_noise(const dynamics *dyn, matrix X, double beta, matrix Y) {
    const linear_operator *G = &dyn->model->terms[TERM_G], *Q = &dyn->model->terms[TERM_Q];
    if (!is_given(G)) {
        apply(dyn->space, 1, Q, false, X, beta, Y);
        return;
    }
    backend *be = dyn->be;
    int64_t start = mark(be);
    matrix w = scratch(be, G->cols, X.cols), Qw = scratch_like(be, w);
    apply(dyn->space, 1, G, true, X, 0, w);
    sum_matrix_over_parts(dyn->space, w);
    apply(dyn->space, 1, Q, false, w, 0, Qw);
    apply(dyn->space, 1, G, false, Qw, beta, Y);
    release_to(be, start);
}

/* total += S_1 x + S_2 y, for x = N z_1 - gain E total and y = N z_2. That is the real part of one
 * complex solve. */
static void retreat_by_shift(dynamics *dyn, series_term term, matrix total) {
    backend *be = dyn->be;
    int64_t start = mark(be);
    step_gains g = gains_of(term.shift);
    matrix x = scratch_like(be, total);
    apply_noise(dyn, columns(term.blocks[0], 0, total.cols), 0, x);
    apply(dyn->space, -g.gain, dyn->E, false, total, 1, x);
    if (cimag(term.shift) == 0) {
        solve_shifted(dyn, term.shift, false, x);
    } else {
        matrix y = scratch_like(be, total);
        apply_noise(dyn, columns(term.blocks[1], 0, total.cols), 0, y);
        combine(be, -g.slope, x, -g.second_gain / g.gain, y, y);
        x = complex_part(solve_complex(dyn, term.shift, false, x, y), false);
    }
    add(be, g.gain, x, total);
    release_to(be, start);
}

void retreat(dynamics *dyn, series_term term, matrix *total) {
    if (dyn->continuous) {
        retreat_by_shift(dyn, term, *total);
        return;
    }
    matrix next = scratch_block(dyn, total->cols);
    apply(dyn->space, 1, dyn->A, false, *total, 0, next);
    apply_noise(dyn, columns(term.blocks[0], 0, next.cols), 1, next);
    divide_by_descriptor(dyn, false, next);
    discard(dyn->be, *total);
    *total = next;
}

matrix krylov_step(dynamics *dyn, double complex shift, matrix X, matrix next) {
    matrix first = columns(next, 0, X.cols);
    apply(dyn->space, 1, dyn->continuous ? dyn->E : dyn->A, false, X, 0, first);
    if (!dyn->continuous) {
        divide_by_descriptor(dyn, false, first);
    } else if (cimag(shift) == 0) {
        solve_shifted(dyn, shift, false, first);
    } else {
        matrix v = solve_complex(dyn, shift, false, first, no_matrix());
        copy(dyn->be, complex_part(v, false), first);
        copy(dyn->be, complex_part(v, true), columns(next, X.cols, X.cols));
        discard(dyn->be, v);
        return columns(next, 0, 2 * X.cols);
    }
    return first;
}
