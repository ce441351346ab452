/* A replay buffer's checkpoint. A buffer that loads is scored, sampled, refreshed, fed and resized.
 */
#include "harness.h"

#include <c3l/c3l.h>
#include <string.h>

enum { ROWS = 6, MOST = 48, VERSION_AT = 8, SIZES_AT = 40, ADDED_IN_VERSION_2 = 72 };

/* The checkpoint of an empty buffer is short, whatever memory the buffer rightly takes. */
static bool claims_large_buffer(const unsigned char *bytes, size_t size) {
    struct {
        int64_t slots, width, targets, outputs;
    } sizes = {0};
    if (size >= SIZES_AT + sizeof sizes)
        memcpy(&sizes, bytes + SIZES_AT, sizeof sizes);
    return sizes.slots <= C3L_MAX_SLOTS && sizes.width <= C3L_MAX_DIMENSION &&
           sizes.outputs <= C3L_MAX_DIMENSION &&
           (sizes.slots > MOST || sizes.width > MOST || sizes.outputs > MOST);
}

static int64_t count_of(const c3l_replay *buffer, const char *name) {
    double value = 0;
    REQUIRE(c3l_replay_get_number(buffer, name, &value) == C3L_OK);
    return (int64_t)value;
}

static void offer_and_score(c3l_replay *buffer, c3l_array features) {
    const char *policy = NULL;
    REQUIRE(c3l_replay_get_text(buffer, "policy", &policy) == C3L_OK);
    int64_t outputs = count_of(buffer, "outputs");
    double labels[ROWS], slots[ROWS], scores[MOST];
    for (int i = 0; i < ROWS; i++)
        labels[i] = (double)(i % outputs);
    c3l_array targets = count_of(buffer, "targets") == C3L_LABELS
                            ? c3l_array_vector(labels, ROWS)
                            : c3l_array_row_major(features.data, ROWS, outputs, outputs);
    c3l_array weights =
        strcmp(policy, "weighted") == 0 ? c3l_array_vector(labels, ROWS) : c3l_array_none();
    if (c3l_replay_offer(buffer, features, targets, weights, c3l_array_vector(slots, ROWS)) ==
        C3L_OK)
        for (int i = 0; i < ROWS; i++)
            REQUIRE(slots[i] >= -1 && slots[i] < (double)count_of(buffer, "stored"));
    REQUIRE(count_of(buffer, "stored") <= count_of(buffer, "slots"));
    c3l_replay_score(buffer, "mic", features, targets, c3l_array_vector(scores, ROWS));
    c3l_replay_score_stored(buffer, "ig", c3l_array_vector(scores, count_of(buffer, "stored")));
}

static void use(c3l_replay *buffer) {
    double values[ROWS * MOST];
    for (int i = 0; i < ROWS * MOST; i++)
        values[i] = (i * i % 17 - 8) / 4.0;
    int64_t width = count_of(buffer, "width");
    double slot = 0, position = 0;
    c3l_array slots = c3l_array_vector(&slot, 1), positions = c3l_array_vector(&position, 1);
    if (c3l_replay_sample(buffer, slots, positions) == C3L_OK) {
        REQUIRE(slot >= 0 && slot < (double)count_of(buffer, "stored"));
        c3l_replay_refresh(buffer, slots, positions, c3l_array_vector(values, width));
    }
    offer_and_score(buffer, c3l_array_row_major(values, ROWS, width, width));
    c3l_replay_get_array(buffer, "class_counts",
                         c3l_array_vector(values, count_of(buffer, "outputs")));
    c3l_replay_resize(buffer, 2, 0, c3l_array_vector(values, 2));
}

bool try_input(const unsigned char *bytes, size_t size) {
    static c3l_context *context;
    REQUIRE(context || c3l_context_create("cpu", &context) == C3L_OK);
    if (claims_large_buffer(bytes, size))
        return false;
    unsigned char *sealed = resealed(bytes, size);
    c3l_replay *buffer = NULL;
    c3l_status status = c3l_replay_load(context, sealed, (int64_t)size, &buffer);
    REQUIRE(status == C3L_OK || (status == C3L_INVALID_DATA && *c3l_context_message(context)));
    if (buffer) {
        int64_t saved_size = 0;
        REQUIRE(c3l_replay_save(buffer, NULL, 0, &saved_size) == C3L_OK);
        REQUIRE(saved_size == (int64_t)size + (sealed[VERSION_AT] == 1 ? ADDED_IN_VERSION_2 : 0));
        free(sealed);
        REQUIRE((sealed = malloc((size_t)saved_size)));
        REQUIRE(c3l_replay_save(buffer, sealed, saved_size, &saved_size) == C3L_OK);
        c3l_replay_destroy(buffer);
        REQUIRE(c3l_replay_load(context, sealed, saved_size, &buffer) == C3L_OK);
        use(buffer);
    }
    c3l_replay_destroy(buffer);
    free(sealed);
    return status == C3L_OK;
}
