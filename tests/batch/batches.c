/* Stacks of equations against the calls for one. */
#include "support/fleets.h"

enum { COUNT = 11 };

static stacks varied_stacks(int64_t d, int64_t m, plant *plants, uint64_t seed) {
    for (int i = 0; i < COUNT; i++) {
        plants[i] = random_plant(d, m, &seed);
        plants[i].A = dense_scaled(0.2 * i, plants[i].A);
    }
    return stacks_of(plants, COUNT);
}

static const int64_t SIZES[][2] = {{1, 1}, {1, 3}, {4, 1}, {5, 7}, {9, 9}, {33, 2}};

Test(stacks, kalman_stacks) {
    plant plants[COUNT];
    for (size_t k = 0; k < sizeof SIZES / sizeof *SIZES; k++) {
        int64_t d = SIZES[k][0];
        int64_t m = SIZES[k][1];
        stacks in = varied_stacks(d, m, plants, k);
        c3l_array out[] = {empty_stack(COUNT, d, d), empty_stack(COUNT, d, d),
                           empty_stack(COUNT, d, d), empty_stack(COUNT, d, m)};
        dense residual = dense_zeros(COUNT, 1);
        assert_done(c3l_kalman_solve_batch(context, in.A, in.C, in.Q, in.R, NULL, out[0], out[1],
                                           out[2], out[3], vector_view(residual),
                                           c3l_array_none()));
        for (int i = 0; i < COUNT; i++) {
            c3l_kalman *one = NULL;
            assert_done(try_kalman(plants[i], &one));
            const char *names[] = {"P", "M", "K", "L"};
            for (int j = 0; j < 4; j++)
                expect_close(item_of(out[j], i), kalman_array(one, names[j], d, j == 3 ? m : d),
                             1e-10);
        }
        cr_expect_lt(dense_norm(residual), 1e-12);
    }
}

Test(stacks, dare_stacks_with_a_cross_term) {
    plant plants[COUNT];
    for (size_t k = 0; k < sizeof SIZES / sizeof *SIZES; k++) {
        int64_t d = SIZES[k][0];
        stacks in = varied_stacks(d, SIZES[k][1], plants, k);
        c3l_array B = {in.C.data,
                       C3L_FLOAT64,
                       C3L_HOST,
                       0,
                       3,
                       {COUNT, d, SIZES[k][1]},
                       {in.C.strides[0], 1, d}};
        c3l_array S =
            k % 2 ? dense_view(dense_scaled(0.05, dense_transpose(plants->C))) : c3l_array_none();
        c3l_array X = empty_stack(COUNT, d, d);
        assert_done(c3l_dare_solve_batch(context, in.A, B, in.Q, in.R, S, NULL, X, c3l_array_none(),
                                         c3l_array_none()));
        for (int i = 0; i < COUNT; i++) {
            dense one = dense_zeros(d, d);
            assert_done(c3l_dare_solve(
                context, dense_view(plants[i].A), dense_view(dense_transpose(plants[i].C)),
                dense_view(plants[i].Q), dense_view(plants[i].R), S, NULL, dense_view(one), NULL));
            expect_close(item_of(X, i), one, 1e-10);
        }
    }
}

Test(stacks, lyapunov_stacks_give_a_status_each) {
    uint64_t seed = 1;
    plant plants[COUNT];
    for (int i = 0; i < COUNT; i++)
        plants[i] = random_plant(3, 1, &seed);
    plants[3].Q = dense_gaussian(3, 3, &seed);
    plants[4].A = dense_identity(3);
    AT(plants[9].Q, 2, 2) = INFINITY;
    stacks in = stacks_of(plants, COUNT);
    c3l_array X = empty_stack(COUNT, 3, 3);
    c3l_array none = c3l_array_none();
    expect_refusal(c3l_lyapunov_solve_batch(context, in.A, in.Q, NULL, X, none, none), C3L_UNSTABLE,
                   "not stable");
    cr_expect_eq(c3l_context_failed_item(context), 4);

    int32_t status[COUNT];
    assert_done(c3l_lyapunov_solve_batch(
        context, in.A, in.Q, NULL, X, none,
        c3l_array_with_data(c3l_array_vector(NULL, COUNT), status, C3L_INT32)));
    for (int i = 0; i < COUNT; i++) {
        cr_expect_eq(status[i], i == 4 ? C3L_UNSTABLE : i == 9 ? C3L_INVALID_DATA : C3L_OK);
        if (status[i] == C3L_OK)
            expect_close(dense_sum(plants[i].Q, 1, dense_congruence(plants[i].A, item_of(X, i))),
                         item_of(X, i), 1e-14);
        else
            cr_expect(isnan(item_of(X, i).at[8]));
    }
    X.strides[0] = 8;
    expect_refusal(c3l_lyapunov_solve_batch(context, in.A, in.Q, NULL, X, none, none),
                   C3L_INVALID_ARGUMENT, "overlap");
}

FLEET_SUITE(stacks);
FLEET_SUITE(abbreviated);

/* Q is a stack of diagonals, as columns and then as rows, and R a stack of numbers. */
Test(abbreviated, stacks_of_diagonals_and_numbers_equal_whole_matrices) {
    enum { D = 5, M = 3 };
    uint64_t seed = 2;
    plant plants[COUNT];
    c3l_array diagonals = empty_stack(COUNT, D, 1);
    c3l_array numbers = empty_stack(COUNT, 1, 1);
    for (int i = 0; i < COUNT; i++) {
        plants[i] = random_plant(D, M, &seed);
        plants[i].Q = dense_zeros(D, D);
        for (int j = 0; j < D; j++)
            item_of(diagonals, i).at[j] = AT(plants[i].Q, j, j) = 1 + i + 0.5 * j;
        item_of(numbers, i).at[0] = 0.25 * (i + 1);
        plants[i].R = dense_scaled(0.25 * (i + 1), dense_identity(M));
    }
    stacks in = stacks_of(plants, COUNT);
    c3l_array rows = {diagonals.data, C3L_FLOAT64, C3L_HOST, 0, 3, {COUNT, 1, D}, {D, D, 1}};
    c3l_array none = c3l_array_none();
    for (int as_rows = 0; as_rows < 2; as_rows++) {
        c3l_array P = empty_stack(COUNT, D, D);
        assert_done(c3l_kalman_solve_batch(context, in.A, in.C, as_rows ? rows : diagonals, numbers,
                                           NULL, P, none, none, none, none, none));
        for (int i = 0; i < COUNT; i++) {
            c3l_kalman *one = NULL;
            assert_done(try_kalman(plants[i], &one));
            expect_close(item_of(P, i), kalman_array(one, "P", D, D), 1e-10);
        }
    }
}
