/* Looking into a buffer: samples, the getters and the caller's note. */
#include "core/results.h"
#include "replay/buffer.h"
#include "replay/vectors.h"

#include <stdlib.h>
#include <string.h>

/* Philox's stream for samples; no row of the stream takes so many turns. */
static const uint64_t SAMPLING_TURN = UINT64_MAX;

/* The start of a Fisher-Yates shuffle. A place beyond it that was disturbed gave its own slot to
 * the sample, so the deck is put back in as few steps. */
static void draw_slots(c3l_replay *buffer, int64_t count, double *drawn) {
    int32_t *deck = buffer->deck;
    for (int64_t i = 0; i < count; i++) {
        int64_t j = i + stream_index(buffer->settings.seed, buffer->samples + i, SAMPLING_TURN,
                                     buffer->counts.stored - i);
        drawn[i] = deck[j];
        deck[j] = deck[i];
    }
    for (int32_t i = 0; i < count; i++) {
        deck[i] = i;
        deck[(int32_t)drawn[i]] = (int32_t)drawn[i];
    }
}

static bool take_sample_arrays(const c3l_replay *buffer, c3l_array *slots, c3l_array *positions) {
    c3l_context *context = buffer->be->context;
    if (!array_as_output_vector(context, "slots", ANY_LENGTH, "", buffer->settings.slots, slots))
        return false;
    if (slots->shape[0] > buffer->counts.stored)
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "slots has %lld entries, but only %lld points are stored; draw at most that many",
             (long long)slots->shape[0], (long long)buffer->counts.stored);
    if (!is_none(*positions))
        array_as_output_vector(context, "positions", slots->shape[0], "as slots does",
                               buffer->counts.seen, positions);
    return !failed(buffer->be);
}

c3l_status c3l_replay_sample(c3l_replay *replay, c3l_array slots, c3l_array positions) {
    if (!buffer_open(replay) || !take_sample_arrays(replay, &slots, &positions))
        return buffer_end(replay);
    int64_t count = slots.shape[0];
    c3l_array arrays[] = {slots, positions};
    double *drawn = host_numbers(replay->be->context, count);
    if (drawn && buffer_enter(replay, (job){.arrays = arrays, .array_count = 2})) {
        draw_slots(replay, count, drawn);
        write_vector(replay->be, drawn, slots);
        for (int64_t i = 0; i < count; i++)
            drawn[i] = (double)replay->positions[(int64_t)drawn[i]];
        write_vector(replay->be, drawn, positions);
    }
    free(drawn);
    c3l_status status = buffer_end(replay);
    replay->samples += status == C3L_OK ? count : 0;
    return status;
}

static void list_positions(const c3l_replay *buffer, double *positions) {
    for (int64_t slot = 0; slot < buffer->settings.slots; slot++)
        positions[slot] = (double)buffer->positions[slot];
}

/* The sum of the squares of a class's row of one-hot targets. */
static void count_classes(const c3l_replay *buffer, double *counts) {
    backend *be = buffer->be;
    int64_t classes = buffer->model.outputs;
    matrix Y = transposed(block(buffer->parts[PART_POINTS], 0, 0, classes, buffer->settings.slots));
    matrix found = scratch(be, classes, 1);
    if (!failed(be))
        ops_of(buffer)->column_dots(be, Y, Y, found);
    download(be, found, column_major(counts, classes, 1, classes));
}

static void give_list(c3l_replay *buffer, void (*list)(const c3l_replay *, double *),
                      c3l_array out) {
    double *values = host_numbers(buffer->be->context, out.shape[0]);
    if (values && buffer_enter(buffer, (job){.arrays = &out, .array_count = 1})) {
        list(buffer, values);
        write_vector(buffer->be, values, out);
    }
    free(values);
}

static void give_positions(const c3l_replay *buffer, const char *name, c3l_array out) {
    array_as_output_vector(buffer->be->context, name, buffer->settings.slots, "one for each slot",
                           buffer->counts.seen, &out);
    give_list((c3l_replay *)buffer, list_positions, out);
}

static void give_class_counts(const c3l_replay *buffer, const char *name, c3l_array out) {
    if (buffer->settings.targets != C3L_LABELS)
        fail(buffer->be->error, C3L_INVALID_ARGUMENT, "a buffer of real targets has no %s", name);
    array_as_output_vector(buffer->be->context, name, buffer->settings.outputs,
                           "one for each class", buffer->settings.slots, &out);
    give_list((c3l_replay *)buffer, count_classes, out);
}

#define REPLAY_RESULTS(NUMBER, TEXT, ARRAY)                                                        \
    NUMBER(stored, integer, self->counts.stored, "How many slots are in use: always the first.")   \
    NUMBER(seen, integer, self->counts.seen,                                                       \
           "How many rows were offered: the next one's position.")                                 \
    NUMBER(admissions, integer, self->admissions, "How many were put in a slot, however briefly.") \
    NUMBER(slots, integer, self->settings.slots, "The most points that it keeps.")                 \
    NUMBER(width, integer, self->settings.width, "The features of a row.")                         \
    NUMBER(targets, integer, self->settings.targets, "A c3l_targets: 0 for labels, 1 for real.")   \
    NUMBER(outputs, integer, self->settings.outputs, "The classes, or the real targets of a row.") \
    NUMBER(grows_classes, boolean, self->extras.grows_classes,                                     \
           "Whether a new label adds classes.")                                                    \
    NUMBER(seed, integer, self->settings.seed, "Exact up to 2^53.")                                \
    NUMBER(sigma, real, self->settings.sigma, "The option.")                                       \
    NUMBER(ridge, real, self->settings.ridge, "The option.")                                       \
    NUMBER(eta, real, self->settings.eta, "The option.")                                           \
    NUMBER(gamma, real, self->settings.gamma, "The option.")                                       \
    NUMBER(raw_features, boolean, self->settings.raw_features, "The option.")                      \
    TEXT(policy, self->policy->name, "How it chooses.")                                            \
    ARRAY(positions, integer, "slots", give_positions(self, name, out),                            \
          "Where in the stream each slot's point came, or -1 for an empty slot.")                  \
    ARRAY(class_counts, integer, "outputs", give_class_counts(self, name, out),                    \
          "How many stored points have each label.")
DEFINE_RESULTS(replay, REPLAY_RESULTS);

static c3l_status get(const c3l_replay *buffer, result_kind kind, const char *name, void *to) {
    return buffer_open(buffer) ? get_result(buffer->be, &replay_results, kind, buffer, name, to)
                               : buffer_end(buffer);
}

c3l_status c3l_replay_get_number(const c3l_replay *replay, const char *name, double *value) {
    return get(replay, NUMBER_RESULT, name, value);
}

c3l_status c3l_replay_get_text(const c3l_replay *replay, const char *name, const char **text) {
    return get(replay, TEXT_RESULT, name, (void *)text);
}

c3l_status c3l_replay_get_array(const c3l_replay *replay, const char *name, c3l_array out) {
    return get(replay, ARRAY_RESULT, name, &out);
}

void replace_note(c3l_replay *buffer, const void *note, int64_t size) {
    void *kept = size > 0 ? allocate_object(buffer->be->context, (size_t)size) : NULL;
    if (failed(buffer->be))
        return;
    if (kept)
        memcpy(kept, note, (size_t)size);
    free(buffer->note);
    buffer->note = kept;
    buffer->note_size = size;
}

c3l_status c3l_replay_set_note(c3l_replay *replay, const void *note, int64_t size) {
    if (!buffer_open(replay) || (size > 0 && !require_pointer(replay->be->context, note, "note")))
        return buffer_end(replay);
    if (size < 0)
        return fail(replay->be->error, C3L_INVALID_ARGUMENT, "the note's size is negative");
    replace_note(replay, note, size);
    return buffer_end(replay);
}

c3l_status c3l_replay_get_note(const c3l_replay *replay, const void **note, int64_t *size) {
    if (buffer_open(replay) && require_pointer(replay->be->context, note, "note") &&
        require_pointer(replay->be->context, size, "size")) {
        *note = replay->note;
        *size = replay->note_size;
    }
    return buffer_end(replay);
}
