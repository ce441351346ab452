/* A buffer's life: its settings, its memory and its device. */
#include "replay/buffer.h"

#include "core/devices.h"
#include "core/options.h"

#include <stdlib.h>

linear_model model_of(replay_settings settings) {
    bool has_bias = !settings.raw_features || settings.width == 0;
    double scale = has_bias ? 1 / sqrt((double)settings.width + 1) : 1;
    return (linear_model){.outputs = settings.outputs,
                          .width = settings.width,
                          .dimension = settings.width + has_bias,
                          .scale = scale,
                          .bias = scale,
                          .variance = settings.sigma * settings.sigma,
                          .ridge = settings.ridge,
                          .eta = settings.eta};
}

void set_feature_unit(c3l_replay *buffer, double unit) {
    buffer->extras.feature_unit = unit;
    buffer->model.scale = buffer->model.bias / (unit > 0 ? unit : 1);
}

static void require_size(error *sink, const char *name, int64_t size, int64_t limit) {
    if (size < 1 || size > limit)
        fail(sink, size < 1 ? C3L_INVALID_ARGUMENT : C3L_PAST_LIMIT,
             "%s is %lld; it must be from 1 to the limit of %lld", name, (long long)size,
             (long long)limit);
}

bool require_settings(c3l_context *context, const replay_policy *rule, replay_settings settings) {
    error *sink = &context->error;
    require_size(sink, "slots", settings.slots, C3L_MAX_SLOTS);
    if (settings.width == 0 && !rule->choose)
        fail(sink, C3L_INVALID_ARGUMENT,
             "width is 0, but the policy \"%s\" chooses by features; give some, or use "
             "\"balanced\" or \"reservoir\"",
             rule->name);
    if (settings.width != 0)
        require_size(sink, "width", settings.width, C3L_MAX_DIMENSION);
    require_size(sink, settings.targets == C3L_LABELS ? "the number of classes" : "outputs",
                 settings.outputs, C3L_MAX_DIMENSION);
    if (settings.targets != C3L_LABELS && settings.targets != C3L_REAL_TARGETS)
        fail(sink, C3L_INVALID_ARGUMENT, "targets must be C3L_LABELS or C3L_REAL_TARGETS");
    if (rule->needs_labels && settings.targets != C3L_LABELS)
        fail(sink, C3L_INVALID_ARGUMENT,
             "the policy \"%s\" needs class labels; for real targets use another, such as "
             "\"trusted\" or \"reservoir\"",
             rule->name);
    return sink->status == C3L_OK;
}

static shape shape_of_part(const c3l_replay *buffer, buffer_part part) {
    int64_t length = buffer->model.outputs + buffer->model.dimension;
    int64_t slots = buffer->settings.slots;
    int64_t order = fewer(slots, buffer->model.dimension);
    scan_kind policy = buffer->policy->scan;
    switch (part) {
    case PART_POINTS:
        return (shape){length, slots};
    case PART_MEMO:
        return buffer->policy->choose ? (shape){0, 0}
                                      : memo_shape_of(buffer->policy, buffer->model, slots);
    case PART_GROUPS:
        return (shape){is_herding(policy) ? slots : 0, 1};
    case PART_VOTERS:
        return (shape){length - first_herded(policy, buffer->model), window_length(policy)};
    case PART_VOTER_NOTES:
        return (shape){window_length(policy), VOTER_NOTES};
    case PART_POSTERIOR:
        return (shape){length + order, order};
    case PART_FACTOR:
        return (shape){order, order};
    default:
        return (shape){buffer->model.outputs + SCAN_ROWS, order};
    }
}

static job memory_for(const c3l_replay *buffer, buffer_part first, buffer_part end) {
    job work = {buffer->settings.slots, buffer->settings.width, 0, 0, NULL, 0};
    for (buffer_part part = first; part < end; part++) {
        shape size = shape_of_part(buffer, part);
        work.doubles += (double)size.rows * (double)size.cols;
    }
    return work;
}

static void discard_parts(backend *be, matrix *parts, buffer_part first, buffer_part end) {
    for (buffer_part part = first; part < end; part++) {
        discard(be, parts[part]);
        parts[part] = no_matrix();
    }
}

static void reserve_parts(c3l_replay *buffer, buffer_part first, buffer_part end) {
    backend *be = buffer->be;
    require_memory(be, memory_for(buffer, first, end));
    for (buffer_part part = first; part < end; part++) {
        shape size = shape_of_part(buffer, part);
        buffer->parts[part] = lasting(be, size.rows, size.cols);
        fill(be, 0, buffer->parts[part]);
    }
    if (failed(be))
        discard_parts(be, buffer->parts, first, end);
}

void reserve_posterior(c3l_replay *buffer) {
    if (!buffer->parts[PART_POSTERIOR].data)
        reserve_parts(buffer, PART_POSTERIOR, PART_COUNT);
}

/* A slot's position and place in the deck take 12 bytes, and a memo and index as many again. */
static void require_host_memory(const c3l_replay *buffer, buffer_part end) {
    backend *cpu = &buffer->be->context->cpu;
    job work = memory_for(buffer, PART_POINTS, buffer->be == cpu ? end : PART_POINTS);
    work.doubles += (buffer->policy->restore ? 3 : 1.5) * (double)buffer->settings.slots;
    require_memory(cpu, work);
}

static void reserve_host_arrays(c3l_context *context, c3l_replay *buffer) {
    size_t slots = (size_t)buffer->settings.slots;
    size_t most = slots + (size_t)buffer->settings.outputs;
    buffer->positions = allocate_object(context, slots * sizeof *buffer->positions);
    buffer->deck = allocate_object(context, slots * sizeof *buffer->deck);
    if (buffer->policy->restore) {
        shape memo = memo_shape_of(buffer->policy, buffer->model, buffer->settings.slots);
        buffer->memo = allocate_object(context, (size_t)memo.rows * sizeof *buffer->memo);
        buffer->index = allocate_object(context, most * sizeof *buffer->index);
    }
    for (size_t slot = 0; buffer->positions && buffer->deck && slot < slots; slot++) {
        buffer->positions[slot] = -1;
        buffer->deck[slot] = (int32_t)slot;
    }
}

c3l_replay *buffer_new_on(backend *be, const replay_policy *rule, replay_settings settings) {
    c3l_context *context = be->context;
    c3l_replay *made = allocate_object(context, sizeof *made);
    if (!made)
        return NULL;
    context_retain(context);
    *made = (c3l_replay){.be = be,
                         .policy = rule,
                         .settings = settings,
                         .model = model_of(settings),
                         .is_fitted = rule->needs_posterior};
    buffer_part end = rule->needs_posterior ? PART_COUNT : PART_POSTERIOR;
    require_host_memory(made, end);
    reserve_parts(made, PART_POINTS, end);
    reserve_host_arrays(context, made);
    return made;
}

c3l_replay *buffer_new(c3l_context *context, const replay_policy *rule, replay_settings settings) {
    backend *be = call_enter(context, (job){settings.slots, settings.width, 0, 0, NULL, 0});
    return be ? buffer_new_on(be, rule, settings) : NULL;
}

bool buffer_expect(c3l_context *context, c3l_replay **replay) {
    if (replay)
        *replay = NULL;
    return call_open(context) == C3L_OK && require_pointer(context, replay, "replay") && replay;
}

c3l_status buffer_deliver(c3l_context *context, c3l_replay *made, c3l_replay **replay) {
    c3l_status status = call_end(context);
    if (status == C3L_OK)
        *replay = made;
    else
        c3l_replay_destroy(made);
    return status;
}

c3l_status c3l_replay_create(c3l_context *context, const char *policy, int64_t slots, int64_t width,
                             c3l_targets targets, int64_t outputs, uint64_t seed,
                             const c3l_options *options, c3l_replay **replay) {
    if (!buffer_expect(context, replay) || !require_pointer(context, policy, "policy"))
        return call_end(context);
    const replay_policy *rule = find_policy(policy, targets);
    if (!rule)
        return fail_unknown_name(
            context, policy,
            "trusted, infors, infogs, reservoir, weighted, balanced, gss or herding");
    bool grows_classes = targets == C3L_LABELS && outputs == 0;
    replay_settings settings = {.slots = slots,
                                .width = width,
                                .targets = targets,
                                .outputs = grows_classes ? 1 : outputs,
                                .seed = seed,
                                .raw_features = (int64_t)option_value(options, OPTION_RAW_FEATURES),
                                .sigma = option_value(options, OPTION_SIGMA),
                                .ridge = option_value(options, OPTION_RIDGE),
                                .eta = option_value(options, OPTION_ETA),
                                .gamma = option_value(options, OPTION_GAMMA)};
    c3l_replay *made =
        require_settings(context, rule, settings) ? buffer_new(context, rule, settings) : NULL;
    if (made)
        made->extras.grows_classes = grows_classes;
    return buffer_deliver(context, made, replay);
}

void c3l_replay_destroy(c3l_replay *replay) {
    if (!replay)
        return;
    discard_parts(replay->be, replay->parts, PART_POINTS, PART_COUNT);
    c3l_context_destroy(replay->be->context);
    free(replay->positions);
    free(replay->deck);
    free(replay->memo);
    free(replay->index);
    free(replay->note);
    free(replay);
}

bool buffer_open(const c3l_replay *buffer) {
    if (buffer && call_open(buffer->be->context) == C3L_OK && buffer->is_damaged)
        fail(buffer->be->error, C3L_DEVICE_FAILURE,
             "an earlier failure left this buffer half updated; load its last checkpoint");
    return buffer && !failed(buffer->be);
}

static void move_to_gpu(c3l_replay *buffer, backend *gpu) {
    matrix moved[PART_COUNT];
    for (buffer_part part = PART_POINTS; part < PART_COUNT; part++) {
        moved[part] = lasting(gpu, buffer->parts[part].rows, buffer->parts[part].cols);
        if (moved[part].data)
            upload(gpu, buffer->parts[part], moved[part]);
    }
    if (failed(gpu)) {
        discard_parts(gpu, moved, PART_POINTS, PART_COUNT);
        return;
    }
    discard_parts(buffer->be, buffer->parts, PART_POINTS, PART_COUNT);
    for (buffer_part part = PART_POINTS; part < PART_COUNT; part++)
        buffer->parts[part] = moved[part];
    buffer->be = gpu;
}

static void require_within_reach(backend *be, c3l_array array) {
    if (!array.data || failed(be))
        return;
    if (array.memory == C3L_CUDA && array.device != be->gpu)
        fail(be->error, C3L_INVALID_ARGUMENT,
             "an array is on GPU %d, but this buffer is not; use a \"cuda:%d\" context",
             array.device, array.device);
    else
        be->ops->replay->check_place(be, array);
}

bool buffer_enter(c3l_replay *buffer, job work) {
    backend *be = buffer->be;
    work.doubles = memory_for(buffer, PART_POINTS, PART_COUNT).doubles;
    if (!failed(be) && be->gpu < 0)
        be = choose_backend(be->context, work);
    if (!be || failed(be))
        return false;
    call_enter_on(be, more(buffer->model.dimension, work.rows));
    for (int i = 0; i < work.array_count; i++)
        require_within_reach(be, work.arrays[i]);
    if (be != buffer->be)
        move_to_gpu(buffer, be);
    return !failed(be);
}

c3l_status buffer_end(const c3l_replay *buffer) {
    return call_end(buffer ? buffer->be->context : NULL);
}
