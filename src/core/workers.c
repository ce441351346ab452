#include "core/workers.h"

#include "core/devices.h"

#include <omp.h>
#include <stdlib.h>

/* Up to this size, a job on one thread beats its share of a threaded BLAS or a GPU. */
enum { LARGEST_ON_ONE_THREAD = 128 };

worker_pool pool_for(backend *be, int64_t job_size) {
    if (job_size > LARGEST_ON_ONE_THREAD)
        return (worker_pool){be, be->gpu, 1, false, NULL};
    return (worker_pool){be, -1, cpu_thread_count(&be->context->cpu), true, NULL};
}

void pool_close(worker_pool *team) {
    for (int i = 0; team->workers && i < team->size; i++)
        c3l_context_destroy(team->workers[i]);
    free((void *)team->workers);
    team->workers = NULL;
}

static void hire(const worker_pool *team, c3l_context **worker) {
    const c3l_context *owner = team->be->context;
    char device[32] = "cpu";
    if (team->gpu >= 0)
        (void)snprintf(device, sizeof device, "cuda:%d", team->gpu);
    c3l_status status = c3l_context_create(device, worker);
    if (status != C3L_OK) {
        fail(team->be->error, status, "%s", c3l_context_message(*worker));
        return;
    }
    c3l_context_set_threads(*worker, team->is_parallel ? 1 : cpu_thread_count(&owner->cpu));
    c3l_context_set_stream(*worker, team->be->stream);
    if (!team->is_parallel)
        c3l_context_set_progress(*worker, owner->progress, owner->progress_data);
}

void pool_run(worker_pool *team, int64_t count, pool_job *run, void *shared) {
    backend *be = team->be;
    int threads = count < team->size ? (int)count : team->size;
    if (!team->workers && count > 0)
        team->workers =
            (c3l_context **)allocate_object(be->context, (size_t)team->size * sizeof(void *));
    for (int i = 0; team->workers && i < threads && !failed(be); i++)
        if (!team->workers[i])
            hire(team, &team->workers[i]);
    if (!team->workers || failed(be))
        return;
    if (threads > 1) {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
        for (int64_t index = 0; index < count; index++)
            run(team->workers[omp_get_thread_num()], index, shared);
    } else {
        for (int64_t index = 0; index < count; index++)
            run(team->workers[0], index, shared);
    }
}
