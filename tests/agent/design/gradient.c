#include "designs.h"

#include "agent/design/balance.h"
#include "agent/design/trial.h"
#include "core/arrays.h"

DEVICE_SUITE(gradient);

static const double NATS = 1.5;

static matrix on_host(dense A) {
    return transposed(column_major(A.at, A.cols, A.rows, A.cols));
}

static trial trial_at(backend *be, const source *s, dense agent) {
    matrix there = scratch(be, agent.rows, agent.cols);
    upload(be, on_host(agent), there);
    return trial_of(be, s, NATS, there);
}

static dense fetched(backend *be, matrix A) {
    dense host = dense_zeros(A.rows, A.cols);
    download(be, A, on_host(host));
    return host;
}

static void expect_gradient(backend *be, const source *s, dense agent) {
    const double h = 1e-5;
    trial here = trial_at(be, s, agent);
    dense gradient = fetched(be, slope_at(be, s, &here).gradient);
    for (int64_t i = 0; i < agent.rows * agent.cols; i += sized(1, 7)) {
        int64_t start = mark(be);
        dense step = dense_zeros(agent.rows, agent.cols);
        step.at[i] = h;
        double rise = trial_at(be, s, dense_sum(agent, 1, step)).distortion -
                      trial_at(be, s, dense_sum(agent, -1, step)).distortion;
        cr_expect_leq(fabs(rise / (2 * h) - gradient.at[i]), 1e-7 * dense_norm(gradient),
                      "entry %d is %.10g, not %.10g", (int)i, gradient.at[i], rise / (2 * h));
        release_to(be, start);
    }
}

/* The trial itself is held to the audit, so that the differences are of the right function. */
static void expect_trial(backend *be, const source *s, plant p, dense weight,
                         const c3l_steady *steady, dense agent) {
    trial t = trial_at(be, s, agent);
    scale_rows(be, balanced_units(be, steady->X).size, t.D, t.D);
    terms scaled = {fetched(be, G_of(t.agent)), fetched(be, H_of(t.agent)),
                    fetched(be, quadratic_form(be, E_of(t.agent), no_matrix())), fetched(be, t.D)};
    audit found = audit_of(p, weight, scaled);
    expect_near(found.information, NATS, 1e-10);
    expect_near(steady->loss_kalman + t.distortion, found.loss, 1e-10);
}

Test(gradient, matches_finite_differences) {
    uint64_t seed = 5;
    plant p = random_plant(5, 2, &seed);
    dense agent = dense_gaussian(3, 8, &seed);
    put_block(dense_stable(3, &seed), agent, 0, 0);
    const dense weights[] = {dense_identity(5), dense_covariance(5, &seed)};
    for (int i = 0; i < 2; i++) {
        c3l_steady *steady = i ? weighted_steady_of(p, weights[i]) : steady_of(p);
        backend *be = call_enter_on(steady->be, 1);
        source s = whole_source(be, steady);
        share_powers(be, &s, 0);
        expect_trial(be, &s, p, weights[i], steady, agent);
        expect_gradient(be, &s, agent);
        assert_done(call_end(context));
    }
}
