/* What the policies keep, against plain versions of them. */
#include "plain.h"

#include <string.h>

REPLAY_SUITE(policies);

static void expect_keeps(c3l_replay *buffer, examples all, int64_t batch, dense expected) {
    offer_all(buffer, all, batch);
    cr_expect_eq(worst_error(positions_of(buffer), expected), 0, "%lld slots, batches of %lld",
                 (long long)expected.rows, (long long)batch);
    cr_expect_gt(number_of(buffer, "admissions"), expected.rows, "no swap in %lld slots",
                 (long long)expected.rows);
}

static void check_infors(examples all, int64_t slots, tuning options) {
    const int64_t batches[] = {1, 7, 512};
    dense expected = plain_infors(all, slots, 5, options);
    for (int i = 0; i < 3; i++)
        expect_keeps(tuned_buffer(context, "infors", slots, all, 5, options), all, batches[i],
                     expected);
}

Test(policies, infors_is_algorithm_1_at_every_batch_size) {
    check_infors(labelled_stream(sized(2000, 530), 5, 4, 1), 20, DEFAULTS);
    check_infors(labelled_stream(sized(1200, 100), 15, 4, 2), 9, DEFAULTS);
    check_infors(regression_stream(sized(1200, 60), 7, 1, 3), 7, (tuning){1, 0.5, 0.3, 0.5, true});
    check_infors(regression_stream(sized(1200, 60), 4, 3, 4), 1, (tuning){1, 0.5, 3, -1, false});
}

/* Each update cancels too much, so the scan stops for a refit again and again. */
Test(policies, infors_is_algorithm_1_on_badly_scaled_features) {
    examples all = labelled_stream(sized(600, 60), 6, 3, 1);
    for (int64_t i = 0; i < all.X.rows; i++)
        AT(all.X, i, i % 6) *= i % 3 ? 1 : 500;
    check_infors(all, 8, (tuning){0.3, 0.1, 1, -0.2, false});
}

/* The rows are wide enough for the CPU to share a tile among three threads. */
Test(policies, infors_keeps_the_same_points_on_any_number_of_threads) {
    examples all = labelled_stream(sized(1500, 40), sized(500, 40), 10, 1);
    c3l_replay *alone = buffer_for("infors", sized(150, 8), all);
    assert_done(c3l_context_set_threads(context, 1));
    offer_all(alone, all, 7);
    dense scores = scores_of(alone, "mic", all);
    for (int threads = 2; threads <= 3; threads++) {
        assert_done(c3l_context_set_threads(context, threads));
        c3l_replay *buffer = buffer_for("infors", sized(150, 8), all);
        expect_keeps(buffer, all, 512, positions_of(alone));
        cr_expect_leq(worst_error(scores_of(buffer, "mic", all), scores), 1e-12);
    }
}

/* On CUDA these take a block of several warps. */
Test(policies, wide_rows_are_chosen_as_narrow_ones_are) {
    examples all = labelled_stream(60, 33, 3, 1);
    const tuning eager = {0.3, 0.1, 1, -8, false};
    expect_keeps(tuned_buffer(context, "infors", 36, all, 0, eager), all, 16,
                 plain_infors(all, 36, 0, eager));
    all = stream_part(all, 20, 30);
    expect_keeps(tuned_buffer(context, "infogs", 6, all, 0, eager), all, 8,
                 plain_infogs(all, 6, 8, eager));
    expect_keeps(buffer_for("herding", 9, all), all, 16, plain_herding(all, 9));
    all = regression_stream(24, 33, 1, 1);
    for (int64_t i = 0; i < all.X.rows; i++)
        AT(all.X, i, 32) += i < 3 || i % 2 ? 4 : -4;
    expect_keeps(buffer_for("gss", 3, all), all, 16, plain_gss(all, 3, 0));
}

Test(policies, infogs_makes_the_greedy_swaps) {
    const double gammas[] = {-2, -1, 0};
    for (int i = 0; i < 3; i++) {
        int64_t slots = 5 + 6 * i;
        tuning options = {0.3, 0.1, 1, gammas[i], false};
        examples all = labelled_stream(sized(300, 90), 9, 4, (uint64_t)slots);
        for (int64_t batch = 7; batch <= 32; batch += 25)
            expect_keeps(tuned_buffer(context, "infogs", slots, all, 0, options), all, batch,
                         plain_infogs(all, slots, batch, options));
    }
}

Test(policies, infogs_takes_a_long_batch_256_rows_at_a_time) {
    examples all = labelled_stream(300, 3, 3, 1);
    expect_keeps(buffer_for("infogs", 6, all), all, 300, plain_infogs(all, 6, 256, DEFAULTS));
}

/* Only the features that a point has when it is compared count, so these two runs are the same. */
Test(policies, a_refresh_reaches_what_infogs_keeps_of_each_point) {
    for (int64_t slots = 8; slots <= 16; slots += 8) {
        examples all = labelled_stream(60, 9, 3, 1);
        c3l_replay *updated = buffer_for("infogs", slots, all);
        offer_all(updated, stream_part(all, 0, slots), 4);
        c3l_replay *refitted = loaded(context, checkpoint_of(updated));
        double points[8] = {2, 5, 2, 5, 2, 5, 2, 5};
        dense moved = labelled_stream(8, 9, 3, 2).X;
        c3l_array many = c3l_array_vector(points, 8);
        c3l_array few = c3l_array_vector(points, 2);
        assert_done(c3l_replay_refresh(refitted, many, many, dense_view(moved)));
        assert_done(
            c3l_replay_refresh(updated, few, few, dense_view((dense){&AT(moved, 6, 0), 2, 9})));
        offer_all(refitted, stream_part(all, slots, 40), 8);
        expect_keeps(updated, stream_part(all, slots, 40), 8, positions_of(refitted));
    }
}

Test(policies, infogs_swaps_the_same_rows_at_every_scale) {
    examples all = labelled_stream(sized(600, 80), sized(300, 12), sized(50, 5), 1);
    c3l_replay *plain = buffer_for("infogs", sized(40, 8), all);
    offer_all(plain, all, 16);
    for (int power = -8; power <= 8; power += 16) {
        examples scaled = all;
        scaled.X = dense_scaled(pow(10, power), all.X);
        expect_keeps(buffer_for("infogs", sized(40, 8), all), scaled, 16, positions_of(plain));
    }
}

Test(policies, gss_is_the_greedy_algorithm) {
    examples all = regression_stream(sized(1500, 90), 30, 1, 1);
    for (int64_t i = 0; i < all.X.rows; i++)
        AT(all.X, i, 0) += i < 20 || i % 2 ? 6 : -6;
    for (int64_t slots = 3; slots <= 15; slots += 12) {
        dense expected = plain_gss(all, slots, 9);
        expect_keeps(tuned_buffer(context, "gss", slots, all, 9, DEFAULTS), all, 7, expected);
        expect_keeps(tuned_buffer(context, "gss", slots, all, 9, DEFAULTS), all, 512, expected);
    }
}

Test(policies, herding_makes_the_swaps_that_bring_the_means_nearest) {
    examples all = labelled_stream(sized(400, 150), 4, 4, 1);
    dense expected = plain_herding(all, 14);
    expect_keeps(buffer_for("herding", 14, all), all, 1, expected);
    expect_keeps(buffer_for("herding", 14, all), all, 512, expected);
}

/* Shares this large are searched for several rows at once. */
Test(policies, herding_makes_those_swaps_in_large_shares) {
    examples all = labelled_stream(sized(300, 120), 3, 2, 1);
    for (int64_t i = 0; i < all.X.rows; i++)
        all.y.at[i] = (double)(i * i % 5 % 2);
    expect_keeps(buffer_for("herding", 38, all), all, 64, plain_herding(all, 38));
}

Test(policies, herding_keeps_the_same_points_on_any_number_of_threads) {
    examples all = labelled_stream(sized(900, 20), sized(600, 3), 1, 1);
    c3l_replay *alone = buffer_for("herding", sized(400, 8), all);
    assert_done(c3l_context_set_threads(context, 1));
    offer_all(alone, all, 1);
    assert_done(c3l_context_set_threads(context, 3));
    expect_keeps(buffer_for("herding", sized(400, 8), all), all, 512, positions_of(alone));
}

/* Point 0 moves from 0 to 6 and takes the mean from 2 to 5. A 2 makes that 4, and evicts the 4. */
Test(policies, herding_follows_refreshed_features) {
    examples all = labelled_stream(3, 1, 1, 1);
    memcpy(all.X.at, (double[]){0, 4, 2}, 3 * sizeof(double));
    c3l_replay *buffer = buffer_for("herding", 2, all);
    offer_all(buffer, stream_part(all, 0, 2), 2);
    c3l_array first = c3l_array_vector(&(double){0}, 1);
    assert_done(c3l_replay_refresh(buffer, first, first, c3l_array_vector(&(double){6}, 1)));
    expect_keeps(buffer, stream_part(all, 2, 1), 1, dense_of(2, 1, (double[]){0, 2}));
}

Test(policies, herding_chooses_the_same_when_each_class_drifts_as_a_whole) {
    enum { SLOTS = 12, BEFORE = 60, ROWS = 150, CLASSES = 3 };
    examples all = labelled_stream(ROWS, 4, CLASSES, 1);
    for (int64_t i = 0; i < ROWS; i++)
        all.y.at[i] = (double)(i % CLASSES);
    dense expected = plain_herding(all, SLOTS);
    c3l_replay *buffer = buffer_for("herding", SLOTS, all);
    offer_all(buffer, stream_part(all, 0, BEFORE), 16);

    for (int64_t i = 0; i < ROWS; i++)
        AT(all.X, i, i % CLASSES) += 5;
    dense positions = positions_of(buffer);
    dense slots = dense_zeros(SLOTS, 1);
    for (int64_t i = 0; i < SLOTS; i++)
        slots.at[i] = (double)i;
    assert_done(c3l_replay_refresh(buffer, c3l_array_vector(slots.at, SLOTS),
                                   c3l_array_vector(positions.at, SLOTS),
                                   dense_view(stream_at(all, positions).X)));
    expect_keeps(buffer, stream_part(all, BEFORE, ROWS - BEFORE), 16, expected);
    cr_expect_neq(worst_error(positions, expected), 0);
}

Test(policies, those_on_the_host_choose_the_same_at_every_batch_size) {
    const char *names[] = {"reservoir", "weighted", "balanced"};
    examples all = labelled_stream(300, 2, 5, 1);
    for (int i = 0; i < 3; i++) {
        c3l_replay *whole = buffer_for(names[i], 25, all);
        offer_all(whole, all, 512);
        expect_keeps(buffer_for(names[i], 25, all), all, 7, positions_of(whole));
    }
}

Test(policies, equal_shares_leave_a_rare_class_all_its_rows) {
    const char *names[] = {"balanced", "herding"};
    examples all = labelled_stream(sized(1000, 200), 2, 4, 1);
    for (int64_t i = 0; i < all.y.rows; i++)
        all.y.at[i] = i == 3 || i == 150 ? 3 : (double)((i > 120) + (i > 170));
    for (int i = 0; i < 2; i++) {
        c3l_replay *buffer = buffer_for(names[i], 26, all);
        offer_all(buffer, all, 100);
        cr_expect_eq(worst_error(class_counts_of(buffer), dense_of(4, 1, (double[]){8, 8, 8, 2})),
                     0);
    }
}

static void check_works(const char *policy, int64_t slots, examples all, tuning options) {
    c3l_replay *buffer = tuned_buffer(context, policy, slots, all, 1, options);
    offer_all(buffer, all, 9);
    examples memory = stream_at(all, positions_of(buffer));
    cr_expect_eq(memory.X.rows, slots < all.X.rows ? slots : all.X.rows);
    cr_expect_eq(number_of(buffer, "stored"), memory.X.rows);
    dense expected = refit_stored(memory, options);
    dense found = stored_scores_of(buffer, "mic");
    for (int64_t i = 0; i < found.rows; i++)
        cr_expect_float_eq(found.at[i], AT(expected, i, MIC), 1e-10, "%s", policy);
}

Test(policies, all_work_on_degenerate_streams) {
    examples plain = labelled_stream(14, 3, 3, 1);
    examples copies = stream_at(plain, dense_zeros(14, 1));
    examples zeros = plain;
    zeros.X = dense_zeros(14, 3);
    zeros.weights = dense_zeros(14, 1);
    for (int i = 0; c3l_replay_policy_name(i); i++) {
        const char *policy = c3l_replay_policy_name(i);
        check_works(policy, 3, copies, DEFAULTS);
        check_works(policy, 6, copies, DEFAULTS);
        check_works(policy, 6, zeros, DEFAULTS);
        check_works(policy, 2, zeros, (tuning){0.3, 0.1, 1, 0, true});
        check_works(policy, 6, labelled_stream(14, 3, 1, 1), DEFAULTS);
        check_works(policy, 1, plain, DEFAULTS);
        check_works(policy, 20, plain, DEFAULTS);
    }
}
