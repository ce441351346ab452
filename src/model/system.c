#include "model/system.h"

#include "equations/jobs.h"
#include "model/covariance.h"

#include <stdlib.h>

static bool check_shapes(c3l_context *context, c3l_array *A, c3l_array *C) {
    return array_as_square(context, "A", A) &&
           array_as_matrix(context, "C", A->shape[0] == 1 ? VECTOR_IS_COLUMN : VECTOR_IS_ROW, C) &&
           require_shape(context, "C", *C, C->shape[0], A->shape[0],
                         "to have a column for each state of A");
}

/* The system lives where its solves will run, so their cost picks the device. */
static job system_job(int64_t d, int64_t m) {
    job work = kalman_job(d, m);
    work.flops = steady_job(d, m).flops;
    work.doubles += system_doubles(d, m);
    return work;
}

c3l_status c3l_system_create(c3l_context *context, c3l_array A, c3l_array C, c3l_array Q,
                             c3l_array R, c3l_system **system) {
    if (system)
        *system = NULL;
    if (call_open(context) != C3L_OK || !require_pointer(context, system, "system") ||
        !check_shapes(context, &A, &C))
        return call_end(context);
    int64_t d = C.shape[1];
    int64_t m = C.shape[0];
    backend *be = call_enter(context, with_arrays(system_job(d, m), (c3l_array[]){A, C, Q, R}, 4));
    c3l_system *made = allocate_object(context, sizeof *made);
    if (made) {
        context_retain(context);
        made->be = be;
        made->references = 1;
        made->model = (model){.A = lasting(be, d, d),
                              .C = lasting(be, m, d),
                              .Q = lasting(be, d, d),
                              .R = lasting(be, m, m)};
        load_finite(be, "A", A, made->model.A);
        load_finite(be, "C", C, made->model.C);
        load_covariance(be, "Q", Q, rounding_of(Q), &made->model.Q);
        load_covariance(be, "R", R, rounding_of(R), &made->model.R);
    }
    c3l_status status = call_end(context);
    if (status == C3L_OK && system)
        *system = made;
    else
        c3l_system_destroy(made);
    return status;
}

void c3l_system_destroy(c3l_system *system) {
    if (!system || --system->references > 0)
        return;
    backend *be = system->be;
    discard(be, system->model.A);
    discard(be, system->model.C);
    discard(be, system->model.Q);
    discard(be, system->model.R);
    discard(be, system->weight);
    discard(be, system->initial);
    c3l_context_destroy(be->context);
    free(system);
}

static c3l_status set_covariance(c3l_system *system, const char *name, c3l_array from, matrix *to) {
    int64_t d = system->model.A.rows;
    backend *be = call_enter_on(system->be, d);
    matrix loaded = no_matrix();
    if (!is_none(from)) {
        loaded = lasting(be, d, d);
        load_covariance(be, name, from, rounding_of(from), &loaded);
    }
    c3l_status status = call_end(be->context);
    if (status == C3L_OK)
        swap(&loaded, to);
    discard(be, loaded);
    return status;
}

c3l_status c3l_system_set_weight(c3l_system *system, c3l_array weight) {
    return system ? set_covariance(system, "weight", weight, &system->weight)
                  : C3L_INVALID_ARGUMENT;
}

c3l_status c3l_system_set_initial_covariance(c3l_system *system, c3l_array Sigma0) {
    return system ? set_covariance(system, "Sigma0", Sigma0, &system->initial)
                  : C3L_INVALID_ARGUMENT;
}

c3l_status c3l_system_get_number(const c3l_system *system, const char *name, double *value) {
    if (!system)
        return C3L_INVALID_ARGUMENT;
    const named_number numbers[] = {{"states", (double)system->model.C.cols},
                                    {"outputs", (double)system->model.C.rows},
                                    {NULL, 0}};
    return get_number(system->be->context, numbers, name, value);
}
