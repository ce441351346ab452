/* A simulation, its results, and its runs of one system. */
#include "agent/run/simulation.h"

#include "capacity/horizon.h"
#include "core/results.h"
#include "model/fingerprint.h"

#include <stdlib.h>
#include <string.h>

static const int64_t MOST_STEPS = 1000000000000000;
enum { MOST_RUNS = 1 << 30, RUNS_OF_TIME_VARYING = 1000 };

static void check_lengths(const c3l_agent *agent, int64_t steps, int64_t runs) {
    error *sink = &agent->context->error;
    if (agent->kind == C3L_AGENT_TIME_VARYING && steps != 0)
        fail(sink, C3L_INVALID_ARGUMENT,
             "a time-varying agent runs its own %lld steps; give no steps",
             (long long)agent->items);
    else if (agent->kind != C3L_AGENT_TIME_VARYING && (steps < 1 || steps > MOST_STEPS))
        fail(sink, C3L_INVALID_ARGUMENT, "steps is %lld; it must be from 1 to 1e15",
             (long long)steps);
    else if (runs < 0 || runs > MOST_RUNS)
        fail(sink, C3L_INVALID_ARGUMENT,
             "runs is %lld; it must be from 1 to %d, or 0 for the default", (long long)runs,
             MOST_RUNS);
}

c3l_status c3l_simulation_create(const c3l_agent *agent, int64_t steps, int64_t runs, uint64_t seed,
                                 c3l_simulation **simulation) {
    if (simulation)
        *simulation = NULL;
    if (!agent || call_open(agent->context) != C3L_OK ||
        !require_pointer(agent->context, simulation, "simulation"))
        return C3L_INVALID_ARGUMENT;
    check_lengths(agent, steps, runs);
    bool varies = agent->kind == C3L_AGENT_TIME_VARYING;
    int64_t usual_runs = varies ? RUNS_OF_TIME_VARYING : 1;
    findings *seen = allocate_object(agent->context, sizeof *seen);
    c3l_simulation *made = allocate_object(agent->context, sizeof *made);
    if (made && simulation) {
        *made = (c3l_simulation){agent_retain(agent), varies ? agent->items : steps,
                                 runs ? runs : usual_runs, seed, seen};
        *simulation = made;
    } else {
        free(seen);
        free(made);
    }
    return call_end(agent->context);
}

void c3l_simulation_destroy(c3l_simulation *simulation) {
    if (simulation) {
        c3l_agent_destroy(simulation->agent);
        free(simulation->seen);
        free(simulation);
    }
}

int64_t items_left(const c3l_simulation *simulation) {
    const c3l_agent *agent = simulation->agent;
    return (agent->kind == C3L_AGENT_FLEET ? agent->items : 1) - simulation->seen->items;
}

findings *copy_findings(const c3l_simulation *simulation) {
    findings *seen = allocate_object(simulation->agent->context, sizeof *seen);
    if (seen)
        *seen = *simulation->seen;
    return seen;
}

static double total_loss(const findings *seen) {
    double total = 0;
    for (int i = 0; i < MOST_POINTS; i++)
        total += seen->stretches[i];
    return total;
}

c3l_status settle_findings(c3l_simulation *simulation, findings *seen) {
    c3l_context *context = simulation->agent->context;
    if (seen && !isfinite(total_loss(seen) + seen->variance + seen->run_squares))
        fail(&context->error, C3L_INACCURATE,
             "the loss or its variance overflows float64; rescale the units, or use fewer steps");
    c3l_status status = call_end(context);
    if (status == C3L_OK && seen)
        *simulation->seen = *seen;
    free(seen);
    return status;
}

rollout rollout_for(backend *be, const c3l_simulation *simulation, const agent_part *part,
                    int64_t first, int64_t count, int64_t states) {
    const c3l_agent *agent = simulation->agent;
    rollout task = {agent,
                    simulation->seed,
                    simulation->steps,
                    simulation->runs,
                    shelf_for(agent, part, count),
                    .predicted = part->sizes.predicted,
                    .width = agent_totals(agent)};
    task.width.states = padded_states(agent);
    if (agent->kind == C3L_AGENT_FLEET)
        task.place.side += states - task.predicted;
    shelf of_gains = task.place;
    of_gains.count = agent->kind == C3L_AGENT_FLEET ? count : agent->items;
    task.agents = load_gains(be, part, first, of_gains);
    if (states > task.predicted) {
        matrices D = take_each(be, of_gains, states, part->sizes.states);
        fill_each(be, 0, D);
        copy_each(be, task.agents.D, block_each(D, 0, 0, task.predicted, D.cols));
        task.agents.D = D;
    }
    return task;
}

job simulation_job(const c3l_simulation *simulation, int64_t count, int64_t d, int64_t m,
                   int64_t r) {
    double size = (double)(d + m + r);
    double each =
        (double)simulation->steps * (double)simulation->runs * (4 * size + 100) + 100 * size * size;
    return (job){.rows = count * (d + m + r),
                 .cols = simulation->steps,
                 .flops = (double)count * size * each,
                 .doubles = 12 * size * size};
}

void blame_item(backend *be, const rollout *task, const findings *seen, int64_t item,
                c3l_status status, const char *fault) {
    if (item < 0 || failed(be))
        return;
    if (task->agent->kind != C3L_AGENT_FLEET) {
        fail(be->error, status, "%s", fault);
        return;
    }
    fail(be->error, status, "subsystem %lld (counting from 1): %s",
         (long long)seen->items + item + 1, fault);
    be->error->item = seen->items + item;
}

void roll_out_stationary(backend *be, rollout *task, findings *seen) {
    stationary found = find_stationary(be, task->place, task->systems, task->agents, task->steps);
    blame_item(be, task, seen, found.unstable_item, C3L_UNSTABLE,
               "A or the agent's G is not stable, so there is no steady loss to measure");
    blame_item(be, task, seen, first_unsound_item(be, found.root), C3L_INACCURATE,
               "float64 cannot hold the covariance of the state and the agent; rescale the states");
    seen->expected += found.loss;
    seen->variance += found.variance;
    task->start = found.root;
    roll_out(be, task, seen);
}

matrices root_of(backend *be, shelf place, matrices X) {
    matrices L = take_each(be, place, X.rows, X.cols);
    root_each(be, X, L);
    return L;
}

static void simulate_system(backend *be, const c3l_simulation *simulation, const c3l_system *system,
                            findings *seen) {
    const c3l_agent *agent = simulation->agent;
    model given = markov_model(be, system->model);
    rollout task = rollout_for(be, simulation, agent->parts, 0, 1, given.A.rows);
    task.systems =
        (plants){split_rows(given.A, 1), split_rows(given.C, 1),
                 root_of(be, task.place, split_rows(given.Q, 1)),
                 root_of(be, task.place, split_rows(given.R, 1)), split_rows(given.weight, 1)};
    seen->fingerprint = fingerprint_model(be, given, agent->kind == C3L_AGENT_TIME_VARYING);
    if (agent->kind == C3L_AGENT_STEADY) {
        roll_out_stationary(be, &task, seen);
    } else {
        seen->expected = NAN;
        task.start = root_of(be, task.place, split_rows(initial_covariance(be, given, NULL), 1));
        roll_out(be, &task, seen);
    }
    seen->items = 1;
}

bool require_agent_sizes(error *sink, const char *what, int64_t states, int64_t outputs,
                         agent_sizes sizes) {
    if (states != sizes.predicted || outputs != sizes.outputs)
        fail(sink, C3L_INVALID_ARGUMENT,
             "%s has %lld states and %lld outputs, but the agent is for %lld and %lld", what,
             (long long)states, (long long)outputs, (long long)sizes.predicted,
             (long long)sizes.outputs);
    return sink->status == C3L_OK;
}

c3l_status c3l_simulation_add_system(c3l_simulation *simulation, const c3l_system *system) {
    if (!simulation)
        return C3L_INVALID_ARGUMENT;
    c3l_context *context = simulation->agent->context;
    agent_sizes sizes = simulation->agent->parts->sizes;
    if (call_open(context) != C3L_OK || !require_pointer(context, system, "system"))
        return call_end(context);
    if (simulation->agent->kind == C3L_AGENT_FLEET)
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "the agent is a fleet's; give it subsystems, not one system");
    else if (system->be->context != context)
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "the system and the agent belong to different contexts");
    else if (items_left(simulation) == 0)
        fail(&context->error, C3L_INVALID_ARGUMENT, "this simulation already has its system");
    if (!require_agent_sizes(&context->error, "the system", system->model.C.cols,
                             system->model.C.rows, sizes))
        return call_end(context);
    backend *be = call_enter_for(system->be, simulation_job(simulation, 1, system_side(system),
                                                            sizes.outputs, sizes.states));
    findings *seen = copy_findings(simulation);
    if (seen)
        simulate_system(be, simulation, system, seen);
    return settle_findings(simulation, seen);
}

static bool require_finished(const c3l_simulation *simulation) {
    const c3l_agent *agent = simulation->agent;
    call_open(agent->context);
    if (items_left(simulation) > 0 && agent->kind == C3L_AGENT_FLEET)
        fail(&agent->context->error, C3L_INVALID_ARGUMENT,
             "there are %lld subsystems, but the agent is for %lld",
             (long long)simulation->seen->items, (long long)agent->items);
    else if (items_left(simulation) > 0)
        fail(&agent->context->error, C3L_INVALID_ARGUMENT, "the simulation has no system yet");
    return items_left(simulation) == 0;
}

/* A fleet whose subsystems are all left out has a trace of zeros. */
static int64_t traced_states(const findings *seen) {
    return seen->traced ? seen->traced : 1;
}

static double measured_loss(const c3l_simulation *simulation) {
    bool is_total = simulation->agent->kind == C3L_AGENT_TIME_VARYING;
    return total_loss(simulation->seen) / (double)simulation->runs /
           (is_total ? 1 : (double)simulation->steps);
}

static double standard_error(const c3l_simulation *simulation) {
    const findings *seen = simulation->seen;
    double runs = (double)simulation->runs;
    bool varies = simulation->agent->kind == C3L_AGENT_TIME_VARYING;
    return sqrt((varies ? seen->run_squares / (runs - 1) : seen->variance) / runs);
}

static matrix traced(const c3l_simulation *simulation, double *trace) {
    return column_major(trace, points_for(simulation->steps), traced_states(simulation->seen),
                        MOST_POINTS);
}

/* Each stretch's mean loss, or else its last step. */
static matrix stretches(backend *cpu, const c3l_simulation *simulation, bool wants_loss) {
    matrix values = scratch(cpu, points_for(simulation->steps), 1);
    for (int64_t i = 0; i < values.rows && values.data; i++) {
        double end = (double)stretch_start(simulation->steps, i + 1);
        double length = end - (double)stretch_start(simulation->steps, i);
        values.data[i] =
            wants_loss ? simulation->seen->stretches[i] / length / (double)simulation->runs : end;
    }
    return values;
}

#define SIMULATION_RESULTS(NUMBER, TEXT, ARRAY)                                                    \
    NUMBER(steps, integer, self->steps, "The steps of each run.")                                  \
    NUMBER(runs, integer, self->runs, "How many independent runs there were.")                     \
    NUMBER(loss, real, measured_loss(self), "The loss as measured.")                               \
    NUMBER(loss_stderr, real, standard_error(self),                                                \
           "Its standard error, which allows for correlation in time; NaN for one run of a "       \
           "time-varying agent.")                                                                  \
    NUMBER(loss_expected, real, self->seen->expected,                                              \
           "Its exact mean for what was added, even if the agent is for something else; NaN for "  \
           "a time-varying agent.")                                                                \
    NUMBER(fingerprint, real, self->seen->fingerprint,                                             \
           "A hash of what was added, which equals the agent's if that was designed for it.")      \
    NUMBER(points, integer, points_for(self->steps),                                               \
           "The length of the arrays: the steps, or 1000 if there are more.")                      \
    NUMBER(traced, integer, traced_states(self->seen),                                             \
           "How many of the first states of the system, or first subsystem, are traced: up to 4.") \
    ARRAY(step, integer, "points", GIVE(stretches(be, self, false)),                               \
          "The steps cut into even stretches: the last step of each, from 1.")                     \
    ARRAY(step_loss, real, "points", GIVE(stretches(be, self, true)),                              \
          "The mean loss of a step in each stretch, over all runs.")                               \
    ARRAY(state, real, "points traced", GIVE(traced(self, *self->seen->states)),                   \
          "The traced states in the first steps of the first run.")                                \
    ARRAY(prediction, real, "points traced", GIVE(traced(self, *self->seen->predictions)),         \
          "The agent's predictions of them.")
DEFINE_RESULTS(simulation, SIMULATION_RESULTS);

c3l_status c3l_simulation_get_number(const c3l_simulation *simulation, const char *name,
                                     double *value) {
    if (!simulation || !require_finished(simulation))
        return C3L_INVALID_ARGUMENT;
    return get_result(&simulation->agent->context->cpu, &simulation_results, NUMBER_RESULT,
                      simulation, name, value);
}

c3l_status c3l_simulation_get_array(const c3l_simulation *simulation, const char *name,
                                    c3l_array out) {
    if (!simulation || !require_finished(simulation))
        return C3L_INVALID_ARGUMENT;
    return get_result(enter_host(simulation->agent->context), &simulation_results, ARRAY_RESULT,
                      simulation, name, &out);
}
