/* The paper's Remark 1. */
#include "support/solves.h"

CONTEXT_SUITE(weights);

Test(weights, a_weight_is_a_change_of_states_by_its_root) {
    uint64_t seed = 4;
    plant p = random_plant(7, 3, &seed);
    dense root = dense_covariance(7, &seed);
    c3l_bound *weighted = bound_of(weighted_steady_of(p, dense_product(root, root)), 2.5);
    dense inverse = dense_solve(root, dense_identity(7));
    c3l_bound *changed = bound_of(steady_of(transformed_plant(p, root, inverse)), 2.5);
    expect_near(bound_number(weighted, "loss_bound"), bound_number(changed, "loss_bound"), 1e-12);
    expect_close(bound_array(weighted, "F", 7, 7), bound_array(changed, "F", 7, 7), 1e-11);
    expect_close(bound_array(weighted, "Psi", 7, 7), bound_array(changed, "Psi", 7, 7), 1e-11);
    expect_close(bound_array(weighted, "state_nats", 7, 1),
                 bound_array(changed, "state_nats", 7, 1), 1e-11);
    cr_expect_eq(bound_number(weighted, "theorem6"), 0);
}

Test(weights, a_rank_one_weight_asks_about_one_direction) {
    uint64_t seed = 5;
    plant p = random_plant(6, 2, &seed);
    dense w = dense_gaussian(1, 6, &seed);
    c3l_steady *plain = steady_of(p);
    double prior = dense_congruence(w, steady_array(plain, "Sigma")).at[0];
    double kalman = dense_congruence(w, steady_array(plain, "M")).at[0];
    c3l_bound *bound = bound_of(weighted_steady_of(p, dense_product(dense_transpose(w), w)), 50);
    cr_expect_eq(bound_number(bound, "active_modes"), 1);
    expect_near(loss_at(weighted_steady_of(p, dense_product(dense_transpose(w), w)), 0.7),
                kalman + exp(-1.4) * (prior - kalman), 1e-12);
}

/* Theorem 6 holds for independent scalars, and still does in states that a weight undoes. */
Test(weights, theorem_6_sees_through_a_weight) {
    uint64_t seed = 6;
    plant p = {dense_of(3, 3, (double[]){0.95, 0, 0, 0, 0.8, 0, 0, 0, 0.3}), dense_identity(3),
               dense_identity(3), dense_identity(3)};
    dense V = dense_sum(dense_identity(3), 0.3, dense_gaussian(3, 3, &seed));
    dense inverse = dense_solve(V, dense_identity(3));
    plant mixed = transformed_plant(p, V, inverse);
    dense weight = dense_product(dense_transpose(inverse), inverse);
    c3l_bound *bound = bound_of(weighted_steady_of(mixed, weight), 1.2);
    cr_expect_eq(bound_number(bound, "active_modes"), 2);
    cr_expect_eq(bound_number(bound, "theorem6"), 1);
    expect_near(bound_number(bound, "loss_bound"), loss_at(steady_of(p), 1.2), 1e-12);
    cr_expect_eq(bound_number(bound_of(steady_of(mixed), 1.2), "theorem6"), 0);
}

static plant in_wild_units(plant p, dense *inverse) {
    dense V = dense_identity(p.A.rows);
    *inverse = dense_identity(p.A.rows);
    for (int64_t i = 0; i < V.rows; i++) {
        AT(V, i, i) = pow(1e4, (double)i - 2);
        AT(*inverse, i, i) = 1 / AT(V, i, i);
    }
    return transformed_plant(p, V, *inverse);
}

Test(weights, a_diagonal_weight_undoes_units_of_any_range) {
    plant p = random_plant(5, 2, &(uint64_t){7});
    dense inverse;
    plant wild = in_wild_units(p, &inverse);
    expect_near(loss_at(weighted_steady_of(wild, dense_product(inverse, inverse)), 3),
                loss_at(steady_of(p), 3), 1e-11);
}

Test(weights, a_full_weight_may_span_any_range) {
    uint64_t seed = 8;
    dense inverse;
    plant p = random_plant(5, 2, &seed);
    plant wild = in_wild_units(p, &inverse);
    dense weight = dense_covariance(5, &seed);
    dense wild_weight = dense_congruence(inverse, weight);
    c3l_steady *steady = weighted_steady_of(wild, wild_weight);
    expect_near(loss_at(steady, 3), loss_at(weighted_steady_of(p, weight), 3), 1e-11);
}

Test(weights, F_refers_to_the_symmetric_root_of_a_graded_weight) {
    uint64_t seed = 9;
    plant p = random_plant(4, 2, &seed);
    dense grading = dense_identity(4);
    for (int64_t i = 0; i < 4; i++)
        AT(grading, i, i) = pow(4, (double)(i * 3 % 4));
    dense root = dense_congruence(grading, dense_covariance(4, &seed));
    dense inverse = dense_solve(root, dense_identity(4));
    c3l_steady *weighted =
        weighted_steady_of(transformed_plant(p, inverse, root), dense_product(root, root));
    expect_close(bound_array(bound_of(weighted, 2.5), "F", 4, 4),
                 bound_array(bound_of(steady_of(p), 2.5), "F", 4, 4), 1e-10);
}

Test(weights, a_refused_weight_leaves_the_old_one) {
    c3l_system *system = NULL;
    c3l_steady *steady = NULL;
    assert_done(try_system(scalar_plant(0, 1, 1, 1), &system));
    assert_done(c3l_system_set_weight(system, c3l_array_scalar(&(double){3})));
    expect_refusal(c3l_system_set_weight(system, c3l_array_scalar(&(double){-1})), C3L_INVALID_DATA,
                   "weight is not positive semidefinite");
    assert_done(c3l_steady_solve(system, NULL, &steady));
    expect_near(steady_number(steady, "loss_prior"), 3, 1e-15);
    c3l_steady_destroy(steady);
}
