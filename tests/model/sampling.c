#include "support/solves.h"

CONTEXT_SUITE(sampling);

static c3l_status sample_in_place(dense A, dense Q, double step) {
    return c3l_dynamics_sample(context, dense_view(A), dense_view(Q), step, dense_view(A),
                               dense_view(Q));
}

static dense number(double value) {
    return dense_of(1, 1, &value);
}

Test(sampling, scalars_match_the_closed_form) {
    const double rates[] = {-1e12, -100, -1, -1e-9, 1e-200, 0.3, 100}, step = 0.7, q = 3;
    for (int i = 0; i < 7; i++) {
        dense A = number(rates[i]), Q = number(q);
        assert_done(sample_in_place(A, Q, step));
        expect_close(A, number(exp(rates[i] * step)), 1e-13);
        expect_close(Q, number(q * expm1(2 * rates[i] * step) / (2 * rates[i])), 1e-13);
    }
}

Test(sampling, a_random_walk_gathers_noise_evenly) {
    const double variance = 2;
    dense A = dense_zeros(3, 3), F = dense_zeros(3, 3), Q = dense_zeros(3, 3);
    assert_done(c3l_dynamics_sample(context, dense_view(A), c3l_array_scalar(&variance), 5,
                                    dense_view(F), dense_view(Q)));
    expect_close(F, dense_identity(3), 0);
    expect_close(Q, dense_scaled(10, dense_identity(3)), 0);
}

Test(sampling, a_double_integrator_matches_the_closed_form) {
    dense A = dense_of(2, 2, (const double[]){0, 1, 0, 0});
    dense Q = dense_of(2, 2, (const double[]){0, 0, 0, 1});
    assert_done(sample_in_place(A, Q, 3));
    expect_close(A, dense_of(2, 2, (const double[]){1, 3, 0, 1}), 1e-15);
    expect_close(Q, dense_of(2, 2, (const double[]){9, 4.5, 4.5, 3}), 1e-15);
}

Test(sampling, an_oscillator_turns_through_many_periods) {
    const double t = 100, c = cos(t), s = sin(t);
    dense A = dense_of(2, 2, (const double[]){0, 1, -1, 0});
    dense Q = dense_of(2, 2, (const double[]){0, 0, 0, 2});
    assert_done(sample_in_place(A, Q, t));
    expect_close(A, dense_of(2, 2, (const double[]){c, s, -s, c}), 1e-13);
    expect_close(Q, dense_of(2, 2, (const double[]){t - s * c, s * s, s * s, t + s * c}), 1e-13);
}

Test(sampling, a_slow_rate_keeps_its_digits_beside_a_fast_one) {
    dense A = dense_of(2, 2, (const double[]){-1e14, 0, 0, -0.25}), Q = dense_identity(2);
    assert_done(sample_in_place(A, Q, 1));
    expect_close(A, dense_of(2, 2, (const double[]){0, 0, 0, exp(-0.25)}), 1e-14);
    expect_close(Q, dense_of(2, 2, (const double[]){5e-15, 0, 0, -2 * expm1(-0.5)}), 1e-14);
}

/* In the modes' coordinates each entry of Q has its own scalar integral. */
Test(sampling, a_stiff_dense_system_matches_its_modes) {
    const int64_t d = 21;
    uint64_t seed = 2;
    dense U = dense_rotation(d, &seed), noise = dense_covariance(d, &seed);
    dense rates = dense_zeros(d, d), decay = dense_zeros(d, d), gathered = dense_zeros(d, d);
    for (int64_t i = 0; i < d; i++) {
        AT(rates, i, i) = -pow(10, 4 - 0.3 * (double)i);
        AT(decay, i, i) = exp(AT(rates, i, i));
    }
    for (int64_t i = 0; i < d; i++)
        for (int64_t j = 0; j < d; j++) {
            double rate = AT(rates, i, i) + AT(rates, j, j);
            AT(gathered, i, j) = AT(noise, i, j) * expm1(rate) / rate;
        }
    dense A = dense_congruence(U, rates), Q = dense_congruence(U, noise);
    assert_done(sample_in_place(A, Q, 1));
    expect_close(A, dense_congruence(U, decay), 2e-12);
    expect_close(Q, dense_congruence(U, gathered), 2e-12);
    expect_close(Q, dense_transpose(Q), 0);
}

Test(sampling, overflow_is_reported_and_writes_nothing) {
    const double rates[] = {400, 1e300}; /* the first overflows Q alone */
    for (int i = 0; i < 2; i++) {
        dense A = number(rates[i]), Q = number(1);
        expect_refusal(sample_in_place(A, Q, 1), C3L_INVALID_DATA, "overflows");
        cr_expect(A.at[0] == rates[i] && Q.at[0] == 1);
    }
}

Test(sampling, bad_input_is_refused) {
    const double steps[] = {0, -1, NAN, INFINITY};
    for (int i = 0; i < 4; i++)
        expect_refusal(sample_in_place(number(-1), number(1), steps[i]), C3L_INVALID_ARGUMENT,
                       "step");
    expect_refusal(sample_in_place(number(NAN), number(1), 1), C3L_INVALID_DATA, "A");
    expect_refusal(sample_in_place(number(-1), number(-1), 1), C3L_INVALID_DATA, "Q");
    expect_refusal(sample_in_place(dense_zeros(2, 3), number(1), 1), C3L_INVALID_ARGUMENT, "A");
    expect_refusal(sample_in_place(number(-1), dense_identity(2), 1), C3L_INVALID_ARGUMENT,
                   "sampled_Q");
}
