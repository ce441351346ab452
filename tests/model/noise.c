#include "support/solves.h"

CONTEXT_SUITE(noise);

static c3l_status repair(dense stored, double relative_error, double absolute_error, dense out) {
    return c3l_covariance_repair(context, "Sigma_nu", dense_view(stored), relative_error,
                                 absolute_error, dense_view(out));
}

static c3l_status transform(dense B, c3l_array Q, dense out) {
    return c3l_covariance_transform(context, dense_view(B), Q, dense_view(out));
}

/* v v' for v = (1, 2/3), to three decimals: its determinant is -0.000889. */
static dense rounded_rank_one(void) {
    return dense_of(2, 2, (const double[]){1, 0.667, 0.667, 0.444});
}

Test(noise, repair_removes_a_negative_eigenvalue_that_rounding_explains) {
    dense Q = rounded_rank_one();
    assert_done(repair(Q, 0, 5e-4, Q));
    cr_expect_eq(AT(Q, 0, 1), AT(Q, 1, 0));
    cr_expect_geq(AT(Q, 0, 0) * AT(Q, 1, 1) - AT(Q, 0, 1) * AT(Q, 1, 0), -1e-15);
    expect_close(Q, rounded_rank_one(), 2e-3);
}

Test(noise, repair_refuses_more_than_rounding_explains_and_writes_nothing) {
    dense out = dense_identity(2);
    expect_refusal(repair(rounded_rank_one(), 1e-7, 0, out), C3L_INVALID_DATA, "Sigma_nu");
    expect_close(out, dense_identity(2), 0);
}

Test(noise, repair_leaves_a_covariance_alone) {
    dense Q = dense_of(2, 2, (const double[]){2, -1, -1, 3}), out = dense_zeros(2, 2);
    assert_done(repair(Q, 1e-3, 1e-3, out));
    expect_close(out, Q, 0);
}

Test(noise, repair_checks_its_arguments) {
    dense Q = dense_identity(2);
    expect_refusal(repair(Q, -1, 0, Q), C3L_INVALID_ARGUMENT, "relative_error");
    expect_refusal(repair(Q, 0, NAN, Q), C3L_INVALID_ARGUMENT, "absolute_error");
    expect_refusal(repair(Q, 0, 0, dense_zeros(2, 3)), C3L_INVALID_ARGUMENT, "out");
    expect_refusal(repair(Q, 0, 0, dense_zeros(3, 3)), C3L_INVALID_ARGUMENT, "Sigma_nu");
    c3l_array view = dense_view(Q);
    expect_refusal(c3l_covariance_repair(context, NULL, view, 0, 0, view), C3L_INVALID_ARGUMENT,
                   "name");
    cr_expect_eq(c3l_covariance_repair(NULL, "Q", view, 0, 0, view), C3L_INVALID_ARGUMENT);
}

Test(noise, transform_takes_a_matrix_a_diagonal_or_a_number) {
    uint64_t seed = 1;
    dense B = dense_gaussian(7, 2, &seed), Q = dense_covariance(2, &seed), out = dense_zeros(7, 7);
    assert_done(transform(B, dense_view(Q), out));
    expect_close(out, dense_congruence(B, Q), 1e-15);
    expect_close(out, dense_transpose(out), 0);

    const double variances[] = {3, 5};
    assert_done(transform(B, c3l_array_vector(variances, 2), out));
    expect_close(out, dense_congruence(B, dense_of(2, 2, (const double[]){3, 0, 0, 5})), 1e-15);
    assert_done(transform(B, c3l_array_scalar(variances), out));
    expect_close(out, dense_congruence(B, dense_scaled(3, dense_identity(2))), 1e-15);
}

Test(noise, transform_reads_a_vector_as_one_input) {
    const double B[] = {1, 2}, variance = 3;
    dense out = dense_zeros(2, 2);
    assert_done(c3l_covariance_transform(context, c3l_array_vector(B, 2),
                                         c3l_array_scalar(&variance), dense_view(out)));
    expect_close(out, dense_of(2, 2, (const double[]){3, 6, 6, 12}), 0);
}

Test(noise, transform_refuses_bad_input) {
    dense unit = dense_identity(2), out = dense_zeros(2, 2);
    expect_refusal(transform(unit, dense_view(dense_identity(3)), out), C3L_INVALID_ARGUMENT, "Q");
    expect_refusal(transform(unit, dense_view(dense_scaled(-1, unit)), out), C3L_INVALID_DATA, "Q");
    expect_refusal(transform(dense_scaled(NAN, unit), dense_view(unit), out), C3L_INVALID_DATA,
                   "B");
    expect_refusal(transform(dense_scaled(1e200, unit), dense_view(unit), out), C3L_INVALID_DATA,
                   "overflows");
    expect_refusal(transform(unit, dense_view(unit), dense_zeros(3, 3)), C3L_INVALID_ARGUMENT,
                   "out");
}
