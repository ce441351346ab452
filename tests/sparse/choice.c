/* Which method a model gets, and what the sparse one refuses. */
#include "sparse/models.h"

CONTEXT_SUITE(choice);

enum { LARGE = 40000 };

static const double ONE = 1;

/* x' = a x + w in each of many states, of which one output sees the first. */
static c3l_model *diagonal_model(int64_t d, double a, double last) {
    dense values = dense_zeros(d, 1), indices = dense_zeros(d, 1), C = dense_zeros(1, d);
    for (int64_t i = 0; i < d; i++) {
        values.at[i] = i + 1 < d ? a : last;
        ((int64_t *)indices.at)[i] = i;
    }
    C.at[0] = 1;
    c3l_array list = c3l_array_vector(values.at, d);
    c3l_array places = c3l_array_with_data(list, indices.at, C3L_INT64);
    c3l_model *model = NULL;
    assert_done(c3l_model_create(context, &model));
    assert_done(c3l_model_set_sparse(model, "A", d, d, C3L_COORDINATES, 0, places, places, list));
    assert_done(c3l_model_set_array(model, "C", dense_view(C)));
    assert_done(c3l_model_set_array(model, "Q", c3l_array_scalar(&ONE)));
    assert_done(c3l_model_set_array(model, "R", c3l_array_scalar(&ONE)));
    return model;
}

static void expect_model_refusal(c3l_model *model, const char *option, c3l_status status,
                                 const char *words) {
    c3l_steady *steady = NULL;
    expect_refusal(try_model(model, option, &steady), status, words);
    cr_expect_null(steady);
}

static void expect_method(c3l_model *model, const char *option, const char *method) {
    c3l_steady *steady = solve_model(model, option);
    cr_expect_str_eq(method_of(steady), method);
    c3l_steady_destroy(steady);
}

Test(choice, a_model_past_the_dense_limit_has_the_scalar_answer) {
    c3l_steady *steady = solve_model(diagonal_model(LARGE, 0.5, 0.5), NULL);
    const c3l_steady *scalar = steady_of(scalar_plant(0.5, 1, 1, 1));
    expect_near(bound_number(bound_of(steady, 1), "loss_excess"),
                bound_number(bound_of(scalar, 1), "loss_excess"), 1e-9);
    expect_near(steady_number(steady, "loss_prior"), LARGE / 0.75, 1e-4);
    cr_expect_eq(steady_number(steady, "states"), LARGE);
    c3l_steady_destroy(steady);
}

/* Past a few thousand states, it is the reduced model that is simulated. */
Test(choice, a_large_models_agent_is_simulated) {
    c3l_system *system = system_from(diagonal_model(LARGE, 0.5, 0.5));
    c3l_steady *steady = NULL;
    c3l_agent *agent = NULL;
    c3l_simulation *simulation = NULL;
    double loss = 0, expected = 0, measured = 0;
    assert_done(c3l_steady_solve(system, NULL, &steady));
    assert_done(c3l_agent_design(steady, 1, NULL, &agent));
    assert_done(c3l_simulation_create(agent, 20000, 1, 0, &simulation));
    assert_done(c3l_simulation_add_system(simulation, system));
    assert_done(c3l_agent_get_number(agent, "loss", &loss));
    assert_done(c3l_simulation_get_number(simulation, "loss_expected", &expected));
    assert_done(c3l_simulation_get_number(simulation, "loss", &measured));
    double kalman = steady_number(steady, "loss_kalman");
    expect_near(expected - kalman, loss - kalman, 1e-7);
    expect_near(measured - kalman, loss - kalman, 0.06);
    c3l_simulation_destroy(simulation);
    c3l_agent_destroy(agent);
    c3l_steady_destroy(steady);
    c3l_system_destroy(system);
}

Test(choice, the_cheaper_method_is_taken_unless_an_option_says) {
    expect_method(model_of(network_sample(40), true), NULL, "dense");
    expect_method(diagonal_model(600, 0.5, 0.5), NULL, "sparse");
    expect_method(diagonal_model(40, 0.5, 0.5), "sparse", "sparse");
    expect_method(diagonal_model(40, 0.5, 0.5), "dense", "dense");
    expect_model_refusal(model_of(network_sample(4), false), "sparse", C3L_INVALID_ARGUMENT,
                         "needs an A that is sparse");
}

Test(choice, a_weight_that_is_set_later_counts) {
    c3l_system *system = system_from(diagonal_model(600, 0.5, 0.5));
    c3l_steady *plain = NULL, *weighted = NULL;
    assert_done(c3l_steady_solve(system, NULL, &plain));
    expect_refusal(c3l_system_set_weight(system, c3l_array_scalar(&(double){-1})), C3L_INVALID_DATA,
                   "weight is not positive semidefinite");
    assert_done(c3l_system_set_weight(system, c3l_array_scalar(&(double){3})));
    assert_done(c3l_steady_solve(system, NULL, &weighted));
    expect_near(loss_at(weighted, 1), 3 * loss_at(plain, 1), 1e-9);
    c3l_steady_destroy(plain);
    c3l_steady_destroy(weighted);
    c3l_system_destroy(system);
}

Test(choice, correlated_noise_is_never_passed_over) {
    for (int64_t d = 40; d <= LARGE; d *= 1000) {
        dense S = dense_zeros(d, 1);
        S.at[0] = 0.5;
        c3l_model *model = diagonal_model(d, 0.5, 0.5);
        assert_done(c3l_model_set_array(model, "cross_covariance", dense_view(S)));
        if (d < LARGE)
            expect_method(model, NULL, "dense");
        else
            expect_model_refusal(model, NULL, C3L_PAST_LIMIT, "takes a cross_covariance");
    }
}

Test(choice, calls_that_need_dense_matrices_get_them_if_they_fit) {
    for (int64_t d = 40; d <= LARGE; d *= 1000) {
        c3l_system *system = system_from(diagonal_model(d, 0.5, 0.5));
        c3l_kalman *filter = NULL;
        c3l_status status = c3l_kalman_solve(system, NULL, &filter);
        cr_expect_eq(status == C3L_OK, d < LARGE);
        c3l_kalman_destroy(filter);
        c3l_system_destroy(system);
    }
}

Test(choice, an_unstable_mode_is_found_though_no_output_sees_it) {
    for (const double *last = (const double[]){1, 1.001, -3, 0}; *last != 0; last++)
        expect_model_refusal(diagonal_model(3000, 0.5, *last), NULL, C3L_UNSTABLE, "not stable");
    expect_model_refusal(diagonal_model(3000, 0.5, 0.99999), NULL, C3L_INACCURATE, "too slowly");
}

Test(choice, a_covariance_must_be_one) {
    sample given = network_sample(30);
    AT(given.Q, 3, 4) = 0.5;
    for (int pass = 0; pass < 2; pass++) {
        c3l_model *model = diagonal_model(3000, 0.5, 0.5);
        dense G = dense_zeros(3000, 30);
        put_block(dense_identity(30), G, 0, 0);
        set_sparse(model, "noise_input", G);
        set_sparse(model, "Q", given.Q);
        expect_model_refusal(model, NULL, C3L_INVALID_DATA,
                             pass ? "Q is not positive semidefinite" : "Q is not symmetric");
        AT(given.Q, 3, 4) = AT(given.Q, 4, 3) = 1.01;
    }
}

Test(choice, faulty_entries_are_named) {
    const int32_t inside[] = {0, 1, 2}, outside[] = {0, 1, 4}, falling[] = {0, 2, 1, 3, 3};
    c3l_array values = c3l_array_vector((const double[]){1, NAN, 1}, 3);
    c3l_array good = c3l_array_with_data(values, inside, C3L_INT32);
    c3l_array starts = c3l_array_with_data(c3l_array_vector(NULL, 5), falling, C3L_INT32);
    const c3l_array rows[] = {good, c3l_array_with_data(values, outside, C3L_INT32), starts};
    const char *const words[] = {"NaN at row 2, column 2", "row index that is not from 0 to 3",
                                 "must rise from 0 to 3"};
    for (int i = 0; i < 3; i++) {
        c3l_model *model = diagonal_model(4, 0.5, 0.5);
        expect_refusal(
            c3l_model_set_sparse(model, "A", 4, 4, C3L_COMPRESSED_ROWS, 0, good, good, values),
            C3L_INVALID_ARGUMENT, "this layout needs 5");
        assert_done(c3l_model_set_sparse(model, "A", 4, 4,
                                         i < 2 ? C3L_COORDINATES : C3L_COMPRESSED_ROWS, 0, rows[i],
                                         good, values));
        expect_model_refusal(model, NULL, C3L_INVALID_DATA, words[i]);
    }
}

static int give_up(void *unused, int transpose, int64_t count, const double *X, double *Y) {
    (void)unused, (void)transpose, (void)count;
    *Y = *X;
    return 7;
}

Test(choice, an_operator_that_fails_ends_the_call) {
    c3l_model *model = diagonal_model(4, 0.5, 0.5);
    assert_done(c3l_model_set_operator(model, "A", 4, 4, C3L_HOST, give_up, NULL));
    expect_model_refusal(model, NULL, C3L_CANCELLED, "the operator A returned 7");
}

Test(choice, a_job_past_the_free_memory_is_refused) {
    const int64_t d = INT32_MAX;
    c3l_array none = c3l_array_with_data(c3l_array_vector(NULL, 0), NULL, C3L_INT32);
    c3l_model *model = diagonal_model(4, 0.5, 0.5);
    assert_done(c3l_model_set_operator(model, "A", d, d, C3L_HOST, give_up, NULL));
    assert_done(c3l_model_set_sparse(model, "C", 200, d, C3L_COORDINATES, 0, none, none, none));
    expect_model_refusal(model, NULL, C3L_OUT_OF_MEMORY, "GiB is free");
}

#ifndef C3L_HAVE_MUMPS
Test(choice, without_mumps_the_message_says_what_to_install) {
    c3l_model *model = diagonal_model(3000, -1, -1);
    assert_done(c3l_model_set_array(model, "sample_every", c3l_array_scalar(&ONE)));
    expect_model_refusal(model, NULL, C3L_NO_DEVICE, "libmumps-seq-dev");
}
#endif
