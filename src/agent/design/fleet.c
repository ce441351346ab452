#include "agent/design/fleet.h"

#include "batch/inputs.h"
#include "capacity/water.h"
#include "core/options.h"
#include "model/fingerprint.h"

#include <c3l/design.h>

/* The caller's vectors. Measuring makes `nats` a stack of numbers. */
typedef struct vectors {
    c3l_array nats, loss, theorem6;
} vectors;

static bool measure(c3l_context *context, batch *work, vectors *given) {
    vectors outputs = *given;
    return measure_batch(context, work) &&
           numbers_as_stack(context, "nats", &(item_count){work->count, "the fleet"},
                            &given->nats) &&
           vector_as_output_stack(context, "loss", work->count, &outputs.loss) &&
           vector_as_output_stack(context, "theorem6", work->count, &outputs.theorem6);
}

static backend *enter(c3l_context *context, const batch *work, vectors given) {
    const c3l_array arrays[] = {work->in[IN_A],           work->in[IN_C], work->in[IN_Q],
                                work->in[IN_R],           given.nats,     given.loss,
                                work->in[IN_LOSS_WEIGHT], given.theorem6};
    job sized = with_arrays(batch_job(work), arrays, sizeof arrays / sizeof *arrays);
    sized.doubles += 7 * (double)work->count;
    return call_enter(context, sized);
}

static matrix load_vector(backend *be, const char *name, c3l_array stack, int64_t count) {
    matrix vector = scratch(be, count, 1);
    stack.shape[0] = count;
    if (stack.data)
        load(be, name, column_of_stack(stack), vector);
    else
        fill(be, 1, vector);
    return vector;
}

/* Overwrites the vector. */
static double sum_of_valid(backend *be, matrix vector) {
    positive_part(be, vector, vector);
    return sum(be, vector);
}

static void record_totals(backend *be, const fleet_design *fleet) {
    /* NaN where the subsystem is invalid, and otherwise its capacity. */
    combine(be, 1, fleet->nats, 0, fleet->theorem6, fleet->nats);
    fleet->agent->record = (agent_record){.capacity_nats = sum_of_valid(be, fleet->nats),
                                          .information_nats = sum_of_valid(be, fleet->information),
                                          .loss = sum_of_valid(be, fleet->loss),
                                          .loss_bound = sum_of_valid(be, fleet->loss_bound),
                                          .fingerprint = fingerprint_batch(be, &fleet->subsystems)};
}

static void design_all(backend *be, fleet_design fleet, vectors given) {
    int64_t count = fleet.subsystems.count;
    load_shared_inputs(be, &fleet.subsystems);
    fleet.nats = load_vector(be, "nats", given.nats, count);
    fleet.loss_weight = load_vector(be, "loss_weight", fleet.subsystems.in[IN_LOSS_WEIGHT], count);
    require_capacities(be, fleet.nats);
    fleet.loss = scratch(be, count, 1);
    fleet.loss_bound = scratch(be, count, 1);
    fleet.information = scratch(be, count, 1);
    fleet.theorem6 = scratch(be, count, 1);
    if (failed(be))
        return;
    (largest_side(&fleet.subsystems) == 1 ? design_scalars : design_subsystems)(be, &fleet);
    if (given.loss.data)
        store_entries(be, "loss", fleet.loss, given.loss);
    if (given.theorem6.data)
        store_entries(be, "theorem6", fleet.theorem6, given.theorem6);
    if (fleet.agent && !failed(be))
        record_totals(be, &fleet);
}

static c3l_status design_fleet(c3l_context *context, batch work, vectors given,
                               const c3l_options *options, c3l_agent **agent) {
    if (agent)
        *agent = NULL;
    if (call_open(context) != C3L_OK || !measure(context, &work, &given))
        return call_end(context);
    c3l_agent *made = agent ? agent_new(context, C3L_AGENT_FLEET) : NULL;
    backend *be = work.count > 0 ? enter(context, &work, given) : NULL;
    if (made)
        made->record = (agent_record){0};
    bool skip = option_value(options, OPTION_SKIP_INVALID) != 0;
    if (be)
        design_all(be, (fleet_design){work, options, skip, .agent = made}, given);
    return agent_call_end(context, made, agent);
}

c3l_status c3l_agent_design_fleet(c3l_context *context, c3l_array A, c3l_array C, c3l_array Q,
                                  c3l_array R, c3l_array loss_weight, c3l_array nats,
                                  const c3l_options *options, c3l_array loss, c3l_array theorem6,
                                  c3l_agent **agent) {
    batch work = {.kind = BATCH_STEADY, .in = {A, C, Q, R, [IN_LOSS_WEIGHT] = loss_weight}};
    return design_fleet(context, work, (vectors){nats, loss, theorem6}, options, agent);
}

c3l_status c3l_agent_design_scalars(c3l_context *context, c3l_array a, c3l_array c, c3l_array q,
                                    c3l_array r, c3l_array loss_weight, c3l_array nats,
                                    const c3l_options *options, c3l_array loss, c3l_array theorem6,
                                    c3l_agent **agent) {
    batch work = {.kind = BATCH_SCALARS, .in = {a, c, q, r, [IN_LOSS_WEIGHT] = loss_weight}};
    return design_fleet(context, work, (vectors){nats, loss, theorem6}, options, agent);
}

c3l_status c3l_agent_join(c3l_agent *const *parts, int64_t count, c3l_agent **agent) {
    if (agent)
        *agent = NULL;
    if (!parts || count < 1 || !parts[0])
        return C3L_INVALID_ARGUMENT;
    c3l_context *context = parts[0]->context;
    call_open(context);
    require_pointer(context, agent, "agent");
    c3l_agent *made = agent_new(context, C3L_AGENT_FLEET);
    for (int64_t i = 0; i < count && context->error.status == C3L_OK; i++) {
        if (parts[i] && parts[i]->kind == C3L_AGENT_FLEET && parts[i]->context == context)
            agent_append(made, parts[i]);
        else
            fail(&context->error, C3L_INVALID_ARGUMENT,
                 "parts[%lld] is not a fleet agent of the same context as the first", (long long)i);
    }
    return agent_call_end(context, made, agent);
}
