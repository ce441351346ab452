/* Which inputs a system accepts, and what it says of the others. */
#include "support/solves.h"

CONTEXT_SUITE(covariances);

static c3l_status try_with_Q(int64_t d, const double *entries) {
    plant p = random_plant(d, 1, &(uint64_t){1});
    c3l_system *system = NULL;
    p.Q = dense_of(d, d, entries);
    return try_system(p, &system);
}

Test(covariances, mistakes_are_named) {
    expect_refusal(try_with_Q(2, (double[]){1, 2, 2, 1}), C3L_INVALID_DATA,
                   "Q is not positive semidefinite: it has the eigenvalue -1;");
    expect_refusal(try_with_Q(2, (double[]){1e6, 0, 0, -0.5}), C3L_INVALID_DATA,
                   "eigenvalue -0.5;");
    expect_refusal(try_with_Q(2, (double[]){0, 1, 1, 0}), C3L_INVALID_DATA, "eigenvalue -1;");
    expect_refusal(try_with_Q(2, (double[]){1, 0, 0.5, 1}), C3L_INVALID_DATA, "Q is not symmetric");
    expect_refusal(try_with_Q(3, (double[]){1, 0, 0, 0, 1, NAN, 0, 0, 1}), C3L_INVALID_DATA,
                   "Q is NaN at row 2, column 3");
    expect_refusal(try_with_Q(2, (double[]){1, 0, -INFINITY, 1}), C3L_INVALID_DATA,
                   "Q is infinite at row 2, column 1");
}

Test(covariances, each_state_is_judged_in_its_own_units) {
    const double units[] = {1e-9, 1, 1e9};
    const double refused[][4] = {
        {1, 0, 0, -1e-3}, {1, 0.1, 0.1, -1e-3}, {1, 0.9, 0, 1}, {1, 1.001, 1.001, 1}};
    for (const double *u = units; u < units + 3; u++) {
        for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
            const double *x = refused[i];
            expect_refusal(try_with_Q(3, (double[]){1, 0, 0, 0, x[0] * *u * *u, x[1] * *u * 1e-9, 0,
                                                    x[2] * *u * 1e-9, x[3] * 1e-18}),
                           C3L_INVALID_DATA, "Q is not");
        }
        assert_done(try_with_Q(2, (double[]){1, *u, *u, *u * *u}));
    }
}

Test(covariances, a_number_or_a_vector_stands_for_a_diagonal) {
    plant p = random_plant(3, 2, &(uint64_t){2});
    p.Q = dense_of(3, 3, (double[]){1, 0, 0, 0, 2, 0, 0, 0, 3});
    p.R = dense_scaled(0.5, dense_identity(2));
    double expected = loss_at(steady_of(p), 1);
    p.R = dense_of(1, 1, (double[]){0.5});
    p.Q = dense_of(1, 3, (double[]){1, 2, 3});
    cr_expect_eq(loss_at(steady_of(p), 1), expected);
    p.Q = dense_transpose(p.Q);
    cr_expect_eq(loss_at(steady_of(p), 1), expected);
    c3l_system *system = NULL;
    p.Q = dense_of(1, 2, (double[]){1, 2});
    expect_refusal(try_system(p, &system), C3L_INVALID_ARGUMENT, "Q is 1 by 2; it must be 3 by 3");
}

Test(covariances, round_off_is_judged_by_the_element_type) {
    uint64_t seed = 3;
    plant p = random_plant(6, 2, &seed);
    dense B = dense_gaussian(6, 2, &seed);
    p.Q = dense_product(B, dense_transpose(B));
    double expected = loss_at(steady_of(p), 2);
    float single[36];
    for (int i = 0; i < 36; i++)
        p.Q.at[i] = single[i] = (float)p.Q.at[i];

    c3l_system *system = NULL;
    c3l_steady *steady = NULL;
    expect_refusal(try_system(p, &system), C3L_INVALID_DATA, "more digits");
    assert_done(c3l_system_create(context, dense_view(p.A), dense_view(p.C),
                                  c3l_array_with_data(dense_view(p.Q), single, C3L_FLOAT32),
                                  dense_view(p.R), &system));
    assert_done(c3l_steady_solve(system, NULL, &steady));
    expect_near(loss_at(steady, 2), expected, 1e-6);
    c3l_steady_destroy(steady);
    c3l_system_destroy(system);
}
