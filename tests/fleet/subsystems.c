/* Each subsystem against the dense solvers and closed forms. */
#include "support/fleets.h"

FLEET_SUITE(fused);
FLEET_SUITE(subsystems);

static void expect_dense_answers(const plant *plants, int64_t count) {
    c3l_fleet *fleet = fleet_of(plants, count);
    c3l_allocation *allocation = shared(fleet, 0.4 * (double)(count * plants->A.rows));
    double level = allocation_number(allocation, "water_level");
    dense prior = fleet_array(fleet, "loss_prior");
    dense kalman = fleet_array(fleet, "loss_kalman");
    dense nats = allocation_array(allocation, "nats");
    dense bound = allocation_array(allocation, "loss_bound");
    for (int64_t i = 0; i < count; i++) {
        c3l_steady *steady = whole_steady_of(plants[i]);
        dense variances = steady_array(steady, "eigenvalues");
        double expected_nats = 0;
        double expected_loss = steady_number(steady, "loss_kalman");
        for (int64_t k = 0; k < variances.rows * variances.cols; k++) {
            expected_nats += variances.at[k] > level ? log(variances.at[k] / level) / 2 : 0;
            expected_loss += fmin(variances.at[k], level);
        }
        expect_near(prior.at[i], steady_number(steady, "loss_prior"), 1e-11);
        expect_near(kalman.at[i], steady_number(steady, "loss_kalman"), 1e-11);
        expect_near(bound.at[i], expected_loss, 1e-11);
        expect_near(1 + nats.at[i], 1 + expected_nats, 1e-10);
    }
}

Test(fused, every_size_matches_the_dense_path) {
    uint64_t seed = 1;
    plant plants[19];
    for (int64_t d = 1; d <= 33; d++) {
        const int64_t outputs[] = {(d + 1) / 2, d + 1};
        for (int k = 0; k < 2; k++) {
            int64_t count = d < 6 ? 19 - d : d < 12 ? 9 : 3;
            for (int64_t i = 0; i < count; i++)
                plants[i] = random_plant(d, outputs[k], &seed);
            expect_dense_answers(plants, count);
        }
    }
}

Test(fused, neighbours_and_threads_change_no_bit) {
    enum { COUNT = 4003 };
    uint64_t seed = 2;
    static plant plants[COUNT];
    for (int i = 0; i < COUNT; i++) {
        plants[i] = random_plant(3, 2, &seed);
        plants[i].A = dense_scaled(random_uniform(&seed), plants[i].A);
    }
    plants[500].Q = dense_scaled(1e-13, plants[500].Q);
    dense first = {0};
    for (int threads = 1; threads <= 3; threads++) {
        assert_done(c3l_context_set_threads(context, threads));
        dense nats = allocation_array(shared(fleet_of(plants, COUNT), 700), "nats");
        first = threads == 1 ? nats : first;
        cr_expect_arr_eq(nats.at, first.at, COUNT * sizeof(double));
    }
    dense together = fleet_array(fleet_of(plants, COUNT), "loss_prior");
    dense shifted = fleet_array(fleet_of(plants + 3, COUNT - 3), "loss_prior");
    cr_expect_arr_eq(together.at + 3, shifted.at, (COUNT - 3) * sizeof(double));
}

/* The Riccati recursion's fixed point by bisection, in long double. */
static long double scalar_kalman_loss(long double a, long double c, long double q, long double r) {
    long double decay = (1 - a) * (1 + a);
    if (c == 0 || q == 0 || r == 0)
        return c == 0 ? q / decay : 0;
    long double low = 0;
    long double high = q / decay;
    for (int step = 0; step < 400; step++) {
        long double M = (low + high) / 2;
        *(c * c * M * (a * a * M + q) + r * decay * M < q * r ? &low : &high) = M;
    }
    return low;
}

Test(fused, scalars_stay_accurate_at_the_edges) {
    const double a[] = {0, 1e-9, -0.5, 1 - 1e-12};
    const double others[] = {0, 1e-9, 1, 1e9};
    static plant plants[256];
    for (int i = 0; i < 256; i++)
        plants[i] = scalar_plant(a[i % 4], others[i / 4 % 4], others[i / 16 % 4], others[i / 64]);
    c3l_fleet *fleet = fleet_of(plants, 256);
    dense kalman = fleet_array(fleet, "loss_kalman");
    dense prior = fleet_array(fleet, "loss_prior");
    for (int i = 0; i < 256; i++) {
        plant p = plants[i];
        expect_near(kalman.at[i], (double)scalar_kalman_loss(*p.A.at, *p.C.at, *p.Q.at, *p.R.at),
                    1e-14);
        expect_near(prior.at[i], *p.Q.at / ((1 - *p.A.at) * (1 + *p.A.at)), 1e-14);
    }
}

Test(subsystems, shared_matrices_types_and_weights) {
    uint64_t seed = 3;
    plant plants[5];
    float stored_A[3][3][5];
    for (int k = 0; k < 5; k++) {
        plants[k] = random_plant(3, 2, &seed);
        plants[k] = (plant){plants[k].A, plants[0].C, dense_scaled(k + 1, dense_identity(3)),
                            dense_scaled(2, dense_identity(2))};
        for (int i = 0; i < 9; i++)
            plants[k].A.at[i] = stored_A[i / 3][i % 3][k] = (float)plants[k].A.at[i];
    }
    dense expected = fleet_array(fleet_of(plants, 5), "loss_kalman");
    const int32_t weights[] = {1, 0, 3, 4, 5};
    const double multiples[] = {1, 2, 3, 4, 5};
    c3l_array A = {stored_A, C3L_FLOAT32, C3L_HOST, 0, 3, {5, 3, 3}, {1, 15, 5}};
    c3l_array forms_of_Q[] = {stacks_of(plants, 5).Q,
                              c3l_array_stack(c3l_array_row_major(multiples, 1, 1, 1), 5, 1)};
    for (int form = 0; form < 2; form++) {
        c3l_fleet *fleet = empty_fleet();
        assert_done(c3l_fleet_add(
            fleet, A, dense_view(plants->C), forms_of_Q[form], c3l_array_scalar(multiples + 1),
            c3l_array_with_data(c3l_array_vector(NULL, 5), weights, C3L_INT32), NULL));
        for (int k = 0; k < 5; k++)
            expect_near(fleet_array(fleet, "loss_kalman").at[k], weights[k] * expected.at[k],
                        1e-12);
    }
}

Test(subsystems, large_blocks_take_the_dense_path) {
    uint64_t seed = 4;
    plant plants[] = {random_plant(130, 5, &seed), random_plant(130, 5, &seed)};
    expect_dense_answers(plants, 2);
}

Test(subsystems, an_invalid_one_fails_the_call_or_is_skipped) {
    uint64_t seed = 5;
    plant plants[11];
    for (int i = 0; i < 11; i++)
        plants[i] = random_plant(2, 2, &seed);
    dense sound = fleet_array(fleet_of(plants, 11), "loss_prior");
    plants[2].A = dense_scaled(50, dense_identity(2));
    AT(plants[5].C, 1, 0) = NAN;
    AT(plants[6].Q, 0, 1) += 1;
    plants[10].R = dense_scaled(-1, plants[10].R);

    c3l_fleet *fleet = fleet_of(plants, 1);
    expect_refusal(try_adding(fleet, plants, 11, NULL), C3L_UNSTABLE, "spectral radius is 50");
    cr_expect_eq(c3l_context_failed_item(context), 2);
    assert_done(try_adding(fleet, plants + 1, 10, options_with("skip_invalid", 1)));
    const char *causes[11] = {[2] = "not stable",
                              [5] = "C is NaN at row 2",
                              "Q is not symmetric",
                              [10] = "R is not positive"};
    c3l_allocation *allocation = shared(fleet, INFINITY);
    for (int i = 0; i < 11; i++) {
        c3l_status status = !causes[i] ? C3L_OK : i == 2 ? C3L_UNSTABLE : C3L_INVALID_DATA;
        cr_expect_eq(fleet_array(fleet, "status").at[i], status);
        cr_expect_eq(allocation_array(allocation, "nats").at[i], causes[i] ? 0 : INFINITY);
        cr_expect_eq(isnan(allocation_array(allocation, "loss_bound").at[i]) != 0,
                     causes[i] != NULL);
        if (causes[i])
            expect_refusal(c3l_fleet_check(fleet, i), status, causes[i]);
        else
            cr_expect_eq(fleet_array(fleet, "loss_prior").at[i], sound.at[i]);
    }
    cr_expect_eq(allocation_number(allocation, "invalid"), 4);
}

static c3l_status try_scalar(double a, double c, double q, double r, double weight) {
    return c3l_fleet_add_scalars(empty_fleet(), c3l_array_vector(&a, 1), c3l_array_scalar(&c),
                                 c3l_array_scalar(&q), c3l_array_scalar(&r),
                                 c3l_array_scalar(&weight), NULL);
}

Test(subsystems, refusals_name_the_cause) {
    expect_refusal(try_scalar(-1, 1, 1, 1, 1), C3L_UNSTABLE, "a is -1");
    expect_refusal(try_scalar(0, INFINITY, 1, 1, 1), C3L_INVALID_DATA, "c is infinite");
    expect_refusal(try_scalar(0, 0, -1, 1, 1), C3L_INVALID_DATA, "q is -1");
    expect_refusal(try_scalar(0, 0, 1, NAN, 1), C3L_INVALID_DATA, "r is NaN");
    expect_refusal(try_scalar(0, 1, 1, 1, -2), C3L_INVALID_DATA, "loss_weight is -2");
    expect_refusal(try_scalar(0, 1, 1e200, 1, 1e200), C3L_INACCURATE, "overflows");

    c3l_fleet *fleet = empty_fleet();
    c3l_array none = c3l_array_none();
    c3l_array A = empty_stack(4, 2, 2);
    expect_refusal(c3l_fleet_add(fleet, A, A, empty_stack(3, 2, 2), A, none, NULL),
                   C3L_INVALID_ARGUMENT, "Q has 3 items");
    expect_refusal(c3l_fleet_add(fleet, A, empty_stack(4, 2, 3), A, A, none, NULL),
                   C3L_INVALID_ARGUMENT, "C is 2 by 3");
    expect_refusal(c3l_fleet_add(fleet, A, A, A, none, none, NULL), C3L_INVALID_ARGUMENT,
                   "R is missing");
    cr_expect_eq(c3l_context_failed_item(context), -1);
    A.shape[0] = (int64_t)C3L_MAX_SUBSYSTEMS + 1;
    expect_refusal(c3l_fleet_add(fleet, A, A, A, A, none, NULL), C3L_PAST_LIMIT, "2147483647");
    expect_refusal(c3l_fleet_check(fleet, 0), C3L_INVALID_ARGUMENT, "no subsystem 0");
}
