#include "agent/design/dense.h"

#include "agent/design/starts.h"

#include <float.h>

c3l_bound scratch_bound(backend *be, const c3l_steady *steady, double nats) {
    c3l_bound bound = {(c3l_steady *)steady, nats, .shares = scratch_like(be, steady->variances)};
    bound.water = water_fill(be, steady->variances, nats, bound.shares);
    return bound;
}

double lowest_level(backend *be, matrix variances) {
    return fmax(largest_magnitude(be, variances) * exp(-2 * MOST_MODE_NATS), DBL_MIN);
}

c3l_bound usable_bound(backend *be, const c3l_steady *steady, double nats) {
    double usable = nats_at_level(be, steady->variances, lowest_level(be, steady->variances));
    return scratch_bound(be, steady, fmin(nats, usable));
}

static linear_agent kalman_agent(backend *be, const c3l_steady *steady) {
    filter f = steady->filter;
    matrix W = scratch_like(be, f.K);
    matrix D = scratch_like(be, f.K);
    fill(be, 0, W);
    set_identity(be, D);
    return (linear_agent){{f.K, f.L, W, D}, INFINITY, steady->loss_kalman};
}

/* I - G G', without the negative part that the slack in Theorem 6's test may leave. */
static matrix replenishing_noise(backend *be, matrix G) {
    matrix W = scratch_like(be, G);
    gemm_symmetric(be, -1, G, transposed(G), 0, W);
    add_identity(be, 1, W);
    if (!cholesky(be, scratch_copy(be, W)))
        keep_eigenvalues_above(be, 0, W);
    return W;
}

linear_agent design_dense(backend *be, const c3l_bound *asked, const c3l_options *options) {
    c3l_bound bound = usable_bound(be, asked->steady, asked->nats);
    if (bound.water.active == 0 || failed(be))
        return (linear_agent){.loss = bound.steady->loss_prior};
    if (isinf(asked->nats))
        return kalman_agent(be, bound.steady);
    matrix G = scratch(be, bound.water.active, bound.water.active);
    if (!theorem6_transition(be, &bound, G))
        return searched_agent(be, asked, options);
    return (linear_agent){
        {G, paper_input(be, &bound), replenishing_noise(be, G), paper_readout(be, &bound)},
        bound.nats,
        loss_of_bound(&bound)};
}
