#include "agent/design/starts.h"

#include <float.h>

/* The root of each active mode's kept fraction times `factor`. */
static matrix kept_roots(backend *be, const c3l_bound *bound, double factor) {
    matrix roots = kept_fractions(be, bound);
    sqrt_entries(be, roots, roots);
    scale(be, factor, roots);
    return roots;
}

/* The regression of the estimate on its active modes, X T' / variances. */
static matrix active_columns(backend *be, const c3l_bound *bound) {
    const c3l_steady *steady = bound->steady;
    int64_t active = bound->water.active;
    if (!steady->weight_root.data)
        return scratch_copy(be, columns(steady->U, 0, active));
    matrix R = product(be, steady->X, transposed(active_rows(be, bound)));
    matrix variances = transposed(repeated(top_rows(steady->variances, active), R.rows));
    divide_entries(be, R, variances, R);
    return R;
}

matrix paper_input(backend *be, const c3l_bound *bound) {
    matrix H = product(be, active_rows(be, bound), bound->steady->filter.L);
    scale_rows(be, kept_roots(be, bound, 1 / sqrt(bound->water.level)), H, H);
    return H;
}

matrix paper_readout(backend *be, const c3l_bound *bound) {
    matrix D = active_columns(be, bound);
    scale_columns(be, D, kept_roots(be, bound, sqrt(bound->water.level)), D);
    return D;
}

/* With G G' = V diag(s) V', this cuts each s over 1 to just under it, and sets E so that G G' + E
 * E' = I. */
static void clip_and_add_noise(backend *be, matrix agent) {
    const double largest = 0.998;
    matrix G = G_of(agent);
    matrix V = quadratic_form(be, G, no_matrix());
    matrix squares = scratch(be, G.rows, 1);
    matrix factors = scratch_like(be, squares);
    eigen(be, V, squares);
    replace_up_to(be, squares, 1, largest, factors);
    scale_into(be, 1 / largest, factors, factors);
    divide_entries(be, squares, factors, squares);
    sqrt_entries(be, factors, factors);
    matrix turned = product(be, transposed(V), G);
    divide_rows(be, turned, factors, turned);
    gemm(be, 1, V, turned, 0, G);
    affine(be, -1, squares, 1, squares);
    sqrt_magnitudes(be, squares, DBL_EPSILON, squares);
    scale_columns(be, V, squares, E_of(agent));
}

matrix clipped_start(backend *be, const source *s, const c3l_bound *bound) {
    matrix K = bound->steady->filter.K;
    matrix agent = scratch_agent(be, bound->water.active, s->V.rows);
    int64_t start = mark(be);
    gemm(be, 1, product(be, active_rows(be, bound), K), active_columns(be, bound), 0, G_of(agent));
    whiten_transition(be, bound, G_of(agent));
    copy(be, paper_input(be, bound), H_of(agent));
    bool finite = norm(be, G_of(agent)) < 1e150;
    if (finite)
        clip_and_add_noise(be, agent);
    release_to(be, start);
    return finite ? agent : no_matrix();
}

/* Twice the active modes and a few: spare states are what let a search leave the paper's agent. */
static int64_t states_to_start_with(const c3l_bound *bound) {
    return 2 * bound->water.active + 4;
}

/* Given G and H for directions of unit variance, this adds a noise that costs alike in each. */
static void add_even_noise(backend *be, directions kept, matrix agent) {
    matrix sizes = scratch_like(be, kept.worth);
    sqrt_entries(be, kept.worth, sizes);
    scale_rows(be, sizes, GH_of(agent), GH_of(agent));
    invert_entries(be, sizes, sizes);
    scale_columns(be, G_of(agent), sizes, G_of(agent));
    set_identity(be, E_of(agent));
}

static matrix filter_transition(backend *be, const source *s) {
    matrix K = scratch_copy(be, s->A);
    gemm(be, -1, s->L, s->CA, 1, K);
    return K;
}

directions filter_directions(backend *be, const source *s) {
    return ranked_directions(be, s, filter_transition(be, s), s->weight);
}

/* A weight of low rank has few modes, however many directions the filter needs for them. */
matrix filter_start(backend *be, const source *s, const c3l_bound *bound) {
    directions all = filter_directions(be, s);
    int64_t needed = water_fill(be, all.worth, bound->nats, scratch_like(be, all.worth)).active + 2;
    int64_t usual = states_to_start_with(bound);
    directions kept = leading(all, needed > usual ? needed : usual);
    matrix agent = scratch_agent(be, kept.worth.rows, s->V.rows);
    if (is_empty(agent))
        return agent;
    gemm(be, 1, product(be, kept.T, filter_transition(be, s)), kept.R, 0, G_of(agent));
    gemm(be, 1, kept.T, s->L, 0, H_of(agent));
    add_even_noise(be, kept, agent);
    return agent;
}

/* The regression of T x' on T x and Y'. */
static void fit_update(backend *be, const source *s, directions kept, matrix GH) {
    int64_t r = GH.rows;
    int64_t m = GH.cols - r;
    matrix inputs = scratch(be, r + m, r + m);
    set_identity(be, inputs);
    gemm(be, 1, s->CA, kept.R, 0, block(inputs, r, 0, m, r));
    copy(be, s->YY, block(inputs, r, r, m, m));
    gemm(be, 1, product(be, kept.T, s->A), kept.R, 0, columns(GH, 0, r));
    gemm(be, 1, kept.T, s->XY, 0, columns(GH, r, m));
    matrix root = triangular_root(be, inputs, DBL_EPSILON);
    divide_triangular(be, root, true, GH);
    divide_triangular(be, root, false, GH);
}

/* With every direction kept, the regression would be the Kalman filter again. */
matrix foresight_start(backend *be, const source *s, const c3l_bound *bound) {
    int64_t states = states_to_start_with(bound);
    if (states >= s->A.rows)
        return no_matrix();
    directions kept = leading(ranked_directions(be, s, s->A, s->weight), states);
    matrix agent = scratch_agent(be, kept.worth.rows, s->V.rows);
    if (is_empty(agent))
        return agent;
    fit_update(be, s, kept, GH_of(agent));
    add_even_noise(be, kept, agent);
    return agent;
}
