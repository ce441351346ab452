#include "model/system.h"

#include "model/jobs.h"

#include <stdlib.h>

/* The system lives where its solves will run, so their cost picks the device. */
static job system_job(const c3l_model *given) {
    int64_t d = given->size[AXIS_STATES], m = given->size[AXIS_OUTPUTS];
    job work = kalman_job(d, m);
    work.flops = steady_job(d, m).flops;
    work.doubles += system_doubles(d, m);
    return with_arrays(work, given->terms, TERM_COUNT);
}

static c3l_status create_system(c3l_model given, c3l_system **system) {
    c3l_context *context = given.context;
    given.is_single = true;
    if (system)
        *system = NULL;
    if (call_open(context) != C3L_OK || !require_pointer(context, system, "system") ||
        !measure_model(&given, FOR_SYSTEM))
        return call_end(context);

    backend *be = call_enter(context, system_job(&given));
    c3l_system *made = allocate_object(context, sizeof *made);
    if (made) {
        context_retain(context);
        prepare_model(be, &given);
        *made = (c3l_system){be, 1, standard_model(be, &given)};
        for (term_id term = 0; term < TERM_COUNT; term++)
            keep(be, made->model.terms[term]);
        keep(be, made->model.Q_factor);
    }
    c3l_status status = call_end(context);
    if (status == C3L_OK && system)
        *system = made;
    else
        c3l_system_destroy(made);
    return status;
}

c3l_status c3l_system_create(c3l_context *context, c3l_array A, c3l_array C, c3l_array Q,
                             c3l_array R, c3l_system **system) {
    return create_system(plain_model(context, A, C, Q, R, c3l_array_none()), system);
}

c3l_status c3l_system_create_from_model(const c3l_model *given, c3l_system **system) {
    return create_system(given ? *given : (c3l_model){0}, system);
}

void c3l_system_destroy(c3l_system *system) {
    if (!system || --system->references > 0)
        return;
    for (term_id term = 0; term < TERM_COUNT; term++)
        discard(system->be, system->model.terms[term]);
    discard(system->be, system->model.Q_factor);
    c3l_context_destroy(system->be->context);
    free(system);
}

model hold_model(backend *be, const c3l_system *system) {
    ((c3l_system *)system)->references++; /* the one change to it */
    int64_t start = mark(be);
    model held = markov_model(be, system->model);
    for (term_id term = 0; term < TERM_COUNT; term++)
        if (TERMS[term].traits & OF_LOSS || system->model.S.data)
            held.terms[term] = lasting_copy(be, held.terms[term]);
    release_to(be, start);
    return held;
}

void release_model(const c3l_system *system, model held) {
    for (term_id term = 0; system && term < TERM_COUNT; term++)
        if (held.terms[term].data != system->model.terms[term].data)
            discard(system->be, held.terms[term]);
    c3l_system_destroy((c3l_system *)system);
}

static c3l_status set_covariance(c3l_system *system, term_id term, c3l_array from) {
    if (!system)
        return C3L_INVALID_ARGUMENT;
    int64_t d = system->model.states;
    backend *be = call_enter_on(system->be, d);
    matrix loaded = no_matrix();
    if (!is_none(from)) {
        loaded = lasting(be, d, d);
        load_covariance(be, TERMS[term].name, from, rounding_of(from), &loaded);
        blame_argument(be->error, TERMS[term].name);
    }
    c3l_status status = call_end(be->context);
    if (status == C3L_OK)
        swap(&loaded, &system->model.terms[term]);
    discard(be, loaded);
    return status;
}

c3l_status c3l_system_set_weight(c3l_system *system, c3l_array weight) {
    return set_covariance(system, TERM_weight, weight);
}

c3l_status c3l_system_set_initial_covariance(c3l_system *system, c3l_array Sigma0) {
    return set_covariance(system, TERM_Sigma0, Sigma0);
}

c3l_status c3l_system_get_number(const c3l_system *system, const char *name, double *value) {
    if (!system)
        return C3L_INVALID_ARGUMENT;
    const named_number numbers[] = {{"states", (double)system->model.C.cols},
                                    {"outputs", (double)system->model.C.rows},
                                    {NULL, 0}};
    return get_number(system->be->context, numbers, name, value);
}

c3l_status c3l_system_get_array(const c3l_system *system, const char *name, c3l_array out) {
    if (!system)
        return C3L_INVALID_ARGUMENT;
    model m = system->model;
    backend *be = call_enter_on(system->be, m.states);
    term_id term = require_pointer(be->context, name, "name") ? term_named(name) : TERM_COUNT;
    if (term == TERM_weight && !m.weight.data)
        m.weight = scratch_identity(be, m.states);
    if (term == TERM_S && !m.S.data)
        fill(be, 0, m.S = scratch_like(be, transposed(m.C)));
    if (term < TERM_COUNT && m.terms[term].data)
        store(be, name, m.terms[term], out);
    else if (name)
        fail_unknown_name(be->context, name, "A, C, Q, R, cross_covariance or weight");
    return call_end(be->context);
}
