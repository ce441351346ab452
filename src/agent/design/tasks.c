#include "agent/design/tasks.h"

#include "core/arrays.h"
#include "core/workers.h"

#include <c3l/design.h>
#include <stdlib.h>

/* Between reports of progress. */
enum { TASKS_A_THREAD = 16 };

typedef struct shift {
    design_task *tasks;
    const bool *repeats; /* whether each is the same as the one before */
    const c3l_options *options;
} shift;

static void run_task(c3l_context *worker, int64_t index, void *shared) {
    const shift *work = shared;
    design_task *task = &work->tasks[index];
    if (work->repeats[index] || task->outcome.status != C3L_OK)
        return;
    const c3l_array *in = task->in;
    c3l_system *system = NULL;
    c3l_steady *steady = NULL;
    c3l_bound *bound = NULL;
    double holds = 0;
    if (c3l_system_create(worker, in[TASK_A], in[TASK_C], in[TASK_Q], in[TASK_R], &system) ==
            C3L_OK &&
        c3l_system_set_weight(system, in[TASK_WEIGHT]) == C3L_OK &&
        c3l_steady_solve(system, work->options, &steady) == C3L_OK &&
        c3l_bound_solve(steady, task->nats, &bound) == C3L_OK &&
        c3l_bound_get_number(bound, "theorem6", &holds) == C3L_OK)
        c3l_agent_design(steady, task->nats, work->options, &task->agent);
    task->outcome = worker->error;
    task->theorem6 = holds != 0;
    c3l_bound_destroy(bound);
    c3l_steady_destroy(steady);
    c3l_system_destroy(system);
}

static bool same_entries(c3l_array A, c3l_array B) {
    if (A.shape[0] != B.shape[0] || A.shape[1] != B.shape[1] || A.type != B.type)
        return false;
    for (int64_t j = 0; j < A.shape[1]; j++)
        for (int64_t i = 0; i < A.shape[0]; i++)
            if (array_element(A, i * A.strides[0] + j * A.strides[1]) !=
                array_element(B, i * B.strides[0] + j * B.strides[1]))
                return false;
    return true;
}

/* Water-filling may give identical blocks capacities that differ by round-off. */
static bool repeats(const design_task *task, const design_task *before) {
    bool same = task->outcome.status == C3L_OK && before->outcome.status == C3L_OK &&
                (task->nats == before->nats || fabs(task->nats / before->nats - 1) < 1e-13);
    for (task_input input = 0; same && input < TASK_INPUTS; input++)
        same = same_entries(task->in[input], before->in[input]);
    return same;
}

static worker_pool pool_for_task(backend *be, const design_task *task) {
    c3l_array C = task->in[TASK_C];
    return pool_for(be, C.shape[0] > C.shape[1] ? C.shape[0] : C.shape[1]);
}

/* How many tasks from `first` on the worker_pool takes before the next report. */
static int64_t shift_length(const worker_pool *team, task_list list, const bool *repeated,
                            int64_t first) {
    int64_t end = first;
    for (int64_t room = team->is_parallel ? (int64_t)TASKS_A_THREAD * team->size : 1;
         end < list.count && (room > 0 || repeated[end]) &&
         pool_for_task(team->be, &list.tasks[end]).is_parallel == team->is_parallel;
         end++)
        room -= !repeated[end];
    return end - first;
}

static void finish_task(backend *be, design_task *task, bool repeated) {
    if (repeated) {
        task->outcome = task[-1].outcome;
        task->theorem6 = task[-1].theorem6;
        task->agent = task[-1].agent ? agent_retain(task[-1].agent) : NULL;
    }
    if (task->outcome.status != C3L_OK && !is_items_fault(task->outcome.status))
        fail(be->error, task->outcome.status, "%s", task->outcome.message);
}

void run_tasks(backend *be, task_list list, const c3l_options *options) {
    bool *repeated = allocate_object(be->context, (size_t)list.count * sizeof *repeated);
    for (int64_t i = 1; repeated && i < list.count; i++)
        repeated[i] = repeats(&list.tasks[i], &list.tasks[i - 1]);
    for (int64_t first = 0; repeated && first < list.count && !failed(be);) {
        report_progress(be, "agents", (double)(list.first + first) / (double)list.total);
        worker_pool team = pool_for_task(be, &list.tasks[first]);
        int64_t end = first + shift_length(&team, list, repeated, first);
        pool_run(&team, end - first, run_task,
                 &(shift){list.tasks + first, repeated + first, options});
        pool_close(&team);
        for (; first < end; first++)
            finish_task(be, &list.tasks[first], repeated[first]);
    }
    free(repeated);
}

void release_agents(task_list list) {
    for (int64_t i = 0; list.tasks && i < list.count; i++) {
        c3l_agent_destroy(list.tasks[i].agent);
        list.tasks[i].agent = NULL;
    }
}
