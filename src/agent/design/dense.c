#include "agent/design/dense.h"

#include "agent/design/choice.h"
#include "agent/design/starts.h"

#include <float.h>

double lowest_level(backend *be, matrix variances) {
    return fmax(largest_magnitude(be, variances) * exp(-2 * MOST_MODE_NATS), DBL_MIN);
}

c3l_bound usable_bound(backend *be, const c3l_bound *asked) {
    matrix variances = asked->steady->variances;
    double usable = nats_at_level(be, variances, lowest_level(be, variances));
    return asked->nats <= usable ? *asked : scratch_bound(be, asked->steady, usable);
}

linear_agent kalman_agent(backend *be, filter solved, double loss) {
    matrix W = scratch_like(be, solved.K);
    fill(be, 0, W);
    return (linear_agent){{solved.K, solved.L, W, scratch_identity(be, W.rows)}, INFINITY, loss};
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
    c3l_bound bound = usable_bound(be, asked);
    if (bound.water.active == 0 || failed(be))
        return (linear_agent){.loss = bound.steady->loss_prior};
    if (isinf(asked->nats))
        return kalman_agent(be, bound.steady->filter, bound.steady->loss_kalman);
    matrix G = scratch(be, bound.water.active, bound.water.active);
    if (!theorem6_transition(be, &bound, G))
        return searched_agent(be, asked, options);
    return (linear_agent){
        {G, paper_input(be, &bound), replenishing_noise(be, G), paper_readout(be, &bound)},
        bound.nats,
        loss_of_bound(&bound)};
}
