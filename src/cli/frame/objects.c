#include "cli/frame/objects.h"

#include "cli/frame/output.h"
#include "cli/frame/report.h"
#include <math.h>
#include <stdio.h>
#include <string.h>

static c3l_status get_number(const char *kind, const void *object, const char *name,
                             double *value) {
    return is_among(kind, "kalman")       ? c3l_kalman_get_number(object, name, value)
           : is_among(kind, "steady")     ? c3l_steady_get_number(object, name, value)
           : is_among(kind, "bound")      ? c3l_bound_get_number(object, name, value)
           : is_among(kind, "horizon")    ? c3l_horizon_get_number(object, name, value)
           : is_among(kind, "allocation") ? c3l_allocation_get_number(object, name, value)
                                          : c3l_simulation_get_number(object, name, value);
}

static c3l_status get_array(const char *kind, const void *object, const char *name, c3l_array out) {
    return is_among(kind, "kalman")   ? c3l_kalman_get_array(object, name, out)
           : is_among(kind, "steady") ? c3l_steady_get_array(object, name, out)
                                      : c3l_bound_get_array(object, name, out);
}

static json_t *typed(const char *kind, int64_t index, double value) {
    const char *type = c3l_result_describe(kind, index, "type");
    return is_among(type, "integer")   ? report_whole(value)
           : is_among(type, "boolean") ? report_boolean(value)
                                       : report_real(value);
}

bool object_report_numbers(cli_job *job, const char *kind, const void *object,
                           const char *omitted) {
    for (int64_t i = 0; c3l_result_name(kind, i); i++) {
        const char *name = c3l_result_name(kind, i);
        double value = 0;
        if (*c3l_result_describe(kind, i, "axes") || is_among(name, omitted) ||
            is_among(c3l_result_describe(kind, i, "type"), "text"))
            continue;
        if (!job_check(job, get_number(kind, object, name, &value)))
            return false;
        report_set(job->report, name, typed(kind, i, value));
    }
    return true;
}

static bool write_array(cli_job *job, const char *kind, const void *object, int64_t index) {
    char axes[2][32];
    double extents[2] = {0};
    int rank = sscanf(c3l_result_describe(kind, index, "axes"), "%31s %31s", axes[0], axes[1]);
    if (rank < 1)
        return true;
    for (int axis = 0; axis < rank; axis++)
        if (!job_check(job, get_number(kind, object, axes[axis], &extents[axis])))
            return false;
    bool is_reported = rank == 1 && extents[0] <= C3L_MAX_DIMENSION;
    if (!is_reported && !job_has(job, &FLAG_OUT))
        return true;
    if (rank == 2 && strcmp(axes[1], "modes") == 0 && report_integer(job->report, "basis") > 0)
        extents[1] = fmax(report_number(job->report, "active_modes"), 1);
    result array = {c3l_result_name(kind, index), (int64_t)extents[0], (int64_t)extents[1], NULL};
    c3l_array slot;
    bool ok = result_begin(job, &array, &slot) &&
              job_check(job, get_array(kind, object, array.name, slot));
    for (int64_t i = 0; ok && is_reported && i < array.rows; i++)
        report_append(job->report, array.name, typed(kind, index, array.values[i]));
    ok = ok && (!job_has(job, &FLAG_OUT) || result_end(job, &array));
    result_free(&array);
    return ok;
}

bool object_write_arrays(cli_job *job, const char *kind, const void *object, const char *omitted) {
    bool ok = true;
    for (int64_t i = 0; ok && c3l_result_name(kind, i); i++)
        ok = is_among(c3l_result_name(kind, i), omitted) || write_array(job, kind, object, i);
    return ok;
}
