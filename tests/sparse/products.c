/* Models in discrete time, which need no factorisation. */
#include "sparse/models.h"

#include <string.h>

CONTEXT_SUITE(products);

Test(products, a_network_agrees_with_the_dense_method) {
    expect_sparse_agreement(network_sample(150));
}

Test(products, few_noises_make_the_losses_exact) {
    uint64_t seed = 2;
    sample given = network_sample(100);
    given.G = dense_gaussian(100, 2, &seed);
    given.Q = dense_covariance(2, &seed);
    given.weight = dense_covariance(100, &seed);
    expect_sparse_agreement(given);
}

Test(products, many_noises_may_enter_through_an_input) {
    uint64_t seed = 3;
    sample given = network_sample(60);
    given.G = dense_gaussian(60, 130, &seed);
    given.Q = dense_identity(130);
    given.E = dense_scaled(1.25, dense_identity(60));
    expect_sparse_agreement(given);
}

/* The modes stay at 0 until the basis has reached the far end. */
Test(products, a_delay_line_is_followed_to_the_state_that_has_weight) {
    enum { LENGTH = 60 };
    sample given = {dense_zeros(LENGTH, LENGTH), dense_zeros(1, LENGTH),
                    dense_identity(1),           dense_identity(1),
                    .G = dense_zeros(LENGTH, 1), .weight = dense_zeros(LENGTH, LENGTH)};
    for (int64_t i = 1; i < LENGTH; i++)
        AT(given.A, i, i - 1) = 0.95;
    AT(given.C, 0, 0) = AT(given.G, 0, 0) = AT(given.weight, LENGTH - 1, LENGTH - 1) = 1;
    expect_sparse_agreement(given);
}

Test(products, outputs_that_tell_nothing_leave_no_excess) {
    sample given = network_sample(50);
    given.C = dense_zeros(3, 50);
    c3l_steady *steady = solve_model(model_of(given, true), "sparse");
    cr_expect_eq(bound_number(bound_of(steady, 1), "loss_excess"), 0);
    c3l_steady_destroy(steady);
}

static dense array_of(const c3l_steady *steady, const char *name, int64_t rows, int64_t cols) {
    dense X = dense_zeros(rows, cols);
    assert_done(c3l_steady_get_array(steady, name, dense_view(X)));
    return X;
}

Test(products, results_are_in_the_users_states) {
    sample given = network_sample(80);
    given.weight = dense_identity(80);
    for (int64_t i = 0; i < 80; i++)
        AT(given.weight, i, i) = (double)(i % 4);
    c3l_steady *both[] = {solve_model(model_of(given, true), "sparse"),
                          solve_model(model_of(given, false), NULL)};
    dense L[2], projector[2], shares[2];
    for (int i = 0; i < 2; i++) {
        L[i] = array_of(both[i], "L", 80, 3);
        projector[i] = dense_congruence(array_of(both[i], "U", 80, 2), dense_identity(2));
        shares[i] = bound_array(bound_of(both[i], 3), "state_nats", 80, 1);
    }
    expect_close(L[0], L[1], 1e-6);
    expect_close(projector[0], projector[1], 1e-6);
    expect_close(shares[0], shares[1], 1e-6);
    expect_refusal(c3l_steady_get_array(both[0], "Sigma", dense_view(dense_zeros(80, 80))),
                   C3L_INVALID_ARGUMENT, "option dense");
    c3l_steady_destroy(both[0]);
    c3l_steady_destroy(both[1]);
}

static double simulated(const c3l_agent *agent, const c3l_system *system, const char *name) {
    c3l_simulation *simulation = NULL;
    double value = NAN;
    assert_done(c3l_simulation_create(agent, 10, 1, 0, &simulation));
    assert_done(c3l_simulation_add_system(simulation, system));
    assert_done(c3l_simulation_get_number(simulation, name, &value));
    c3l_simulation_destroy(simulation);
    return value;
}

/* The simulation's exact mean is that of the whole system, with no basis in it. */
Test(products, an_agent_has_its_stated_loss_on_the_whole_system) {
    uint64_t seed = 4;
    sample given = network_sample(70);
    given.G = dense_gaussian(70, 2, &seed);
    given.Q = dense_identity(2);
    c3l_steady *steady = solve_model(model_of(given, true), "sparse");
    c3l_system *system = system_from(model_of(given, true));
    for (const double *nats = (const double[]){0, 2, INFINITY, -1}; *nats >= 0; nats++) {
        c3l_agent *agent = NULL;
        double loss = 0, fingerprint = 0;
        assert_done(c3l_agent_design(steady, *nats, NULL, &agent));
        assert_done(c3l_agent_get_number(agent, "loss", &loss));
        assert_done(c3l_agent_get_number(agent, "fingerprint", &fingerprint));
        expect_near(simulated(agent, system, "loss_expected"), loss, 1e-7);
        cr_expect_eq(simulated(agent, system, "fingerprint"), fingerprint);
        c3l_agent_destroy(agent);
    }
    c3l_system_destroy(system);
    c3l_steady_destroy(steady);
}

static int multiply(void *matrix, int transpose, int64_t count, const double *X, double *Y) {
    dense T = transpose ? *(dense *)matrix : dense_transpose(*(dense *)matrix);
    dense product = dense_product((dense){(double *)X, count, T.rows}, T);
    memcpy(Y, product.at, (size_t)(count * T.cols) * sizeof *Y);
    return 0;
}

Test(products, any_term_may_be_an_operator) {
    sample given = network_sample(40);
    c3l_model *model = model_of(given, false);
    assert_done(c3l_model_set_operator(model, "A", 40, 40, C3L_HOST, multiply, &given.A));
    assert_done(c3l_model_set_operator(model, "C", 3, 40, C3L_HOST, multiply, &given.C));
    assert_done(c3l_model_set_operator(model, "Q", 40, 40, C3L_HOST, multiply, &given.Q));
    expect_agreement(solve_model(model, NULL), given);
}

Test(products, every_layout_gives_the_same_matrix) {
    const int64_t starts[] = {1, 4, 5}, twice[] = {2, 1, 2, 2}, others[] = {1, 1, 1, 2};
    const double values[] = {0.125, 0.5, 0.25, 0.75};
    c3l_array list = c3l_array_vector(values, 4);
    c3l_array compressed = c3l_array_with_data(c3l_array_vector(NULL, 3), starts, C3L_INT64);
    c3l_array minor = c3l_array_with_data(list, twice, C3L_INT64);
    const c3l_array rows[] = {compressed, minor, c3l_array_with_data(list, others, C3L_INT64)};
    dense expected = dense_of(2, 2, (const double[]){0.5, 0.375, 0, 0.75}), A = dense_zeros(2, 2);
    for (c3l_sparse_layout layout = 0; layout <= C3L_COORDINATES; layout++) {
        bool by_columns = layout == C3L_COMPRESSED_COLUMNS;
        dense identity = dense_identity(2);
        c3l_model *model = model_of((sample){identity, identity, identity, .R = identity}, false);
        assert_done(c3l_model_set_sparse(model, "A", 2, 2, layout, 1, rows[layout],
                                         by_columns ? compressed : minor, list));
        c3l_system *system = system_from(model);
        assert_done(c3l_system_get_array(system, "A", dense_view(A)));
        expect_close(A, by_columns ? dense_transpose(expected) : expected, 0);
        c3l_system_destroy(system);
    }
}
