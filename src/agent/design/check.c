#include "agent/design/check.h"

#include "agent/design/trial.h"
#include "equations/dense/stein.h"

/* A loss under this share of the prior one has lost too many digits to subtraction. */
static const double CANCELLING = 1e-4;

/* For the error e = x - D S: [e'; S'] = step [e; S; v; n]. */
static matrix step_of_errors(backend *be, const source *s, const trial *t) {
    int64_t d = s->A.rows;
    int64_t r = t->agent.rows;
    int64_t m = s->V.rows;
    matrix step = scratch(be, d + r, d + r + m + r);
    matrix of_e = top_rows(step, d);
    matrix of_S = block(step, d, 0, r, step.cols);
    fill(be, 0, of_e);
    copy(be, s->A, columns(of_e, 0, d));
    gemm(be, 1, s->A, t->D, 0, columns(of_e, d, r));
    copy(be, s->L, columns(of_e, d + r, m));
    gemm(be, 1, H_of(t->agent), s->CA, 0, columns(of_S, 0, d));
    copy(be, t->agent, columns(of_S, d, t->agent.cols));
    gemm(be, 1, columns(of_S, 0, d), t->D, 1, columns(of_S, d, r));
    gemm(be, -1, t->D, of_S, 1, of_e);
    return step;
}

/* e and S make a system of their own, whose covariance holds the distortion with nothing to
 * subtract. */
static double distortion_of_errors(backend *be, const source *s, const trial *t, double tolerance) {
    int64_t d = s->A.rows;
    int64_t r = t->agent.rows;
    matrix step = step_of_errors(be, s, t);
    stein joint = {.A = columns(step, 0, d + r),
                   .Q = quadratic_form(be, columns(step, step.cols - r, r), no_matrix()),
                   .phase = "checking"};
    congruence(be, columns(step, d + r, s->V.rows), s->V, 1, joint.Q);
    matrix covariance = scratch_like(be, joint.Q);
    if (stein_solve(be, joint, tolerance, covariance).outcome != SOLVED)
        return INFINITY;
    return weighted_trace(be, s->weight, block(covariance, 0, 0, d, d));
}

linear_agent checked_agent(backend *be, const source *whole, const c3l_bound *bound, matrix agent,
                           double tolerance) {
    const c3l_steady *steady = bound->steady;
    trial t = checked_trial_of(be, whole, bound->nats, agent, tolerance);
    double loss = steady->loss_kalman + t.distortion;
    if (loss < CANCELLING * steady->loss_prior)
        loss = steady->loss_kalman + distortion_of_errors(be, whole, &t, tolerance);
    /* Only round-off can take a loss under the bound, and more than a little discredits it. */
    if (!isfinite(loss) || loss < (1 - 1e-6) * loss_of_bound(bound) - 1e-13 * steady->loss_prior)
        return (linear_agent){.loss = INFINITY};
    matrix W = quadratic_form(be, E_of(t.agent), no_matrix());
    return (linear_agent){{G_of(t.agent), H_of(t.agent), W, t.D}, bound->nats, loss};
}
