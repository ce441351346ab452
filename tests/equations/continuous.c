/* The continuous equations, built backwards from their answers or with answers in closed form. */
#include "problems.h"

CONTEXT_SUITE(continuous);

static dense decaying(int64_t d, uint64_t *seed) {
    return dense_sum(dense_stable(d, seed), -1, dense_identity(d));
}

/* -(AX + XA') */
static dense lyapunov_side(dense A, dense X) {
    return dense_sum(dense_scaled(-1, dense_product(A, X)), -1,
                     dense_product(X, dense_transpose(A)));
}

static c3l_status try_lyapunov(dense A, dense Q, dense X) {
    c3l_model *model = NULL;
    assert_done(c3l_model_create(context, &model));
    assert_done(c3l_model_set_array(model, "A", dense_view(A)));
    assert_done(c3l_model_set_array(model, "Q", dense_view(Q)));
    c3l_status status = c3l_model_solve_continuous_lyapunov(model, NULL, dense_view(X),
                                                            c3l_array_none(), c3l_array_none());
    c3l_model_destroy(model);
    return status;
}

Test(continuous, lyapunov_takes_any_square_right_side_in_any_unit_of_time) {
    uint64_t seed = 1;
    for (int64_t d = 1; d <= 60; d += 7) {
        dense A = dense_scaled(pow(10, (double)d - 30), decaying(d, &seed));
        dense expected = dense_gaussian(d, d, &seed), X = dense_zeros(d, d);
        dense Q = lyapunov_side(A, expected);
        assert_done(try_lyapunov(A, Q, X));
        expect_close(X, expected, 1e-12);
        assert_done(try_lyapunov(A, symmetric_part(Q), X));
        expect_close(X, symmetric_part(expected), 1e-12);
    }
}

/* H diag(entries) H, which is exact for these entries, since H is Hadamard's matrix over 2. */
static dense mixed(const double *entries) {
    dense H = dense_zeros(4, 4), D = dense_zeros(4, 4);
    for (int i = 0; i < 16; i++)
        H.at[i] = __builtin_parity((unsigned)(i / 4 & i)) ? -0.5 : 0.5;
    for (int i = 0; i < 4; i++)
        AT(D, i, i) = entries[i];
    return dense_congruence(H, D);
}

Test(continuous, rates_may_span_twelve_decades) {
    const double rates[] = {-0x1p-20, -0x1p-3, -0x1p7, -0x1p20};
    double variances[4], costs[4];
    for (int i = 0; i < 4; i++) {
        variances[i] = -0.5 / rates[i];
        costs[i] = 1 / (hypot(rates[i], 0x1p-20) - rates[i]);
    }
    dense X = dense_zeros(4, 4), identity = dense_identity(4);
    assert_done(try_lyapunov(mixed(rates), identity, X));
    expect_close(X, mixed(variances), 1e-10);
    plant p = {mixed(rates), identity, identity, dense_scaled(0x1p40, identity)};
    expect_close(solve_one((problem){.kind = CARE, .p = p}).X, mixed(costs), 1e-10);
}

Test(continuous, lyapunov_refuses_modes_that_do_not_decay) {
    dense X = dense_zeros(4, 4), Q = dense_identity(4);
    expect_refusal(try_lyapunov(mixed((double[]){-1, -2, 0.5, -8}), Q, X), C3L_UNSTABLE,
                   "part 0.5");
    expect_refusal(try_lyapunov(mixed((double[]){-1, -2, 0, -8}), Q, X), C3L_UNSTABLE,
                   "not stable");
    dense rotation = dense_of(2, 2, (double[]){0, 3, -3, 0});
    expect_refusal(try_lyapunov(joined(rotation, rotation), Q, X), C3L_UNSTABLE, "not stable");
}

/* Any decaying closed loop, gain K and symmetric X and R solve some equation. */
Test(continuous, care_takes_a_cross_term_in_any_units) {
    uint64_t seed = 2;
    for (int64_t d = 1; d <= 60; d += 1 + d / 3) {
        int64_t m = 1 + d % 4;
        dense X = dense_covariance(d, &seed), R = dense_covariance(m, &seed);
        dense B = dense_gaussian(d, m, &seed), K = dense_scaled(0.3, dense_gaussian(m, d, &seed));
        dense A = dense_sum(decaying(d, &seed), 1, dense_product(B, K));
        dense S = dense_sum(dense_product(dense_transpose(K), R), -1, dense_product(X, B));
        dense Q = dense_sum(lyapunov_side(dense_transpose(A), X), 1,
                            dense_congruence(dense_transpose(K), R));
        coordinates c = draw_coordinates(d, false, d % 2 ? 8 : 0, &seed);
        plant p = {dense_product(c.V, dense_product(A, c.inverse)), dense_product(c.V, B),
                   symmetric_part(dense_congruence(c.inverse, Q)), R};
        solution found = solve_one((problem){CARE, p, dense_product(c.inverse, S)});
        assert_done(found.status);
        expect_close(dense_congruence(c.V, found.X), X, 1e-9);
        expect_close(dense_product(found.gain, c.V), K, 1e-9);
        cr_expect_eq(found.marginal, 0);
    }
}

#define SQUARE(...) dense_of(2, 2, (double[]){__VA_ARGS__})
#define COLUMN(...) dense_of(2, 1, (double[]){__VA_ARGS__})

static void expect_care(dense A, dense B, dense Q, dense X, bool marginal) {
    solution found = solve_one((problem){.kind = CARE, .p = {A, B, Q, dense_identity(B.cols)}});
    assert_done(found.status);
    expect_close(found.X, X, 1e-9);
    cr_expect_eq(found.marginal, marginal);
}

Test(continuous, care_solves_weak_inputs_large_couplings_and_slow_modes) {
    for (int bits = 10; bits <= 30; bits += 10) {
        double e = ldexp(1, -bits), t = hypot(1, e), x = 1 / (2 + t), root = sqrt(1 + 2 / e);
        expect_care(SQUARE(1, 0, 0, -2), COLUMN(e, 0), SQUARE(1, 1, 1, 1),
                    SQUARE((1 + t) / (e * e), x, x, (1 - e * e * x * x) / 4), false);
        expect_care(SQUARE(0, 1 / e, 0, 0), COLUMN(0, 1), dense_identity(2),
                    SQUARE(root * e, 1, 1, root), false);
        double fast = 2 + e + hypot(2 + e, e), slow = e + hypot(e, e);
        expect_care(SQUARE(1 + e, 1, 1, 1 + e), dense_identity(2), SQUARE(e * e, 0, 0, e * e),
                    dense_scaled(0.5, SQUARE(fast + slow, fast - slow, fast - slow, fast + slow)),
                    false);
    }
}

Test(continuous, care_leaves_modes_on_the_axis_that_cost_nothing) {
    uint64_t seed = 3;
    expect_care(SQUARE(3, 1, 4, 2), COLUMN(1, 1), SQUARE(-11, -5, -5, -2), SQUARE(2, 1, 1, 1),
                true);
    const dense unweighted[] = {SQUARE(0, 2, -2, 0), SQUARE(0, 1, 0, 0)};
    for (int i = 0; i < 4; i++) {
        dense V = draw_coordinates(3, i % 2, 0, &seed).V;
        dense A = joined(dense_identity(1), unweighted[i / 2]);
        dense Q = symmetric_part(dense_congruence(V, joined(dense_identity(1), dense_zeros(2, 2))));
        expect_care(dense_product(V, dense_product(A, dense_transpose(V))),
                    dense_product(V, dense_of(3, 1, (double[]){1, 1, 1})), Q,
                    dense_scaled(1 + sqrt(2), Q), true);
    }
}

static c3l_status try_scalar_care(double a, double b, double q, double r) {
    return solve_one((problem){.kind = CARE, .p = scalar_plant(a, b, q, r)}).status;
}

Test(continuous, care_says_why_there_is_no_solution) {
    expect_refusal(try_scalar_care(1, 0, 1, 1), C3L_NO_SOLUTION, "not stabilisable");
    expect_refusal(try_scalar_care(0, 0, 0, 1), C3L_NO_SOLUTION, "not stabilisable");
    expect_refusal(try_scalar_care(-1, 1, 1, 0), C3L_NO_SOLUTION, "R is singular");
    expect_refusal(try_scalar_care(0, 1, -1, 1), C3L_INACCURATE, "no stabilising solution");
}
