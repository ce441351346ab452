#include "equations/dense/deflation.h"

#include "equations/dense/marginal.h"

/* The equation on the host, with state i divided by units[i]. */
typedef struct scaled_equation {
    matrix A, B, Q, terms, units;
    bool continuous;
} scaled_equation;

/* Modes as the columns of `basis`, whose row i is in units[i] of the scaled equation's state. */
typedef struct free_modes {
    complex_matrix basis;
    const double *units;
    bool marginal;
} free_modes;

/* How far the inputs move each state, along the shortest path to it. In these units a coupling that
 * is small only through the user's choice of units cannot pass for round-off. */
static void measure_reach(backend *host, scaled_equation e) {
    matrix next = scratch_like(host, e.units);
    matrix moved = scratch_like(host, e.A);
    column_maxima(host, transposed(e.B), e.units);
    for (bool more = true; more;) {
        scale_columns(host, e.A, e.units, moved);
        column_maxima(host, transposed(moved), next);
        more = false;
        for (int64_t i = 0; !failed(host) && i < next.rows; i++) {
            if (e.units.data[i] == 0 && isnormal(next.data[i])) {
                e.units.data[i] = next.data[i];
                more = true;
            }
        }
    }
    powers_of_two_above(host, e.units, e.units);
}

static scaled_equation scale_on_host(backend *be, backend *host, const riccati *equation) {
    scaled_equation e = {host_copy(be, host, equation->A),   host_copy(be, host, equation->B),
                         host_copy(be, host, equation->Q),   host_copy(be, host, equation->Q_terms),
                         scratch(host, equation->A.rows, 1), equation->continuous};
    int64_t start = mark(host);
    matrix prices = host_copy(be, host, diagonal(equation->R));
    sqrt_magnitudes(host, prices, 0, prices);
    powers_of_two_above(host, prices, prices);
    divide_columns(host, e.B, prices, e.B);
    measure_reach(host, e);
    release_to(host, start);
    divide_rows(host, e.A, e.units, e.A);
    scale_columns(host, e.A, e.units, e.A);
    divide_rows(host, e.B, e.units, e.B);
    scale_rows(host, e.units, e.Q, e.Q);
    scale_columns(host, e.Q, e.units, e.Q);
    multiply_entries(host, e.units, e.terms, e.terms);
    return e;
}

static bool has_cost(scaled_equation e, int64_t j) {
    for (int64_t i = 0; i < e.Q.rows; i++)
        if (fabs(*host_entry(e.Q, i, j)) > ENTRY_ROUND_OFF * e.terms.data[i] * e.terms.data[j])
            return true;
    return false;
}

/* Orders the states so that those with no path through A to a cost come last, and counts them. */
static int64_t find_free_states(scaled_equation e, int64_t *order) {
    int64_t d = e.A.rows, costly = 0;
    for (int64_t i = 0; i < d; i++)
        order[i] = i;
    for (int64_t done = -1; done < costly; done++) {
        for (int64_t k = costly; k < d; k++) {
            int64_t state = order[k];
            if (done < 0 ? has_cost(e, state) : *host_entry(e.A, order[done], state) != 0) {
                for (int64_t i = k; i > costly; i--)
                    order[i] = order[i - 1];
                order[costly++] = state;
            }
        }
    }
    return d - costly;
}

/* The modes of these states that do not grow. The zero pattern finds them without round-off. */
static free_modes modes_of_states(backend *host, scaled_equation e, const int64_t *states,
                                  int64_t count) {
    matrix A = scratch(host, count, count);
    matrix balance = scratch_like(host, e.units);
    free_modes found = {scratch_complex(host, e.A.rows, count), balance.data, false};
    found.basis.cols = 0;
    fill(host, 1, balance);
    if (count == 0 || failed(host))
        return found;
    for (int64_t j = 0; j < count; j++)
        for (int64_t i = 0; i < count; i++)
            *host_entry(A, i, j) = *host_entry(e.A, states[i], states[j]);
    spectrum modes = classify_modes(host, A, e.continuous);
    if (isnan(modes.form.size))
        return found;
    found.marginal = modes.clusters > 0;
    found.basis.cols = count - gather_eigenvalues(modes.form, UNSTABLE_MODE, false);
    for (int64_t i = 0; i < count; i++) {
        balance.data[states[i]] = modes.form.units[i];
        for (int64_t j = 0; j < found.basis.cols; j++)
            ENTRY(found.basis, states[i], j) = ENTRY(modes.form.V, i, j);
    }
    return found;
}

/* Gauss-Jordan elimination makes the basis I in the rows of the states that are dropped, and real.
 * Its other rows then give the U that is orthogonal to it. */
static void project_out(backend *host, scaled_equation e, free_modes modes, matrix U, matrix E) {
    complex_matrix basis = modes.basis;
    int64_t *dropped = (int64_t *)scratch(host, basis.rows, 1).data;
    matrix kept = scratch(host, basis.rows, 1);
    fill(host, 1, kept);
    fill(host, 0, U);
    fill(host, 0, E);
    if (failed(host))
        return;
    for (int64_t j = 0; j < basis.cols; j++) {
        pivot at = largest_entry(basis, j);
        eliminate(basis, at, j, 0);
        dropped[j] = at.row;
        kept.data[at.row] = 0;
    }
    for (int64_t i = 0, col = 0; i < basis.rows && col < U.cols; i++) {
        if (kept.data[i] == 0)
            continue;
        *host_entry(U, i, col) = *host_entry(E, i, col) = 1;
        for (int64_t j = 0; j < basis.cols; j++) {
            int64_t k = dropped[j];
            double ratio = modes.units[i] / modes.units[k] * (e.units.data[i] / e.units.data[k]);
            *host_entry(U, k, col) = -creal(ENTRY(basis, i, j)) * ratio;
        }
        col++;
    }
}

/* First by the zero pattern, then by eigenvectors. The smaller equation is searched again. */
static deflation deflate_on_host(backend *host, scaled_equation e, bool *costs_nothing) {
    int64_t d = e.A.rows;
    deflation result = {0};
    int64_t *order = (int64_t *)scratch(host, d, 1).data;
    if (failed(host))
        return result;
    int64_t count = find_free_states(e, order);
    *costs_nothing = count == d;
    free_modes modes = modes_of_states(host, e, order + d - count, count);
    if (!modes.marginal && count < d) {
        spectrum all = classify_modes(host, e.A, e.continuous);
        modes.basis = unseen_marginal_modes(host, all, e.Q, e.terms);
        modes.units = all.form.units;
        modes.marginal = modes.basis.cols > 0;
    }
    result.found = modes.basis.cols > 0;
    result.marginal = modes.marginal;
    if (result.found) {
        result.U = scratch(host, d, d - modes.basis.cols);
        result.E = scratch_like(host, result.U);
        project_out(host, e, modes, result.U, result.E);
    }
    return result;
}

static matrix uploaded(backend *be, matrix there) {
    matrix here = scratch_like(be, there);
    if (!is_empty(here))
        upload(be, there, here);
    return here;
}

deflation deflate(backend *be, const riccati *equation) {
    backend *host = borrow_host(be, equation->A.rows);
    int64_t start = mark(host);
    bool costs_nothing = false;
    deflation result = deflate_on_host(host, scale_on_host(be, host, equation), &costs_nothing);
    if (costs_nothing)
        fill(be, 0, equation->Q);
    if (host != be) {
        result.U = uploaded(be, result.U);
        result.E = uploaded(be, result.E);
        release_to(host, start);
    }
    return_host(be, host);
    return result;
}

bool is_stabilisable(backend *be, const riccati *equation) {
    backend *host = borrow_host(be, equation->A.rows);
    int64_t start = mark(host);
    scaled_equation e = scale_on_host(be, host, equation);
    spectrum modes = classify_modes(host, e.A, e.continuous);
    bool reaches = isnan(modes.form.size) || reaches_lasting_modes(host, modes, e.B);
    release_to(host, start);
    return_host(be, host);
    return reaches;
}
