#include "core/collective.h"

#include <string.h>

bool reduce_many(backend *be, collective *parts, c3l_reduction reduction, double *values,
                 int count) {
    if (parts->reduce(parts->user_data, reduction, values, count) != 0) {
        fail(be->error, C3L_DEVICE_FAILURE, "a reduction over the job's parts failed");
        parts->has_stopped = true;
    }
    return !parts->has_stopped;
}

static void stop_together(backend *be, collective *parts) {
    double status = be->error->status;
    if (reduce_many(be, parts, C3L_MAXIMUM, &status, 1))
        fail(be->error, (c3l_status)status, "another part of the job failed: %s",
             c3l_status_describe((c3l_status)status));
    parts->has_stopped = true;
}

bool reduce_over(backend *be, collective *parts, c3l_reduction reduction, double *values,
                 int count) {
    if (!parts || !parts->reduce || parts->has_stopped)
        return !failed(be);
    double message[MOST_REDUCED + 1] = {failed(be)};
    if (!failed(be))
        memcpy(message + 1, values, (size_t)count * sizeof *values);
    if (reduce_many(be, parts, reduction, message, count + 1) && message[0] > 0)
        stop_together(be, parts);
    memcpy(values, message + 1, (size_t)count * sizeof *values);
    return !failed(be);
}
