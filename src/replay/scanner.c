#include "replay/scanner.h"

#include "replay/posterior.h"

bool scanner_open(c3l_replay *buffer, const row_source *source, scanner *reader) {
    backend *be = buffer->be;
    linear_model model = buffer->model;
    int64_t rows = fewer(source->count, SCAN_ROWS);
    int64_t length = more(model.outputs + 2 * model.dimension, SCAN_ROWS);
    if (!buffer->policy->choose)
        length = more(length, buffer->settings.slots);
    *reader = (scanner){.buffer = buffer,
                        .source = source,
                        .ws = scratch_rows(buffer, source, SCAN_ROWS),
                        .first = -1,
                        .vectors = scratch(be, length, SCAN_VECTORS)};
    if (buffer->policy->needs_posterior) {
        reader->products = scratch(be, buffer->parts[PART_FACTOR].rows, rows);
        reader->misfits = scratch(be, model.outputs + 1, rows);
    }
    for (int64_t first = 0; first < source->count && !failed(be); first += SCAN_ROWS)
        scanner_seek(reader, first);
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
                      .model = buffer->model,
                      .slots = buffer->settings.slots,
                      .seed = buffer->settings.seed,
                      .gamma = buffer->settings.gamma,
                      .largest_squares = largest_scored_squares(buffer),
                      .points = panel_of(buffer->parts[PART_POINTS]),
                      .posterior = panel_of(buffer->parts[PART_POSTERIOR]),
                      .stored_misfits = panel_of(own == SCAN_INFOGS ? memo : no_matrix()),
                      .herds = panel_of(own == SCAN_HERDING ? memo : no_matrix()),
                      .similarities = own == SCAN_GSS ? memo.data : NULL,
                      .rows = reader->rows.points.cols,
                      .candidates = panel_of(reader->rows.points),
                      .misfits = panel_of(reader->misfits),
                      .squares = reader->rows.squares.data,
                      .labels = reader->rows.labels.data,
                      .work = panel_of(reader->vectors)};
}

/* Gives the rows from `first` on their misfits, under a posterior that is up to date. */
static void measure_open_rows(const scanner *reader, int64_t first) {
    if (!reader->buffer->is_fitted)
        fit_posterior(reader->buffer);
    int64_t count = reader->rows.points.cols - first;
    replay_rows open = {.points = columns(reader->rows.points, first, count),
                        .squares = block(reader->rows.squares, first, 0, count, 1)};
    measure_candidates(reader->buffer, open, reader->products,
                       columns(reader->misfits, first, count));
}

void scanner_run(scanner *reader, scan_kind kind, double *slots) {
    c3l_replay *buffer = reader->buffer;
    backend *be = buffer->be;
    scan_job work = job_for(reader, kind);
    scan_ledger ledger = {.decided = 0};
    for (int64_t row = 0; row < work.rows; row++)
        ledger.slots[row] =
            kind == SCAN_PUT || kind == SCAN_REFRESH ? (int32_t)slots[row] : NO_SLOT;
    while (ledger.decided < work.rows) {
        if (kind == SCAN_INFORS || kind == SCAN_INFOGS)
            measure_open_rows(reader, ledger.decided);
        ledger.counts = buffer->counts;
        ledger.is_stale = !buffer->is_fitted;
        if (!failed(be))
            ops_of(buffer)->scan(be, &work, &ledger);
        if (failed(be))
            return;
        buffer->counts = ledger.counts;
        buffer->is_fitted = !ledger.is_stale;
    }
    for (int64_t row = 0; row < work.rows; row++)
        slots[row] = ledger.slots[row];
}

void expect_changes(c3l_replay *buffer, const double *slots, int64_t count) {
    int64_t changes = 0;
    for (int64_t row = 0; row < count; row++)
        changes += slots[row] != NO_SLOT;
    if (changes > (buffer->counts.stored + buffer->model.dimension) / 8)
        buffer->is_fitted = false;
}
