/* Problems on which the textbook formulas, or plain doubling, lose digits. Each is built from small
 * integers and powers of two, so that its inputs are exact and its answer is known. */
#include "support/solves.h"

CONTEXT_SUITE(precision);

typedef struct scalar_answer {
    double M, variance;
} scalar_answer;

static scalar_answer solve_scalar(long double a, long double c, long double q, long double r) {
    long double decay = (1 - a) * (1 + a);
    long double u = decay * r + c * c * q;
    long double M = 2 * q * r / (u + sqrtl(u * u + 4 * a * a * c * c * q * r));
    long double P = a * a * M + q;
    return (scalar_answer){(double)M, (double)(c * P * c * P / ((c * c * P + r) * decay))};
}

/* Orthogonal, and exact in binary. */
static dense hadamard(void) {
    return dense_scaled(
        0.5, dense_of(4, 4, (double[]){1, 1, 1, 1, 1, -1, 1, -1, 1, 1, -1, -1, 1, -1, -1, 1}));
}

static dense diagonal_of(const double *entries) {
    dense D = dense_zeros(4, 4);
    for (int i = 0; i < 4; i++)
        AT(D, i, i) = entries[i];
    return D;
}

/* Four scalar systems, mixed so that no entry shows them. */
static void check_mixed_scalars(const double *a, const double *c, double r, double tolerance) {
    plant p = {diagonal_of(a), diagonal_of(c), dense_identity(4),
               dense_scaled(r, dense_identity(4))};
    c3l_steady *steady = steady_of(transformed_plant(p, hadamard(), hadamard()));
    dense variances = steady_array(steady, "eigenvalues");
    double kalman = 0;
    for (int i = 0; i < 4; i++) {
        scalar_answer answer = solve_scalar(a[i], c[i], 1, r);
        expect_near(variances.at[i], answer.variance, tolerance);
        kalman += answer.M;
    }
    expect_near(steady_number(steady, "loss_kalman"), kalman, tolerance);
    cr_expect_eq(bound_number(bound_of(steady, 0.1), "theorem6"), 1);
}

Test(precision, sensors_may_be_nearly_perfect_or_nearly_useless) {
    for (int decades = -16; decades <= 16; decades += 4)
        check_mixed_scalars((double[]){0.875, 0.75, 0.5, 0.25}, (double[]){1, 1, 1, 1},
                            pow(10, decades), 1e-12);
}

Test(precision, a_slow_mode_does_not_swamp_the_others) {
    check_mixed_scalars((double[]){1 - 0x1p-40, 0.75, 0.5, 0.25}, (double[]){1, 1, 1, 1}, 1, 1e-8);
}

Test(precision, a_slow_mode_may_be_barely_seen) {
    check_mixed_scalars((double[]){1 - 0x1p-30, 1 - 0x1p-10, 0.5, 0.25},
                        (double[]){0x1p-28, 1, 1, 1}, 1, 1e-6);
}

Test(precision, scalars_stay_accurate_at_the_extremes) {
    const double cases[][4] = {{0, 1, 1, 1},         {1e-9, 1, 1, 1},    {1 - 1e-12, 1, 1, 1},
                               {0.5, 1e-9, 1, 1},    {0.5, 0, 1, 1},     {0.5, 1, 1, 0},
                               {1 - 1e-12, 0, 1, 1}, {-0.9, 3, 1e-30, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const double *s = cases[i];
        c3l_steady *steady = steady_of(scalar_plant(s[0], s[1], s[2], s[3]));
        scalar_answer answer = solve_scalar(s[0], s[1], s[2], s[3]);
        expect_near(steady_number(steady, "loss_kalman"), answer.M, 1e-11);
        expect_near(steady_array(steady, "eigenvalues").at[0], answer.variance, 1e-11);
    }
}

/* Two precise sensors of one state: CPC' + R has a condition number of 2^45. */
Test(precision, redundant_sensors_share_the_gain_correctly) {
    plant p = scalar_plant(0.5, 1, 1, 1);
    p.C = dense_of(2, 1, (double[]){1, 1});
    p.R = dense_of(2, 2, (double[]){0x1p-45, 0, 0, 0x3p-45});
    dense L = steady_array(steady_of(p), "L");
    expect_close(L, dense_of(1, 2, (double[]){0.75, 0.25}), 1e-10);
}

/* The powers of this Jordan block grow a thousandfold before they decay. */
Test(precision, a_far_from_normal_matrix_is_solved_in_schur_coordinates) {
    const double a = 1 - 0x1p-7;
    dense J = diagonal_of((double[]){a, a, a, a});
    AT(J, 0, 1) = AT(J, 1, 2) = AT(J, 2, 3) = 1;
    /* All terms are positive, so in these coordinates the series loses nothing. */
    dense expected = dense_identity(4);
    dense power = J;
    for (int step = 0; step < 16; step++, power = dense_product(power, power))
        expected = dense_sum(expected, 1, dense_congruence(power, expected));
    dense X = dense_zeros(4, 4);
    assert_done(c3l_lyapunov_solve(context, dense_view(dense_congruence(hadamard(), J)),
                                   c3l_array_scalar(&(double){1}), NULL, dense_view(X), NULL));
    expect_close(X, dense_congruence(hadamard(), expected), 1e-10);
}

Test(precision, a_hidden_unit_root_is_unstable) {
    uint64_t seed = 10;
    for (int draw = 0; draw < 20; draw++) {
        dense V = dense_rotation(4, &seed);
        plant p = random_plant(4, 2, &seed);
        c3l_steady *steady = NULL;
        p.A = dense_congruence(V, diagonal_of((double[]){1, 0.5, -0.3, 0}));
        expect_refusal(try_steady(p, &steady), C3L_UNSTABLE, "spectral radius is 1,");
    }
}

Test(precision, the_tightest_tolerance_gives_the_last_digit) {
    c3l_options *options = NULL;
    assert_done(c3l_options_create(context, &options));
    assert_done(c3l_options_set_number(options, "tolerance", 1e-15));
    const double a[] = {0.9990234375, 0.75, -0.5, 0.25};
    double sums[4];
    for (int i = 0; i < 4; i++)
        sums[i] = 1 / ((1 - a[i]) * (1 + a[i]));
    dense X = dense_zeros(4, 4);
    assert_done(c3l_lyapunov_solve(context,
                                   dense_view(dense_congruence(hadamard(), diagonal_of(a))),
                                   c3l_array_scalar(&(double){1}), options, dense_view(X), NULL));
    expect_close(X, dense_congruence(hadamard(), diagonal_of(sums)), 3e-16);
    c3l_options_destroy(options);
}
