/* The operations of core/replay_ops.h. */
#include "backend/cuda/operations.h"
#include "core/replay_ops.h"
#include "kernels/cuda/replay_launchers.h"

/* Enough for the products to fill the GPU, and to hide the wait for each tile's check. A power of
 * two leaves no sliver of the usual batches. */
static int64_t scoring_rows(backend *be, int64_t length) {
    (void)be;
    int64_t rows = 1 << 16;
    while (rows * length > 1 << 25)
        rows /= 2;
    return rows;
}

static void share_rows(backend *be, int64_t count, double flops, row_work *work, const void *task) {
    (void)be;
    (void)flops;
    work(task, 0, count);
}

static device_view view_in_place(c3l_array array) {
    return (device_view){(void *)array.data, (c3l_type)array.type, array.shape[0],
                         array.shape[1],     array.strides[0],     array.strides[1]};
}

/* Rows that are contiguous on the device are read where they lie. */
static int64_t prepare(backend *be, linear_model model, double largest_squares, c3l_array features,
                       tile_rows rows) {
    raw_rows raw = {view_in_place(features),
                    {rows.points.data, rows.points.col_step},
                    rows.squares.data,
                    rows.labels.data,
                    rows.weights.data};
    if (model.width > 0 && (features.memory != C3L_CUDA || features.strides[1] != 1)) {
        matrix loaded = block(rows.points, model.outputs, 0, model.width, rows.points.cols);
        cuda_load(be, features, transposed(loaded));
        raw.features = view_of(transposed(loaded));
    }
    int *on_device = state_of(be)->on_device->infos;
    int *sound = state_of(be)->pinned->infos;
    if (!RUNTIME(be, launch_prepare_rows, be->stream, model, largest_squares, raw, on_device) ||
        !fetch(be, on_device, sizeof *sound, sound))
        return rows.points.cols;
    return *sound;
}

static void column_dots(backend *be, matrix A, matrix B, matrix dots) {
    (void)RUNTIME(be, launch_column_dots, be->stream, view_of(A), view_of(B), view_of(dots));
}

static void score(backend *be, score_kind kind, linear_model model, bool is_stored, matrix misfits,
                  matrix scores) {
    (void)RUNTIME(be, launch_score, be->stream, kind, model, is_stored, view_of(misfits),
                  view_of(scores));
}

/* The copy lasts until the next operation, and the host's bytes until the next wait. */
static void *stage(backend *be, const void *host, size_t bytes) {
    void *staged = reserve_on_device(be, &state_of(be)->device_work, bytes);
    (void)RUNTIME(be, cudaMemcpyAsync, staged, host, bytes, cudaMemcpyHostToDevice, be->stream);
    return staged;
}

static void scan(backend *be, const scan_job *work, scan_ledger *ledger) {
    size_t bytes = offsetof(scan_ledger, slots) + (size_t)work->rows * sizeof *ledger->slots;
    scan_ledger *staged = stage(be, ledger, bytes);
    (void)RUNTIME(be, launch_scan, be->stream, work, staged);
    (void)RUNTIME(be, cudaMemcpyAsync, ledger, staged, bytes, cudaMemcpyDeviceToHost, be->stream);
    cuda_wait(be);
}

static void check_place(backend *be, c3l_array array) {
    (void)require_true_memory(be, array);
}

static void store_whole(backend *be, const double *from, c3l_array to) {
    if (to.memory == C3L_HOST) {
        store_whole_on_host(from, to);
        return;
    }
    const double *staged = stage(be, from, (size_t)to.shape[0] * sizeof *from);
    (void)RUNTIME(be, launch_store_whole, be->stream, staged, view_in_place(to));
    cuda_wait(be);
}

const struct replay_ops cuda_replay_ops = {
    .scoring_rows = scoring_rows,
    .symmetric_leaf = 256,
    .share_rows = share_rows,
    .prepare = prepare,
    .column_dots = column_dots,
    .score = score,
    .scan = scan,
    .check_place = check_place,
    .store_whole = store_whole,
};
