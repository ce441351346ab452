/* A buffer as bytes. docs/formats.md specifies the format. */
#include "core/checksum.h"
#include "core/options.h"
#include "replay/posterior.h"

#include <stdlib.h>
#include <string.h>

enum { FORMAT_VERSION = 2 };

static const char MAGIC[8] = {'c', '3', 'l', 'r', 'e', 'p', 'l', 'y'};

typedef struct checkpoint_header {
    char magic[8];
    uint64_t version, size;
    char policy[16];
    replay_settings settings;
    stream_counts counts;
    int64_t admissions, samples, note_size;
    replay_extras extras; /* from version 2 */
} checkpoint_header;

_Static_assert(offsetof(checkpoint_header, extras) == 208 && sizeof(checkpoint_header) == 280,
               "the header's layout is part of the format");
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "checkpoints are little-endian");

/* After the header and the positions come these matrices, then the note and the checksum. */
enum { SECTION_POINTS = 0, SECTION_CELLS = 3, SECTION_COUNT = 6 };
static const buffer_part SECTIONS[SECTION_COUNT] = {PART_POINTS, PART_MEMO,   PART_POSTERIOR,
                                                    PART_GROUPS, PART_VOTERS, PART_VOTER_NOTES};

static int64_t header_size(uint64_t version) {
    return version < 2 ? offsetof(checkpoint_header, extras) : sizeof(checkpoint_header);
}

typedef struct layout {
    shape shapes[SECTION_COUNT];
    int64_t starts[SECTION_COUNT], note, size;
} layout;

static layout layout_of(const replay_policy *rule, const checkpoint_header *header) {
    linear_model model = model_of(header->settings);
    int64_t stored = header->counts.stored;
    int64_t length = model.outputs + model.dimension;
    int64_t voters = voters_held(rule, header->extras.trust);
    layout plan = {.shapes = {{length, stored},
                              memo_shape_of(rule, model, header->settings.slots),
                              posterior_shape(model, rule->needs_posterior ? stored : 0),
                              {rule->scan == SCAN_CELLS ? stored : 0, 1},
                              {length - first_herded(rule->scan, model), voters},
                              {voters, VOTER_NOTES}},
                   .note = header_size(header->version) + stored * (int64_t)sizeof(int64_t)};
    for (int i = 0; i < SECTION_COUNT; i++) {
        plan.starts[i] = plan.note;
        plan.note += plan.shapes[i].rows * plan.shapes[i].cols * (int64_t)sizeof(double);
    }
    plan.size = plan.note + header->note_size + (int64_t)sizeof(uint32_t);
    return plan;
}

/* Copies the matrices between a buffer and an aligned image of its checkpoint. */
static void move_sections(const c3l_replay *buffer, layout plan, unsigned char *image,
                          bool is_saving) {
    for (int i = 0; i < SECTION_COUNT; i++) {
        shape size = plan.shapes[i];
        matrix saved =
            column_major((double *)(image + plan.starts[i]), size.rows, size.cols, size.rows);
        bool is_on_host = SECTIONS[i] == PART_MEMO && buffer->memo;
        backend *be = is_on_host ? &buffer->be->context->cpu : buffer->be;
        matrix held = is_on_host ? column_major(buffer->memo, size.rows, 1, size.rows)
                                 : block(buffer->parts[SECTIONS[i]], 0, 0, size.rows, size.cols);
        if (!is_empty(held) && is_saving)
            download(be, held, saved);
        else if (!is_empty(held))
            upload(be, saved, held);
    }
}

static checkpoint_header header_of(const c3l_replay *buffer) {
    checkpoint_header header = {.version = FORMAT_VERSION,
                                .settings = buffer->settings,
                                .counts = buffer->counts,
                                .admissions = buffer->admissions,
                                .samples = buffer->samples,
                                .note_size = buffer->note_size,
                                .extras = buffer->extras};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    (void)snprintf(header.policy, sizeof header.policy, "%s", buffer->policy->name);
    if (!buffer->policy->needs_posterior)
        header.counts.swaps = 0;
    header.size = (uint64_t)layout_of(buffer->policy, &header).size;
    return header;
}

static void write_image(const c3l_replay *buffer, checkpoint_header header, unsigned char *image) {
    layout plan = layout_of(buffer->policy, &header);
    memcpy(image, &header, sizeof header);
    memcpy(image + sizeof header, buffer->positions,
           (size_t)header.counts.stored * sizeof(int64_t));
    move_sections(buffer, plan, image, true);
    if (buffer->note)
        memcpy(image + plan.note, buffer->note, (size_t)buffer->note_size);
    uint32_t sum = checksum(image, plan.size - (int64_t)sizeof sum);
    memcpy(image + plan.size - sizeof sum, &sum, sizeof sum);
}

c3l_status c3l_replay_save(const c3l_replay *replay, void *bytes, int64_t capacity, int64_t *size) {
    if (!buffer_open(replay) || !require_pointer(replay->be->context, size, "size"))
        return buffer_end(replay);
    checkpoint_header header = header_of(replay);
    *size = (int64_t)header.size;
    if (!bytes)
        return C3L_OK;
    if (capacity < *size)
        return fail(replay->be->error, C3L_INVALID_ARGUMENT,
                    "the checkpoint needs %lld bytes, but the capacity is %lld", (long long)*size,
                    (long long)capacity);
    /* The caller's bytes may hold the last checkpoint, which a failure must leave whole. */
    call_enter_on(replay->be, replay->model.dimension);
    unsigned char *image = allocate_object(replay->be->context, header.size);
    if (image)
        write_image(replay, header, image);
    c3l_status status = buffer_end(replay);
    if (image && status == C3L_OK)
        memcpy(bytes, image, header.size);
    free(image);
    return status;
}

/* Whether the bytes are those that some save wrote. */
static bool read_header(error *sink, const unsigned char *bytes, int64_t size,
                        checkpoint_header *header) {
    uint32_t sum = 0;
    memcpy(header, bytes, (size_t)fewer(size, header_size(1)));
    memcpy(header, bytes, (size_t)fewer(size, header_size(header->version)));
    bool has_frame = size >= header_size(header->version) + (int64_t)sizeof sum;
    if (has_frame)
        memcpy(&sum, bytes + size - sizeof sum, sizeof sum);
    if (memcmp(header->magic, MAGIC, (size_t)fewer(size, sizeof MAGIC)) != 0)
        fail(sink, C3L_INVALID_DATA, "this is not a checkpoint of a replay buffer");
    else if (header->version > FORMAT_VERSION)
        fail(sink, C3L_INVALID_DATA,
             "the checkpoint has format version %llu, and this c3l reads up to version %d; use a "
             "newer c3l",
             (unsigned long long)header->version, FORMAT_VERSION);
    else if (!has_frame || header->size > (uint64_t)size)
        fail(sink, C3L_INVALID_DATA,
             "the checkpoint is truncated: it ends after %lld bytes; use an earlier copy",
             (long long)size);
    else if (header->size != (uint64_t)size || sum != checksum(bytes, size - (int64_t)sizeof sum))
        fail(sink, C3L_INVALID_DATA,
             "the checkpoint is damaged: its checksum does not match; use an earlier copy");
    return sink->status == C3L_OK;
}

static void refuse_contents(c3l_context *context) {
    call_open(context);
    fail(&context->error, C3L_INVALID_DATA,
         "the checkpoint is damaged: its contents contradict each other; use an earlier copy");
}

static bool is_count(int64_t count, int64_t most) {
    return count >= 0 && count <= most;
}

static bool is_amount(double amount) {
    return amount >= 0 && amount < HUGE_VAL;
}

static bool has_sound_extras(const replay_policy *rule, const checkpoint_header *header) {
    replay_extras extras = header->extras;
    trust_counts trust = extras.trust;
    bool may_have_unit = rule->scan == SCAN_INFOGS && extras.feature_unit > LEAST_FEATURE_UNIT;
    return is_count(trust.entered, header->counts.seen) && is_count(trust.cells, CELLS) &&
           is_amount(trust.credit) && isfinite(trust.spread) && is_amount(trust.spread_mass) &&
           is_amount(trust.level) && is_amount(extras.feature_unit) &&
           (may_have_unit || extras.feature_unit == 0) &&
           is_count(extras.grows_classes, header->settings.targets == C3L_LABELS) &&
           is_count(extras.lacks_features, rule->choose != NULL);
}

/* Version 1 knew no resizing, so its buffers are as full as they can be. */
static bool is_consistent(const replay_policy *rule, const checkpoint_header *header) {
    const int64_t exact = (int64_t)1 << 53;
    replay_settings settings = header->settings;
    stream_counts counts = header->counts;
    int64_t most_stored = fewer(counts.seen, settings.slots);
    return header->version > 0 && has_sound_extras(rule, header) &&
           is_count(settings.raw_features, 1) && option_is_in_range(OPTION_SIGMA, settings.sigma) &&
           option_is_in_range(OPTION_RIDGE, settings.ridge) &&
           option_is_in_range(OPTION_ETA, settings.eta) &&
           option_is_in_range(OPTION_GAMMA, settings.gamma) && is_count(counts.seen, exact) &&
           is_count(counts.stored, most_stored) &&
           (header->version > 1 || counts.stored == most_stored) &&
           is_count(counts.passed, counts.seen) && is_count(counts.swaps, exact) &&
           (rule->scan != SCAN_INFORS || counts.passed >= counts.stored) &&
           is_count(header->admissions, counts.seen) && is_count(header->samples, INT64_MAX / 2) &&
           is_count(header->note_size, (int64_t)header->size) &&
           layout_of(rule, header).size == (int64_t)header->size;
}

/* Whether an offer would have let the points in, give or take another device's round-off. */
static bool has_admissible_points(const c3l_replay *buffer) {
    double entry = largest_magnitude(buffer->be, buffer->parts[PART_POINTS]);
    return entry * entry <= 2 * LARGEST_SQUARES &&
           (!buffer->policy->needs_posterior ||
            largest_stored_squares(buffer) <= 2 * largest_scored_squares(buffer));
}

/* The scans and the policies index memory by what they find in these. */
static bool has_sound_contents(c3l_replay *buffer) {
    for (buffer_part part = PART_MEMO; part <= PART_POSTERIOR; part++)
        if (!isfinite(largest_magnitude(buffer->be, buffer->parts[part])))
            return false;
    for (int64_t slot = 0; slot < buffer->counts.stored; slot++)
        if (!is_count(buffer->positions[slot], buffer->counts.seen - 1))
            return false;
    return has_admissible_points(buffer) &&
           (!buffer->policy->restore || buffer->policy->restore(buffer));
}

static double label_of(const double *targets, int64_t classes) {
    int64_t label = 0;
    while (label < classes - 1 && targets[label] == 0)
        label++;
    return (double)label;
}

/* Cells are saved, and must be in range. Classes are read off the points, whose image is spent. */
static bool read_groups(c3l_replay *buffer, layout plan, unsigned char *image) {
    int64_t stored = buffer->counts.stored;
    double *points = (double *)(image + plan.starts[SECTION_POINTS]);
    const double *cells = (const double *)(image + plan.starts[SECTION_CELLS]);
    for (int64_t slot = 0; slot < plan.shapes[SECTION_CELLS].rows; slot++)
        if (!is_label(cells[slot], CELLS))
            return false;
    if (!is_herding(buffer->policy->scan) || buffer->policy->scan == SCAN_CELLS || stored == 0)
        return true;
    for (int64_t slot = 0; slot < stored; slot++)
        points[slot] =
            label_of(points + slot * plan.shapes[SECTION_POINTS].rows, buffer->model.outputs);
    upload(buffer->be, column_major(points, stored, 1, stored),
           top_rows(buffer->parts[PART_GROUPS], stored));
    return true;
}

static void read_image(c3l_replay *buffer, const checkpoint_header *header, unsigned char *image) {
    layout plan = layout_of(buffer->policy, header);
    buffer->counts = header->counts;
    buffer->admissions = header->admissions;
    buffer->samples = header->samples;
    buffer->extras = header->extras;
    /* Version 1 stored the points of "infogs" in the caller's unit. */
    bool has_old_points = header->version == 1 && header->counts.stored > 0;
    set_feature_unit(buffer, has_old_points && buffer->policy->scan == SCAN_INFOGS
                                 ? 1
                                 : header->extras.feature_unit);
    memcpy(buffer->positions, image + header_size(header->version),
           (size_t)header->counts.stored * sizeof(int64_t));
    move_sections(buffer, plan, image, false);
    replace_note(buffer, image + plan.note, header->note_size);
    if (!(read_groups(buffer, plan, image) && has_sound_contents(buffer)) && !failed(buffer->be))
        refuse_contents(buffer->be->context);
}

c3l_status c3l_replay_load(c3l_context *context, const void *bytes, int64_t size,
                           c3l_replay **replay) {
    checkpoint_header header = {.version = 0};
    if (!buffer_expect(context, replay) ||
        (size > 0 && !require_pointer(context, bytes, "bytes")) ||
        !read_header(&context->error, size > 0 ? bytes : "", more(size, 0), &header))
        return call_end(context);
    header.policy[sizeof header.policy - 1] = '\0';
    const replay_policy *rule = find_policy(header.policy, header.settings.targets);
    if (!rule || !require_settings(context, rule, header.settings) ||
        !is_consistent(rule, &header)) {
        refuse_contents(context);
        return call_end(context);
    }
    c3l_replay *made = buffer_new(context, rule, header.settings);
    unsigned char *image = allocate_object(context, header.size);
    if (image)
        read_image(made, &header, memcpy(image, bytes, header.size));
    free(image);
    return buffer_deliver(context, made, replay);
}
