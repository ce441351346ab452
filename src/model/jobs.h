/* The arithmetic and the memory that each dense solve takes on a well-conditioned problem. */
#ifndef C3L_MODEL_JOBS_H
#define C3L_MODEL_JOBS_H

#include "core/context.h"

job lyapunov_job(int64_t rows, int64_t cols);
job dare_job(int64_t states, int64_t inputs);
/* These two leave out the system itself, which `system_doubles` counts. */
job kalman_job(int64_t states, int64_t outputs);
job steady_job(int64_t states, int64_t outputs);
/* The least that the sparse method takes, before any factors. */
job sparse_job(int64_t states, int64_t outputs);
double system_doubles(int64_t states, int64_t outputs);

#endif
