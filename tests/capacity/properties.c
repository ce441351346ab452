/* What the paper proves of every system, on seeded random ones. */
#include "support/solves.h"

CONTEXT_SUITE(properties);

static void for_random_plants(void (*check)(plant p, uint64_t *seed)) {
    static const int64_t sizes[][2] = {{1, 1}, {1, 3}, {2, 1},  {3, 3},
                                       {5, 2}, {4, 9}, {17, 6}, {37, 41}};
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (int draw = 0; draw < 3; draw++)
            check(random_plant(sizes[i][0], sizes[i][1], &seed), &seed);
}

static double total(dense v) {
    double sum = 0;
    for (int64_t i = 0; i < v.rows; i++)
        sum += v.at[i];
    return sum;
}

/* The textbook recursions, run until they stop moving. */
static void check_against_recursions(plant p, uint64_t *seed) {
    (void)seed;
    dense P = p.Q, Sigma = p.Q, L = p.Q, M = p.Q;
    for (int step = 0; step < 180; step++) {
        dense CP = dense_product(p.C, P);
        L = dense_transpose(dense_solve(dense_sum(dense_congruence(p.C, P), 1, p.R), CP));
        M = dense_sum(P, -1, dense_product(L, CP));
        P = dense_sum(dense_congruence(p.A, M), 1, p.Q);
        P = dense_scaled(0.5, dense_sum(P, 1, dense_transpose(P)));
        Sigma = dense_sum(dense_congruence(p.A, Sigma), 1, p.Q);
    }
    c3l_steady *steady = steady_of(p);
    expect_close(steady_array(steady, "P"), P, 1e-12);
    expect_close(steady_array(steady, "M"), M, 1e-12);
    expect_close(steady_array(steady, "L"), L, 1e-12);
    expect_close(steady_array(steady, "Sigma"), Sigma, 1e-12);
    dense K = dense_sum(p.A, -1, dense_product(L, dense_product(p.C, p.A)));
    expect_close(steady_array(steady, "K"), K, 1e-12);
    expect_near(loss_at(steady, 0), dense_trace(Sigma), 1e-12);
    expect_near(loss_at(steady, INFINITY), dense_trace(M), 1e-12);
    cr_expect_leq(steady_number(steady, "residual_riccati"), 1e-13);
    cr_expect_leq(steady_number(steady, "residual_lyapunov"), 1e-13);
}

Test(properties, the_steady_state_is_the_limit_of_the_recursions) {
    for_random_plants(check_against_recursions);
}

static void check_convex_and_falling(plant p, uint64_t *seed) {
    c3l_steady *steady = steady_of(p);
    double step = (0.05 + 0.1 * random_uniform(seed)) * (double)p.A.rows;
    double previous = loss_at(steady, 0);
    double previous_fall = INFINITY;
    for (int k = 1; k < 30; k++) {
        double loss = loss_at(steady, k * step);
        cr_expect_lt(loss, previous);
        cr_expect_lt(previous - loss, previous_fall);
        cr_expect_gt(loss, steady_number(steady, "loss_kalman"));
        previous_fall = previous - loss;
        previous = loss;
    }
}

Test(properties, the_bound_is_convex_and_falling) {
    for_random_plants(check_convex_and_falling);
}

static void check_rotation(plant p, uint64_t *seed) {
    dense V = dense_rotation(p.A.rows, seed);
    dense W = dense_rotation(p.C.rows, seed);
    plant turned = transformed_plant(p, V, dense_transpose(V));
    turned.C = dense_product(W, turned.C);
    turned.R = dense_congruence(W, turned.R);
    double nats = 3 * random_uniform(seed);
    expect_near(loss_at(steady_of(turned), nats), loss_at(steady_of(p), nats), 1e-12);
}

Test(properties, rotation_changes_no_bound) {
    for_random_plants(check_rotation);
}

static void check_capacities(plant p, uint64_t *seed) {
    c3l_steady *steady = steady_of(p);
    const double capacities[] = {0, 1e-300, 1e-9, random_uniform(seed), 30, 1e4, 1e300};
    for (size_t i = 0; i < sizeof capacities / sizeof *capacities; i++) {
        c3l_bound *bound = bound_of(steady, capacities[i]);
        expect_near(total(bound_array(bound, "mode_nats", p.A.rows, 1)), capacities[i], 1e-12);
        expect_near(total(bound_array(bound, "state_nats", p.A.rows, 1)), capacities[i], 1e-12);
    }
}

Test(properties, the_capacities_add_up) {
    for_random_plants(check_capacities);
}

static void check_scaling(plant p, uint64_t *seed) {
    double nats = 5 * random_uniform(seed);
    c3l_steady *plain = steady_of(p);
    for (int decades = -200; decades <= 200; decades += decades == -20 ? 40 : 180) {
        double factor = pow(10, decades);
        c3l_steady *scaled =
            steady_of((plant){p.A, p.C, dense_scaled(factor, p.Q), dense_scaled(factor, p.R)});
        expect_near(loss_at(scaled, nats), factor * loss_at(plain, nats), 1e-12);
        expect_close(steady_array(scaled, "L"), steady_array(plain, "L"), 1e-12);
    }
}

Test(properties, results_scale_with_the_noise) {
    for_random_plants(check_scaling);
}

/* The prediction F estimate + N(0, Psi) must have the bound's loss, and hold the capacity. */
static void check_prediction(plant p, uint64_t *seed) {
    int64_t d = p.A.rows;
    c3l_steady *steady = steady_of(p);
    c3l_bound *bound = bound_of(steady, (double)d * random_uniform(seed));
    dense M = steady_array(steady, "M");
    dense X = dense_sum(steady_array(steady, "Sigma"), -1, M);
    dense F = bound_array(bound, "F", d, d);
    dense Psi = bound_array(bound, "Psi", d, d);
    dense missed = dense_congruence(dense_sum(dense_identity(d), -1, F), X);
    expect_near(dense_trace(M) + dense_trace(missed) + dense_trace(Psi),
                bound_number(bound, "loss_bound"), 1e-12);

    dense modes = dense_transpose(steady_array(steady, "U"));
    dense signal = dense_congruence(dense_product(modes, F), X);
    dense noise = dense_congruence(modes, Psi);
    double information = 0;
    for (int64_t i = 0; i < (int64_t)bound_number(bound, "active_modes"); i++)
        information += 0.5 * log1p(AT(signal, i, i) / AT(noise, i, i));
    expect_near(information, bound_number(bound, "capacity_nats"), 1e-10);
}

Test(properties, the_best_prediction_has_the_bound_and_the_capacity) {
    for_random_plants(check_prediction);
}

Test(properties, scalars_match_corollary_9) {
    uint64_t seed = 9;
    for (int draw = 0; draw < 200; draw++) {
        double a = (draw % 2 ? -1 : 1) * (0.1 + 0.89 * random_uniform(&seed));
        double c = 0.2 + random_uniform(&seed), q = 0.1 + 5 * random_uniform(&seed);
        double r = 0.1 + 5 * random_uniform(&seed), nats = 3 * random_uniform(&seed);
        double u = (a * a - 1) * r - c * c * q;
        double M = (u + sqrt(u * u + 4 * a * a * c * c * q * r)) / (2 * a * a * c * c);
        c3l_bound *bound = bound_of(steady_of(scalar_plant(a, c, q, r)), nats);
        expect_near(bound_number(bound, "loss_bound"), M + exp(-2 * nats) * (q / (1 - a * a) - M),
                    1e-11);
        cr_expect_eq(bound_number(bound, "theorem6"), 1);
    }
}

Test(properties, no_capacity_is_spent_where_nothing_can_be_learned) {
    plant blind = random_plant(4, 2, &(uint64_t){2});
    plant still = blind;
    blind.C = dense_zeros(2, 4);
    still.Q = dense_zeros(4, 4);
    for (int i = 0; i < 4; i++) {
        c3l_steady *steady = steady_of(i % 2 ? blind : still);
        c3l_bound *bound = bound_of(steady, i < 2 ? 3 : INFINITY);
        cr_expect_eq(bound_number(bound, "loss_bound"), steady_number(steady, "loss_prior"));
        cr_expect_eq(bound_number(bound, "theorem6"), 1);
        cr_expect_eq(total(bound_array(bound, "state_nats", 4, 1)), 0);
        cr_expect_eq(dense_norm(bound_array(bound, "Psi", 4, 4)), 0);
    }
}

Test(properties, infinite_capacity_goes_only_to_states_that_are_seen) {
    plant p = {dense_of(2, 2, (double[]){0.5, 0, 0, 0.8}), dense_of(1, 2, (double[]){1, 0}),
               dense_identity(2), dense_identity(1)};
    dense shares = bound_array(bound_of(steady_of(p), INFINITY), "state_nats", 2, 1);
    cr_expect(isinf(shares.at[0]) && shares.at[1] == 0);
}

Test(properties, theorem_6_fails_for_a_dense_system_until_capacity_is_unlimited) {
    c3l_steady *steady = steady_of(random_plant(12, 5, &(uint64_t){3}));
    cr_expect_eq(bound_number(bound_of(steady, 0), "theorem6"), 1);
    cr_expect_eq(bound_number(bound_of(steady, 2), "theorem6"), 0);
    cr_expect_eq(bound_number(bound_of(steady, INFINITY), "theorem6"), 1);
}
