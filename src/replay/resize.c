#include "replay/resize.h"

#include "replay/posterior.h"
#include "replay/scanner.h"
#include "replay/vectors.h"

#include <stdlib.h>
#include <string.h>

/* Philox's streams for a shrinking buffer count down from here, one for each position. */
static const uint64_t SHRINKING_TURN = UINT64_MAX - 1;

typedef struct ranked_slot {
    double worth, draw;
    int64_t slot;
} ranked_slot;

static int least_worth_first(const void *left, const void *right) {
    const ranked_slot *a = left, *b = right;
    if (a->worth != b->worth)
        return a->worth < b->worth ? -1 : 1;
    if (a->draw != b->draw)
        return a->draw < b->draw ? -1 : 1;
    return a->slot < b->slot ? -1 : 1;
}

static void rank_slots(const c3l_replay *buffer, ranked_slot *ranks, double *tallies) {
    int64_t stored = buffer->counts.stored;
    for (int64_t slot = 0; slot < stored; slot++) {
        uint64_t turn = SHRINKING_TURN - (uint64_t)buffer->positions[slot];
        ranks[slot] = (ranked_slot){
            0, stream_uniform(buffer->settings.seed, buffer->counts.seen, turn), slot};
    }
    qsort(ranks, (size_t)stored, sizeof *ranks, least_worth_first);
    if (!buffer->policy->worth)
        return;
    for (int64_t i = 0; i < stored; i++)
        ranks[i].worth = buffer->policy->worth(buffer, ranks[i].slot, tallies);
    qsort(ranks, (size_t)stored, sizeof *ranks, least_worth_first);
}

static void list_least_worth(const c3l_replay *buffer, int64_t count, double *slots) {
    c3l_context *context = buffer->be->context;
    ranked_slot *ranks = allocate_object(context, (size_t)buffer->counts.stored * sizeof *ranks);
    double *tallies = host_numbers(context, buffer->settings.outputs);
    if (ranks && tallies) {
        rank_slots(buffer, ranks, tallies);
        for (int64_t i = 0; i < count; i++)
            slots[i] = (double)ranks[i].slot;
    }
    free(tallies);
    free(ranks);
}

/* A point stays in its slot if it can; those beyond the new end fill the gaps, in order. */
static void close_gaps(const double *evicted, int64_t stored, int64_t kept, double *sources) {
    for (int64_t slot = 0; slot < stored; slot++)
        sources[slot] = (double)slot;
    for (int64_t i = 0; i < stored - kept; i++)
        if (evicted[i] != NO_SLOT)
            sources[(int64_t)evicted[i]] = NO_SLOT;
    for (int64_t gap = 0, next = kept; gap < kept; gap++)
        while (sources[gap] == NO_SLOT)
            sources[gap] = sources[next++];
}

/* `sources` has an entry for each slot of the larger buffer. */
static void choose_sources(c3l_replay *old, c3l_replay *made, double *sources) {
    int64_t stored = old->counts.stored;
    int64_t kept = made->counts.stored;
    double *evicted = host_numbers(old->be->context, stored - kept);
    if (evicted && kept < stored && is_herding(old->policy->scan))
        scan_evictions_of(old, made->parts[PART_MEMO], stored - kept, evicted);
    else if (evicted && kept < stored)
        list_least_worth(old, stored - kept, evicted);
    if (evicted && !failed(old->be))
        close_gaps(evicted, stored, kept, sources);
    for (int64_t slot = kept; slot < made->settings.slots; slot++)
        sources[slot] = NO_SLOT;
    free(evicted);
}

/* Column j of `to` becomes column sources[j] of `from`. */
static void gather(backend *be, matrix from, const double *sources, int64_t count, matrix to) {
    if (is_empty(from))
        return;
    copy(be, columns(from, 0, count), columns(to, 0, count));
    for (int64_t j = 0; j < count; j++)
        if (sources[j] != (double)j)
            copy(be, columns(from, (int64_t)sources[j], 1), columns(to, j, 1));
}

/* New classes go between the old ones and the features. */
static void carry_slots(const c3l_replay *old, c3l_replay *made, const double *sources) {
    backend *be = old->be;
    int64_t kept = made->counts.stored;
    int64_t k = old->model.outputs, d = old->model.dimension;
    matrix from = old->parts[PART_POINTS], to = made->parts[PART_POINTS];
    gather(be, top_rows(from, k), sources, kept, top_rows(to, k));
    gather(be, block(from, k, 0, d, from.cols), sources, kept,
           block(to, made->model.outputs, 0, d, to.cols));
    buffer_part by_slot = old->policy->scan == SCAN_GSS ? PART_MEMO : PART_GROUPS;
    gather(be, transposed(old->parts[by_slot]), sources, kept, transposed(made->parts[by_slot]));
    for (int64_t slot = 0; slot < kept; slot++)
        made->positions[slot] = old->positions[(int64_t)sources[slot]];
}

/* A memo on the host has a number for each slot, and then any for the classes. */
static void carry_host_memo(const c3l_replay *old, c3l_replay *made, const double *sources) {
    int64_t slots = old->settings.slots;
    int64_t tail = memo_shape_of(old->policy, old->model, slots).rows - slots;
    for (int64_t slot = 0; slot < made->counts.stored; slot++)
        made->memo[slot] = old->memo[(int64_t)sources[slot]];
    memcpy(made->memo + made->settings.slots, old->memo + slots, (size_t)tail * sizeof(double));
    (void)made->policy->restore(made);
}

static void carry_stream(const c3l_replay *old, c3l_replay *made) {
    backend *be = old->be;
    made->counts = old->counts;
    made->counts.stored = fewer(old->counts.stored, made->settings.slots);
    made->extras = old->extras;
    made->admissions = old->admissions;
    made->samples = old->samples;
    set_feature_unit(made, old->extras.feature_unit);
    replace_note(made, old->note, old->note_size);
    copy(be, old->parts[PART_VOTERS], made->parts[PART_VOTERS]);
    copy(be, old->parts[PART_VOTER_NOTES], made->parts[PART_VOTER_NOTES]);
    matrix herds = old->parts[PART_MEMO];
    if (is_herding(old->policy->scan))
        copy(be, herds, columns(made->parts[PART_MEMO], 0, herds.cols));
}

static void carry_over(c3l_replay *old, c3l_replay *made, double *sources) {
    carry_stream(old, made);
    choose_sources(old, made, sources);
    if (failed(old->be))
        return;
    carry_slots(old, made, sources);
    if (old->memo)
        carry_host_memo(old, made, sources);
    if (old->policy->needs_posterior) {
        require_moderate_points(made);
        fit_posterior(made);
    }
}

c3l_replay *resized_copy(c3l_replay *buffer, int64_t slots, int64_t outputs, c3l_array sources) {
    backend *be = buffer->be;
    replay_settings settings = buffer->settings;
    settings.slots = slots;
    settings.outputs = outputs;
    c3l_replay *made = buffer_new_on(be, buffer->policy, settings);
    double *chosen = host_numbers(be->context, more(slots, buffer->counts.stored));
    if (chosen)
        carry_over(buffer, made, chosen);
    write_vector(be, chosen, sources);
    free(chosen);
    return made;
}

c3l_status replace_buffer(c3l_replay *buffer, c3l_replay *resized, c3l_status status) {
    if (status == C3L_OK) {
        c3l_replay old = *buffer;
        *buffer = *resized;
        *resized = old;
    }
    c3l_replay_destroy(resized);
    return status;
}

static bool take_sizes(const c3l_replay *buffer, replay_settings settings) {
    int64_t outputs = buffer->settings.outputs;
    if (settings.targets != C3L_LABELS && settings.outputs != outputs)
        fail(buffer->be->error, C3L_INVALID_ARGUMENT,
             "outputs is %lld, but the number of real targets cannot change from %lld",
             (long long)settings.outputs, (long long)outputs);
    if (settings.outputs < outputs)
        fail(buffer->be->error, C3L_INVALID_ARGUMENT,
             "the buffer has %lld classes, and cannot go back to %lld", (long long)outputs,
             (long long)settings.outputs);
    return require_settings(buffer->be->context, buffer->policy, settings);
}

c3l_status c3l_replay_resize(c3l_replay *replay, int64_t slots, int64_t outputs,
                             c3l_array sources) {
    if (!buffer_open(replay))
        return buffer_end(replay);
    replay_settings settings = replay->settings;
    settings.slots = slots;
    settings.outputs = outputs == 0 ? settings.outputs : outputs;
    if (take_sizes(replay, settings) && !is_none(sources))
        array_as_output_vector(replay->be->context, "sources", slots, "one for each new slot",
                               replay->settings.slots, &sources);
    if (!buffer_enter(replay, (job){.arrays = &sources, .array_count = 1}))
        return buffer_end(replay);
    c3l_replay *resized = resized_copy(replay, slots, settings.outputs, sources);
    return replace_buffer(replay, resized, buffer_end(replay));
}
