/* Each equation is built backwards from its answer. */
#include "support/solves.h"

CONTEXT_SUITE(equations);

static dense stein_side(dense A, dense X, dense B) {
    return dense_sum(X, -1, dense_product(dense_product(A, X), dense_transpose(B)));
}

Test(equations, lyapunov_takes_any_square_right_side) {
    uint64_t seed = 1;
    for (int64_t d = 1; d < 40; d += 6) {
        dense A = dense_stable(d, &seed);
        dense general = dense_gaussian(d, d, &seed);
        dense Q = stein_side(A, general, A);
        dense X = dense_zeros(d, d);
        double residual = NAN;
        assert_done(c3l_lyapunov_solve(context, dense_view(A), dense_view(Q), NULL, dense_view(X),
                                       &residual));
        expect_close(X, general, 1e-13);
        cr_expect_leq(residual, 1e-14);
        Q = dense_sum(Q, 1, dense_transpose(Q));
        assert_done(
            c3l_lyapunov_solve(context, dense_view(A), dense_view(Q), NULL, dense_view(X), NULL));
        expect_close(X, dense_sum(general, 1, dense_transpose(general)), 1e-13);
    }
}

static c3l_status try_stein(dense A, dense B, dense Q, dense X) {
    return c3l_stein_solve(context, dense_view(A), dense_view(B), dense_view(Q), NULL,
                           dense_view(X), NULL);
}

Test(equations, stein_takes_two_sizes) {
    uint64_t seed = 2;
    dense A = dense_stable(9, &seed), B = dense_stable(4, &seed);
    dense expected = dense_gaussian(9, 4, &seed), X = dense_zeros(9, 4);
    dense Q = stein_side(A, expected, B);
    assert_done(try_stein(A, B, Q, X));
    expect_close(X, expected, 1e-13);
    expect_refusal(try_stein(A, dense_scaled(9, B), Q, X), C3L_UNSTABLE, "A or B is not stable");
    expect_refusal(try_stein(B, A, Q, X), C3L_INVALID_ARGUMENT, "Q is 9 by 4; it must be 4 by 9");
    expect_close(X, expected, 1e-13);
}

Test(equations, stein_refines_slow_modes) {
    const double a = 1 - 0x1p-33;
    dense A = dense_of(2, 2, (double[]){a / 2 + 0.25, a / 2 - 0.25, a / 2 - 0.25, a / 2 + 0.25});
    dense X = dense_zeros(2, 1);
    assert_done(try_stein(A, dense_of(1, 1, &a), dense_of(2, 1, (double[]){1, 1}), X));
    expect_near(X.at[0], 1 / ((1 - a) * (1 + a)), 1e-11);
}

/* Any stable closed loop K, gain F and symmetric X and R solve some Riccati equation. */
static void check_dare(int64_t d, int64_t m, dense X, dense R, uint64_t *seed) {
    dense B = dense_gaussian(d, m, seed);
    dense F = dense_scaled(0.3, dense_gaussian(m, d, seed));
    dense A = dense_sum(dense_stable(d, seed), 1, dense_product(B, F));
    dense W = dense_sum(R, 1, dense_congruence(dense_transpose(B), X));
    dense T = dense_product(dense_transpose(F), W);
    dense S = dense_sum(T, -1, dense_product(dense_transpose(A), dense_product(X, B)));
    dense Q =
        dense_sum(stein_side(dense_transpose(A), X, dense_transpose(A)), 1, dense_product(T, F));
    dense found = dense_zeros(d, d);
    double residual = NAN;
    assert_done(c3l_dare_solve(context, dense_view(A), dense_view(B), dense_view(Q), dense_view(R),
                               dense_view(S), NULL, dense_view(found), &residual));
    expect_close(found, X, 1e-10);
    cr_expect_leq(residual, 1e-11);
}

Test(equations, dare_takes_a_cross_term_and_indefinite_costs) {
    uint64_t seed = 3;
    for (int64_t d = 1; d < 12; d++) {
        int64_t m = 1 + d % 4;
        dense X = dense_covariance(d, &seed);
        dense R = dense_covariance(m, &seed);
        check_dare(d, m, X, R, &seed);
        check_dare(d, m, dense_scaled(-1, X), dense_scaled(-1, R), &seed);
    }
}

static c3l_status try_scalar_dare(double a, double b, double q, double r, double *x) {
    return c3l_dare_solve(context, c3l_array_scalar(&a), c3l_array_scalar(&b), c3l_array_scalar(&q),
                          c3l_array_scalar(&r), c3l_array_none(), NULL, c3l_array_scalar(x), NULL);
}

Test(equations, dare_finds_the_stabilising_root_or_says_why_there_is_none) {
    double x = NAN;
    assert_done(try_scalar_dare(2, 1, 0, 1, &x));
    expect_near(x, 3, 1e-14);
    expect_refusal(try_scalar_dare(2, 0, 1, 1, &x), C3L_NO_SOLUTION, "not stabilisable");
    expect_refusal(try_scalar_dare(0.5, 0, 1, 0, &x), C3L_NO_SOLUTION, "singular");
    expect_refusal(try_scalar_dare(0.5, 1, -1, 1, &x), C3L_INACCURATE, "no stabilising solution");
    expect_near(x, 3, 1e-14);
}

Test(equations, the_filter_exists_for_an_unstable_system_that_is_seen) {
    c3l_kalman *kalman = NULL;
    c3l_steady *steady = NULL;
    assert_done(try_kalman(scalar_plant(2, 1, 1, 1), &kalman));
    expect_near(kalman_array(kalman, "P", 1, 1).at[0], 2 + sqrt(5), 1e-14);
    expect_refusal(try_steady(scalar_plant(2, 1, 1, 1), &steady), C3L_UNSTABLE, "radius is 2,");
    expect_refusal(try_kalman(scalar_plant(2, 0, 1, 1), &kalman), C3L_NO_SOLUTION,
                   "not detectable");
    expect_refusal(try_kalman(scalar_plant(0.5, 0, 1, 0), &kalman), C3L_NO_SOLUTION, "singular");
}

static dense dare_of(plant p, c3l_array S) {
    dense X = dense_zeros(p.A.rows, p.A.rows);
    assert_done(c3l_dare_solve(context, dense_view(p.A), dense_view(dense_transpose(p.C)),
                               dense_view(p.Q), dense_view(p.R), S, NULL, dense_view(X), NULL));
    return X;
}

/* A cross term, even of zeros, rules out cyclic reduction. The scales run past its range both ways.
 */
Test(equations, reduction_and_doubling_agree) {
    uint64_t seed = 9;
    for (int decade = -6; decade <= 6; decade++) {
        plant p = random_plant(17, decade % 2 ? 3 : 20, &seed);
        p.A = dense_scaled(2, p.A);
        p.R = dense_scaled(pow(10, decade), p.R);
        expect_close(dare_of(p, c3l_array_none()),
                     dare_of(p, dense_view(dense_zeros(17, p.C.rows))), 1e-11);
    }
}
