#include "harness.h"

#include "backend/device.h"

#include <stdlib.h>
#include <string.h>

const tuning DEFAULTS = {0.3, 0.1, 1, 0, false};

static c3l_replay *buffers[512];
static size_t buffer_count;

void open_device(void) {
    assert_done(c3l_context_create(device_under_test().name, &context));
}

/* The context goes first, which its buffers must survive. */
void close_device(void) {
    close_context();
    while (buffer_count > 0)
        c3l_replay_destroy(buffers[--buffer_count]);
}

static c3l_replay *kept(c3l_replay *buffer) {
    cr_assert_lt(buffer_count, sizeof buffers / sizeof(c3l_replay *));
    return buffers[buffer_count++] = buffer;
}

bool is_on_cpu(void) {
    return !device_under_test().copy_in;
}

int64_t sized(int64_t on_cpu, int64_t on_cuda) {
    return is_on_cpu() ? on_cpu : on_cuda;
}

c3l_memory device_memory(void) {
    return is_on_cpu() ? C3L_HOST : C3L_CUDA;
}

static dense random_weights(int64_t rows, uint64_t *seed) {
    dense weights = dense_zeros(rows, 1);
    for (int64_t i = 0; i < rows; i++)
        weights.at[i] = 3 * random_uniform(seed);
    return weights;
}

examples labelled_stream(int64_t rows, int64_t width, int64_t classes, uint64_t seed) {
    dense centres = dense_gaussian(classes, width, &seed);
    examples made = {dense_gaussian(rows, width, &seed), dense_zeros(rows, 1),
                     random_weights(rows, &seed), C3L_LABELS, classes};
    for (int64_t i = 0; i < rows; i++) {
        double time = 0.7 * (double)i / (double)rows + 0.3 * random_uniform(&seed);
        int64_t label = (int64_t)(time * time * (double)classes);
        made.y.at[i] = (double)label;
        for (int64_t j = 0; j < width; j++)
            AT(made.X, i, j) += AT(centres, label, j);
    }
    return made;
}

examples regression_stream(int64_t rows, int64_t width, int64_t outputs, uint64_t seed) {
    dense X = dense_gaussian(rows, width, &seed);
    dense signal = dense_product(X, dense_gaussian(width, outputs, &seed));
    dense y = dense_sum(dense_gaussian(rows, outputs, &seed), 1 / sqrt((double)width), signal);
    return (examples){X, y, random_weights(rows, &seed), C3L_REAL_TARGETS, outputs};
}

static dense some_rows(dense A, int64_t first, int64_t count) {
    return (dense){A.at + first * A.cols, count, A.cols};
}

examples stream_part(examples all, int64_t first, int64_t count) {
    return (examples){some_rows(all.X, first, count), some_rows(all.y, first, count),
                      some_rows(all.weights, first, count), all.targets, all.outputs};
}

static dense rows_at(dense A, dense positions) {
    dense picked = dense_zeros(positions.rows, A.cols);
    for (picked.rows = 0; picked.rows < positions.rows && positions.at[picked.rows] >= 0;
         picked.rows++)
        memcpy(&AT(picked, picked.rows, 0), &AT(A, (int64_t)positions.at[picked.rows], 0),
               (size_t)A.cols * sizeof(double));
    return picked;
}

examples stream_at(examples all, dense positions) {
    return (examples){rows_at(all.X, positions), rows_at(all.y, positions),
                      rows_at(all.weights, positions), all.targets, all.outputs};
}

c3l_replay *tuned_buffer(c3l_context *owner, const char *policy, int64_t slots, examples like,
                         uint64_t seed, tuning options) {
    c3l_options *set = NULL;
    assert_done(c3l_options_create(owner, &set));
    assert_done(c3l_options_set_number(set, "sigma", options.sigma));
    assert_done(c3l_options_set_number(set, "ridge", options.ridge));
    assert_done(c3l_options_set_number(set, "eta", options.eta));
    assert_done(c3l_options_set_number(set, "gamma", options.gamma));
    assert_done(c3l_options_set_number(set, "raw_features", options.raw_features));
    c3l_replay *buffer = NULL;
    assert_done(c3l_replay_create(owner, policy, slots, like.X.cols, like.targets, like.outputs,
                                  seed, set, &buffer));
    c3l_options_destroy(set);
    return kept(buffer);
}

c3l_replay *buffer_for(const char *policy, int64_t slots, examples like) {
    c3l_replay *buffer = NULL;
    assert_done(c3l_replay_create(context, policy, slots, like.X.cols, like.targets, like.outputs,
                                  0, NULL, &buffer));
    return kept(buffer);
}

c3l_array weights_for(const c3l_replay *buffer, examples rows) {
    const char *policy = NULL;
    assert_done(c3l_replay_get_text(buffer, "policy", &policy));
    return strcmp(policy, "weighted") == 0 ? dense_view(rows.weights) : c3l_array_none();
}

c3l_status try_offer(c3l_replay *buffer, examples rows, c3l_array slots) {
    return c3l_replay_offer(buffer, dense_view(rows.X), dense_view(rows.y),
                            weights_for(buffer, rows), slots);
}

/* As a caller would keep its payload. */
void offer_all(c3l_replay *buffer, examples rows, int64_t batch) {
    dense payload = positions_of(buffer);
    dense slots = dense_zeros(batch, 1);
    double start = (double)number_of(buffer, "seen");
    int64_t repeats = 0;
    for (int64_t first = 0; first < rows.X.rows; first += batch) {
        slots.rows = rows.X.rows - first < batch ? rows.X.rows - first : batch;
        assert_done(try_offer(buffer, stream_part(rows, first, slots.rows), dense_view(slots)));
        for (int64_t i = 0; i < slots.rows; i++) {
            if (slots.at[i] == -1)
                continue;
            repeats += payload.at[(int64_t)slots.at[i]] >= start + (double)first;
            payload.at[(int64_t)slots.at[i]] = start + (double)(first + i);
        }
    }
    cr_assert_eq(repeats, 0, "a slot came twice in a batch");
    cr_assert_eq(worst_error(positions_of(buffer), payload), 0);
}

int64_t number_of(const c3l_replay *buffer, const char *name) {
    double value = 0;
    assert_done(c3l_replay_get_number(buffer, name, &value));
    return (int64_t)value;
}

static dense array_of(const c3l_replay *buffer, const char *name, const char *length) {
    dense values = dense_zeros(number_of(buffer, length), 1);
    assert_done(c3l_replay_get_array(buffer, name, dense_view(values)));
    return values;
}

dense positions_of(const c3l_replay *buffer) {
    return array_of(buffer, "positions", "slots");
}

bool holds(const c3l_replay *buffer, const double *positions) {
    dense held = positions_of(buffer);
    int64_t matches = 0;
    for (int64_t i = 0; i < held.rows * held.rows; i++)
        matches += held.at[i / held.rows] == positions[i % held.rows];
    return matches == held.rows;
}

dense class_counts_of(const c3l_replay *buffer) {
    return array_of(buffer, "class_counts", "outputs");
}

dense scores_of(const c3l_replay *buffer, const char *criterion, examples rows) {
    dense scores = dense_zeros(rows.X.rows, 1);
    assert_done(c3l_replay_score(buffer, criterion, dense_view(rows.X), dense_view(rows.y),
                                 dense_view(scores)));
    return scores;
}

dense stored_scores_of(const c3l_replay *buffer, const char *criterion) {
    dense scores = dense_zeros(number_of(buffer, "stored"), 1);
    assert_done(c3l_replay_score_stored(buffer, criterion, dense_view(scores)));
    return scores;
}

double worst_error(dense found, dense expected) {
    cr_assert(found.rows == expected.rows && found.cols == expected.cols);
    double worst = 0;
    for (int64_t i = 0; i < found.rows * found.cols; i++) {
        double error = fabs(found.at[i] - expected.at[i]) / fmax(1, fabs(expected.at[i]));
        worst = isnan(error) ? INFINITY : fmax(worst, error);
    }
    return worst;
}

/* At an odd address, as bytes may be. */
checkpoint checkpoint_of(const c3l_replay *buffer) {
    checkpoint saved = {NULL, 0};
    assert_done(c3l_replay_save(buffer, NULL, 0, &saved.size));
    saved.bytes = (unsigned char *)dense_zeros(saved.size / 8 + 2, 1).at + 1;
    assert_done(c3l_replay_save(buffer, saved.bytes, saved.size, &saved.size));
    return saved;
}

c3l_replay *loaded(c3l_context *owner, checkpoint saved) {
    c3l_replay *buffer = NULL;
    c3l_status status = c3l_replay_load(owner, saved.bytes, saved.size, &buffer);
    cr_assert_eq(status, C3L_OK, "%s", c3l_context_message(owner));
    return kept(buffer);
}

bool same_bytes(checkpoint a, checkpoint b) {
    return a.size == b.size && memcmp(a.bytes, b.bytes, (size_t)a.size) == 0;
}
