/* Runs many dense jobs of one size from inside a call, each in a context of its own so that it can
 * fail alone. Small jobs get a CPU thread each; large ones take turns on the caller's device. */
#ifndef C3L_CORE_WORKERS_H
#define C3L_CORE_WORKERS_H

#include "core/context.h"

typedef struct worker_pool {
    backend *be;
    int64_t job_size;
    int gpu; /* where the jobs run: CUDA's number, or -1 for the CPU */
    int size;
    c3l_context **workers; /* made when first needed */
} worker_pool;

/* For jobs whose largest dimension is `job_size`. */
worker_pool pool_for(backend *be, int64_t job_size);
void pool_close(worker_pool *pool);

/* Calls `run` for each index below `count`, unless the error is set. The worker is inside a call of
 * its own, with no error. */
typedef void pool_job(backend *worker, int64_t index, void *shared);
void pool_run(worker_pool *pool, int64_t count, pool_job *run, void *shared);

#endif
