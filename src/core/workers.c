#include "core/workers.h"

#include "core/devices.h"

#include <omp.h>
#include <stdlib.h>

/* Up to this size, a job on one thread beats its share of a threaded BLAS or a GPU. */
enum { LARGEST_ON_ONE_THREAD = 128 };

worker_pool pool_for(backend *be, int64_t job_size) {
    if (job_size > LARGEST_ON_ONE_THREAD)
        return (worker_pool){be, job_size, be->gpu, 1, NULL};
    return (worker_pool){be, job_size, -1, cpu_thread_count(&be->context->cpu), NULL};
}

void pool_close(worker_pool *pool) {
    for (int i = 0; pool->workers && i < pool->size; i++)
        c3l_context_destroy(pool->workers[i]);
    free((void *)pool->workers);
    pool->workers = NULL;
}

static c3l_context *open_worker(const worker_pool *pool) {
    const c3l_context *owner = pool->be->context;
    char device[32] = "cpu";
    if (pool->gpu >= 0)
        (void)snprintf(device, sizeof device, "cuda:%d", pool->gpu);
    c3l_context *worker = context_open(device);
    if (!worker) {
        fail(pool->be->error, C3L_OUT_OF_MEMORY, "out of host memory");
        return NULL;
    }
    if (worker->error.status != C3L_OK)
        *pool->be->error = worker->error;
    bool takes_turns = pool->job_size > LARGEST_ON_ONE_THREAD;
    worker->cpu.threads = worker->gpu.threads = takes_turns ? cpu_thread_count(&owner->cpu) : 1;
    worker->gpu.stream = pool->be->stream;
    worker->progress = takes_turns ? owner->progress : NULL;
    worker->progress_data = owner->progress_data;
    return worker;
}

static void run_one(const worker_pool *pool, int thread, int64_t index, pool_job *run,
                    void *shared) {
    c3l_context *worker = pool->workers[thread];
    run(call_enter_on(worker->latest, pool->job_size), index, shared);
    call_end(worker);
}

void pool_run(worker_pool *pool, int64_t count, pool_job *run, void *shared) {
    backend *be = pool->be;
    int threads = count < pool->size ? (int)count : pool->size;
    if (!pool->workers && count > 0)
        pool->workers =
            (c3l_context **)allocate_object(be->context, (size_t)pool->size * sizeof(void *));
    for (int i = 0; pool->workers && i < threads && !failed(be); i++)
        if (!pool->workers[i])
            pool->workers[i] = open_worker(pool);
    if (!pool->workers || failed(be))
        return;
    /* Outside a parallel region, one job at a time may use all the threads. */
    for (int64_t index = 0; threads == 1 && index < count; index++)
        run_one(pool, 0, index, run, shared);
    if (threads > 1) {
#pragma omp parallel for schedule(dynamic) num_threads(threads)
        for (int64_t index = 0; index < count; index++)
            run_one(pool, omp_get_thread_num(), index, run, shared);
    }
}
