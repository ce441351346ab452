/* What the choices of "trusted" must not depend on. tests/python compares them, row
 * for row, with a statement of the policy in NumPy. */
#include "harness.h"

REPLAY_SUITE(trusted);

/* One row in five has a wrong target, and one in 40 is a copy of the row before. */
static examples spoilt(examples all) {
    uint64_t seed = 3;
    for (int64_t i = 1; i < all.X.rows; i++) {
        if (i % 5 == 0 && all.targets == C3L_LABELS)
            all.y.at[i] =
                fmod(all.y.at[i] + 1 + floor(random_uniform(&seed) * (double)(all.outputs - 1)),
                     (double)all.outputs);
        else if (i % 5 == 0)
            AT(all.y, i, 0) += random_uniform(&seed) < 0.5 ? 20 : -20;
        for (int64_t j = 0; i % 40 == 7 && j < all.X.cols; j++)
            AT(all.X, i, j) = AT(all.X, i - 1, j);
    }
    return all;
}

static dense kept_by(c3l_context *owner, examples all, int64_t slots, int64_t batch) {
    c3l_replay *buffer = tuned_buffer(owner, "trusted", slots, all, 0, DEFAULTS);
    int64_t half = all.X.rows / 2;
    offer_all(buffer, stream_part(all, 0, half), batch);
    buffer = batch > 1 ? loaded(owner, checkpoint_of(buffer)) : buffer;
    offer_all(buffer, stream_part(all, half, all.X.rows - half), batch);
    cr_expect_gt(number_of(buffer, "admissions"), slots);
    return positions_of(buffer);
}

/* Against the CPU, a row at a time. */
static void check_invariance(examples all, int64_t slots) {
    c3l_context *cpu = NULL;
    cr_assert_eq(c3l_context_create("cpu", &cpu), C3L_OK);
    dense expected = kept_by(cpu, all, slots, 1);
    c3l_context_destroy(cpu);
    cr_expect_eq(worst_error(kept_by(context, all, slots, 300), expected), 0);
    for (int far = 0; far < sized(2, 0); far++) {
        examples moved = all;
        moved.X = dense_scaled(far ? 100 : 1e-9, all.X);
        for (int64_t i = 0; far && i < all.X.rows * all.X.cols; i++)
            moved.X.at[i] += 1e9;
        cr_expect_eq(worst_error(kept_by(context, moved, slots, 7), expected), 0);
    }
}

/* The window goes round, and on real targets cells merge. */
Test(trusted, keeps_the_same_rows_at_any_batch_size_scale_and_origin) {
    check_invariance(spoilt(labelled_stream(sized(3000, 640), 6, 3, 1)), 60);
    check_invariance(spoilt(regression_stream(sized(4000, 1500), 5, 2, 1)), 200);
}

/* On CUDA these take a block of several warps. */
Test(trusted, chooses_wide_rows_as_narrow_ones) {
    check_invariance(spoilt(labelled_stream(90, 66, 2, 1)), 36);
    check_invariance(spoilt(regression_stream(90, 33, 2, 1)), 20);
}

static void check_drift(examples all, int64_t slots) {
    int64_t half = all.X.rows / 2;
    c3l_replay *still = buffer_for("trusted", slots, all);
    offer_all(still, stream_part(all, 0, half), 64);
    c3l_replay *moved = loaded(context, checkpoint_of(still));
    dense positions = positions_of(still);
    dense order = dense_zeros(slots, 1);
    for (int64_t i = 0; i < slots; i++)
        order.at[i] = (double)i;
    dense X = stream_at(all, positions).X;
    c3l_array at = dense_view(order), of = dense_view(positions);
    assert_done(c3l_replay_refresh(moved, at, of, dense_view(dense_scaled(3, X))));
    cr_expect_not(same_bytes(checkpoint_of(moved), checkpoint_of(still)));
    assert_done(c3l_replay_refresh(moved, at, of, dense_view(X)));
    offer_all(still, stream_part(all, half, half), 64);
    offer_all(moved, stream_part(all, half, half), 64);
    cr_expect_eq(worst_error(positions_of(moved), positions_of(still)), 0);
}

Test(trusted, undoes_a_refresh_by_its_opposite) {
    check_drift(labelled_stream(160, 4, 3, 1), 15);
    check_drift(regression_stream(160, 4, 1, 1), 15);
}

Test(trusted, takes_constant_and_extreme_real_targets) {
    const double factors[] = {0, 1e-160, 1e45};
    for (int i = 0; i < 6; i++) {
        examples all = regression_stream(50, 3, 1, 1);
        all.y = dense_scaled(factors[i % 3], all.y);
        all.X = dense_scaled(i < 3 ? 1e45 : 0, all.X);
        c3l_replay *buffer = buffer_for("trusted", 6, all);
        offer_all(buffer, all, 25);
        cr_expect_eq(number_of(loaded(context, checkpoint_of(buffer)), "stored"), 6);
    }
}
