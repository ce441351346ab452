/* The calls of a training loop: the arrays that they take, and what they refuse. */
#include "harness.h"

#include "core/context.h"

#include <string.h>

REPLAY_SUITE(interface);

#define NONE c3l_array_none()

/* Small whole numbers, which every type holds. */
static examples whole_stream(int64_t rows) {
    examples all = labelled_stream(rows, 5, 3, 1);
    for (int64_t i = 0; i < rows * all.X.cols; i++)
        all.X.at[i] = round(2 * all.X.at[i]);
    return all;
}

static void check_placement(examples all, placement how, dense slots, dense scores) {
    c3l_replay *buffer = buffer_for("infors", 8, all);
    placed X = place(all.X, how);
    placed y = place(all.y, how);
    placed chosen = place(dense_zeros(all.X.rows, 1), how);
    assert_done(c3l_replay_offer(buffer, X.view, y.view, NONE, chosen.view));
    cr_expect_eq(worst_error(collect(chosen), slots), 0);

    how.type = how.type == C3L_FLOAT32 ? C3L_FLOAT32 : C3L_FLOAT64;
    placed found = place(dense_zeros(all.X.rows, 1), how);
    assert_done(c3l_replay_score(buffer, "mic", X.view, y.view, found.view));
    cr_expect_leq(worst_error(collect(found), scores), how.type == C3L_FLOAT32 ? 1e-7 : 1e-13);
    cr_expect_eq(worst_error(collect(X), all.X) + worst_error(collect(y), all.y), 0);
}

Test(interface, every_layout_type_and_memory_gives_the_same_result) {
    examples all = whole_stream(sized(300, 24));
    c3l_replay *buffer = buffer_for("infors", 8, all);
    dense slots = dense_zeros(all.X.rows, 1);
    assert_done(try_offer(buffer, all, dense_view(slots)));
    dense scores = scores_of(buffer, "mic", all);
    for (layout order = ROW_MAJOR; order < LAYOUT_COUNT; order++)
        for (c3l_type type = C3L_FLOAT64; type <= C3L_INT32; type++)
            for (c3l_memory memory = C3L_HOST; memory <= device_memory(); memory++)
                check_placement(all, (placement){order, type, memory}, slots, scores);
}

static int cancel(void *calls, const char *phase, double fraction) {
    cr_expect(strcmp(phase, "score") == 0 && fraction > 0 && fraction < 1);
    return ++*(int *)calls;
}

/* The GPU's tiles are too large to run several on the rig. */
Test(interface, a_long_scoring_goes_by_tiles_and_can_be_cancelled) {
    examples all = whole_stream(sized(40000, 300));
    c3l_replay *buffer = buffer_for("reservoir", 8, all);
    offer_all(buffer, stream_part(all, 0, 8), 8);
    dense scores = scores_of(buffer, "ig", all);
    dense last = {scores.at + all.X.rows - 9, 9, 1};
    cr_expect_leq(worst_error(last, scores_of(buffer, "ig", stream_part(all, all.X.rows - 9, 9))),
                  1e-13);
    if (!is_on_cpu())
        return;
    int calls = 0;
    assert_done(c3l_context_set_threads(context, 1));
    assert_done(c3l_context_set_progress(context, cancel, &calls));
    expect_refusal(
        c3l_replay_score(buffer, "ig", dense_view(all.X), dense_view(all.y), dense_view(scores)),
        C3L_CANCELLED, "cancelled");
    cr_expect_eq(calls, 1);
}

Test(interface, a_vector_is_one_row_or_the_one_column_of_targets) {
    for (int64_t outputs = 1; outputs <= 3; outputs += 2) {
        examples all = regression_stream(6, 4, outputs, 1);
        c3l_replay *whole = buffer_for("reservoir", 6, all);
        c3l_replay *by_rows = buffer_for("reservoir", 6, all);
        c3l_array targets = outputs == 1 ? c3l_array_vector(all.y.at, 6) : dense_view(all.y);
        assert_done(c3l_replay_offer(whole, dense_view(all.X), targets, NONE, NONE));
        for (int64_t i = 0; i < 6; i++)
            assert_done(c3l_replay_offer(by_rows, c3l_array_vector(&AT(all.X, i, 0), 4),
                                         c3l_array_vector(&AT(all.y, i, 0), outputs), NONE, NONE));
        cr_expect(same_bytes(checkpoint_of(whole), checkpoint_of(by_rows)));
    }
}

Test(interface, empty_batches_scores_and_samples_change_nothing_that_is_kept) {
    examples all = whole_stream(40);
    c3l_array no_rows = c3l_array_row_major(NULL, 0, 5, 5);
    c3l_array nothing = c3l_array_vector(NULL, 0);
    for (int i = 0; c3l_replay_policy_name(i); i++) {
        c3l_replay *buffer = buffer_for(c3l_replay_policy_name(i), 7, all);
        offer_all(buffer, stream_part(all, 0, 20), 20);
        checkpoint before = checkpoint_of(buffer);
        assert_done(try_offer(buffer, stream_part(all, 0, 0), nothing));
        assert_done(c3l_replay_refresh(buffer, nothing, nothing, no_rows));
        assert_done(c3l_replay_score(buffer, "er", no_rows, nothing, nothing));
        assert_done(c3l_replay_sample(buffer, nothing, nothing));
        (void)scores_of(buffer, "mic", all);
        (void)stored_scores_of(buffer, "mic");
        cr_expect(same_bytes(checkpoint_of(buffer), before));

        assert_done(c3l_replay_sample(buffer, dense_view(dense_zeros(5, 1)), NONE));
        c3l_replay *untouched = loaded(context, before);
        offer_all(buffer, stream_part(all, 20, 20), 20);
        offer_all(untouched, stream_part(all, 20, 20), 20);
        cr_expect_eq(worst_error(positions_of(buffer), positions_of(untouched)), 0);
    }
}

Test(interface, a_sample_gives_each_slot_with_its_position) {
    examples all = whole_stream(50);
    c3l_replay *buffer = buffer_for("reservoir", 9, all);
    offer_all(buffer, all, 50);
    placed slots = place(dense_zeros(9, 1), (placement){REVERSED, C3L_INT32, device_memory()});
    placed positions = place(dense_zeros(1, 9), (placement){SCATTERED, C3L_INT64, device_memory()});
    assert_done(c3l_replay_sample(buffer, slots.view, positions.view));
    dense drawn = collect(slots);
    dense at = collect(positions);
    dense rebuilt = dense_zeros(9, 1);
    for (int i = 0; i < 9; i++)
        rebuilt.at[(int)drawn.at[i]] = at.at[i];
    cr_expect_eq(worst_error(rebuilt, positions_of(buffer)), 0);
}

Test(interface, a_refresh_skips_reused_slots_and_takes_the_last_of_duplicates) {
    examples all = whole_stream(4);
    c3l_replay *buffer = buffer_for("infors", 6, all);
    offer_all(buffer, all, 4);
    dense fresh = labelled_stream(6, 5, 3, 2).X;
    placement how = {ROW_MAJOR, C3L_INT64, device_memory()};
    placed slots = place(dense_of(6, 1, (double[]){2, 1, -1, 2, 5, 0}), how);
    placed positions = place(dense_of(6, 1, (double[]){2, 9, 3, 2, -1, 0}), how);
    assert_done(c3l_replay_refresh(buffer, slots.view, positions.view, dense_view(fresh)));
    (void)collect(slots);
    (void)collect(positions);

    for (int j = 0; j < 5; j++) {
        AT(all.X, 2, j) = AT(fresh, 3, j);
        AT(all.X, 0, j) = AT(fresh, 5, j);
    }
    c3l_replay *direct = buffer_for("infors", 6, all);
    offer_all(direct, all, 4);
    cr_expect_leq(worst_error(stored_scores_of(buffer, "ig"), stored_scores_of(direct, "ig")),
                  1e-12);
}

/* The entry is spoilt for one offer, of arrays that lie on the device. */
static void expect_bad_row(c3l_replay *buffer, examples all, double *entry, double value,
                           int64_t row, const char *words) {
    checkpoint before = checkpoint_of(buffer);
    double sound = *entry;
    *entry = value;
    placement how = {ROW_MAJOR, C3L_FLOAT64, device_memory()};
    placed X = place(all.X, how);
    placed y = place(all.y, how);
    dense slots = dense_zeros(all.X.rows, 1);
    expect_refusal(
        c3l_replay_offer(buffer, X.view, y.view, weights_for(buffer, all), dense_view(slots)),
        C3L_INVALID_DATA, words);
    cr_expect_eq(c3l_context_failed_item(context), row);
    cr_expect(same_bytes(checkpoint_of(buffer), before));
    cr_expect_eq(dense_norm(slots), 0);
    (void)collect(X);
    (void)collect(y);
    *entry = sound;
}

Test(interface, a_bad_row_is_refused_by_number_before_anything_changes) {
    examples all = whole_stream(262);
    examples few = stream_part(all, 0, 12);
    for (int i = 0; c3l_replay_policy_name(i); i++) {
        c3l_replay *buffer = buffer_for(c3l_replay_policy_name(i), 7, all);
        offer_all(buffer, stream_part(all, 0, 5), 5);
        expect_bad_row(buffer, all, &AT(all.X, 260, 4), NAN, 260, "NaN at row 261, column 5");
        expect_bad_row(buffer, few, &AT(all.X, 0, 0), -INFINITY, 0, "infinite at row 1, column 1");
        expect_bad_row(buffer, few, &AT(all.X, 3, 1), 1e200, 3, "row 4 (counting from 1) are too");
        expect_bad_row(buffer, few, all.y.at + 11, 3, 11,
                       "label of row 12 (counting from 1) is 3;");
        expect_bad_row(buffer, few, all.y.at + 2, -1, 2, "is -1; it must be a whole number");
        expect_bad_row(buffer, few, all.y.at + 2, 0.5, 2, "from 0 to 2");
        expect_bad_row(buffer, few, all.y.at + 2, NAN, 2, "label of row 3");
    }
    c3l_replay *weighted = buffer_for("weighted", 7, all);
    expect_bad_row(weighted, all, all.weights.at + 257, -0.5, 257, "weight of row 258");
    expect_bad_row(weighted, few, all.weights.at + 1, INFINITY, 1, "weight of row 2");
    expect_bad_row(weighted, few, all.weights.at + 1, NAN, 1, "weight of row 2");

    examples real = regression_stream(12, 3, 2, 1);
    c3l_replay *buffer = buffer_for("infors", 7, real);
    expect_bad_row(buffer, real, &AT(real.y, 8, 1), NAN, 8, "targets is NaN at row 9, column 2");
    expect_bad_row(buffer, real, &AT(real.y, 8, 1), 1e160, 8, "targets of row 9");
}

Test(interface, scores_and_refreshes_refuse_bad_rows_too) {
    examples all = whole_stream(6);
    c3l_replay *buffer = buffer_for("infors", 6, all);
    offer_all(buffer, all, 6);
    checkpoint before = checkpoint_of(buffer);
    dense slots = positions_of(buffer);
    dense scores = dense_zeros(6, 1);
    c3l_array X = dense_view(all.X);
    slots.at[4] = 6;
    expect_refusal(c3l_replay_refresh(buffer, dense_view(slots), dense_view(slots), X),
                   C3L_INVALID_DATA, "slot of row 5");
    slots.at[4] = 4;
    AT(all.X, 5, 0) = NAN;
    expect_refusal(c3l_replay_refresh(buffer, dense_view(slots), dense_view(slots), X),
                   C3L_INVALID_DATA, "row 6");
    expect_refusal(c3l_replay_score(buffer, "pg", X, dense_view(all.y), dense_view(scores)),
                   C3L_INVALID_DATA, "row 6");
    cr_expect_eq(c3l_context_failed_item(context), 5);
    cr_expect(same_bytes(checkpoint_of(buffer), before) && dense_norm(scores) == 0);
}

Test(interface, features_that_would_drown_the_ridge_are_kept_but_never_scored) {
    examples all = whole_stream(6);
    c3l_replay *reservoir = buffer_for("reservoir", 20, all);
    offer_all(reservoir, all, 6);
    (void)stored_scores_of(reservoir, "mic");
    AT(all.X, 3, 2) = 1e6;
    expect_refusal(try_offer(buffer_for("infors", 4, all), all, NONE), C3L_INACCURATE,
                   "standardise the features, or raise the ridge");
    cr_expect_eq(c3l_context_failed_item(context), 3);
    offer_all(tuned_buffer(context, "infors", 4, all, 0, (tuning){0.3, 100, 1, 0, false}), all, 6);

    offer_all(reservoir, stream_part(all, 3, 1), 1);
    expect_refusal(c3l_replay_score_stored(reservoir, "mic", dense_view(dense_zeros(7, 1))),
                   C3L_INACCURATE, "a stored point");
    offer_all(reservoir, all, 6);
}

static void expect_invalid(c3l_status status, const char *words) {
    expect_refusal(status, C3L_INVALID_ARGUMENT, words);
}

Test(interface, wrong_shapes_types_and_names_are_refused) {
    examples all = whole_stream(6);
    c3l_replay *buffer = buffer_for("infors", 4, all);
    offer_all(buffer, all, 6);
    checkpoint before = checkpoint_of(buffer);
    c3l_array X = dense_view(all.X);
    c3l_array y = dense_view(all.y);
    c3l_array five = dense_view(dense_zeros(5, 1));
    c3l_array overlapping = y;
    overlapping.strides[0] = 0;

    expect_invalid(c3l_replay_offer(buffer, dense_view(dense_zeros(6, 4)), y, NONE, NONE),
                   "row 1 of features has 4 entries, but the buffer's width is 5");
    expect_invalid(c3l_replay_offer(buffer, X, five, NONE, NONE), "labels has 5 entries");
    expect_invalid(c3l_replay_offer(buffer, X, X, NONE, NONE), "must be a vector");
    expect_invalid(c3l_replay_offer(buffer, X, NONE, NONE, NONE), "labels is missing");
    expect_invalid(c3l_replay_offer(buffer, c3l_array_stack(X, 1, 0), y, NONE, NONE), "stack");
    expect_invalid(c3l_replay_offer(buffer, X, y, y, NONE), "takes no weights");
    expect_invalid(c3l_replay_offer(buffer, X, y, NONE, five), "slots has 5 entries");
    expect_invalid(c3l_replay_offer(buffer, X, y, NONE, overlapping), "overlap");
    expect_invalid(c3l_replay_offer(buffer, X, y, NONE, c3l_array_on_cuda(y, 0)), "GPU");
    expect_invalid(c3l_replay_offer(buffer_for("weighted", 4, all), X, y, NONE, NONE), "missing");
    expect_invalid(c3l_replay_sample(buffer, five, NONE), "only 4 points are stored");
    expect_invalid(c3l_replay_score(buffer, "loss", X, y, y), "ig, er or pg");
    expect_invalid(c3l_replay_score(buffer, "mic", X, y, c3l_array_with_data(y, y.data, C3L_INT64)),
                   "float64 or float32");
    expect_invalid(c3l_replay_score_stored(buffer, "mic", five), "one for each stored point");
    expect_invalid(c3l_replay_get_array(buffer, "labels", five), "positions, class_counts");
    expect_invalid(c3l_replay_set_note(buffer, NULL, 3), "note is NULL");
    cr_expect(same_bytes(checkpoint_of(buffer), before));
    cr_expect_eq(c3l_replay_offer(NULL, X, y, NONE, NONE), C3L_INVALID_ARGUMENT);
}

static c3l_status try_create(const char *policy, int64_t slots, int64_t width,
                             c3l_targets targets) {
    c3l_replay *buffer = NULL;
    c3l_status status =
        c3l_replay_create(context, policy, slots, width, targets, 2, 0, NULL, &buffer);
    cr_expect_null(buffer);
    return status;
}

Test(interface, impossible_buffers_are_refused) {
    expect_invalid(try_create("fifo", 4, 4, C3L_LABELS), "gss or herding");
    expect_invalid(try_create("infors", 0, 4, C3L_LABELS), "slots is 0");
    expect_invalid(try_create("balanced", 4, 4, C3L_REAL_TARGETS), "needs class labels");
    expect_invalid(try_create("infors", 4, 4, (c3l_targets)2), "C3L_LABELS");
    expect_refusal(try_create("infors", 4, 32001, C3L_LABELS), C3L_PAST_LIMIT, "32000");
    expect_refusal(try_create("infors", C3L_MAX_SLOTS, 32000, C3L_LABELS), C3L_OUT_OF_MEMORY,
                   "GiB");
}

Test(interface, policies_that_never_read_features_go_without_them) {
    const char *names[] = {"reservoir", "weighted", "balanced"};
    examples all = whole_stream(40);
    c3l_array y = dense_view(all.y);
    for (int i = 0; i < 6; i++) {
        c3l_replay *fed = buffer_for(names[i / 2], 7, all);
        offer_all(fed, all, 40);
        examples like = all;
        like.X.cols *= i % 2;
        c3l_replay *buffer = buffer_for(names[i / 2], 7, like);
        assert_done(c3l_replay_offer(buffer, NONE, y, weights_for(buffer, all), NONE));
        buffer = loaded(context, checkpoint_of(buffer));
        cr_expect_eq(worst_error(positions_of(buffer), positions_of(fed)), 0);
        cr_expect_eq(worst_error(class_counts_of(buffer), class_counts_of(fed)), 0);
        expect_invalid(c3l_replay_score_stored(buffer, "mic", dense_view(dense_zeros(7, 1))),
                       "cannot score");
        c3l_array three = c3l_array_vector((double[]){3}, 1);
        expect_refusal(c3l_replay_offer(buffer, NONE, three, i / 2 == 1 ? three : NONE, NONE),
                       C3L_INVALID_DATA, "label of row 1");
    }
    expect_invalid(try_create("trusted", 4, 0, C3L_LABELS), "chooses by features");
    expect_invalid(c3l_replay_offer(buffer_for("gss", 4, all), NONE, y, NONE, NONE),
                   "features is missing");
}

/* Between calls, all the memory of the calls is the workspace's idle part. */
Test(interface, memory_is_the_same_after_ten_times_the_stream) {
    int64_t length = sized(2000, 20);
    examples all = labelled_stream(10 * length, 5, 3, 1);
    for (int i = 0; c3l_replay_policy_name(i); i++) {
        c3l_replay *buffer = buffer_for(c3l_replay_policy_name(i), 10, all);
        offer_all(buffer, stream_part(all, 0, length), 20);
        int64_t state = checkpoint_of(buffer).size;
        bool window_is_filling = i == 0 && !is_on_cpu();
        double working = idle_bytes(context->latest);
        offer_all(buffer, stream_part(all, length, 9 * length), 20);
        cr_expect(window_is_filling || checkpoint_of(buffer).size == state);
        cr_expect_eq(idle_bytes(context->latest), working);
    }
}
