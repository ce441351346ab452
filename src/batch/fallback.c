#include "batch/fallback.h"

#include "batch/item.h"
#include "core/workers.h"

#include <stdlib.h>

/* The queue holds about this many entries of each matrix. */
enum { QUEUED_ENTRIES = 1 << 18, LONGEST_QUEUE = 512 };

typedef struct task {
    int64_t item;
    item_arrays arrays;
    error outcome;
} task;

struct redo {
    backend *be;
    const batch *work;
    const c3l_options *options;
    failure_policy policy;
    worker_pool worker_pool;
    int64_t queued, capacity;
    task *tasks;
    double *stage; /* host copies of the queued items' GPU arrays */
    int64_t staged_per_item;
};

/* The loss weight is always read by host code. */
static bool is_staged(const redo *queue, const c3l_array *stack) {
    return stack->data && stack->memory != C3L_HOST &&
           (queue->worker_pool.gpu < 0 || stack == &queue->work->in[IN_LOSS_WEIGHT]);
}

static int64_t staged_entries(const redo *queue, const c3l_array *stacks, int count) {
    int64_t entries = 0;
    for (int i = 0; i < count; i++)
        entries += is_staged(queue, &stacks[i]) ? stacks[i].shape[1] * stacks[i].shape[2] : 0;
    return entries;
}

redo *redo_create(backend *be, const batch *work, const c3l_options *options,
                  failure_policy policy) {
    redo *queue = allocate_object(be->context, sizeof *queue);
    if (!queue)
        return NULL;
    int64_t n = largest_side(work);
    *queue = (redo){be, work, options, policy, .worker_pool = pool_for(be, n)};
    queue->capacity = (int64_t)fmin(
        LONGEST_QUEUE, (double)QUEUED_ENTRIES / (double)(n * n) * queue->worker_pool.size + 1);
    queue->staged_per_item = staged_entries(queue, work->in, BATCH_INPUTS) +
                             staged_entries(queue, work->out, BATCH_OUTPUTS);
    return queue;
}

void redo_destroy(redo *queue) {
    if (queue) {
        pool_close(&queue->worker_pool);
        free(queue->tasks);
        free(queue->stage);
        free(queue);
    }
}

static void transfer(backend *be, c3l_array from, c3l_array to) {
    int64_t start = mark(be);
    matrix between = scratch(be, from.shape[0], from.shape[1]);
    load(be, "an item", from, between);
    store(be, "an item", between, to);
    release_to(be, start);
}

/* The item, or room for it at *stage. Float32 stays so, for its round-off to be forgiven. */
static c3l_array place(const redo *queue, const c3l_array *stack, int64_t item, double **stage) {
    if (!is_staged(queue, stack))
        return stack_item(*stack, item);
    c3l_array room =
        c3l_array_column_major(*stage, stack->shape[1], stack->shape[2], stack->shape[1]);
    room.type = stack->type == C3L_FLOAT32 ? C3L_FLOAT32 : C3L_FLOAT64;
    *stage += stack->shape[1] * stack->shape[2];
    return room;
}

void redo_item(redo *queue, int64_t item) {
    backend *be = queue->be;
    if (!queue->tasks) {
        queue->tasks = allocate_object(be->context, (size_t)queue->capacity * sizeof(task));
        queue->stage = allocate_object(
            be->context, (size_t)(queue->capacity * queue->staged_per_item + 1) * sizeof(double));
    }
    if (!queue->tasks || !queue->stage)
        return;
    double *stage = queue->stage + queue->queued * queue->staged_per_item;
    task *next = &queue->tasks[queue->queued++];
    next->item = item;
    for (int i = 0; i < BATCH_INPUTS; i++) {
        const c3l_array *stack = &queue->work->in[i];
        next->arrays.in[i] = place(queue, stack, item, &stage);
        if (is_staged(queue, stack))
            transfer(be, stack_item(*stack, item), next->arrays.in[i]);
    }
    for (int i = 0; i < BATCH_OUTPUTS; i++)
        next->arrays.out[i] = place(queue, &queue->work->out[i], item, &stage);
    if (queue->queued == queue->capacity) {
        redo_flush(queue);
        report_progress(be, "subsystems", (double)item / (double)queue->work->count);
    }
}

static void run_task(c3l_context *worker, int64_t index, void *shared) {
    const redo *queue = shared;
    task *mine = &queue->tasks[index];
    solve_item(worker, queue->work->kind, &mine->arrays, queue->options);
    mine->outcome = worker->error;
    if (is_items_fault(mine->outcome.status) &&
        fill_item(worker, &mine->arrays, queue->policy.filler) != C3L_OK)
        mine->outcome = worker->error;
}

static void finish_task(const redo *queue, const task *done) {
    backend *be = queue->be;
    c3l_status status = done->outcome.status;
    for (int i = 0; i < BATCH_OUTPUTS; i++)
        if (is_staged(queue, &queue->work->out[i]) && (status == C3L_OK || is_items_fault(status)))
            transfer(be, done->arrays.out[i], stack_item(queue->work->out[i], done->item));
    if (status == C3L_OK || failed(be))
        return;
    if (is_items_fault(status) && queue->policy.note) {
        queue->policy.note(queue->policy.owner, done->item, &done->outcome);
    } else {
        *be->error = done->outcome;
        be->error->item = is_items_fault(status) ? done->item : -1;
    }
}

void redo_flush(redo *queue) {
    pool_run(&queue->worker_pool, queue->queued, run_task, queue);
    for (int64_t i = 0; i < queue->queued && !failed(queue->be); i++)
        finish_task(queue, &queue->tasks[i]);
    queue->queued = 0;
}
