/* Writes checkpoints of every policy into the working directory: part full and full, with fewer
 * slots than features and with more. */
#include "harness.h"

#include <c3l/c3l.h>
#include <stdio.h>
#include <string.h>

enum { MOST_ROWS = 12, WIDTH = 2, CLASSES = 2 };

static void write_seed(c3l_context *context, const char *policy, int slots, int rows,
                       c3l_targets targets) {
    double features[MOST_ROWS * WIDTH], labels[MOST_ROWS];
    for (int i = 0; i < MOST_ROWS * WIDTH; i++)
        features[i] = (i * i % 11 - 5) / 2.0;
    for (int i = 0; i < MOST_ROWS; i++)
        labels[i] = i % 3 == 0;
    c3l_array y = c3l_array_vector(labels, rows);
    c3l_replay *buffer = NULL;
    unsigned char bytes[4096];
    int64_t size = 0;
    REQUIRE(c3l_replay_create(context, policy, slots, WIDTH, targets,
                              targets == C3L_LABELS ? CLASSES : 1, 1, NULL, &buffer) == C3L_OK);
    REQUIRE(c3l_replay_offer(buffer, c3l_array_row_major(features, rows, WIDTH, WIDTH), y,
                             strcmp(policy, "weighted") == 0 ? y : c3l_array_none(),
                             c3l_array_none()) == C3L_OK);
    REQUIRE(c3l_replay_set_note(buffer, "note", 4) == C3L_OK);
    REQUIRE(c3l_replay_save(buffer, bytes, sizeof bytes, &size) == C3L_OK);
    c3l_replay_destroy(buffer);
    char path[64];
    (void)snprintf(path, sizeof path, "%s_%d_%d_%d.c3l", policy, slots, rows, (int)targets);
    write_file(path, bytes, (size_t)size);
}

int main(void) {
    c3l_context *context = NULL;
    REQUIRE(c3l_context_create("cpu", &context) == C3L_OK);
    for (int i = 0; c3l_replay_policy_name(i); i++) {
        write_seed(context, c3l_replay_policy_name(i), 2, MOST_ROWS, C3L_LABELS);
        write_seed(context, c3l_replay_policy_name(i), 5, MOST_ROWS, C3L_LABELS);
        write_seed(context, c3l_replay_policy_name(i), 5, 1, C3L_LABELS);
    }
    write_seed(context, "trusted", 5, MOST_ROWS, C3L_REAL_TARGETS);
    write_seed(context, "infors", 5, MOST_ROWS, C3L_REAL_TARGETS);
    write_seed(context, "infogs", 2, MOST_ROWS, C3L_REAL_TARGETS);
    c3l_context_destroy(context);
    return 0;
}
