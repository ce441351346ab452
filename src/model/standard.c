#include "model/standard.h"

#include "linalg/batched.h"
#include "linalg/roots.h"
#include "model/sampling.h"

/* Dividing by E loses its condition number times epsilon, and this keeps that under 1e-9. */
static const double WORST_DESCRIPTOR = 4e6;

/* The spectral radius of |E^-1| |E|, by the power method: E's condition number in the units that
 * suit it best (Bauer, "Optimally Scaled Matrices", 1963). */
static double condition_in_best_units(backend *be, matrix E, matrix inverse) {
    enum { STEPS = 6 };
    int64_t start = mark(be);
    matrix sizes = scratch_like(be, E), inverse_sizes = scratch_like(be, E);
    matrix x = scratch(be, E.rows, 1);
    abs_entries(be, E, sizes);
    abs_entries(be, inverse, inverse_sizes);
    fill(be, 1, x);
    double growth = 1;
    for (int step = 0; step < STEPS; step++) {
        gemm(be, 1 / growth, inverse_sizes, product(be, sizes, x), 0, x);
        growth = largest_magnitude(be, x);
    }
    release_to(be, start);
    return growth;
}

/* E^-1 in scratch, by LU. Rows are scaled alike first, so that their units do not pick the pivots.
 */
static matrix inverse_descriptor(backend *be, matrix E) {
    matrix inverse = scratch_identity(be, E.rows);
    int64_t start = mark(be);
    matrix balanced = scratch_like(be, E);
    matrix sizes = scratch(be, E.rows, 1);
    column_maxima(be, transposed(E), sizes);
    powers_of_two_above(be, sizes, sizes);
    divide_rows(be, E, sizes, balanced);
    invert_entries(be, sizes, diagonal(inverse));
    double condition =
        solve(be, balanced, inverse) ? condition_in_best_units(be, E, inverse) : INFINITY;
    release_to(be, start);
    if (!(condition <= WORST_DESCRIPTOR))
        FAIL_ARGUMENT(
            be->error, TERMS[TERM_E].name, C3L_INVALID_DATA,
            "the descriptor E is singular, or too nearly so to divide by in float64 (its condition "
            "number is %.2g); eliminate the states that its algebraic equations fix",
            isnan(condition) ? INFINITY : condition);
    return inverse;
}

/* T Q T', in scratch. Only the Q of a Lyapunov equation may be asymmetric. */
static matrix transformed(backend *be, matrix T, matrix Q) {
    return is_symmetric(be, Q) ? quadratic_form(be, T, Q)
                               : product(be, product(be, T, Q), transposed(T));
}

/* A = A E^-1, Q = E'^-1 Q E^-1 and S = E'^-1 S, which leave the solution X as it is. */
static void divide_control_problem(backend *be, model *m) {
    matrix inverse = inverse_descriptor(be, m->E);
    m->A = product(be, m->A, inverse);
    m->Q = quadratic_form(be, transposed(inverse), m->Q);
    if (m->S.data)
        m->S = product(be, transposed(inverse), m->S);
}

static void require_joint_covariance(backend *be, const c3l_model *given, model *m) {
    int64_t p = m->Q.rows, outputs = m->R.rows;
    rounding stored = {0, 0};
    for (const term_id *term = (term_id[]){TERM_Q, TERM_R, TERM_S, TERM_COUNT}; *term < TERM_COUNT;
         term++) {
        rounding own = term_rounding(given, *term);
        stored.relative = fmax(stored.relative, own.relative);
        stored.absolute = fmax(stored.absolute, own.absolute);
    }
    matrix joint = scratch(be, p + outputs, p + outputs);
    const matrix parts[] = {block(joint, 0, 0, p, p), block(joint, p, p, outputs, outputs),
                            block(joint, 0, p, p, outputs)};
    copy(be, m->Q, parts[0]);
    copy(be, m->R, parts[1]);
    copy(be, m->S, parts[2]);
    copy(be, transposed(m->S), block(joint, p, 0, outputs, p));
    if (failed(be))
        return;
    require_semidefinite(be, "[Q S; S' R], with S the cross_covariance,", stored, joint);
    be->error->argument[0] = 0;
    blame_argument(be->error, TERMS[TERM_S].name);
    copy(be, parts[0], m->Q);
    copy(be, parts[1], m->R);
    copy(be, parts[2], m->S);
    m->Q.is_diagonal = m->R.is_diagonal = false;
    discard(be, joint);
}

/* The outputs' noise becomes D w + v: R += D Q D' + D S + S'D', and S += Q D'. */
static void apply_feedthrough(backend *be, model *m) {
    matrix S = product(be, m->Q, transposed(m->D));
    gemm(be, 1, m->D, S, 1, m->R);
    if (m->S.data) {
        gemm(be, 2, m->D, m->S, 1, m->R);
        add(be, 1, m->S, S);
    }
    symmetrize(be, m->R);
    m->R.is_diagonal = false;
    m->S = S;
}

/* With T = E^-1 G: A = E^-1 A, Q = T Q T' and S = T S. */
static void apply_descriptor_and_noise_input(backend *be, bool has_covariance, model *m) {
    matrix T = m->G;
    if (m->E.data) {
        matrix inverse = inverse_descriptor(be, m->E);
        m->A = product(be, inverse, m->A);
        T = T.data ? product(be, inverse, T) : inverse;
    }
    if (has_covariance && 2 * T.cols <= T.rows && !m->step.data) {
        matrix root = scratch_like(be, m->Q);
        covariance_root(be, m->Q, ROOT_MISFIT, root);
        m->Q_factor = product(be, T, root);
    }
    m->Q = transformed(be, T, m->Q);
    if (m->S.data)
        m->S = product(be, T, m->S);
    if (!isfinite(norm(be, m->Q) + norm(be, m->A)))
        fail(be->error, C3L_INVALID_DATA,
             "the state's noise or transition overflows float64 in standard form; rescale the "
             "states");
}

static void sample(backend *be, model *m) {
    double step = sum(be, m->step);
    require_step(be, step);
    if (m->S.data)
        FAIL_ARGUMENT(
            be->error, TERMS[m->D.data ? TERM_D : TERM_S].name, C3L_INVALID_ARGUMENT,
            "a model in continuous time can have no cross_covariance or feedthrough, since white "
            "noise has no value at a sample; sample the model first, or leave the term out");
    m->Q.is_diagonal = false;
    if (!failed(be))
        sample_dynamics(be, step, m->A, m->Q);
}

model standard_model(backend *be, const c3l_model *given) {
    model m = {.states = given->size[AXIS_STATES]};
    for (term_id term = 0; term < TERM_COUNT; term++)
        m.terms[term] = load_term(be, given, term);
    if (failed(be))
        return m;
    if (given->problem == FOR_RICCATI) {
        if (m.E.data)
            divide_control_problem(be, &m);
        return m;
    }
    if (m.S.data)
        require_joint_covariance(be, given, &m);
    if (m.D.data)
        apply_feedthrough(be, &m);
    if (m.E.data || m.G.data)
        apply_descriptor_and_noise_input(be, given->problem != FOR_LYAPUNOV, &m);
    if (m.step.data)
        sample(be, &m);
    m.E = m.G = m.D = m.step = no_matrix();
    return m;
}

/* [X 0; 0 corner I] of n x n, in scratch, where an absent X is I. */
static matrix padded(backend *be, matrix X, int64_t d, int64_t n, double corner) {
    matrix whole = scratch_identity(be, n);
    fill(be, corner, block(diagonal(whole), d, 0, n - d, 1));
    copy(be, X, block(whole, 0, 0, X.rows, X.cols));
    whole.is_diagonal = !X.data || X.is_diagonal;
    return whole;
}

/* With u = W v white, v = R W' u, and w = F u + the rest for F = S W':
 *
 *     A = [A F; 0 0],    C = [C  R W'],    Q = [Q - F F', 0; 0 I],    R = 0.
 *
 * F is never larger than Q's root, however small R is. */
model markov_model(backend *be, model standard) {
    if (!standard.S.data)
        return standard;
    int64_t d = standard.states, m = standard.R.rows, n = d + m;
    model whole = {.A = padded(be, standard.A, d, n, 0),
                   .C = scratch(be, m, n),
                   .Q = padded(be, standard.Q, d, n, 1),
                   .R = scratch(be, m, m),
                   .weight = padded(be, standard.weight, d, n, 0),
                   .loss_weight = standard.loss_weight,
                   .states = d};
    if (standard.Sigma0.data)
        whole.Sigma0 = padded(be, standard.Sigma0, d, n, 1);
    matrix W = whitener(be, standard.R);
    matrix F = block(whole.A, 0, d, d, m);
    matrix rest = block(whole.Q, 0, 0, d, d);
    gemm(be, 1, standard.S, transposed(W), 0, F);
    copy(be, standard.C, columns(whole.C, 0, d));
    gemm(be, 1, standard.R, transposed(W), 0, columns(whole.C, d, m));
    fill(be, 0, whole.R);
    /* In an innovations model the rest is 0, and only round-off of Q's size is left of it. */
    gemm_symmetric(be, -1, F, transposed(F), 1, rest);
    keep_correlations_above(be, COMPUTING_ERROR * (double)n, diagonal(standard.Q), rest);
    whole.Q.is_diagonal = false;
    return whole;
}

double loss_weight_of(backend *be, model standard) {
    double weight = standard.loss_weight.data ? sum(be, standard.loss_weight) : 1;
    if (weight < 0)
        fail(be->error, C3L_INVALID_DATA, "loss_weight is %g; a weight must be 0 or more", weight);
    return weight;
}

int64_t markov_states(const c3l_model *given) {
    bool correlated =
        given->problem & FOR_FILTERS && (has_term(given, TERM_S) || has_term(given, TERM_D));
    return given->size[AXIS_STATES] + (correlated ? given->size[AXIS_OUTPUTS] : 0);
}

bool is_standard(const c3l_model *given) {
    for (term_id term = 0; term < TERM_COUNT; term++) {
        const term_spec *spec = &TERMS[term];
        rounding stored = given->rounding[term];
        bool is_known = !spec->otherwise || spec->traits & OF_LOSS ||
                        (term == TERM_S && given->problem == FOR_RICCATI);
        bool needs_repair = spec->traits & COVARIANCE && stored.relative + stored.absolute > 0 &&
                            is_whole_matrix(given, term);
        if (has_term(given, term) && (!is_known || needs_repair))
            return false;
    }
    return true;
}
