/* The promises of the interface: layouts, errors, cancelling and threads. */
#include "support/solves.h"

#include <pthread.h>

CONTEXT_SUITE(api);

static c3l_status lyapunov(c3l_array A, c3l_array X) {
    return c3l_lyapunov_solve(context, A, c3l_array_scalar(&(double){1}), NULL, X, NULL);
}

Test(api, every_layout_gives_one_answer) {
    dense A = dense_stable(3, &(uint64_t){1});
    dense expected = dense_zeros(3, 3), X = dense_zeros(3, 3);
    assert_done(lyapunov(dense_view(A), dense_view(expected)));

    assert_done(lyapunov(c3l_array_column_major(dense_transpose(A).at, 3, 3, 3), dense_view(X)));
    expect_close(X, expected, 0);

    double backwards[18] = {0};
    for (int i = 0; i < 9; i++)
        backwards[17 - 2 * i] = A.at[i];
    c3l_array strided = c3l_array_row_major(backwards + 17, 3, 3, -6);
    strided.strides[1] = -2;
    float single[12] = {0};
    assert_done(lyapunov(
        strided, c3l_array_with_data(c3l_array_row_major(NULL, 3, 3, 4), single, C3L_FLOAT32)));
    for (int i = 0; i < 12; i++)
        cr_expect_eq(single[i], i % 4 == 3 ? 0 : (float)AT(expected, i / 4, i % 4));
}

Test(api, integers_are_numbers_too) {
    double X[4];
    c3l_array A = c3l_array_row_major(NULL, 2, 2, 2);
    assert_done(lyapunov(c3l_array_with_data(A, (int32_t[]){0, 3, 0, 0}, C3L_INT32),
                         c3l_array_row_major(X, 2, 2, 2)));
    cr_expect_eq(X[0], 10);
    assert_done(lyapunov(c3l_array_with_data(A, (int64_t[]){0, 0, -2, 0}, C3L_INT64),
                         c3l_array_row_major(X, 2, 2, 2)));
    cr_expect_eq(X[3], 5);
}

Test(api, a_bad_view_is_named) {
    double zeros[4] = {0};
    c3l_array good = c3l_array_row_major(zeros, 2, 2, 2);
    c3l_array stack = good;
    stack.rank = 3;
    const c3l_status invalid = C3L_INVALID_ARGUMENT;
    expect_refusal(lyapunov(c3l_array_none(), good), invalid, "A is missing");
    expect_refusal(lyapunov(stack, good), invalid, "A is a stack");
    expect_refusal(lyapunov(c3l_array_row_major(zeros, 0, 0, 1), good), invalid, "A is empty");
    expect_refusal(lyapunov(c3l_array_row_major(zeros, 1, 4, 4), good), invalid, "must be square");
    expect_refusal(lyapunov(c3l_array_with_data(good, zeros, 9), good), invalid, "element type");
    expect_refusal(lyapunov(c3l_array_on_cuda(good, 5), good), invalid, "A is on GPU 5");
    expect_refusal(lyapunov(good, c3l_array_vector(zeros, 4)), invalid, "X is 1 by 4");
    expect_refusal(lyapunov(good, c3l_array_row_major(zeros, 2, 2, 1)), invalid, "overlap");
    expect_refusal(lyapunov(good, c3l_array_with_data(good, zeros, C3L_INT64)), invalid, "float64");
    expect_refusal(lyapunov(c3l_array_row_major(zeros, 32001, 32001, 0), good), C3L_PAST_LIMIT,
                   "limit of 32000");
}

Test(api, wrong_names_and_values_are_refused) {
    c3l_steady *steady = steady_of(scalar_plant(0.5, 1, 1, 1));
    c3l_bound *bound = bound_of(steady, 1);
    c3l_options *options = NULL;
    double value = 0;
    c3l_array out = c3l_array_scalar(&value);
    const c3l_status invalid = C3L_INVALID_ARGUMENT;
    expect_refusal(c3l_steady_get_number(steady, "loss", &value), invalid,
                   "loss_prior, loss_kalman");
    expect_refusal(c3l_steady_get_number(steady, "states", NULL), invalid, "value is NULL");
    expect_refusal(c3l_steady_get_array(steady, "F", out), invalid, "unknown name \"F\"");
    expect_refusal(c3l_bound_get_array(bound, NULL, out), invalid, "name is NULL");
    expect_refusal(c3l_bound_solve(steady, -1, &bound), invalid, "nats is -1");
    expect_refusal(c3l_bound_solve(steady, NAN, &bound), invalid, "a capacity is 0 or more");
    cr_expect_null(bound);
    expect_refusal(c3l_context_set_threads(context, -1), invalid, "threads is -1");
    assert_done(c3l_options_create(context, &options));
    expect_refusal(c3l_options_set_number(options, "tol", 1e-6), invalid, "no option \"tol\"");
    expect_refusal(c3l_options_set_number(options, "tolerance", 1), invalid, "from 1e-15 to 0.01");
    c3l_options_destroy(options);
}

Test(api, null_objects_are_refused_or_ignored) {
    c3l_steady *steady = NULL;
    c3l_array none = c3l_array_none();
    cr_expect_eq(c3l_steady_solve(NULL, NULL, &steady), C3L_INVALID_ARGUMENT);
    cr_expect_eq(c3l_lyapunov_solve(NULL, none, none, NULL, none, NULL), C3L_INVALID_ARGUMENT);
    cr_expect_eq(c3l_context_create("cpu", NULL), C3L_INVALID_ARGUMENT);
    cr_expect_str_not_empty(c3l_context_message(NULL));
    c3l_context_destroy(NULL);
    c3l_options_destroy(NULL);
}

Test(api, a_context_that_did_not_open_keeps_saying_why) {
    c3l_context_destroy(context);
    c3l_status status = c3l_context_create("cuda:x", &context);
    c3l_system *system = NULL;
    expect_refusal(status, C3L_INVALID_ARGUMENT, "unknown device \"cuda:x\"");
    expect_refusal(try_system(scalar_plant(0, 1, 1, 1), &system), status, "unknown device");
    cr_expect_str_eq(c3l_status_describe(status), "invalid argument");
}

Test(api, sizes_are_checked_before_anything_is_allocated) {
    assert_done(c3l_context_check_size(context, "steady", 500, 500));
    expect_refusal(c3l_context_check_size(context, "dare", 10, 32001), C3L_PAST_LIMIT, "32000");
    expect_refusal(c3l_context_check_size(context, "solve", 1, 1), C3L_INVALID_ARGUMENT, "steady");
}

static int cancel_at_zero(void *countdown, const char *phase, double fraction) {
    cr_expect(*phase && fraction >= 0 && fraction <= 1);
    return (*(int *)countdown)-- == 0;
}

Test(api, a_solve_can_be_cancelled_at_any_report_and_run_again) {
    plant p = random_plant(3, 2, &(uint64_t){2});
    p.A = dense_of(3, 3, (double[]){0.999999, 1, 0, 0, 0.5, 0, 0, 0, 0.1});
    double expected = loss_at(steady_of(p), 1);
    c3l_steady *steady = NULL;
    int reports = 0;
    for (; !steady; reports++) {
        int countdown = reports;
        assert_done(c3l_context_set_progress(context, cancel_at_zero, &countdown));
        c3l_status status = try_steady(p, &steady);
        cr_assert_eq(status, countdown < 0 ? C3L_CANCELLED : C3L_OK);
        assert_done(c3l_context_set_progress(context, NULL, NULL));
    }
    cr_expect_gt(reports, 30);
    cr_expect_eq(loss_at(steady, 1), expected);
}

static double kalman_loss(c3l_context *own, plant p) {
    c3l_system *system = NULL;
    c3l_steady *steady = NULL;
    double loss = NAN;
    c3l_system_create(own, dense_view(p.A), dense_view(p.C), dense_view(p.Q), dense_view(p.R),
                      &system);
    c3l_steady_solve(system, NULL, &steady);
    c3l_system_destroy(system);
    c3l_steady_get_number(steady, "loss_kalman", &loss);
    c3l_steady_destroy(steady);
    return loss;
}

typedef struct errand {
    plant p;
    double loss;
} errand;

static void *solve_in_own_context(void *task) {
    errand *mine = task;
    c3l_context *own = NULL;
    c3l_context_create("cpu", &own);
    mine->loss = kalman_loss(own, mine->p);
    c3l_context_destroy(own);
    return NULL;
}

Test(api, threads_and_separate_contexts_change_no_result) {
    plant p = random_plant(200, 170, &(uint64_t){3});
    double expected = kalman_loss(context, p);
    assert_done(c3l_context_set_threads(context, 2));
    expect_near(kalman_loss(context, p), expected, 1e-13);
    errand errands[11];
    for (int i = 0; i < 11; i++)
        errands[i] = (errand){p, NAN};
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, solve_in_own_context, &errands[i]), 0);
    for (int i = 0; i < 8; i++)
        cr_assert_eq(pthread_join(threads[i], NULL), 0);
#pragma omp parallel for num_threads(3)
    for (int i = 8; i < 11; i++)
        solve_in_own_context(&errands[i]);
    for (int i = 0; i < 11; i++)
        expect_near(errands[i].loss, expected, 1e-13);
}
