/* Class-balanced reservoir sampling: Chrysakis and Moens, "Online Continual Learning from
 * Imbalanced Data". The memo is each slot's label and then how many rows each class has had; the
 * index is each class's share of the slots. */
#include "replay/buffer.h"

static shape labels_and_counts(linear_model model, int64_t slots) {
    return (shape){slots + model.outputs, 1};
}

static bool count_shares(c3l_replay *buffer) {
    for (int64_t slot = 0; slot < buffer->counts.stored; slot++) {
        if (!is_label(buffer->memo[slot], buffer->settings.outputs))
            return false;
        buffer->index[(int64_t)buffer->memo[slot]]++;
    }
    for (int64_t label = 0; label < buffer->settings.outputs; label++)
        if (!(buffer->memo[buffer->settings.slots + label] >= buffer->index[label]))
            return false;
    return true;
}

static int32_t largest_share(const c3l_replay *buffer) {
    int32_t largest = 0;
    for (int64_t label = 0; label < buffer->settings.outputs; label++)
        largest = buffer->index[label] > largest ? buffer->index[label] : largest;
    return largest;
}

/* A uniform draw among the slots of one class or, if `label` is negative, of the largest classes.
 * Such a class has about an equal share or more, so it takes about as many tries as classes. */
static int64_t draw_slot(const c3l_replay *buffer, int64_t position, int64_t label) {
    int32_t largest = largest_share(buffer);
    for (uint64_t turn = 1;; turn++) {
        int64_t slot = stream_index(buffer->settings.seed, position, turn, buffer->settings.slots);
        int64_t held = (int64_t)buffer->memo[slot];
        if (label < 0 ? buffer->index[held] == largest : held == label)
            return slot;
    }
}

/* A class is full if it is or has been the largest: only such a class can have lost a row. */
static int64_t slot_to_take(const c3l_replay *buffer, int64_t position, int64_t label,
                            double seen) {
    int32_t share = buffer->index[label];
    bool is_full = share < seen - 1 || share == largest_share(buffer);
    if (!is_full)
        return draw_slot(buffer, position, -1);
    bool enters = stream_uniform(buffer->settings.seed, position, 0) * seen < share;
    return enters ? draw_slot(buffer, position, label) : NO_SLOT;
}

static int64_t choose_by_class(c3l_replay *buffer, int64_t position, double given,
                               int64_t vacancy) {
    int64_t slots = buffer->settings.slots;
    int64_t label = (int64_t)given;
    double seen = ++buffer->memo[slots + label];
    int64_t slot = vacancy != NO_SLOT ? vacancy : slot_to_take(buffer, position, label, seen);
    if (slot == NO_SLOT)
        return NO_SLOT;
    if (vacancy == NO_SLOT)
        buffer->index[(int64_t)buffer->memo[slot]]--;
    buffer->index[label]++;
    buffer->memo[slot] = (double)label;
    return slot;
}

/* Every class's first slot is worth more than any class's second. */
static double worth_by_class(const c3l_replay *buffer, int64_t slot, double *tallies) {
    return -tallies[(int64_t)buffer->memo[slot]]++;
}

const replay_policy BALANCED_POLICY = {.name = "balanced",
                                       .needs_labels = true,
                                       .scan = SCAN_PUT,
                                       .memo_shape = labels_and_counts,
                                       .choose = choose_by_class,
                                       .restore = count_shares,
                                       .worth = worth_by_class};
