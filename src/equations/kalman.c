#include "equations/kalman.h"

#include "core/arrays.h"
#include "core/options.h"
#include "equations/jobs.h"

#include <stdlib.h>
#include <string.h>

filter lasting_filter(backend *be, model system) {
    int64_t d = system.C.cols;
    int64_t m = system.C.rows;
    return (filter){lasting(be, d, d), lasting(be, d, d), lasting(be, d, d), lasting(be, d, m),
                    scratch(be, d, m)};
}

void discard_filter(backend *be, filter solved) {
    discard(be, solved.P);
    discard(be, solved.M);
    discard(be, solved.K);
    discard(be, solved.L);
}

matrix filter_matrix(filter solved, const char *name) {
    const struct {
        const char *name;
        matrix value;
    } parts[] = {{"P", solved.P}, {"M", solved.M}, {"K", solved.K}, {"L", solved.L}};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        if (strcmp(name, parts[i].name) == 0)
            return parts[i].value;
    return no_matrix();
}

c3l_status c3l_kalman_solve(const c3l_system *system, const c3l_options *options,
                            c3l_kalman **kalman) {
    if (kalman)
        *kalman = NULL;
    if (!system)
        return C3L_INVALID_ARGUMENT;
    backend *be =
        call_enter_for(system->be, kalman_job(system->model.C.cols, system->model.C.rows));
    require_pointer(be->context, kalman, "kalman");
    c3l_kalman *made = allocate_object(be->context, sizeof *made);
    if (made) {
        context_retain(be->context);
        made->be = be;
        made->filter = lasting_filter(be, system->model);
        double tolerance = option_value(options, OPTION_TOLERANCE);
        verdict result = filter_solve(be, system->model, tolerance, made->filter);
        require_filter_solved(be, result);
        made->residual = result.residual;
    }
    c3l_status status = call_end(be->context);
    if (status == C3L_OK && kalman)
        *kalman = made;
    else
        c3l_kalman_destroy(made);
    return status;
}

void c3l_kalman_destroy(c3l_kalman *kalman) {
    if (kalman) {
        discard_filter(kalman->be, kalman->filter);
        c3l_context_destroy(kalman->be->context);
        free(kalman);
    }
}

c3l_status c3l_kalman_get_number(const c3l_kalman *kalman, const char *name, double *value) {
    if (!kalman)
        return C3L_INVALID_ARGUMENT;
    const named_number numbers[] = {{"residual_riccati", kalman->residual}, {NULL, 0}};
    return get_number(kalman->be->context, numbers, name, value);
}

c3l_status c3l_kalman_get_array(const c3l_kalman *kalman, const char *name, c3l_array out) {
    if (!kalman)
        return C3L_INVALID_ARGUMENT;
    backend *be = call_enter_on(kalman->be, kalman->filter.P.rows);
    if (require_pointer(be->context, name, "name")) {
        matrix value = filter_matrix(kalman->filter, name);
        if (value.data)
            store(be, name, value, out);
        else
            fail_unknown_name(be->context, name, "P, M, K or L");
    }
    return call_end(be->context);
}
