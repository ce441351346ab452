/* Weighted reservoir sampling: Efraimidis and Spirakis, "Weighted random sampling with a
 * reservoir". The memo is each slot's key, and the index a heap of the slots, least key first. */
#include "replay/buffer.h"

static shape key_for_each_slot(linear_model model, int64_t slots) {
    (void)model;
    return (shape){slots, 1};
}

/* Ties go by slot, so that the first slot does not depend on how the heap was built. */
static bool leaves_before(const double *keys, int32_t slot, int32_t other) {
    return keys[slot] < keys[other] || (keys[slot] == keys[other] && slot < other);
}

static void sift_down(const double *keys, int32_t *heap, int64_t size, int64_t place) {
    int32_t sinking = heap[place];
    for (int64_t child = 2 * place + 1; child < size; place = child, child = 2 * child + 1) {
        child += child + 1 < size && leaves_before(keys, heap[child + 1], heap[child]);
        if (!leaves_before(keys, heap[child], sinking))
            break;
        heap[place] = heap[child];
    }
    heap[place] = sinking;
}

static bool build_heap(c3l_replay *buffer) {
    int64_t slots = buffer->settings.slots;
    for (int32_t slot = 0; slot < slots; slot++)
        buffer->index[slot] = slot;
    for (int64_t place = slots / 2 - 1; place >= 0; place--)
        sift_down(buffer->memo, buffer->index, slots, place);
    return true;
}

static int64_t choose_by_weight(c3l_replay *buffer, int64_t position, double weight,
                                int64_t vacancy) {
    int64_t slots = buffer->settings.slots;
    double draw = stream_uniform(buffer->settings.seed, position, 0);
    double key = weight > 0 ? log(draw) / weight : -HUGE_VAL;
    if (vacancy != NO_SLOT) {
        buffer->memo[vacancy] = key;
        if (vacancy == slots - 1)
            build_heap(buffer);
        return vacancy;
    }
    int32_t slot = buffer->index[0];
    if (key <= buffer->memo[slot])
        return NO_SLOT;
    buffer->memo[slot] = key;
    sift_down(buffer->memo, buffer->index, slots, 0);
    return slot;
}

static double worth_by_key(const c3l_replay *buffer, int64_t slot,
                           double *tallies) { // NOLINT(readability-non-const-parameter)
    (void)tallies;
    return buffer->memo[slot];
}

const replay_policy WEIGHTED_POLICY = {.name = "weighted",
                                       .needs_weights = true,
                                       .scan = SCAN_PUT,
                                       .memo_shape = key_for_each_slot,
                                       .choose = choose_by_weight,
                                       .restore = build_heap,
                                       .worth = worth_by_key};
