#include "support/audit.h"

#include <criterion/criterion.h>
#include <math.h>

/* X = F X F' + Q */
static dense stationary(dense F, dense Q) {
    for (int steps = 0; !(dense_norm(F) < 1e-20); steps++) {
        cr_assert_lt(steps, 60, "the agent is not stable");
        Q = dense_sum(Q, 1, dense_congruence(F, Q));
        F = dense_product(F, F);
    }
    return Q;
}

dense joint_transition(plant p, terms agent) {
    int64_t d = p.A.rows;
    dense F = dense_zeros(d + agent.G.rows, d + agent.G.rows);
    put_block(p.A, F, 0, 0);
    put_block(dense_product(dense_product(agent.H, p.C), p.A), F, d, 0);
    put_block(agent.G, F, d, d);
    return F;
}

dense joint_step(plant p, terms agent, dense joint) {
    int64_t d = p.A.rows;
    dense entry = dense_zeros(joint.rows, d);
    dense own = dense_zeros(joint.rows, joint.rows);
    put_block(dense_identity(d), entry, 0, 0);
    put_block(dense_product(agent.H, p.C), entry, d, 0);
    put_block(dense_sum(agent.W, 1, dense_congruence(agent.H, p.R)), own, d, d);
    return dense_sum(dense_sum(own, 1, dense_congruence(entry, p.Q)), 1,
                     dense_congruence(joint_transition(p, agent), joint));
}

dense steady_joint(plant p, terms agent) {
    dense F = joint_transition(p, agent);
    return stationary(F, joint_step(p, agent, dense_zeros(F.rows, F.rows)));
}

dense error_map(terms agent) {
    dense E = dense_zeros(agent.D.rows, agent.D.rows + agent.D.cols);
    put_block(dense_identity(E.rows), E, 0, 0);
    put_block(dense_scaled(-1, agent.D), E, 0, E.rows);
    return E;
}

double joint_loss(terms agent, dense joint, dense weight) {
    return dense_trace(dense_product(weight, dense_congruence(error_map(agent), joint)));
}

double log_determinant(dense X, double shift) {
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
    dense joint = steady_joint(p, agent);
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
