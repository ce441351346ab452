/* An agent to and from named arrays. */
#include "agent/terms.h"
#include "core/results.h"
#include "core/stacks.h"

#include <c3l/fleet.h>
#include <string.h>

/* The terms come first, in the order of agent_term. */
typedef enum field {
    STATES = AGENT_TERMS,
    OUTPUTS,
    PREDICTED,
    LOSSES,
    CAPACITY,
    INFORMATION,
    LOSS,
    LOSS_BOUND,
    FINGERPRINT,
    FIELDS
} field;

static const char *const NAMES[FIELDS] = {"G",
                                          "H",
                                          "W",
                                          "D",
                                          "states",
                                          "outputs",
                                          "predicted",
                                          "losses",
                                          "capacity_nats",
                                          "information_nats",
                                          "loss",
                                          "loss_bound",
                                          "fingerprint"};

static int field_named(const char *name) {
    int which = 0;
    while (which < FIELDS && strcmp(name, NAMES[which]) != 0)
        which++;
    return which;
}

static bool require_host(backend *cpu, const char *name, c3l_array array) {
    if (array.memory != C3L_HOST)
        fail(cpu->error, C3L_INVALID_ARGUMENT, "%s must be in host memory, as an agent is", name);
    return !failed(cpu);
}

/* A matrix becomes a stack of one. Unlike other arrays, these may be empty. */
static bool as_term_stack(backend *cpu, const char *name, c3l_array *array) {
    if (array->rank == 2)
        *array = c3l_array_stack(*array, 1, 0);
    if (array->rank != 3 || array->shape[0] < 1 || array->shape[1] < 0 || array->shape[2] < 0) {
        fail(cpu->error, C3L_INVALID_ARGUMENT, "%s must be a matrix, or a stack of one or more",
             name);
        return false;
    }
    c3l_array item = stack_item(*array, 0);
    if (array->shape[0] > C3L_MAX_SUBSYSTEMS)
        fail(cpu->error, C3L_PAST_LIMIT, "%s has more than %d items", name, C3L_MAX_SUBSYSTEMS);
    else if (array->shape[1] > 0 && array->shape[2] > 0)
        array_as_matrix(cpu->context, name, VECTOR_IS_COLUMN, &item);
    return require_within_limit(cpu->context, name, array->shape[1], array->shape[2]) &&
           require_host(cpu, name, *array);
}

/* The caller's arrays, and each item's numbers as vectors of doubles. */
typedef struct draft {
    c3l_array given[FIELDS];
    bool has[FIELDS];
    int64_t items;
    agent_sizes padded;
    matrix numbers[FIELDS];
} draft;

static void sort_arrays(backend *cpu, int64_t count, const char *const *names,
                        const c3l_array *arrays, draft *plan) {
    for (int64_t i = 0; i < count && require_pointer(cpu->context, names[i], "a name"); i++) {
        int which = field_named(names[i]);
        if (which == FIELDS || plan->has[which]) {
            fail(cpu->error, C3L_INVALID_ARGUMENT, "\"%s\" %s", names[i],
                 which == FIELDS ? "is no part of an agent" : "is given twice");
            return;
        }
        plan->given[which] = arrays[i];
        plan->has[which] = true;
    }
}

static void measure_terms(backend *cpu, c3l_agent_kind kind, draft *plan) {
    c3l_array *terms = plan->given;
    for (agent_term term = 0; term < AGENT_TERMS; term++) {
        if (!plan->has[term])
            fail(cpu->error, C3L_INVALID_ARGUMENT, "the agent has no %s", NAMES[term]);
        as_term_stack(cpu, NAMES[term], &terms[term]);
    }
    plan->items = kind == C3L_AGENT_STEADY ? 1 : terms[AGENT_G].shape[0];
    plan->padded =
        (agent_sizes){terms[AGENT_G].shape[1], terms[AGENT_H].shape[2], terms[AGENT_D].shape[1]};
    for (agent_term term = 0; term < AGENT_TERMS; term++) {
        const int64_t *shape = terms[term].shape;
        if (shape[0] != plan->items)
            fail(cpu->error, C3L_INVALID_ARGUMENT, "%s has %lld items; this agent must have %lld",
                 NAMES[term], (long long)shape[0], (long long)plan->items);
        require_shape(cpu->context, NAMES[term], c3l_array_row_major(NULL, shape[1], shape[2], 0),
                      term_rows(plan->padded, term), term_cols(plan->padded, term),
                      "to match the rows of G");
    }
}

static matrix load_numbers(backend *cpu, const draft *plan, field which, int64_t items,
                           double otherwise) {
    matrix numbers = scratch(cpu, items, 1);
    c3l_array array = plan->given[which];
    item_count count = {items, which < CAPACITY ? "G" : "one number"};
    if (!plan->has[which]) {
        fill(cpu, otherwise, numbers);
    } else if (numbers_as_stack(cpu->context, NAMES[which], &count, &array) &&
               require_host(cpu, NAMES[which], array)) {
        array.shape[0] = items;
        load(cpu, NAMES[which], column_of_stack(array), numbers);
    }
    return numbers;
}

static void load_sizes(backend *cpu, c3l_agent_kind kind, draft *plan, field which, int64_t most) {
    matrix sizes = plan->numbers[which] = load_numbers(cpu, plan, which, plan->items, (double)most);
    int least = which == STATES ? 0 : 1;
    for (int64_t i = 0; i < sizes.rows && !failed(cpu); i++) {
        double size = sizes.data[i];
        if (!(size >= least && size <= (double)most && size == floor(size)))
            fail(cpu->error, C3L_INVALID_DATA,
                 "%s is %g for item %lld (counting from 1); it must be a whole number from %d to "
                 "%lld, the size of the matrices",
                 NAMES[which], size, (long long)i + 1, least, (long long)most);
        else if (which != STATES && kind != C3L_AGENT_FLEET && size != sizes.data[0])
            fail(cpu->error, C3L_INVALID_DATA, "%s must be the same at every step", NAMES[which]);
    }
}

static double recorded(backend *cpu, const draft *plan, field which) {
    matrix number = load_numbers(cpu, plan, which, 1, NAN);
    return failed(cpu) ? NAN : *number.data;
}

static c3l_array corner_of(c3l_array stack, int64_t row, int64_t col, int64_t rows, int64_t cols) {
    int64_t offset = row * stack.strides[1] + col * stack.strides[2];
    stack.data = rows && cols ? (const char *)stack.data + offset * element_bytes(stack) : NULL;
    stack.shape[1] = rows;
    stack.shape[2] = cols;
    return stack;
}

static void require_zeros(backend *cpu, agent_term term, c3l_array padding) {
    int64_t start = mark(cpu);
    matrices X = take_each(cpu, (batch_layout){padding.shape[0], 1, scratch}, padding.shape[1],
                           padding.shape[2]);
    load_each(cpu, NAMES[term], padding, X);
    if (largest_of_each(cpu, X) != 0)
        fail(cpu->error, C3L_INVALID_DATA,
             "the agent's %s is not zero beyond its \"states\", \"outputs\" and \"predicted\"",
             NAMES[term]);
    release_to(cpu, start);
}

static void load_agent_term(backend *cpu, c3l_array stack, agent_term term,
                            const agent_part *part) {
    matrices to = term_matrices(part, term);
    load_each(cpu, NAMES[term], corner_of(stack, 0, 0, to.rows, to.cols), to);
    require_zeros(cpu, term,
                  corner_of(stack, to.rows, 0, stack.shape[1] - to.rows, stack.shape[2]));
    require_zeros(cpu, term, corner_of(stack, 0, to.cols, to.rows, stack.shape[2] - to.cols));
}

/* Adds the items from `first` on that share its outputs and predicted. */
static void load_part(backend *cpu, const draft *plan, int64_t first, c3l_agent *made) {
    const double *states = plan->numbers[STATES].data + first;
    const double *outputs = plan->numbers[OUTPUTS].data + first;
    const double *predicted = plan->numbers[PREDICTED].data + first;
    double most = 0;
    int64_t count = 0;
    while (first + count < plan->items && outputs[count] == *outputs &&
           predicted[count] == *predicted)
        most = fmax(most, states[count++]);
    agent_part *part = agent_add_part(
        made, count, (agent_sizes){(int64_t)most, (int64_t)*outputs, (int64_t)*predicted});
    if (!part)
        return;
    for (int64_t i = 0; i < count; i++) {
        part->states[i] = (int32_t)states[i];
        part->losses[i] = plan->numbers[LOSSES].data[first + i];
    }
    for (agent_term term = 0; term < AGENT_TERMS; term++)
        load_agent_term(cpu, stack_part(plan->given[term], first, count), term, part);
}

static void load_agent(backend *cpu, draft *plan, c3l_agent *made) {
    /* Items with no states take no room in the arrays given, but these numbers each all the same.
     */
    enum { NUMBERS_PER_ITEM = 6 };
    require_memory(cpu, (job){plan->items, NUMBERS_PER_ITEM,
                              .doubles = NUMBERS_PER_ITEM * (double)plan->items});
    load_sizes(cpu, made->kind, plan, STATES, plan->padded.states);
    load_sizes(cpu, made->kind, plan, OUTPUTS, plan->padded.outputs);
    load_sizes(cpu, made->kind, plan, PREDICTED, plan->padded.predicted);
    plan->numbers[LOSSES] = load_numbers(cpu, plan, LOSSES, plan->items, 0);
    made->record = (agent_record){recorded(cpu, plan, CAPACITY), recorded(cpu, plan, INFORMATION),
                                  recorded(cpu, plan, LOSS), recorded(cpu, plan, LOSS_BOUND),
                                  recorded(cpu, plan, FINGERPRINT)};
    while (made->items < plan->items && !failed(cpu))
        load_part(cpu, plan, made->items, made);
    require_sound_agent(cpu, made);
}

c3l_status c3l_agent_create(c3l_context *context, c3l_agent_kind kind, int64_t count,
                            const char *const *names, const c3l_array *arrays, c3l_agent **agent) {
    if (agent)
        *agent = NULL;
    if (call_open(context) != C3L_OK || !require_pointer(context, agent, "agent") ||
        !require_pointer(context, names, "names") || !require_pointer(context, arrays, "arrays"))
        return call_end(context);
    backend *cpu = enter_host(context);
    if ((unsigned)kind > C3L_AGENT_TIME_VARYING)
        fail(cpu->error, C3L_INVALID_ARGUMENT, "%d is no kind of agent", (int)kind);
    draft plan = {0};
    sort_arrays(cpu, count, names, arrays, &plan);
    measure_terms(cpu, kind, &plan);
    c3l_agent *made = agent_new(context, kind);
    if (made)
        load_agent(cpu, &plan, made);
    return agent_call_end(context, made, agent);
}

static void store_zeros(backend *cpu, const char *name, c3l_array padding) {
    double zero = 0;
    store_each(cpu, name,
               (matrices){&zero, padding.shape[0], padding.shape[1], padding.shape[2], 0, 0, 0},
               padding);
}

static void store_term(backend *cpu, const c3l_agent *agent, agent_term term, c3l_array out) {
    const char *name = NAMES[term];
    int64_t rows = term_rows(agent_largest(agent), term);
    int64_t cols = term_cols(agent_largest(agent), term);
    if (as_term_stack(cpu, name, &out) &&
        (out.shape[0] != agent->items || out.shape[1] < rows || out.shape[2] < cols))
        fail(cpu->error, C3L_INVALID_ARGUMENT, "%s needs room for %lld matrices of %lld by %lld",
             name, (long long)agent->items, (long long)rows, (long long)cols);
    if (failed(cpu) || out.shape[1] * out.shape[2] == 0 ||
        !require_output_stack(cpu->context, name, agent->items, out.shape[1], out.shape[2], out))
        return;
    int64_t first = 0;
    for (int64_t i = 0; i < agent->part_count; first += agent->parts[i++].count) {
        matrices from = term_matrices(&agent->parts[i], term);
        c3l_array to = stack_part(out, first, from.count);
        if (from.rows < out.shape[1] || from.cols < out.shape[2])
            store_zeros(cpu, name, to);
        store_each(cpu, name, from, corner_of(to, 0, 0, from.rows, from.cols));
    }
}

static double item_number(const agent_part *part, field which, int64_t item) {
    if (which == STATES || which == LOSSES)
        return which == STATES ? part->states[item] : part->losses[item];
    return (double)(which == OUTPUTS ? part->sizes.outputs : part->sizes.predicted);
}

static void store_numbers(backend *cpu, const c3l_agent *agent, field which, c3l_array out) {
    bool whole = which != LOSSES && (out.type == C3L_INT64 || out.type == C3L_INT32);
    c3l_array stack = whole ? c3l_array_with_data(out, out.data, C3L_FLOAT64) : out;
    if (!require_pointer(cpu->context, out.data, "out") || !require_host(cpu, NAMES[which], out) ||
        !vector_as_output_stack(cpu->context, NAMES[which], agent->items, &stack))
        return;
    matrix numbers = scratch(cpu, agent->items, 1);
    double *next = numbers.data;
    for (int64_t i = 0; i < agent->part_count && next; i++)
        for (int64_t item = 0; item < agent->parts[i].count; item++)
            *next++ = item_number(&agent->parts[i], which, item);
    if (!whole)
        store_each(cpu, NAMES[which], split_rows(numbers, agent->items), stack);
    for (int64_t i = 0; whole && next && i < agent->items; i++)
        if (out.type == C3L_INT64)
            ((int64_t *)out.data)[i * stack.strides[0]] = (int64_t)numbers.data[i];
        else
            ((int32_t *)out.data)[i * stack.strides[0]] = (int32_t)numbers.data[i];
}

static double gap_of(agent_record record) {
    return record.loss == record.loss_bound ? 0 : record.loss / record.loss_bound - 1;
}

#define AGENT_RESULTS(NUMBER, TEXT, ARRAY)                                                         \
    NUMBER(kind, integer, self->kind, "Steady (0), a fleet's (1) or time-varying (2).")            \
    NUMBER(items, integer, self->items,                                                            \
           "1, the subsystems of a fleet, or the steps of a time-varying agent.")                  \
    NUMBER(states, integer, agent_largest(self).states, "The most entries of S that an item has.") \
    NUMBER(outputs, integer, agent_largest(self).outputs,                                          \
           "The most entries of Y that an item reads.")                                            \
    NUMBER(predicted, integer, agent_largest(self).predicted,                                      \
           "The most entries of theta that an item predicts.")                                     \
    NUMBER(total_states, integer, agent_totals(self).states,                                       \
           "The length of S: for a fleet, the sum over its items.")                                \
    NUMBER(total_outputs, integer, agent_totals(self).outputs,                                     \
           "The length of an observation, likewise.")                                              \
    NUMBER(total_predicted, integer, agent_totals(self).predicted,                                 \
           "The length of a prediction, likewise.")                                                \
    NUMBER(                                                                                        \
        capacity_nats, real, self->record.capacity_nats,                                           \
        "What its design allowed it. This and the next five are NaN if they were not recorded.")   \
    NUMBER(information_nats, real, self->record.information_nats,                                  \
           "What it holds: a fleet's sum, or the most at any step.")                               \
    NUMBER(loss, real, self->record.loss,                                                          \
           "Its exact expected loss, summed over a fleet or a horizon.")                           \
    NUMBER(loss_bound, real, self->record.loss_bound,                                              \
           "The least loss of any agent of that capacity.")                                        \
    NUMBER(gap, real, gap_of(self->record), "loss / loss_bound - 1.")                              \
    NUMBER(fingerprint, real, self->record.fingerprint,                                            \
           "A hash of the system that it is for: a whole number under 2^48.")                      \
    ARRAY(G, real, "items states states", store_term(be, self, AGENT_G, out),                      \
          "The transition in S' = G S + H Y' + N(0, W).")                                          \
    ARRAY(H, real, "items states outputs", store_term(be, self, AGENT_H, out),                     \
          "The gain on the observation.")                                                          \
    ARRAY(W, real, "items states states", store_term(be, self, AGENT_W, out),                      \
          "The covariance of the noise that enforces the capacity.")                               \
    ARRAY(D, real, "items predicted states", store_term(be, self, AGENT_D, out),                   \
          "The readout: the prediction is D S.")                                                   \
    ARRAY(states, integer, "items", store_numbers(be, self, STATES, out),                          \
          "Each item's entries of S.")                                                             \
    ARRAY(outputs, integer, "items", store_numbers(be, self, OUTPUTS, out),                        \
          "Each item's entries of Y.")                                                             \
    ARRAY(predicted, integer, "items", store_numbers(be, self, PREDICTED, out),                    \
          "Each item's entries of theta.")                                                         \
    ARRAY(losses, real, "items", store_numbers(be, self, LOSSES, out),                             \
          "Each item's part of the loss; NaN for a subsystem that was invalid and is left out.")
DEFINE_RESULTS(agent, AGENT_RESULTS);

c3l_status c3l_agent_get_number(const c3l_agent *agent, const char *name, double *value) {
    if (!agent)
        return C3L_INVALID_ARGUMENT;
    return get_result(&agent->context->cpu, &agent_results, NUMBER_RESULT, agent, name, value);
}

c3l_status c3l_agent_get_array(const c3l_agent *agent, const char *name, c3l_array out) {
    if (!agent)
        return C3L_INVALID_ARGUMENT;
    return get_result(enter_host(agent->context), &agent_results, ARRAY_RESULT, agent, name, &out);
}
