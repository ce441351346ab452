#include "support/audit.h"

c3l_agent *designed(const c3l_steady *steady, double nats, int64_t effort) {
    c3l_options *options = NULL;
    c3l_agent *agent = NULL;
    assert_done(c3l_options_create(context, &options));
    assert_done(c3l_options_set_number(options, "effort", (double)effort));
    c3l_status status = c3l_agent_design(steady, nats, options, &agent);
    c3l_options_destroy(options);
    assert_done(status);
    return kept(agent);
}

/* X = F X F' + Q */
static dense stationary(dense F, dense Q) {
    for (int steps = 0; !(dense_norm(F) < 1e-20); steps++) {
        cr_assert_lt(steps, 60, "the agent is not stable");
        Q = dense_sum(Q, 1, dense_congruence(F, Q));
        F = dense_product(F, F);
    }
    return Q;
}

/* Of X + shift I, by elimination; NaN or -infinity unless that is positive definite. */
static double log_determinant(dense X, double shift) {
    X = dense_sum(X, shift, dense_identity(X.rows));
    double total = 0;
    for (int64_t k = 0; k < X.rows; k++) {
        total += log(AT(X, k, k));
        for (int64_t i = k + 1; i < X.rows; i++)
            for (int64_t j = k + 1; j < X.rows; j++)
                AT(X, i, j) -= AT(X, i, k) / AT(X, k, k) * AT(X, k, j);
    }
    return total;
}

audit audit_of(plant p, dense weight, terms agent) {
    int64_t d = p.A.rows;
    int64_t r = agent.G.rows;
    dense F = joint_transition(p, agent);
    dense joint = stationary(F, joint_step(p, agent, dense_zeros(d + r, d + r)));
    audit found = {joint_loss(agent, joint, weight),
                   dense_trace(dense_product(weight, dense_block(joint, 0, 0, d, d))), INFINITY};
    double size = dense_norm(agent.W);
    cr_expect_eq(dense_norm(dense_sum(agent.W, -1, dense_transpose(agent.W))), 0);
    cr_expect(size == 0 || isfinite(log_determinant(agent.W, 1e-14 * size)), "W is indefinite");
    if (size > 0 || r == 0)
        found.information = (log_determinant(dense_block(joint, d, d, r, r), 0) -
                             log_determinant(stationary(agent.G, agent.W), 0)) /
                            2;
    return found;
}

double expect_sound(plant p, dense weight, const c3l_steady *steady, const c3l_agent *agent) {
    audit found = audit_of(p, weight, agent_item(agent, 0));
    double nats = agent_number(agent, "capacity_nats");
    double loss = agent_number(agent, "loss");
    cr_expect_leq(found.information, nats * (1 + 1e-5), "%.12g nats of %g", found.information,
                  nats);
    cr_expect_leq(agent_number(agent, "information_nats"), nats);
    expect_near(agent_number(agent, "information_nats"), found.information, 1e-5);
    cr_expect_leq(fabs(found.loss - loss), 1e-5 * loss + 1e-12 * found.loss_prior,
                  "at %g nats the loss is %.12g, not %.12g", nats, found.loss, loss);
    cr_expect_eq(agent_number(agent, "loss_bound"), loss_at(steady, nats));
    cr_expect_geq(loss, loss_at(steady, nats));
    return agent_number(agent, "gap");
}

double sound_gap(plant p, double nats, int64_t effort) {
    c3l_steady *steady = steady_of(p);
    return expect_sound(p, dense_identity(p.A.rows), steady, designed(steady, nats, effort));
}

static dense diagonal_pair(dense first, dense second) {
    dense both = dense_zeros(first.rows + second.rows, first.cols + second.cols);
    put_block(first, both, 0, 0);
    put_block(second, both, first.rows, first.cols);
    return both;
}

plant side_by_side(plant first, plant second) {
    return (plant){diagonal_pair(first.A, second.A), diagonal_pair(first.C, second.C),
                   diagonal_pair(first.Q, second.Q), diagonal_pair(first.R, second.R)};
}
