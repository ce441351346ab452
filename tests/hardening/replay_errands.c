#include "errands.h"

#include <string.h>

enum { ROWS = 8, WIDTH = 2, SLOTS = 4 };

static void save_and_load(c3l_replay **replay) {
    int64_t size = 0;
    INSIST(c3l_replay_save(*replay, NULL, 0, &size));
    void *bytes = result(size / 8 + 1, 1).at;
    INSIST(c3l_replay_save(*replay, bytes, size, &size));
    c3l_replay_destroy(*replay);
    INSIST(c3l_replay_load(context, bytes, size, replay));
}

/* The offer takes the buffer from fewer points than features to more. */
static void fill_buffer(const char *policy) {
    dense X = dense_gaussian(ROWS, WIDTH, &(uint64_t){3});
    c3l_array labels = c3l_array_vector((double[]){0, 1, 1, 0, 0, 0, 1, 0}, ROWS);
    c3l_array weights = strcmp(policy, "weighted") == 0 ? labels : c3l_array_none();
    c3l_array slots = result_vector(ROWS), sample = result_vector(2), positions = result_vector(2);
    c3l_array scores = result_vector(ROWS), stored = result_vector(SLOTS),
              counts = result_vector(2);
    c3l_replay *replay = NULL;
    INSIST(c3l_replay_create(context, policy, SLOTS, WIDTH, C3L_LABELS, 0, 1, NULL, &replay));
    INSIST(c3l_replay_set_note(replay, "note", 4));
    INSIST(c3l_replay_offer(replay, dense_view(X), labels, weights, slots));
    INSIST(c3l_replay_sample(replay, sample, positions));
    INSIST(
        c3l_replay_refresh(replay, sample, positions, c3l_array_row_major(X.at, 2, WIDTH, WIDTH)));
    INSIST(c3l_replay_score(replay, "mic", dense_view(X), labels, scores));
    save_and_load(&replay);
    INSIST(c3l_replay_score_stored(replay, "ig", stored));
    INSIST(c3l_replay_get_array(replay, "class_counts", counts));
    INSIST(c3l_replay_resize(replay, 2, 3, sample));
    c3l_replay_destroy(replay);
}

void fill_replay_buffers(void) {
    for (int i = 0; c3l_replay_policy_name(i); i++)
        fill_buffer(c3l_replay_policy_name(i));
}
