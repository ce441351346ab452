/* More or fewer slots, and more classes. */
#include "plain.h"

#include <string.h>

REPLAY_SUITE(resizing);

/* Checks that a caller's payload follows, and that the model is that of the points that are left.
 */
static void resize(c3l_replay *buffer, examples all, int64_t slots, int64_t classes) {
    dense before = positions_of(buffer);
    int64_t stored = number_of(buffer, "stored");
    dense sources = dense_zeros(slots, 1);
    assert_done(c3l_replay_resize(buffer, slots, classes, dense_view(sources)));
    cr_assert_eq(number_of(buffer, "stored"), stored < slots ? stored : slots);
    dense after = positions_of(buffer);
    for (int64_t i = 0; i < slots; i++) {
        cr_assert_eq(after.at[i], i < stored ? before.at[(int64_t)sources.at[i]] : sources.at[i]);
        cr_assert(i >= stored ? after.at[i] == -1
                              : sources.at[i] == (double)i || sources.at[i] >= (double)slots);
    }
    all.outputs = number_of(buffer, "outputs");
    dense expected = refit_stored(stream_at(all, after), DEFAULTS);
    cr_expect_float_eq(stored_scores_of(buffer, "mic").at[0], expected.at[MIC], 1e-9);
}

static void check_life(const char *policy, examples all) {
    c3l_replay *buffer = buffer_for(policy, 12, all);
    offer_all(buffer, stream_part(all, 0, 30), 30);
    resize(buffer, all, 5, all.targets == C3L_LABELS ? 4 : 0);
    offer_all(buffer, stream_part(all, 30, 10), 10);
    resize(buffer, all, 14, 0);
    c3l_replay *twin = loaded(context, checkpoint_of(buffer));
    offer_all(buffer, stream_part(all, 40, 9), 9);
    cr_expect_eq(positions_of(buffer).at[13], 48, "%s", policy);
    offer_all(buffer, stream_part(all, 49, 21), 21);
    offer_all(twin, stream_part(all, 40, 9), 9);
    offer_all(twin, stream_part(all, 49, 21), 21);
    cr_expect_eq(worst_error(positions_of(twin), positions_of(buffer)), 0, "%s", policy);
}

Test(resizing, every_policy_shrinks_grows_and_goes_on) {
    for (int i = 0; c3l_replay_policy_name(i); i++)
        check_life(c3l_replay_policy_name(i), labelled_stream(70, 7, 3, 1));
    check_life("trusted", regression_stream(70, 7, 2, 1));
}

Test(resizing, weighted_ends_as_if_it_had_always_been_small) {
    examples all = labelled_stream(100, 2, 3, 1);
    c3l_replay *shrunk = buffer_for("weighted", 20, all);
    c3l_replay *small = buffer_for("weighted", 6, all);
    offer_all(shrunk, stream_part(all, 0, 60), 60);
    resize(shrunk, all, 6, 0);
    offer_all(shrunk, stream_part(all, 60, 40), 40);
    offer_all(small, all, 100);
    cr_expect(holds(shrunk, positions_of(small).at));
}

Test(resizing, the_largest_classes_give_up_slots_first) {
    const char *names[] = {"balanced", "herding", "trusted"};
    examples all = labelled_stream(40, 2, 3, 1);
    for (int64_t i = 0; i < 40; i++) {
        all.y.at[i] = (double)((i >= 2) + (i >= 14));
        AT(all.X, i, 0) += 100 * all.y.at[i];
    }
    for (int i = 0; i < 3; i++) {
        c3l_replay *buffer = buffer_for(names[i], 40, all);
        offer_all(buffer, all, 40);
        resize(buffer, all, 16, 0);
        dense counts = class_counts_of(buffer);
        cr_expect(counts.at[0] == 2 && fabs(counts.at[1] - 7) <= (i == 2), "%s", names[i]);
    }
}

/* The mean is 3. Without the 3 the others have it too, and then without the 4 they are nearest. */
Test(resizing, herding_gives_up_the_points_that_it_misses_least) {
    examples all = labelled_stream(4, 1, 1, 1);
    memcpy(all.X.at, (double[]){3, 0, 4, 5}, 4 * sizeof(double));
    c3l_replay *buffer = buffer_for("herding", 4, all);
    offer_all(buffer, all, 4);
    resize(buffer, all, 2, 0);
    cr_expect_eq(worst_error(positions_of(buffer), dense_of(2, 1, (double[]){3, 1})), 0);
}

Test(resizing, classes_that_come_late_are_as_classes_that_were_known) {
    const char *names[] = {"trusted", "herding", "balanced", "reservoir", "gss"};
    examples all = labelled_stream(90, 4, 5, 1);
    examples unknown = all;
    unknown.outputs = 0;
    for (int i = 0; i < 5; i++) {
        c3l_replay *known = buffer_for(names[i], 15, all);
        c3l_replay *growing = buffer_for(names[i], 15, unknown);
        offer_all(known, all, 90);
        offer_all(growing, stream_part(all, 0, 30), 7);
        growing = loaded(context, checkpoint_of(growing));
        offer_all(growing, stream_part(all, 30, 60), 7);
        cr_expect_eq(worst_error(positions_of(growing), positions_of(known)), 0, "%s", names[i]);
        cr_expect_eq(worst_error(class_counts_of(growing), class_counts_of(known)), 0);
    }
}

Test(resizing, a_refusal_changes_nothing) {
    examples all = labelled_stream(10, 2, 2, 1);
    examples unknown = all;
    unknown.outputs = 0;
    c3l_replay *buffer = buffer_for("trusted", 4, unknown);
    offer_all(buffer, all, 10);
    checkpoint before = checkpoint_of(buffer);
    c3l_array none = c3l_array_none();
    all.y.at[2] = 32000;
    expect_refusal(try_offer(buffer, all, none), C3L_PAST_LIMIT, "label of row 3");
    all.y.at[2] = 7;
    all.X.at[9] = NAN;
    expect_refusal(try_offer(buffer, all, none), C3L_INVALID_DATA, "NaN at row 5");
    expect_refusal(c3l_replay_resize(buffer, 0, 0, none), C3L_INVALID_ARGUMENT, "slots is 0");
    expect_refusal(c3l_replay_resize(buffer, 4, 1, none), C3L_INVALID_ARGUMENT, "go back to 1");
    expect_refusal(c3l_replay_resize(buffer, 4, 0, dense_view(all.y)), C3L_INVALID_ARGUMENT,
                   "sources has 10");
    expect_refusal(c3l_replay_resize(buffer, C3L_MAX_SLOTS, 32000, none), C3L_OUT_OF_MEMORY, "GiB");
    cr_expect(same_bytes(checkpoint_of(buffer), before));
    c3l_replay *real = buffer_for("trusted", 4, regression_stream(1, 2, 2, 1));
    expect_refusal(c3l_replay_resize(real, 4, 3, none), C3L_INVALID_ARGUMENT, "cannot change");
}
