/* Models with every term, against textbook formulas on the terms as they were given. */
#include "support/agents.h"
#include "support/fleets.h"

FLEET_SUITE(general);

#define NONE c3l_array_none()
enum { D = 3, M = 2, P = 2 };

typedef struct general {
    dense A, C, Q, R, E, G, S, feedthrough;
} general;

static general random_general(uint64_t seed) {
    dense joint = dense_covariance(P + M, &seed);
    general g = {.C = dense_gaussian(M, D, &seed),
                 .Q = dense_block(joint, 0, 0, P, P),
                 .R = dense_block(joint, P, P, M, M),
                 .S = dense_block(joint, 0, P, P, M)};
    g.E = dense_sum(dense_identity(D), 0.5, dense_stable(D, &seed));
    g.A = dense_product(g.E, dense_stable(D, &seed));
    g.G = dense_gaussian(D, P, &seed);
    g.feedthrough = dense_gaussian(M, P, &seed);
    return g;
}

static void set(c3l_model *model, const char *name, dense term) {
    assert_done(c3l_model_set_array(model, name, dense_view(term)));
}

static c3l_model *plain_model_of(plant p) {
    c3l_model *model = NULL;
    assert_done(c3l_model_create(context, &model));
    set(model, "A", p.A);
    set(model, "C", p.C);
    set(model, "Q", p.Q);
    set(model, "R", p.R);
    return model;
}

static c3l_model *model_of(general g) {
    c3l_model *model = plain_model_of((plant){g.A, g.C, g.Q, g.R});
    set(model, "descriptor", g.E);
    set(model, "noise_input", g.G);
    set(model, "cross_covariance", g.S);
    set(model, "feedthrough", g.feedthrough);
    return model;
}

/* The covariances after many steps of the textbook's time-varying filter. */
typedef struct limits {
    dense prior, posterior, Sigma;
} limits;

static limits limits_of(general g) {
    dense noises = dense_zeros(P + M, P + M), into = dense_zeros(D + M, P + M);
    put_block(g.Q, noises, 0, 0);
    put_block(g.S, noises, 0, P);
    put_block(dense_transpose(g.S), noises, P, 0);
    put_block(g.R, noises, P, P);
    put_block(dense_solve(g.E, g.G), into, 0, 0);
    put_block(g.feedthrough, into, D, 0);
    put_block(dense_identity(M), into, D, P);
    dense added = dense_congruence(into, noises), AC = dense_zeros(D + M, D);
    put_block(dense_solve(g.E, g.A), AC, 0, 0);
    put_block(g.C, AC, D, 0);

    limits at = {dense_zeros(D, D), .Sigma = dense_zeros(D, D)};
    for (int step = 0; step < 400; step++) {
        dense next = dense_sum(dense_congruence(AC, at.prior), 1, added);
        dense V_inverse = dense_solve(dense_block(next, D, D, M, M), dense_identity(M));
        at.posterior =
            dense_sum(at.prior, -1,
                      dense_congruence(dense_product(at.prior, dense_transpose(g.C)), V_inverse));
        at.prior = dense_sum(dense_block(next, 0, 0, D, D), -1,
                             dense_congruence(dense_block(next, 0, D, D, M), V_inverse));
        at.Sigma = dense_block(dense_sum(dense_congruence(AC, at.Sigma), 1, added), 0, 0, D, D);
    }
    return at;
}

Test(general, a_steady_state_is_in_the_users_states) {
    general g = random_general(1);
    limits expected = limits_of(g);
    c3l_model *model = model_of(g);
    c3l_system *system = NULL;
    c3l_steady *steady = NULL;
    assert_done(c3l_system_create_from_model(model, &system));
    assert_done(c3l_steady_solve(system, NULL, &steady));
    expect_close(steady_array(steady, "P"), expected.prior, 1e-11);
    expect_close(steady_array(steady, "M"), expected.posterior, 1e-11);
    expect_close(steady_array(steady, "Sigma"), expected.Sigma, 1e-11);

    dense variances = dense_zeros(D, D), listed = steady_array(steady, "eigenvalues");
    for (int i = 0; i < D; i++)
        AT(variances, i, i) = listed.at[i];
    expect_close(dense_congruence(steady_array(steady, "U"), variances),
                 dense_sum(expected.Sigma, -1, expected.posterior), 1e-11);

    /* The filter's own equation takes S as it is, and the steady state takes noise states. */
    dense K = dense_zeros(D, D), prior = dense_zeros(D, D);
    assert_done(c3l_model_solve_kalman(model, NULL, dense_view(prior), NONE, dense_view(K), NONE,
                                       NONE, NONE, NONE, NONE));
    expect_close(prior, expected.prior, 1e-11);
    expect_close(steady_array(steady, "K"), K, 1e-11);
    c3l_steady_destroy(steady);
    c3l_system_destroy(system);
    c3l_model_destroy(model);
}

Test(general, a_fleet_weighs_and_refuses_each_subsystem_alone) {
    general g = random_general(2);
    limits expected = limits_of(g);
    c3l_model *model = model_of(g);
    c3l_array descriptors = empty_stack(3, D, D);
    put_block(g.E, item_of(descriptors, 0), 0, 0);
    put_block(dense_zeros(D, D), item_of(descriptors, 1), 0, 0);
    put_block(g.E, item_of(descriptors, 2), 0, 0);
    assert_done(c3l_model_set_array(model, "descriptor", descriptors));
    dense diagonal = dense_of(D, D, (double[]){2, 0, 0, 0, 0, 0, 0, 0, 5});
    dense weights[] = {diagonal, dense_covariance(D, &(uint64_t){3})};
    for (int i = 0; i < 2; i++) {
        c3l_fleet *fleet = empty_fleet();
        set(model, "weight", weights[i]);
        expect_refusal(c3l_fleet_add_model(fleet, model, NULL), C3L_INVALID_DATA, "E is singular");
        cr_expect_eq(c3l_context_failed_item(context), 1);
        cr_expect_str_eq(c3l_context_failed_argument(context), "descriptor");
        assert_done(c3l_fleet_add_model(fleet, model, options_with("skip_invalid", 1)));
        expect_near(fleet_array(fleet, "loss_kalman").at[2],
                    dense_trace(dense_product(weights[i], expected.posterior)), 1e-10);
        expect_near(fleet_array(fleet, "loss_prior").at[0],
                    dense_trace(dense_product(weights[i], expected.Sigma)), 1e-10);
        cr_expect(isnan(fleet_array(fleet, "loss_prior").at[1]));
    }
    c3l_model_destroy(model);
}

/* Small subsystems go to a thread's registers, and larger ones to a team. */
Test(general, a_diagonal_weight_in_the_fused_solvers_gives_the_dense_bound) {
    uint64_t seed = 4;
    for (int64_t d = 1; d <= 7; d += 2) {
        plant p = random_plant(d, 2, &seed);
        dense weight = dense_zeros(d, d);
        for (int64_t i = 0; i < d; i++)
            AT(weight, i, i) = 0.5 + (double)i;
        c3l_model *model = plain_model_of(p);
        c3l_fleet *fleet = empty_fleet();
        set(model, "weight", weight);
        assert_done(c3l_fleet_add_model(fleet, model, NULL));
        expect_near(allocation_number(shared(fleet, 1.5), "loss_bound"),
                    loss_at(weighted_steady_of(p, weight), 1.5), 1e-10);
        c3l_model_destroy(model);
    }
}

Test(general, the_gains_of_a_stack_solve_their_equations) {
    uint64_t seed = 5;
    for (int64_t d = 3; d <= 6; d += 3) {
        plant p = random_plant(d, M, &seed);
        dense B = dense_transpose(p.C), S = dense_scaled(0.1, dense_gaussian(d, M, &seed));
        c3l_array X = empty_stack(1, d, d), K = empty_stack(1, M, d);
        c3l_model *model = plain_model_of(p);
        assert_done(c3l_model_set_array(model, "C", NONE));
        assert_done(c3l_model_set_array(model, "B", c3l_array_stack(dense_view(B), 1, 0)));
        set(model, "cross_covariance", S);
        assert_done(c3l_model_solve_dare(model, NULL, X, K, NONE, NONE, NONE));
        dense W = dense_sum(p.R, 1, dense_congruence(p.C, item_of(X, 0)));
        dense T =
            dense_sum(dense_product(dense_transpose(p.A), dense_product(item_of(X, 0), B)), 1, S);
        expect_close(dense_product(W, item_of(K, 0)), dense_transpose(T), 1e-11);
        c3l_model_destroy(model);
    }
}

static void expect_blame(c3l_model *model, const char *name, dense term, c3l_status status,
                         const char *words, const char *culprit) {
    c3l_system *system = NULL;
    set(model, name, term);
    expect_refusal(c3l_system_create_from_model(model, &system), status, words);
    cr_expect_str_eq(c3l_context_failed_argument(context), culprit);
    c3l_model_destroy(model);
}

Test(general, a_term_is_honoured_or_refused) {
    general g = random_general(6);
    dense nearly_singular = dense_of(D, D, (double[]){1, 1, 0, 1, 1 + 1e-12, 0, 0, 0, 1});
    expect_blame(model_of(g), "descriptor", nearly_singular, C3L_INVALID_DATA, "singular",
                 "descriptor");
    expect_blame(model_of(g), "cross_covariance", dense_scaled(100, g.S), C3L_INVALID_DATA,
                 "[Q S; S' R]", "cross_covariance");
    expect_blame(model_of(g), "feedthrough", g.A, C3L_INVALID_ARGUMENT, "must be 2 by 2",
                 "feedthrough");
    expect_blame(model_of(g), "sample_every", dense_identity(1), C3L_INVALID_ARGUMENT,
                 "continuous time", "feedthrough");
    expect_blame(model_of(g), "B", g.G, C3L_INVALID_ARGUMENT, "no meaning", "B");
}

Test(general, the_units_of_a_descriptors_rows_do_not_matter) {
    general g = random_general(7), scaled = g;
    dense units = dense_of(D, D, (double[]){1e-12, 0, 0, 0, 1, 0, 0, 0, 1e9});
    scaled.E = dense_product(units, g.E);
    scaled.A = dense_product(units, g.A);
    scaled.G = dense_product(units, g.G);
    c3l_model *model = model_of(scaled);
    dense prior = dense_zeros(D, D);
    assert_done(c3l_model_solve_kalman(model, NULL, dense_view(prior), NONE, NONE, NONE, NONE, NONE,
                                       NONE, NONE));
    expect_close(prior, limits_of(g).prior, 1e-11);
    c3l_model_destroy(model);
}

Test(general, a_steady_state_keeps_the_weight_that_it_solved) {
    plant p = random_plant(D, M, &(uint64_t){8});
    dense weight = dense_covariance(D, &(uint64_t){9});
    c3l_system *system = NULL;
    assert_done(try_system(p, &system));
    c3l_steady *steady = NULL;
    c3l_agent *agent = NULL, *expected = NULL;
    assert_done(c3l_system_set_weight(system, dense_view(weight)));
    assert_done(c3l_steady_solve(system, NULL, &steady));
    assert_done(c3l_system_set_weight(system, c3l_array_scalar(&(double){7})));
    assert_done(c3l_agent_design(steady, 1, NULL, &agent));
    assert_done(c3l_agent_design(weighted_steady_of(p, weight), 1, NULL, &expected));
    expect_near(agent_number(agent, "loss"), agent_number(expected, "loss"), 1e-9);
    c3l_agent_destroy(agent);
    c3l_agent_destroy(expected);
    c3l_steady_destroy(steady);
}
