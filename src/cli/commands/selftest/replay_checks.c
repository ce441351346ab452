/* Replay buffers, against closed forms and the CPU. */
#include "cli/commands/selftest/checks.h"

#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { WIDTH = 6, CLASSES = 3, BATCHES = 3 };

/* With x = 1 and a ridge of 1, each of two points has q = 1/2 against the other. */
static void check_criteria(probe *self) {
    static const small FEATURES = {2, 1, {{1}, {1}}};
    static const small WORKED = {6,
                                 1,
                                 {{2.070396659763},
                                  {2.139945792291},
                                  {-0.069549132528},
                                  {1.348313194862},
                                  {2.027325540541},
                                  {0.444444444444}}};
    small targets = {2, 10, {{0}, {0.4, 0.8}}};
    c3l_options *options = NULL;
    c3l_replay *buffer = NULL;
    probe_call(self, c3l_options_create(self->context, &options));
    probe_call(self, c3l_options_set_number(options, "ridge", 1));
    probe_call(self, c3l_options_set_number(options, "raw_features", 1));
    probe_call(self, c3l_replay_create(self->context, "infors", 2, 1, C3L_REAL_TARGETS, 10, 0,
                                       options, &buffer));
    probe_call(self, c3l_replay_offer(buffer, small_view(&FEATURES), small_view(&targets),
                                      c3l_array_none(), c3l_array_none()));
    for (int i = 0; i < WORKED.rows; i++) {
        small scores = small_zeros(2, 1);
        probe_call(self, c3l_replay_score_stored(buffer, c3l_replay_criterion_name(i),
                                                 small_view(&scores)));
        probe_compare_number(self, scores.at[1][0], WORKED.at[i][0]);
    }
    c3l_replay_destroy(buffer);
    c3l_options_destroy(options);
}

typedef struct batch {
    small features, labels, weights;
} batch;

/* The classes come in one by one, and later rows stray further. */
static batch batch_number(int number) {
    batch made = {small_zeros(MAX_ORDER, WIDTH), small_zeros(MAX_ORDER, 1),
                  small_zeros(MAX_ORDER, 1)};
    for (int i = 0; i < MAX_ORDER; i++) {
        double t = number * MAX_ORDER + i;
        made.labels.at[i][0] = i % (number + 1);
        made.weights.at[i][0] = 1 + sin(t);
        for (int j = 0; j < WIDTH; j++)
            made.features.at[i][j] = (1 + t / 10) * sin(t * t + j * (t + 1));
    }
    return made;
}

static void offer_batch(probe *self, c3l_replay *buffer, const char *policy, const batch *rows,
                        small *slots) {
    bool has_weights = strcmp(policy, "weighted") == 0;
    probe_call(self,
               c3l_replay_offer(buffer, small_view(&rows->features), small_view(&rows->labels),
                                has_weights ? small_view(&rows->weights) : c3l_array_none(),
                                small_view(slots)));
}

/* Replaces *buffer by what its checkpoint gives. */
static void save_and_load(probe *self, c3l_replay **buffer) {
    int64_t size = 0;
    probe_call(self, c3l_replay_save(*buffer, NULL, 0, &size));
    void *bytes = malloc((size_t)size + 1);
    probe_call(self, c3l_replay_save(*buffer, bytes, size, &size));
    c3l_replay_destroy(*buffer);
    probe_call(self, c3l_replay_load(self->context, bytes, size, buffer));
    free(bytes);
}

static small scores_against(probe *self, const c3l_replay *buffer, const batch *rows) {
    small scores = small_zeros(MAX_ORDER, 1);
    probe_call(self, c3l_replay_score(buffer, "mic", small_view(&rows->features),
                                      small_view(&rows->labels), small_view(&scores)));
    return scores;
}

/* The buffer under test goes through a checkpoint after each batch, and the CPU's does not. */
static void compare_policy(probe *self, const char *policy, int64_t slots) {
    c3l_replay *buffers[2] = {NULL, NULL};
    for (int i = 0; i < 2; i++)
        probe_call(self, c3l_replay_create(i ? self->cpu : self->context, policy, slots, WIDTH,
                                           C3L_LABELS, CLASSES, 1, NULL, buffers + i));
    for (int number = 0; number < BATCHES; number++) {
        batch rows = batch_number(number);
        small chosen[2] = {small_zeros(MAX_ORDER, 1), small_zeros(MAX_ORDER, 1)};
        small scores[2];
        for (int i = 0; i < 2; i++) {
            offer_batch(self, buffers[i], policy, &rows, chosen + i);
            scores[i] = scores_against(self, buffers[i], &rows);
        }
        probe_compare(self, chosen, chosen + 1);
        probe_compare(self, scores, scores + 1);
        save_and_load(self, buffers);
    }
    c3l_replay_destroy(buffers[0]);
    c3l_replay_destroy(buffers[1]);
}

static void check_few_slots(probe *self) {
    for (int i = 0; c3l_replay_policy_name(i); i++)
        compare_policy(self, c3l_replay_policy_name(i), WIDTH - 1);
}

static void check_many_slots(probe *self) {
    for (int i = 0; c3l_replay_policy_name(i); i++)
        compare_policy(self, c3l_replay_policy_name(i), WIDTH + 5);
}

const check REPLAY_CHECKS[] = {
    {"The six criteria of a replay buffer", check_criteria},
    {"Replay policies with fewer slots than features", check_few_slots},
    {"Replay policies with more slots than features", check_many_slots},
    {0},
};
