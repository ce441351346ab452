#include "replay/scanner.h"

#include "replay/posterior.h"

static matrix scratch_vectors(const c3l_replay *buffer) {
    linear_model model = buffer->model;
    scan_kind policy = buffer->policy->scan;
    int64_t length = more(model.outputs + 2 * model.dimension, LABEL_WINDOW);
    length = more(length, is_herding(policy) ? herd_length(policy, model) : 0);
    length = more(length, policy == SCAN_INFOGS ? buffer->settings.slots : 0);
    return scratch(buffer->be, length, SCAN_VECTORS);
}

/* The root mean square of the first tile's features, or 0 if that is too small to divide by. */
static double measure_unit(const scanner *reader) {
    const c3l_replay *buffer = reader->buffer;
    linear_model model = buffer->model;
    row_source unscored = *reader->source;
    unscored.will_score = false;
    matrix points = load_rows(buffer, &unscored, 0, reader->ws).points;
    double size = norm(buffer->be, block(points, model.outputs, 0, model.width, points.cols));
    double unit = size / model.scale / sqrt((double)(model.width * points.cols));
    return unit > LEAST_FEATURE_UNIT ? unit : 0;
}

static void check_every_row(scanner *reader) {
    c3l_replay *buffer = reader->buffer;
    bool needs_unit = buffer->policy->scan == SCAN_INFOGS && buffer->extras.feature_unit == 0 &&
                      !buffer->settings.raw_features && reader->source->count > 0;
    if (needs_unit)
        set_feature_unit(buffer, measure_unit(reader));
    for (int64_t first = 0; first < reader->source->count && !failed(buffer->be);
         first += SCAN_ROWS)
        scanner_seek(reader, first);
    if (needs_unit && failed(buffer->be))
        set_feature_unit(buffer, 0);
}

bool scanner_open(c3l_replay *buffer, const row_source *source, scanner *reader) {
    backend *be = buffer->be;
    int64_t rows = fewer(source->count, SCAN_ROWS);
    int64_t window = window_length(buffer->policy->scan);
    *reader = (scanner){.buffer = buffer,
                        .source = source,
                        .ws = scratch_rows(buffer, source, SCAN_ROWS),
                        .first = -1,
                        .vectors = scratch_vectors(buffer),
                        .members = scratch_like(be, buffer->parts[PART_GROUPS])};
    if (buffer->policy->needs_posterior) {
        reader->products = scratch(be, buffer->parts[PART_FACTOR].rows, rows);
        reader->misfits = scratch(be, buffer->model.outputs + 1, rows);
    } else if (window > 0) {
        reader->products = scratch(be, window + rows, rows);
    }
    check_every_row(reader);
    return !failed(be);
}

c3l_status scanner_close(scanner *reader) {
    c3l_replay *buffer = reader->buffer;
    if (buffer->policy->needs_posterior && !buffer->is_fitted)
        fit_posterior(buffer);
    c3l_status status = buffer_end(buffer);
    buffer->is_damaged = status != C3L_OK;
    return status;
}

void scanner_seek(scanner *reader, int64_t first) {
    if (first != reader->first)
        reader->rows = load_rows(reader->buffer, reader->source, first, reader->ws);
    reader->first = first;
}

static panel panel_of(matrix A) {
    return (panel){A.data, A.col_step};
}

static scan_job job_for(const scanner *reader, scan_kind kind) {
    const c3l_replay *buffer = reader->buffer;
    scan_kind own = buffer->policy->scan;
    matrix memo = buffer->parts[PART_MEMO];
    return (scan_job){.kind = kind,
                      .policy = own,
                      .model = buffer->model,
                      .slots = buffer->settings.slots,
                      .seed = buffer->settings.seed,
                      .gamma = buffer->settings.gamma,
                      .largest_squares = largest_scored_squares(buffer),
                      .points = panel_of(buffer->parts[PART_POINTS]),
                      .posterior = panel_of(buffer->parts[PART_POSTERIOR]),
                      .stored_misfits = panel_of(own == SCAN_INFOGS ? memo : no_matrix()),
                      .herds = panel_of(is_herding(own) ? memo : no_matrix()),
                      .voters = panel_of(buffer->parts[PART_VOTERS]),
                      .voter_notes = panel_of(buffer->parts[PART_VOTER_NOTES]),
                      .groups = buffer->parts[PART_GROUPS].data,
                      .similarities = own == SCAN_GSS ? memo.data : NULL,
                      .rows = reader->rows.points.cols,
                      .candidates = panel_of(reader->rows.points),
                      .misfits = panel_of(reader->misfits),
                      .products = panel_of(reader->products),
                      .squares = reader->rows.squares.data,
                      .labels = reader->rows.labels.data,
                      .work = panel_of(reader->vectors),
                      .members = reader->members.data};
}

/* Gives the rows from `first` on their misfits, under a posterior that is up to date. */
static void measure_open_rows(const scanner *reader, int64_t first) {
    if (!reader->buffer->is_fitted)
        fit_posterior(reader->buffer);
    int64_t count = reader->rows.points.cols - first;
    tile_rows open = {.points = columns(reader->rows.points, first, count),
                      .squares = block(reader->rows.squares, first, 0, count, 1)};
    measure_candidates(reader->buffer, open, reader->products,
                       columns(reader->misfits, first, count));
}

/* All that the tile's votes need of products: [V, X]' X, for the voters V and the rows X. */
static void multiply_with_voters(const scanner *reader) {
    const c3l_replay *buffer = reader->buffer;
    int64_t d = buffer->model.dimension;
    matrix voters = buffer->parts[PART_VOTERS];
    matrix V =
        block(voters, voters.rows - d, 0, d, voters_held(buffer->policy, buffer->extras.trust));
    matrix X = block(reader->rows.points, buffer->model.outputs, 0, d, reader->rows.points.cols);
    gemm(buffer->be, 1, transposed(V), X, 0, block(reader->products, 0, 0, V.cols, X.cols));
    gemm_symmetric(buffer->be, 1, transposed(X), X, 0,
                   block(reader->products, voters.cols, 0, X.cols, X.cols));
}

static scan_ledger ledger_of(const c3l_replay *buffer) {
    return (scan_ledger){.counts = buffer->counts, .trust = buffer->extras.trust};
}

void scanner_run(scanner *reader, scan_kind kind, double *slots) {
    c3l_replay *buffer = reader->buffer;
    backend *be = buffer->be;
    scan_job work = job_for(reader, kind);
    scan_ledger ledger = ledger_of(buffer);
    for (int64_t row = 0; row < work.rows; row++)
        ledger.slots[row] =
            kind == SCAN_PUT || kind == SCAN_REFRESH ? (int32_t)slots[row] : NO_SLOT;
    while (ledger.decided < work.rows) {
        if (kind == SCAN_INFORS || kind == SCAN_INFOGS)
            measure_open_rows(reader, ledger.decided);
        if (kind == SCAN_TRUSTED || kind == SCAN_CELLS)
            multiply_with_voters(reader);
        ledger.counts = buffer->counts;
        ledger.is_stale = !buffer->is_fitted;
        if (!failed(be))
            ops_of(buffer)->scan(be, &work, &ledger);
        if (failed(be))
            return;
        buffer->counts = ledger.counts;
        buffer->extras.trust = ledger.trust;
        buffer->is_fitted = !ledger.is_stale;
    }
    for (int64_t row = 0; row < work.rows; row++)
        slots[row] = ledger.slots[row];
}

void scan_evictions_of(c3l_replay *buffer, matrix herds, int64_t count, double *slots) {
    backend *be = buffer->be;
    scanner reader = {.buffer = buffer,
                      .vectors = scratch_vectors(buffer),
                      .members = scratch_like(be, buffer->parts[PART_GROUPS])};
    scan_job work = job_for(&reader, SCAN_EVICT);
    work.herds = panel_of(herds);
    work.groups = scratch_copy(be, buffer->parts[PART_GROUPS]).data;
    for (int64_t first = 0; first < count && !failed(be); first += SCAN_ROWS) {
        scan_ledger ledger = ledger_of(buffer);
        ledger.is_stale = true;
        work.rows = fewer(SCAN_ROWS, count - first);
        ops_of(buffer)->scan(be, &work, &ledger);
        for (int64_t row = 0; row < work.rows; row++)
            slots[first + row] = ledger.slots[row];
    }
}

void expect_changes(c3l_replay *buffer, const double *slots, int64_t count) {
    int64_t changes = 0;
    for (int64_t row = 0; row < count; row++)
        changes += slots[row] != NO_SLOT;
    if (changes > (buffer->counts.stored + buffer->model.dimension) / 8)
        buffer->is_fitted = false;
}
