/* Simulates a fleet's subsystems, as many at a time as stay in the cache. */
#include "agent/run/simulation.h"
#include "batch/inputs.h"
#include "model/fingerprint.h"

/* Where a subsystem's agent is, and its first rows in the noise of all. */
typedef struct seat {
    const agent_part *part;
    int64_t item;
    agent_sizes first_row;
} seat;

static seat seat_after(seat from, int64_t items) {
    while (items > 0) {
        agent_sizes sizes = from.part->sizes;
        int64_t passed = fewer(items, from.part->count - from.item);
        from.first_row.states += passed * sizes.states;
        from.first_row.outputs += passed * sizes.outputs;
        from.first_row.predicted += passed * sizes.predicted;
        from.item = (from.item + passed) % from.part->count;
        from.part += from.item == 0;
        items -= passed;
    }
    return from;
}

/* Loads one input of the subsystems, and gives the root of a covariance if `root` asks for it. */
static matrices load_input(backend *be, const rollout *task, const findings *seen,
                           const batch *some, batch_input input, matrices *root) {
    static const char *const NAMES[] = {"A", "C", "Q", "R", [IN_LOSS_WEIGHT] = "loss_weight"};
    int64_t rows = input == IN_C || input == IN_R ? some->outputs : some->states;
    matrices X = take_each(be, task->place, rows, input == IN_C ? some->states : rows);
    load_squares(be, NAMES[input], some->in[input], X);
    char fault[96];
    (void)snprintf(fault, sizeof fault, "%s has an entry that is not finite", NAMES[input]);
    blame_item(be, task, seen, first_unsound_item(be, X), C3L_INVALID_DATA, fault);
    if (root) {
        *root = root_of(be, task->place, X);
        (void)snprintf(fault, sizeof fault, "%s is negative, or not a covariance", NAMES[input]);
        blame_item(be, task, seen, first_unsound_item(be, *root), C3L_INVALID_DATA, fault);
    }
    return X;
}

static void simulate_subsystems(backend *be, rollout task, const batch *some, seat where,
                                findings *seen) {
    int64_t start = mark(be);
    task.place = shelf_for(task.agent, where.part, some->count);
    task.first_row = where.first_row;
    task.agents = load_gains(be, where.part, where.item, task.place);
    task.systems.A = load_input(be, &task, seen, some, IN_A, NULL);
    task.systems.C = load_input(be, &task, seen, some, IN_C, NULL);
    load_input(be, &task, seen, some, IN_Q, &task.systems.Q_root);
    load_input(be, &task, seen, some, IN_R, &task.systems.R_root);
    if (some->in[IN_LOSS_WEIGHT].data)
        task.systems.weight = load_input(be, &task, seen, some, IN_LOSS_WEIGHT, &(matrices){0});
    roll_out_stationary(be, &task, seen);
    release_to(be, start);
}

/* How many neighbours go together: all left out or none, and few enough to stay in the cache. */
static int64_t slice_length(const backend *be, seat where, int64_t left) {
    agent_sizes sizes = where.part->sizes;
    int64_t size = sizes.states + sizes.outputs + sizes.predicted;
    int64_t most = fewer(left, be->ops->batched->tile / (size * (size / 8 + 1)) + 1);
    const double *losses = where.part->losses + where.item;
    int64_t count = 1;
    while (count < most && !isnan(losses[count]) == !isnan(losses[0]))
        count++;
    return count;
}

static void simulate_batch(backend *be, const c3l_simulation *simulation, batch *work, seat where,
                           findings *seen) {
    load_shared_inputs(be, work);
    seen->fingerprint =
        fingerprint_join(seen->fingerprint, seen->items, fingerprint_batch(be, work));
    rollout task = rollout_for(simulation, where.part, 1);
    for (int64_t done = 0, count = 0; done < work->count && !failed(be); done += count) {
        count = slice_length(be, where, work->count - done);
        batch some = batch_part(work, done, count);
        if (!isnan(where.part->losses[where.item]))
            simulate_subsystems(be, task, &some, where, seen);
        seen->items += count;
        where = seat_after(where, count);
    }
}

static c3l_status add_batch(c3l_simulation *simulation, batch work) {
    if (!simulation)
        return C3L_INVALID_ARGUMENT;
    const c3l_agent *agent = simulation->agent;
    c3l_context *context = agent->context;
    if (call_open(context) != C3L_OK || !measure_batch(context, &work) || work.count == 0)
        return call_end(context);
    if (agent->kind != C3L_AGENT_FLEET)
        return fail(&context->error, C3L_INVALID_ARGUMENT,
                    "the agent is for one system, not a fleet");
    if (work.count > items_left(simulation))
        return fail(&context->error, C3L_INVALID_ARGUMENT,
                    "there are %lld subsystems, but the agent is for %lld",
                    (long long)simulation->seen->items + work.count, (long long)agent->items);
    seat where = seat_after((seat){.part = agent->parts}, simulation->seen->items);
    const agent_part *last = where.part + (where.item + work.count > where.part->count);
    if (!require_agent_sizes(&context->error, "a subsystem", work.states, work.outputs,
                             where.part->sizes) ||
        !require_agent_sizes(&context->error, "a subsystem", work.states, work.outputs,
                             last->sizes))
        return call_end(context);
    job sized =
        simulation_job(simulation, work.count, work.states, work.outputs, last->sizes.states);
    backend *be = call_enter(context, with_arrays(sized, work.in, BATCH_INPUTS));
    findings *seen = copy_findings(simulation);
    if (seen)
        simulate_batch(be, simulation, &work, where, seen);
    return settle_findings(simulation, seen);
}

c3l_status c3l_simulation_add(c3l_simulation *simulation, c3l_array A, c3l_array C, c3l_array Q,
                              c3l_array R, c3l_array loss_weight) {
    return add_batch(simulation, (batch){.kind = BATCH_STEADY,
                                         .in = {A, C, Q, R, [IN_LOSS_WEIGHT] = loss_weight}});
}

c3l_status c3l_simulation_add_scalars(c3l_simulation *simulation, c3l_array a, c3l_array c,
                                      c3l_array q, c3l_array r, c3l_array loss_weight) {
    return add_batch(simulation, (batch){.kind = BATCH_SCALARS,
                                         .in = {a, c, q, r, [IN_LOSS_WEIGHT] = loss_weight}});
}
