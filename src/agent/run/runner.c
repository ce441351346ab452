/* Runs an agent over a caller's observations. */
#include "agent/representation.h"
#include "core/results.h"
#include "core/stacks.h"

#include <stdlib.h>

enum { MOST_STREAMS = 1 << 30, MOST_STEPS_AT_A_TIME = 256 };

struct c3l_runner {
    backend *be;
    c3l_agent *agent;
    uint64_t seed;
    int64_t streams, steps, steps_at_a_time;
    agent_stack *parts;
    matrix state, next_state;        /* a column for each stream */
    matrix Y, draws, S, predictions; /* signals of all the parts, one above another */
};

static job runner_job(const c3l_agent *agent, int64_t streams) {
    agent_sizes total = agent_totals(agent);
    job work = {.rows = total.outputs + total.predicted + 5 * padded_states(agent),
                .cols = streams};
    double terms = 0;
    for (const agent_part *part = agent->parts; part < agent->parts + agent->part_count; part++)
        terms += (double)part->count * (double)part->sizes.states *
                 (double)(3 * part->sizes.states + part->sizes.outputs + part->sizes.predicted);
    work.doubles = terms + (double)work.rows * (double)streams;
    /* Of a few steps: a GPU pays only if a step takes longer than its transfers. */
    work.flops = 20 * terms * (double)streams /
                 (agent->kind == C3L_AGENT_TIME_VARYING ? (double)agent->items : 1);
    return work;
}

static void take_memory(backend *be, c3l_runner *made) {
    const c3l_agent *agent = made->agent;
    agent_sizes total = agent_totals(agent);
    agent_sizes most = agent_largest(agent);
    int64_t states = padded_states(agent);
    int64_t acting = agent->kind == C3L_AGENT_FLEET ? agent->items : 1;
    int64_t fitting =
        columns_at_a_time(be, acting, most.states + most.outputs + most.predicted) / made->streams;
    bool singly = agent->kind == C3L_AGENT_TIME_VARYING || fitting < 1;
    made->steps_at_a_time = singly ? 1 : fewer(fitting, MOST_STEPS_AT_A_TIME);
    int64_t cols = made->steps_at_a_time * made->streams;
    made->state = lasting(be, states, made->streams);
    made->next_state = lasting(be, states, made->streams);
    made->Y = lasting(be, total.outputs, cols);
    made->draws = lasting(be, states, cols);
    made->S = lasting(be, states, made->streams + cols);
    made->predictions = lasting(be, total.predicted, cols);
    fill(be, 0, made->state);
    made->parts = allocate_object(be->context, (size_t)agent->part_count * sizeof(agent_stack));
    for (int64_t i = 0; made->parts && i < agent->part_count; i++) {
        batch_layout layout = layout_for(agent, &agent->parts[i], agent->parts[i].count);
        layout.take = lasting;
        made->parts[i] = agent->representation->load(be, &agent->parts[i], 0, layout);
    }
}

c3l_status c3l_runner_create(const c3l_agent *agent, int64_t streams, uint64_t seed,
                             c3l_runner **runner) {
    if (runner)
        *runner = NULL;
    if (!agent || call_open(agent->context) != C3L_OK ||
        !require_pointer(agent->context, runner, "runner"))
        return C3L_INVALID_ARGUMENT;
    c3l_context *context = agent->context;
    if (streams < 1 || streams > MOST_STREAMS)
        return fail(&context->error, streams < 1 ? C3L_INVALID_ARGUMENT : C3L_PAST_LIMIT,
                    "streams is %lld; it must be from 1 to %d", (long long)streams, MOST_STREAMS);
    backend *be = call_enter(context, runner_job(agent, streams));
    c3l_runner *made = allocate_object(context, sizeof *made);
    if (made) {
        *made =
            (c3l_runner){.be = be, .agent = agent_retain(agent), .seed = seed, .streams = streams};
        take_memory(be, made);
    }
    c3l_status status = call_end(context);
    if (status == C3L_OK && runner)
        *runner = made;
    else
        c3l_runner_destroy(made);
    return status;
}

void c3l_runner_destroy(c3l_runner *runner) {
    if (!runner)
        return;
    const matrix held[] = {runner->state, runner->next_state, runner->Y,
                           runner->draws, runner->S,          runner->predictions};
    for (size_t i = 0; i < sizeof held / sizeof *held; i++)
        discard(runner->be, held[i]);
    for (int64_t i = 0; runner->parts && i < runner->agent->part_count; i++)
        discard_agents(runner->be, runner->parts[i]);
    free(runner->parts);
    c3l_agent_destroy(runner->agent);
    free(runner);
}

/* Puts a new axis of length 1 in an array, before `axis`. */
static c3l_array with_axis(c3l_array array, int axis) {
    for (int i = array.rank++; i > axis; i--) {
        array.shape[i] = array.shape[i - 1];
        array.strides[i] = array.strides[i - 1];
    }
    array.shape[axis] = array.strides[axis] = 1;
    return array;
}

/* Gives an array the axes step, stream and entry, of which the caller may leave out those of length
 * 1. A fleet's rows may be longer than any matrix's, so only a corner takes the usual checks. */
static bool as_series(const c3l_runner *runner, const char *name, bool one_step, int64_t width,
                      c3l_array *array) {
    c3l_context *context = runner->be->context;
    if (one_step && array->rank >= 0 && array->rank < 3)
        *array = with_axis(*array, 0);
    if (runner->streams == 1 && (array->rank == 1 || array->rank == 2))
        *array = with_axis(*array, 1);
    if (width == 1 && array->rank == 2)
        *array = with_axis(*array, 2);
    if (array->rank != 3 || array->shape[0] < 0 || (one_step && array->shape[0] != 1) ||
        array->shape[1] != runner->streams)
        fail(&context->error, C3L_INVALID_ARGUMENT, "%s must have a row for each of %lld streams%s",
             name, (long long)runner->streams, one_step ? "" : " at each step");
    else if (array->shape[2] != width)
        fail(&context->error, C3L_INVALID_ARGUMENT,
             "%s has %lld entries in a row; this agent's have %lld", name,
             (long long)array->shape[2], (long long)width);
    c3l_array corner = *array;
    corner.shape[1] = corner.shape[2] = 1;
    return !failed(runner->be) &&
           input_item(context, name, corner, VECTOR_IS_ROW, &(item_count){0, NULL}, &corner);
}

static bool check_series(const c3l_runner *runner, bool one_step, c3l_array *observations,
                         c3l_array *predictions) {
    error *sink = runner->be->error;
    if (!as_series(runner, "observations", one_step, runner->Y.rows, observations) ||
        !as_series(runner, "predictions", one_step, runner->predictions.rows, predictions))
        return false;
    int64_t steps = observations->shape[0];
    if (predictions->shape[0] != steps)
        fail(sink, C3L_INVALID_ARGUMENT,
             "predictions has %lld steps; it must have %lld to match observations",
             (long long)predictions->shape[0], (long long)steps);
    if (runner->agent->kind == C3L_AGENT_TIME_VARYING &&
        steps > runner->agent->items - runner->steps)
        fail(sink, C3L_INVALID_ARGUMENT,
             "step %lld is past the last of this time-varying agent's %lld; design one for a "
             "longer horizon",
             (long long)runner->steps + steps, (long long)runner->agent->items);
    c3l_array corner = *predictions;
    corner.shape[1] = fewer(corner.shape[1], C3L_MAX_DIMENSION);
    corner.shape[2] = fewer(corner.shape[2], C3L_MAX_DIMENSION);
    return require_output_stack(runner->be->context, "predictions", steps, corner.shape[1],
                                corner.shape[2], corner);
}

/* A signal with the axes of `as_series`. */
static matrices series_of(matrix signal, int64_t steps, int64_t streams) {
    return (matrices){signal.data,     steps, streams, signal.rows, streams * signal.col_step,
                      signal.col_step, 1};
}

static void require_finite_observations(backend *be, matrices Y, int64_t first_step) {
    int64_t step = first_unsound_item(be, Y);
    if (step < 0)
        return;
    matrix rows = one_item(Y, step);
    int64_t stream = first_unsound_item(be, split_rows(rows, Y.rows));
    int64_t column =
        first_unsound_item(be, split_rows(transposed(block(rows, stream, 0, 1, Y.cols)), Y.cols));
    fail(be->error, C3L_INVALID_DATA,
         "observations is not finite at step %lld, stream %lld, entry %lld (counting from 1); an "
         "agent needs every reading",
         (long long)first_step + step + 1, (long long)stream + 1, (long long)column + 1);
    be->error->item = first_step + step;
}

/* The next part's rows of a signal. */
static matrices next_rows(matrix signal, int64_t *row, int64_t count, int64_t rows, int64_t cols) {
    *row += count * rows;
    return split_rows(block(signal, *row - count * rows, 0, count * rows, cols), count);
}

static void step_parts(backend *be, const c3l_runner *runner, int64_t first_step, int64_t steps) {
    const c3l_agent *agent = runner->agent;
    int64_t cols = steps * runner->streams;
    noise part = {runner->seed, NOISE_OF_AGENT, runner->draws.rows, .first_step = first_step,
                  .runs = runner->streams};
    draw(be, part, columns(runner->draws, 0, cols));
    int64_t rows[4] = {0};
    for (int64_t i = 0; i < agent->part_count; i++) {
        int64_t count = acting_items(agent, &agent->parts[i]);
        agent_sizes sizes = agent->parts[i].sizes;
        agent->representation->step(
            be, agents_at_step(agent, runner->parts[i], first_step),
            next_rows(runner->Y, &rows[0], count, sizes.outputs, cols),
            next_rows(runner->draws, &rows[1], count, sizes.states, cols),
            next_rows(runner->S, &rows[2], count, sizes.states, runner->streams + cols),
            next_rows(runner->predictions, &rows[3], count, sizes.predicted, cols));
    }
}

static void run_series(backend *be, const c3l_runner *runner, c3l_array observations,
                       c3l_array predictions) {
    int64_t total = observations.shape[0];
    matrix current = columns(runner->S, 0, runner->streams);
    copy(be, runner->state, current);
    for (int64_t done = 0; done < total && !failed(be); done += runner->steps_at_a_time) {
        if (done > 0)
            report_progress(be, "running", (double)done / (double)total);
        int64_t steps = fewer(runner->steps_at_a_time, total - done);
        matrices Y = series_of(runner->Y, steps, runner->streams);
        matrices predicted = series_of(runner->predictions, steps, runner->streams);
        load_each(be, "observations", stack_part(observations, done, steps), Y);
        require_finite_observations(be, Y, done);
        step_parts(be, runner, runner->steps + done, steps);
        if (!isfinite(largest_of_each(be, predicted)))
            fail(be->error, C3L_INACCURATE,
                 "the predictions overflow float64: the observations are too large, or G is "
                 "unstable");
        store_each(be, "predictions", predicted, stack_part(predictions, done, steps));
    }
    copy(be, current, runner->next_state);
}

static c3l_status run(c3l_runner *runner, bool one_step, c3l_array observations,
                      c3l_array predictions) {
    if (!runner)
        return C3L_INVALID_ARGUMENT;
    int64_t rows = runner->Y.rows + runner->S.rows;
    backend *be = call_enter_on(runner->be, rows > runner->streams ? rows : runner->streams);
    if (check_series(runner, one_step, &observations, &predictions))
        run_series(be, runner, observations, predictions);
    c3l_status status = call_end(be->context);
    if (status == C3L_OK) {
        swap(&runner->state, &runner->next_state);
        runner->steps += observations.shape[0];
    }
    return status;
}

c3l_status c3l_runner_step(c3l_runner *runner, c3l_array observations, c3l_array predictions) {
    return run(runner, true, observations, predictions);
}

c3l_status c3l_runner_run(c3l_runner *runner, c3l_array observations, c3l_array predictions) {
    return run(runner, false, observations, predictions);
}

#define RUNNER_RESULTS(NUMBER, TEXT, ARRAY)                                                        \
    NUMBER(streams, integer, self->streams, "How many series it runs side by side.")               \
    NUMBER(steps, integer, self->steps, "How many steps it has taken.")
DEFINE_RESULTS(runner, RUNNER_RESULTS);

c3l_status c3l_runner_get_number(const c3l_runner *runner, const char *name, double *value) {
    if (!runner)
        return C3L_INVALID_ARGUMENT;
    return get_result(runner->be, &runner_results, NUMBER_RESULT, runner, name, value);
}
