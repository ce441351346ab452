/* Finds a built-in system by name, checks its size and hands it to the caller. */
#include "model/examples/examples.h"

#include "core/arrays.h"

#include <c3l/models.h>
#include <inttypes.h>
#include <string.h>

typedef struct example {
    const char *name;
    void (*build)(backend *be, const model *system);
    int64_t states_multiple;
    bool observes_every_state;
    double products; /* roughly how many d x d products it costs */
} example;

static const example examples[] = {
    {"case1", build_case1, 3, true, 0},   {"case2", build_case2, 3, true, 0},
    {"case3", build_case3, 3, true, 0},   {"case4", build_case4, 3, true, 0},
    {"dense", build_dense, 1, false, 20}, {"heat", build_heat, 1, false, 70},
    {"chain", build_chain, 2, false, 40},
};

typedef struct outputs {
    c3l_array A, C, Q, R;
} outputs;

static const example *find_example(c3l_context *context, const char *name) {
    if (!require_pointer(context, name, "name"))
        return NULL;
    for (size_t i = 0; i < sizeof examples / sizeof *examples; i++)
        if (strcmp(name, examples[i].name) == 0)
            return &examples[i];
    fail_unknown_name(context, name, "case1, case2, case3, case4, dense, heat, chain");
    return NULL;
}

static bool check_outputs(c3l_context *context, outputs *out) {
    if (!array_as_square(context, "A", &out->A) ||
        !array_as_matrix(context, "C", VECTOR_IS_ROW, &out->C))
        return false;
    int64_t d = out->A.shape[0], m = out->C.shape[0];
    return array_as_output(context, "A", d, d, &out->A) &&
           array_as_output(context, "C", m, d, &out->C) &&
           array_as_output(context, "Q", d, d, &out->Q) &&
           array_as_output(context, "R", m, m, &out->R);
}

static bool check_size(c3l_context *context, const example *chosen, int64_t d, int64_t m) {
    if (d % chosen->states_multiple != 0)
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "the example %s needs a multiple of %" PRId64 " states, not %" PRId64, chosen->name,
             chosen->states_multiple, d);
    if (chosen->observes_every_state && m != d)
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "the example %s needs as many outputs as states (%" PRId64 "), not %" PRId64,
             chosen->name, d, m);
    return context->error.status == C3L_OK;
}

static model blank_model(backend *be, int64_t d, int64_t m, uint64_t seed) {
    model system = {scratch(be, d, d), scratch(be, m, d), scratch(be, d, d), scratch(be, m, m),
                    seed};
    fill(be, 0, system.A);
    fill(be, 0, system.C);
    set_identity(be, system.Q);
    set_identity(be, system.R);
    return system;
}

static void generate(c3l_context *context, const example *chosen, uint64_t seed, outputs out) {
    int64_t states = out.C.shape[1], sensors = out.C.shape[0];
    double d = (double)states, m = (double)sensors;
    const c3l_array arrays[] = {out.A, out.C, out.Q, out.R};
    job work = {states, sensors, 2 * chosen->products * d * d * d, 5 * d * d + m * (d + m),
                arrays, 4};
    backend *be = call_enter(context, work);
    if (!be)
        return;
    model system = blank_model(be, states, sensors, seed);
    if (!failed(be))
        chosen->build(be, &system);
    store(be, "A", system.A, out.A);
    store(be, "C", system.C, out.C);
    store(be, "Q", system.Q, out.Q);
    store(be, "R", system.R, out.R);
}

c3l_status c3l_example_generate(c3l_context *context, const char *name, uint64_t seed, c3l_array A,
                                c3l_array C, c3l_array Q, c3l_array R) {
    c3l_status opened = call_open(context);
    if (opened != C3L_OK)
        return opened;
    outputs out = {A, C, Q, R};
    const example *chosen = find_example(context, name);
    if (chosen && check_outputs(context, &out) &&
        check_size(context, chosen, out.C.shape[1], out.C.shape[0]))
        generate(context, chosen, seed, out);
    return call_end(context);
}
