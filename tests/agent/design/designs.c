#include "designs.h"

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
