#include "model/jobs.h"

#include "core/arrays.h"

#include <string.h>

/* How many d x d, d x m and m x m matrices are held at once, and the work in d x d GEMMs. */
static job sized(int64_t states, int64_t outputs, double squares, double sides, double corners,
                 double gemms) {
    double d = (double)states;
    double m = (double)outputs;
    return (job){.rows = states,
                 .cols = outputs,
                 .flops = 2 * (gemms * d * d * d + 4 * d * m * (d + m)) + m * m * m,
                 .doubles = squares * d * d + sides * d * m + corners * m * m};
}

job lyapunov_job(int64_t rows, int64_t cols) {
    return cols ? sized(rows, cols, 3, 4, 3, 20) : sized(rows, 0, 5, 0, 0, 25);
}

job dare_job(int64_t states, int64_t inputs) {
    return sized(states, inputs, 8, 4, 2, 50);
}

job kalman_job(int64_t states, int64_t outputs) {
    return sized(states, outputs, 8, 4, 1, 50);
}

job steady_job(int64_t states, int64_t outputs) {
    return sized(states, outputs, 10, 4, 1, 85);
}

/* Its work is bound by memory, and takes about as long as these flops of a GEMM. */
job sparse_job(int64_t states, int64_t outputs) {
    double block = (double)states * (double)outputs;
    return (job){states, outputs, 3e5 * block, .doubles = 20 * block + 50 * (double)states};
}

double system_doubles(int64_t states, int64_t outputs) {
    return sized(states, outputs, 2, 1, 1, 0).doubles;
}

static job named_job(c3l_context *context, const char *name, int64_t states, int64_t outputs) {
    if (strcmp(name, "lyapunov") == 0)
        return lyapunov_job(states, 0);
    if (strcmp(name, "dare") == 0)
        return dare_job(states, outputs);
    bool steady = strcmp(name, "steady") == 0;
    if (!steady && strcmp(name, "kalman") != 0)
        fail_unknown_name(context, name, "steady, kalman, dare or lyapunov");
    job work = steady ? steady_job(states, outputs) : kalman_job(states, outputs);
    work.doubles += system_doubles(states, outputs);
    return work;
}

c3l_status c3l_context_check_size(c3l_context *context, const char *name, int64_t states,
                                  int64_t outputs) {
    if (call_open(context) != C3L_OK || !require_pointer(context, name, "name"))
        return call_end(context);
    job work = named_job(context, name, states, outputs);
    if (work.rows < 1 || work.cols < 0)
        fail(&context->error, C3L_INVALID_ARGUMENT, "states and outputs must be positive");
    if (require_within_limit(context, "the job", work.rows, work.cols ? work.cols : work.rows))
        call_enter(context, work);
    return call_end(context);
}
