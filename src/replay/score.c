/* Scores, of candidates and of stored points. They change nothing that a caller can see, though
 * under a policy that does not score, the buffer keeps the posterior that they fit. */
#include "replay/posterior.h"
#include "replay/rows.h"
#include "replay/vectors.h"

#include <string.h>

static const char *const CRITERIA[SCORE_KIND_COUNT] = {
    [SCORE_MIC] = "mic",
    [SCORE_SURPRISE] = "surprise",
    [SCORE_LEARNABILITY] = "learnability",
    [SCORE_INFORMATION_GAIN] = "ig",
    [SCORE_ENTROPY_REDUCTION] = "er",
    [SCORE_PREDICTION_GAIN] = "pg",
};

const char *c3l_replay_criterion_name(int64_t index) {
    return index >= 0 && index < SCORE_KIND_COUNT ? CRITERIA[index] : NULL;
}

static bool take_criterion(const c3l_replay *buffer, const char *name, score_kind *kind) {
    if (!require_pointer(buffer->be->context, name, "criterion"))
        return false;
    for (*kind = SCORE_MIC; *kind < SCORE_KIND_COUNT; ++*kind)
        if (strcmp(name, CRITERIA[*kind]) == 0)
            return true;
    fail_unknown_name(buffer->be->context, name, "mic, surprise, learnability, ig, er or pg");
    return false;
}

static bool take_scores(const c3l_replay *buffer, int64_t length, const char *reason,
                        c3l_array *scores) {
    if (array_as_output_vector(buffer->be->context, "scores", length, reason, 0, scores) &&
        scores->type != C3L_FLOAT64 && scores->type != C3L_FLOAT32)
        fail(buffer->be->error, C3L_INVALID_ARGUMENT,
             "scores is an output, so it must be float64 or float32");
    return !failed(buffer->be);
}

static void score_misfits(const c3l_replay *buffer, score_kind kind, bool is_stored, matrix misfits,
                          matrix scores) {
    if (!failed(buffer->be))
        ops_of(buffer)->score(buffer->be, kind, buffer->model, is_stored, misfits, scores);
}

static void score_rows(const c3l_replay *buffer, score_kind kind, const row_source *source,
                       matrix scores) {
    backend *be = buffer->be;
    int64_t most = ops_of(buffer)->scoring_rows(be, buffer->parts[PART_POINTS].rows);
    replay_rows ws = scratch_rows(buffer, source, most);
    matrix work = scratch(be, buffer->parts[PART_FACTOR].rows, ws.points.cols);
    matrix all_misfits = scratch(be, buffer->model.outputs + 1, ws.points.cols);
    for (int64_t first = 0; first < source->count && !failed(be); first += most) {
        if (first > 0)
            report_progress(be, "score", (double)first / (double)source->count);
        replay_rows rows = load_rows(buffer, source, first, ws);
        matrix misfits = columns(all_misfits, 0, rows.points.cols);
        measure_candidates(buffer, rows, work, misfits);
        score_misfits(buffer, kind, false, misfits, block(scores, first, 0, misfits.cols, 1));
    }
}

/* Enters the device with a posterior, and returns room for the scores, or else an empty matrix. */
static matrix begin_scoring(c3l_replay *buffer, const c3l_array *arrays, int array_count) {
    int64_t count = arrays[0].shape[0];
    job work = {count,  buffer->model.width, (double)count * flops_of_candidate(buffer), 0,
                arrays, array_count};
    if (!buffer_enter(buffer, work) || count == 0)
        return no_matrix();
    if (!buffer->is_fitted)
        fit_posterior(buffer);
    matrix ws = scratch(buffer->be, count, 1);
    return failed(buffer->be) ? no_matrix() : ws;
}

static c3l_status end_scoring(const c3l_replay *buffer, matrix found, c3l_array scores) {
    if (found.data && !failed(buffer->be))
        buffer->be->ops->store(buffer->be, found, scores);
    return buffer_end(buffer);
}

c3l_status c3l_replay_score(const c3l_replay *replay, const char *criterion, c3l_array features,
                            c3l_array targets, c3l_array scores) {
    score_kind kind = SCORE_MIC;
    row_source source;
    if (!buffer_open(replay) || !take_criterion(replay, criterion, &kind) ||
        !take_features(replay, features, true, &source) ||
        !take_targets(replay, targets, &source) ||
        !take_scores(replay, source.count, "one for each row of features", &scores))
        return buffer_end(replay);
    c3l_array arrays[] = {scores, source.features, source.labels, source.targets};
    matrix found = begin_scoring((c3l_replay *)replay, arrays, 4);
    if (found.data)
        score_rows(replay, kind, &source, found);
    return end_scoring(replay, found, scores);
}

c3l_status c3l_replay_score_stored(const c3l_replay *replay, const char *criterion,
                                   c3l_array scores) {
    score_kind kind = SCORE_MIC;
    if (!buffer_open(replay) || !take_criterion(replay, criterion, &kind) ||
        !take_scores(replay, replay->counts.stored, "one for each stored point", &scores))
        return buffer_end(replay);
    matrix found = begin_scoring((c3l_replay *)replay, &scores, 1);
    if (found.data) {
        matrix misfits = scratch(replay->be, replay->model.outputs + 1, found.rows);
        measure_stored(replay, misfits);
        score_misfits(replay, kind, true, misfits, found);
    }
    return end_scoring(replay, found, scores);
}
