/* core/batched_ops.h on the device under test, against textbook answers. */
#include "support/agents.h"

#include "linalg/batched.h"

static backend *be;
static uint64_t seed = 1;

static void enter_device(void) {
    open_context();
    be = call_enter(context, (job){.rows = 1000});
}

static void leave_device(void) {
    assert_done(call_end(context));
    close_device();
}

TestSuite(operations, .init = enter_device, .fini = leave_device);

static c3l_array as_stack(dense tall, matrices X) {
    return c3l_array_stack(c3l_array_row_major(tall.at, X.rows, X.cols, X.cols), X.count,
                           X.rows * X.cols);
}

static matrices put(dense tall, batch_layout place) {
    matrices X = take_each(be, place, tall.rows / place.count, tall.cols);
    load_each(be, "X", as_stack(tall, X), X);
    return X;
}

static dense get(matrices X) {
    dense tall = dense_zeros(X.count * X.rows, X.cols);
    store_each(be, "X", X, as_stack(tall, X));
    return tall;
}

static dense item_of(dense tall, int64_t count, int64_t item) {
    return dense_block(tall, item * tall.rows / count, 0, tall.rows / count, tall.cols);
}

Test(operations, draws_are_those_of_philox_at_their_place_in_the_table) {
    const int64_t shapes[][3] = {
        {1, 300, 0}, {1, 9, 5}, {6, 6, 3}, {sized(9001, 301), 3, 1}, {64, 1, 2}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++) {
        noise part = {0xfeed00000007, 3, 10001, shapes[k][2], (int64_t)1 << 40, 11, 3};
        matrix X = scratch(be, shapes[k][0], shapes[k][1]);
        draw(be, part, X);
        dense found = get(split_rows(X, 1));
        double worst = 0;
        for (int64_t i = 0; i < X.rows; i++)
            for (int64_t j = 0; j < X.cols; j++) {
                int64_t row = part.first_row + i;
                normal_pair pair =
                    philox_normals(part.seed, ((uint64_t)3 << 56) + 11 + (uint64_t)j % 3,
                                   (uint64_t)((part.first_step + j / 3) * 5001 + row / 2));
                double off = fabs(AT(found, i, j) - (row % 2 ? pair.second : pair.first));
                worst = off <= worst ? worst : off;
            }
        cr_expect_lt(worst, 1e-14);
    }
}

static void check_product(batch_layout place, int64_t rows, int64_t inner, int64_t cols,
                          double beta) {
    int64_t n = place.count;
    dense A = dense_gaussian(n * rows, inner, &seed);
    dense B = dense_gaussian(n * cols, inner, &seed);
    dense C = dense_gaussian(n * rows, cols, &seed);
    matrices product = put(beta == 0 ? dense_scaled(NAN, C) : C, place);
    multiply_each(be, -0.5, put(A, place),
                  transposed_each(put(B, (batch_layout){n, INT64_MAX, scratch})), beta, product);
    dense expected = dense_scaled(beta, C);
    for (int64_t i = 0; i < n; i++)
        put_block(dense_sum(item_of(expected, n, i), -0.5,
                            dense_product(item_of(A, n, i), dense_transpose(item_of(B, n, i)))),
                  expected, i * rows, 0);
    expect_close(get(product), expected, 1e-14);
}

Test(operations, products_in_every_layout) {
    const int64_t shapes[][4] = {
        {1, 3, 2, 4}, {300, 1, 1, 1}, {3, 2, 3, 140}, {131, 3, 2, 2}, {2, 66, 2, 3}};
    for (size_t k = 0; k < sizeof shapes / sizeof *shapes; k++)
        for (int64_t side = 1; side <= 100; side += 99) {
            const int64_t *shape = shapes[k];
            check_product((batch_layout){shape[0], side, scratch}, shape[1], shape[2], shape[3], 0);
            check_product((batch_layout){shape[0], side, scratch}, shape[1], shape[2], shape[3],
                          0.25);
        }
}

/* Item k has rank k, and states whose deviations span 24 orders of magnitude. */
static void check_roots(int64_t count, int64_t n) {
    dense units = dense_zeros(n, n);
    dense inverse = dense_zeros(n, n);
    for (int64_t i = 0; i < n; i++) {
        AT(units, i, i) = pow(10, (double)(i * 5 % 7) * 4 - 12);
        AT(inverse, i, i) = 1 / AT(units, i, i);
    }
    dense X = dense_zeros(count * n, n);
    for (int64_t k = 1; k < count; k++) {
        dense B = dense_product(units, dense_gaussian(n, k, &seed));
        put_block(dense_product(B, dense_transpose(B)), X, k * n, 0);
    }
    batch_layout place = {count, n, scratch};
    matrices L = take_each(be, place, n, n);
    root_each(be, put(X, place), L);
    dense roots = get(L);
    for (int64_t k = 0; k < count; k++) {
        dense root = dense_product(inverse, item_of(roots, count, k));
        expect_close(dense_product(root, dense_transpose(root)),
                     dense_congruence(inverse, item_of(X, count, k)), 1e-11);
    }
}

Test(operations, roots_of_singular_covariances_keep_each_state_in_its_own_units) {
    check_roots(40, 1);
    check_roots(9, 7);
    check_roots(3, SMALL_SIDE + 1);
}

Test(operations, a_root_forgives_round_off_and_marks_what_is_no_covariance) {
    const double corners[][4] = {{1e-30, 1e-8, 1e-8, 1}, {1, 2, 2, 1},        {1, 0.5, 0, 1},
                                 {-1, 0, 0, 1},          {INFINITY, 0, 0, 1}, {1, 0, NAN, 1}};
    for (int64_t n = 3; n < 100; n += SMALL_SIDE)
        for (int k = 0; k < 6; k++) {
            dense X = dense_identity(n);
            put_block(dense_of(2, 2, corners[k]), X, 0, 0);
            AT(X, 1, 2) = AT(X, 2, 1) = 0.5;
            batch_layout place = {1, n, scratch};
            matrices L = take_each(be, place, n, n);
            root_each(be, put(X, place), L);
            cr_expect_eq(first_unsound_item(be, L), k == 0 ? -1 : 0, "case %d of size %d", k,
                         (int)n);
            if (k == 0)
                expect_close(dense_product(get(L), dense_transpose(get(L))), X, 1e-5);
        }
}
