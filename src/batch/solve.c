#include "batch/solve.h"

#include "batch/fallback.h"
#include "batch/inputs.h"
#include "core/options.h"

#include <stdlib.h>
#include <string.h>

/* Progress is reported after each slab, which is still enough to fill a GPU. */
static const double SLAB_FLOPS = 4e9;
enum { SMALLEST_SLAB = 1 << 14, LARGEST_SLAB = 1 << 22 };

static bool can_be_fused(const batch *work) {
    return largest_side(work) <= LARGEST_FUSED && !work->in[IN_WEIGHT].data;
}

/* A stack of diagonals, or of numbers, as whole matrices in scratch. */
static c3l_array written_out(backend *be, c3l_array stack, int64_t n) {
    if (!stack.data || (stack.shape[1] == n && stack.shape[2] == n))
        return stack;
    int64_t count = stack.shape[0];
    matrix items = scratch(be, n * n, count);
    fill(be, 0, items);
    c3l_array diagonals = column_of_stack(stack);
    diagonals.shape[1] = n;
    diagonals.strides[1] = stack.shape[1] == n   ? stack.strides[1]
                           : stack.shape[2] == n ? stack.strides[2]
                                                 : 0;
    load(be, "a covariance", transposed_array(diagonals),
         (matrix){items.data, n, count, n + 1, items.col_step, false});
    return c3l_array_stack(array_of(be, column_major(items.data, n, n, n)), count, items.col_step);
}

static void solve_fused(backend *be, batch part, bool *certain) {
    int64_t start = mark(be);
    part.in[IN_Q] = written_out(be, part.in[IN_Q], part.states);
    part.in[IN_R] = written_out(be, part.in[IN_R], part.outputs);
    if (!failed(be))
        be->ops->batched->solve(be, &part, certain);
    release_to(be, start);
}

static int64_t slab_size(const batch *work) {
    double items = SLAB_FLOPS * (double)work->count / batch_job(work).flops;
    return (int64_t)fmin(fmin(fmax(items, SMALLEST_SLAB), LARGEST_SLAB), (double)work->count);
}

static void solve_slab(backend *be, redo *careful, const batch *work, int64_t first, int64_t count,
                       bool *certain) {
    if (can_be_fused(work))
        solve_fused(be, batch_part(work, first, count), certain);
    const bool *end = certain + count;
    for (const bool *next = certain;
         !failed(be) && (next = memchr(next, false, (size_t)(end - next))); next++)
        redo_item(careful, first + (next - certain));
    redo_flush(careful);
}

void batch_solve(backend *be, batch work, const c3l_options *options, failure_policy policy) {
    if (failed(be) || work.count == 0)
        return;
    work.tolerance = option_value(options, OPTION_TOLERANCE);
    int64_t slab = slab_size(&work);
    bool *certain = allocate_object(be->context, (size_t)slab * sizeof *certain);
    redo *careful = redo_create(be, &work, options, policy);
    for (int64_t first = 0; first < work.count && !failed(be); first += slab) {
        report_progress(be, "subsystems", (double)first / (double)work.count);
        if (!failed(be))
            solve_slab(be, careful, &work, first,
                       first + slab < work.count ? slab : work.count - first, certain);
    }
    redo_destroy(careful);
    free(certain);
}
