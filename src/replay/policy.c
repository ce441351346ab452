#include "replay/buffer.h"

#include <string.h>

static int64_t choose_uniformly(c3l_replay *buffer, int64_t position, double given,
                                int64_t vacancy) {
    (void)given;
    if (vacancy != NO_SLOT)
        return vacancy;
    return reservoir_slot(buffer->settings.seed, position, position + 1, buffer->settings.slots);
}

static shape misfit_for_each_slot(linear_model model, int64_t slots) {
    return (shape){model.outputs + 1, slots};
}

static shape similarity_for_each_slot(linear_model model, int64_t slots) {
    (void)model;
    return (shape){slots, 1};
}

static shape herd_for_each_class(linear_model model, int64_t slots) {
    (void)slots;
    return (shape){herd_length(SCAN_HERDING, model), model.outputs};
}

static shape trusted_herd_for_each_class(linear_model model, int64_t slots) {
    (void)slots;
    return (shape){herd_length(SCAN_TRUSTED, model), model.outputs};
}

static shape herd_for_each_cell(linear_model model, int64_t slots) {
    (void)slots;
    return (shape){herd_length(SCAN_CELLS, model), CELLS};
}

static const replay_policy TRUSTED = {
    .name = "trusted", .scan = SCAN_TRUSTED, .memo_shape = trusted_herd_for_each_class};
static const replay_policy TRUSTED_CELLS = {
    .name = "trusted", .scan = SCAN_CELLS, .memo_shape = herd_for_each_cell};
static const replay_policy INFORS = {
    .name = "infors", .needs_posterior = true, .scan = SCAN_INFORS};
static const replay_policy INFOGS = {.name = "infogs",
                                     .needs_posterior = true,
                                     .scan = SCAN_INFOGS,
                                     .memo_shape = misfit_for_each_slot};
static const replay_policy RESERVOIR = {
    .name = "reservoir", .scan = SCAN_PUT, .choose = choose_uniformly};
static const replay_policy GSS = {
    .name = "gss", .scan = SCAN_GSS, .memo_shape = similarity_for_each_slot};
static const replay_policy HERDING = {.name = "herding",
                                      .needs_labels = true,
                                      .scan = SCAN_HERDING,
                                      .memo_shape = herd_for_each_class};

static const replay_policy *const POLICIES[] = {
    &TRUSTED, &INFORS, &INFOGS, &RESERVOIR, &WEIGHTED_POLICY, &BALANCED_POLICY, &GSS, &HERDING};
enum { POLICY_COUNT = 8 };

const char *c3l_replay_policy_name(int64_t index) {
    return index >= 0 && index < POLICY_COUNT ? POLICIES[index]->name : NULL;
}

const replay_policy *find_policy(const char *name, int64_t targets) {
    if (strcmp(name, TRUSTED.name) == 0 && targets == C3L_REAL_TARGETS)
        return &TRUSTED_CELLS;
    for (int i = 0; i < POLICY_COUNT; i++)
        if (strcmp(name, POLICIES[i]->name) == 0)
            return POLICIES[i];
    return NULL;
}

shape memo_shape_of(const replay_policy *rule, linear_model model, int64_t slots) {
    return rule->memo_shape ? rule->memo_shape(model, slots) : (shape){0, 0};
}
