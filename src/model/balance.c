#include "model/balance.h"

enum { MOST_SWEEPS = 100 };

/* Units that differ by less than this do no harm. */
static const double HARMLESS_RATIO = 16;

/* The sum of |A[i, j]| units[j] / (|E[i, i]| units[i]) along row i, or down column i of A. */
static double line_sum(compressed lines, bool is_column, int64_t i, const double *masses,
                       const double *units) {
    double total = 0;
    for (int64_t k = lines.starts[i]; k < lines.starts[i + 1]; k++) {
        int64_t row = is_column ? lines.columns[k] : i, col = is_column ? i : lines.columns[k];
        total += fabs(lines.values[k]) * units[col] / (masses[row] * units[row]);
    }
    return total;
}

/* Osborne's iteration, which makes each row's sum about its column's. Counting the diagonal keeps a
 * nearly triangular A from being scaled without end. Returns the ratio of the extreme units. */
static double find_units(const operator_model *given, double *masses, double *units) {
    const linear_operator *A = &given->terms[TERM_A], *E = &given->terms[TERM_E];
    for (int64_t i = 0; i < A->rows; i++) {
        double mass = is_given(E) ? fabs(compressed_entry(E->host[0], i, i)) : 1;
        masses[i] = mass > 0 ? mass : 1;
        units[i] = 1;
    }
    bool has_moved = true;
    for (int sweep = 0; has_moved && sweep < MOST_SWEEPS; sweep++) {
        has_moved = false;
        for (int64_t i = 0; i < A->rows; i++) {
            double ratio = line_sum(A->host[0], false, i, masses, units) /
                           line_sum(A->host[1], true, i, masses, units);
            if (isnormal(ratio) && (ratio > 3 || ratio < 1.0 / 3)) {
                units[i] *= exp2(round(log2(ratio) / 2));
                has_moved = true;
            }
        }
    }
    double least = INFINITY, most = 0;
    for (int64_t i = 0; i < A->rows; i++) {
        least = fmin(least, units[i]);
        most = fmax(most, units[i]);
    }
    return most / least;
}

/* diag(units)^left T diag(units)^right, for powers of -1, 0 or 1. */
static linear_operator scaled_term(backend *be, const linear_operator *T, const double *units,
                                   int left, int right) {
    compressed A = compressed_transpose(&be->context->cpu, T->host[1]);
    for (int64_t i = 0; A.starts && units && i < A.rows; i++)
        for (int64_t k = A.starts[i]; k < A.starts[i + 1]; k++)
            A.values[k] = ldexp(A.values[k], (left ? left * ilogb(units[i]) : 0) +
                                                 (right ? right * ilogb(units[A.columns[k]]) : 0));
    return sparse_operator(be, T->name, A);
}

/* A state's equation is divided by its unit, and its column is multiplied by it. */
static void scale_terms(const operator_model *given, matrix units, operator_model *made) {
    backend *be = given->space.be, *cpu = &be->context->cpu;
    int of_noises = is_given(&given->terms[TERM_G]) ? 0 : -1;
    const int powers[TERM_COUNT][2] = {
        [TERM_A] = {-1, 1}, [TERM_E] = {-1, 1},     [TERM_C] = {0, 1},
        [TERM_G] = {-1, 0}, [TERM_weight] = {1, 1}, [TERM_Q] = {of_noises, of_noises}};
    for (term_id term = 0; term < TERM_COUNT; term++) {
        const linear_operator *T = &given->terms[term];
        made->terms[term] = is_given(T)
                                ? scaled_term(be, T, units.data, powers[term][0], powers[term][1])
                                : (linear_operator){0};
    }
    if (!is_given(&given->terms[TERM_weight])) {
        matrix squares = scratch_like(cpu, units);
        multiply_entries(cpu, units, units, squares);
        made->terms[TERM_weight] =
            sparse_operator(be, TERMS[TERM_weight].name, compressed_from_diagonal(cpu, squares));
        discard(cpu, squares);
    }
}

/* A symmetric pencil is balanced as it is, and scaling would cost it its symmetry. */
operator_model *balanced_model(const operator_model *given, matrix *units) {
    backend *be = given->space.be, *cpu = &be->context->cpu;
    const linear_operator *E = &given->terms[TERM_E];
    if (is_matrix_free(given) ||
        (given->terms[TERM_A].is_symmetric && (E->is_symmetric || !is_given(E))))
        return NULL;
    matrix host = scratch(cpu, given->space.rows, 2), found = columns(host, 1, 1);
    operator_model *made = NULL;
    if (!failed(be) && find_units(given, host.data, found.data) > HARMLESS_RATIO)
        made = allocate_object(be->context, sizeof *made);
    if (made) {
        *made = *given;
        made->space.parts = &made->parts;
        scale_terms(given, found, made);
        upload(be, found, *units = scratch_like(be, found));
    }
    discard(cpu, host);
    return made;
}
