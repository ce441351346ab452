#include "plain.h"

#include <stdlib.h>
#include <string.h>

REPLAY_SUITE(checkpoints);

enum { BATCH = 8 };

static const tuning EAGER = {0.4, 0.05, 0.8, -1.5, false};

/* A step of a training loop: it offers a batch, and replays two points whose features then move. */
static void train(c3l_replay *buffer, examples all, int64_t first) {
    examples batch = stream_part(all, first, BATCH);
    offer_all(buffer, batch, BATCH);
    c3l_array slots = dense_view(dense_zeros(2, 1));
    c3l_array positions = dense_view(dense_zeros(2, 1));
    assert_done(c3l_replay_sample(buffer, slots, positions));
    dense moved = dense_scaled(0.9, stream_part(batch, 0, 2).X);
    assert_done(c3l_replay_refresh(buffer, slots, positions, dense_view(moved)));
}

/* Stops after every batch, and goes on in the two contexts by turns. */
static void check_broken_run(const char *policy, int64_t slots, c3l_context *other) {
    examples all = labelled_stream(BATCH * sized(30, 5), 11, 3, 1);
    c3l_replay *unbroken = tuned_buffer(context, policy, slots, all, 7, EAGER);
    c3l_replay *broken = tuned_buffer(context, policy, slots, all, 7, EAGER);
    for (int64_t first = 0; first < all.X.rows; first += BATCH) {
        checkpoint saved = checkpoint_of(broken);
        broken = loaded(first / BATCH % 2 ? other : context, saved);
        cr_assert(same_bytes(checkpoint_of(broken), saved));
        train(unbroken, all, first);
        train(broken, all, first);
    }
    cr_expect_eq(worst_error(positions_of(broken), positions_of(unbroken)), 0, "%s", policy);
    cr_expect_eq(number_of(broken, "admissions"), number_of(unbroken, "admissions"));
    cr_expect_leq(worst_error(scores_of(broken, "mic", all), scores_of(unbroken, "mic", all)),
                  1e-11);
    if (other == context)
        cr_expect(same_bytes(checkpoint_of(broken), checkpoint_of(unbroken)), "%s", policy);
}

Test(checkpoints, a_resumed_run_is_the_unbroken_run_to_the_bit) {
    for (int i = 0; c3l_replay_policy_name(i); i++) {
        check_broken_run(c3l_replay_policy_name(i), 10, context);
        check_broken_run(c3l_replay_policy_name(i), 20, context);
    }
}

Test(checkpoints, move_between_this_device_and_the_cpu) {
    c3l_context *cpu = NULL;
    cr_assert_eq(c3l_context_create("cpu", &cpu), C3L_OK);
    for (int i = 0; c3l_replay_policy_name(i); i++) {
        check_broken_run(c3l_replay_policy_name(i), 10, cpu);
        check_broken_run(c3l_replay_policy_name(i), 20, cpu);
    }
    c3l_context_destroy(cpu);
}

static checkpoint from_digits(const char *digits) {
    checkpoint saved = {NULL, (int64_t)strlen(digits) / 2};
    saved.bytes = (unsigned char *)dense_zeros(saved.size / 8 + 2, 1).at;
    for (int64_t i = 0; i < saved.size; i++)
        saved.bytes[i] =
            (unsigned char)strtol((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return saved;
}

/* Written by version 0.1.0 from the first 40 of `fixed_stream`. It is never to be regenerated. */
static checkpoint version_1(void) {
    return from_digits(VERSION_1);
}

static examples fixed_stream(void) {
    examples all = {dense_zeros(120, 5), dense_zeros(120, 1), dense_zeros(120, 1), C3L_LABELS, 3};
    for (int64_t i = 0; i < 120; i++) {
        all.y.at[i] = (double)(i * i % 7 % 3);
        all.weights.at[i] = (double)(1 + i % 5);
        for (int64_t j = 0; j < 5; j++)
            AT(all.X, i, j) = (double)((i + 3) * (i + 5 * j + 1) * (j + 2) % 127 - 63) / 32;
    }
    return all;
}

Test(checkpoints, of_version_1_still_load_and_go_on) {
    examples all = fixed_stream();
    c3l_replay *buffer = loaded(context, version_1());
    const void *note = NULL;
    int64_t size = 0;
    assert_done(c3l_replay_get_note(buffer, &note, &size));
    cr_expect(size == 12 && memcmp(note, "cat\0dog\0bird", 12) == 0);
    cr_expect_eq(number_of(buffer, "seen"), 40);
    cr_expect_eq(number_of(buffer, "seed"), 2026);

    dense kept = plain_infors(stream_part(all, 0, 40), 4, 2026, EAGER);
    cr_expect_eq(worst_error(positions_of(buffer), kept), 0);
    dense expected = refit_candidates(stream_at(all, kept), stream_part(all, 0, 1), EAGER);
    cr_expect_float_eq(scores_of(buffer, "mic", all).at[0], expected.at[MIC], 1e-10);
    offer_all(buffer, stream_part(all, 40, 80), 16);
    cr_expect_eq(worst_error(positions_of(buffer), plain_infors(all, 4, 2026, EAGER)), 0);
    cr_expect_neq(worst_error(positions_of(buffer), kept), 0);
}

/* What the command of version 0.1.0 saved after 40 rows, and what it kept then and after 120. */
static const struct {
    const char *policy, *digits;
    double saved[7], continued[7];
} RELEASED[] = {
    {"infors", VERSION_1_infors, {0, 1, 2, 4, 5, 6, 35}, {0, 1, 4, 42, 59, 63, 106}},
    {"infogs", VERSION_1_infogs, {0, 1, 2, 3, 4, 5, 6}, {0}},
    {"reservoir", VERSION_1_reservoir, {7, 13, 15, 23, 25, 27, 30}, {13, 27, 59, 90, 91, 95, 96}},
    {"weighted", VERSION_1_weighted, {8, 12, 14, 24, 31, 33, 34}, {12, 43, 52, 53, 65, 113, 119}},
    {"balanced", VERSION_1_balanced, {0, 4, 13, 21, 25, 27, 35}, {27, 35, 56, 60, 69, 95, 105}},
    {"gss", VERSION_1_gss, {1, 2, 25}, {73, 87, 119}},
    {"herding", VERSION_1_herding, {0, 2, 7, 9, 22, 25, 39}, {0, 22, 25, 39, 56, 78, 106}},
};

/* The threshold of "infogs" has changed since, so it is only held to going on. */
Test(checkpoints, of_version_1_go_on_with_their_own_policy) {
    examples all = fixed_stream();
    for (size_t i = 0; i < sizeof RELEASED / sizeof *RELEASED; i++) {
        c3l_replay *buffer = loaded(context, from_digits(RELEASED[i].digits));
        buffer = loaded(context, checkpoint_of(buffer));
        const char *policy = NULL;
        assert_done(c3l_replay_get_text(buffer, "policy", &policy));
        cr_expect_str_eq(policy, RELEASED[i].policy);
        cr_expect(holds(buffer, RELEASED[i].saved), "%s", policy);
        dense expected = refit_stored(stream_at(all, positions_of(buffer)), DEFAULTS);
        cr_expect_float_eq(stored_scores_of(buffer, "mic").at[0], expected.at[MIC], 1e-10);
        offer_all(buffer, stream_part(all, 40, 80), 128);
        cr_expect(strcmp(policy, "infogs") == 0 ? !holds(buffer, RELEASED[i].saved)
                                                : holds(buffer, RELEASED[i].continued),
                  "%s", policy);
    }
}

static c3l_status try_load(checkpoint saved) {
    c3l_replay *buffer = NULL;
    c3l_status status = c3l_replay_load(context, saved.bytes, saved.size, &buffer);
    c3l_replay_destroy(buffer);
    return status;
}

Test(checkpoints, that_are_truncated_altered_or_newer_are_refused) {
    checkpoint saved = version_1();
    int64_t accepted = 0;
    for (int64_t i = 0; i < saved.size; i++) {
        accepted += try_load((checkpoint){saved.bytes, i}) != C3L_INVALID_DATA;
        saved.bytes[i] ^= 1 << i % 8;
        accepted += try_load(saved) != C3L_INVALID_DATA;
        saved.bytes[i] ^= 1 << i % 8;
    }
    cr_expect_eq(accepted, 0);
    expect_refusal(try_load((checkpoint){saved.bytes, 500}), C3L_INVALID_DATA, "truncated");
    expect_refusal(try_load((checkpoint){saved.bytes, saved.size + 1}), C3L_INVALID_DATA,
                   "damaged");
    expect_refusal(try_load((checkpoint){saved.bytes + 1, 300}), C3L_INVALID_DATA, "not a check");
    saved.bytes[8] = 3;
    expect_refusal(try_load(saved), C3L_INVALID_DATA, "version 3");
}

/* Sets eight bytes and mends the checksum, as a faulty writer of the format would. */
static checkpoint rewritten(checkpoint saved, int64_t offset, int64_t value) {
    memcpy(saved.bytes + offset, &value, sizeof value);
    uint32_t sum = UINT32_MAX;
    for (int64_t bit = 0; bit < 8 * (saved.size - 4); bit++)
        sum = sum >> 1 ^ ((sum ^ saved.bytes[bit / 8] >> bit % 8) & 1) * 0xEDB88320U;
    memcpy(saved.bytes + saved.size - 4, &(uint32_t){~sum}, 4);
    return saved;
}

Test(checkpoints, whose_parts_contradict_each_other_are_refused) {
    enum { POLICY = 24, SLOTS = 40, WIDTH = 48, STORED = 128, PASSED = 136, POSITIONS = 208 };
    const int64_t faults[][2] = {
        {POLICY, 'x'},      {SLOTS, 5},
        {SLOTS, INT64_MAX}, {WIDTH, 4},
        {STORED, 3},        {PASSED, 1},
        {POSITIONS, 40},    {POSITIONS + 4 * 8, -1 /* a NaN in the first point */}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        expect_refusal(try_load(rewritten(version_1(), faults[i][0], faults[i][1])),
                       C3L_INVALID_DATA, "contradict");
    assert_done(try_load(rewritten(version_1(), POSITIONS, 39)));

    /* The last count of a balanced buffer says that a stored class was never seen. */
    c3l_replay *balanced = buffer_for("balanced", 6, fixed_stream());
    offer_all(balanced, fixed_stream(), 120);
    checkpoint saved = checkpoint_of(balanced);
    expect_refusal(try_load(rewritten(saved, saved.size - 12, 0)), C3L_INVALID_DATA, "contradict");
}

Test(checkpoints, whose_window_or_cells_are_out_of_range_are_refused) {
    enum { ENTERED = 208, CELL_COUNT = 216, UNIT = 256, GROWS = 264, VOTERS = 9 * (4 + 4) * 8 };
    examples all = regression_stream(9, 2, 1, 1);
    for (int64_t i = 0; i < 9; i++)
        AT(all.X, i, 0) = ldexp(1, (int)i + 4);
    c3l_replay *buffer = buffer_for("trusted", 4, all);
    offer_all(buffer, all, 9);
    int64_t last_cell = checkpoint_of(buffer).size - 4 - VOTERS - 8;
    const int64_t forty = 0x4044000000000000, one = 0x3FF0000000000000;
    const int64_t faults[][2] = {{ENTERED, -1}, {ENTERED, 8}, {CELL_COUNT, 41},
                                 {UNIT, one},   {GROWS, 1},   {last_cell, forty}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        expect_refusal(try_load(rewritten(checkpoint_of(buffer), faults[i][0], faults[i][1])),
                       C3L_INVALID_DATA, "contradict");
    assert_done(try_load(rewritten(checkpoint_of(buffer), last_cell, one)));
}

Test(checkpoints, with_numbers_that_no_call_lets_in_are_refused) {
    enum { SIGMA = 88, RIDGE = 96, ETA = 104, GAMMA = 112, TARGET = 240, FEATURE = TARGET + 3 * 8 };
    const struct {
        int64_t offset;
        double value;
    } faults[] = {{SIGMA, 1e-200}, {RIDGE, 1e300},   {ETA, -1},     {GAMMA, 1e7},
                  {TARGET, 1e60},  {FEATURE, 3e290}, {FEATURE, 1e6}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        int64_t bits = 0;
        memcpy(&bits, &faults[i].value, sizeof bits);
        expect_refusal(try_load(rewritten(version_1(), faults[i].offset, bits)), C3L_INVALID_DATA,
                       "contradict");
    }
}

Test(checkpoints, a_save_without_room_leaves_the_old_bytes) {
    checkpoint old = version_1();
    c3l_replay *buffer = loaded(context, old);
    int64_t needed = checkpoint_of(buffer).size + 9;
    assert_done(c3l_replay_set_note(buffer, "a note that is longer", 21));
    int64_t size = 0;
    expect_refusal(c3l_replay_save(buffer, old.bytes, old.size, &size), C3L_INVALID_ARGUMENT,
                   "capacity");
    cr_expect(size == needed && same_bytes(old, version_1()));
}
