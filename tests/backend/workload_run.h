/* What a workload uses to pass arrays and keep results. */
#ifndef C3L_TESTS_BACKEND_WORKLOAD_RUN_H
#define C3L_TESTS_BACKEND_WORKLOAD_RUN_H

#include "backend/workloads.h"

struct running_workload_run {
    workload_run record;
    c3l_context *context;
    uint64_t seed;
    int input_count;
    placed inputs[MOST_ARRAYS], results[MOST_ARRAYS];
};

c3l_array input(running_workload_run *run, dense values);
c3l_array result(running_workload_run *run, const char *name, int64_t rows, int64_t cols);
double *number_result(running_workload_run *run, const char *name);

#define STEP(run, call)                                                                            \
    ((run)->record.status = (run)->record.status ? (run)->record.status : (call))

#endif
