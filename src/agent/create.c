/* An agent from named arrays. */
#include "agent/fields.h"
#include "agent/representation.h"
#include "core/stacks.h"

#include <c3l/fleet.h>
#include <string.h>

static int field_named(const char *name) {
    int which = 0;
    while (which < FIELD_COUNT && strcmp(name, field_name(which)) != 0)
        which++;
    return which;
}

bool require_host(backend *cpu, int field, c3l_array array) {
    if (array.memory != C3L_HOST)
        fail(cpu->error, C3L_INVALID_ARGUMENT, "%s must be in host memory, as an agent is",
             field_name(field));
    return !failed(cpu);
}

bool as_term_stack(backend *cpu, int term, c3l_array *array) {
    const char *name = field_name(term);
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
        array_as_tall(cpu->context, name, VECTOR_IS_COLUMN, &item);
    /* A sparse system's readout has a row for each of its states. */
    bool may_be_tall =
        term_rows((agent_sizes){.predicted = 1}, term) && array->shape[1] <= MOST_PREDICTED;
    return require_within_limit(cpu->context, name, may_be_tall ? 1 : array->shape[1],
                                array->shape[2]) &&
           require_host(cpu, term, *array);
}

/* The caller's arrays, and each item's numbers as vectors of doubles. */
typedef struct agent_input {
    c3l_array given[FIELD_COUNT];
    bool has[FIELD_COUNT];
    int64_t items;
    agent_sizes padded;
    matrix numbers[FIELD_COUNT];
} agent_input;

static void match_names(backend *cpu, int64_t count, const char *const *names,
                        const c3l_array *arrays, agent_input *input) {
    for (int64_t i = 0; i < count && require_pointer(cpu->context, names[i], "a name"); i++) {
        int which = field_named(names[i]);
        if (which == FIELD_COUNT || input->has[which]) {
            fail(cpu->error, C3L_INVALID_ARGUMENT, "\"%s\" %s", names[i],
                 which == FIELD_COUNT ? "is no part of an agent" : "is given twice");
            return;
        }
        input->given[which] = arrays[i];
        input->has[which] = true;
    }
}

static void measure_terms(backend *cpu, c3l_agent_kind kind, agent_input *input) {
    c3l_array *terms = input->given;
    for (agent_term term = 0; term < AGENT_TERMS; term++) {
        if (!input->has[term])
            fail(cpu->error, C3L_INVALID_ARGUMENT, "the agent has no %s", field_name(term));
        as_term_stack(cpu, term, &terms[term]);
    }
    input->items = kind == C3L_AGENT_STEADY ? 1 : terms[AGENT_G].shape[0];
    input->padded =
        (agent_sizes){terms[AGENT_G].shape[1], terms[AGENT_H].shape[2], terms[AGENT_D].shape[1]};
    for (agent_term term = 0; term < AGENT_TERMS; term++) {
        const int64_t *shape = terms[term].shape;
        if (shape[0] != input->items)
            fail(cpu->error, C3L_INVALID_ARGUMENT, "%s has %lld items; this agent must have %lld",
                 field_name(term), (long long)shape[0], (long long)input->items);
        require_shape(cpu->context, field_name(term),
                      c3l_array_row_major(NULL, shape[1], shape[2], 0),
                      term_rows(input->padded, term), term_cols(input->padded, term),
                      "to match the rows of G");
    }
}

static matrix load_numbers(backend *cpu, const agent_input *input, int which, int64_t items,
                           double otherwise) {
    matrix numbers = scratch(cpu, items, 1);
    c3l_array array = input->given[which];
    item_count count = {items, which < FIELD_capacity_nats ? "G" : "one number"};
    if (!input->has[which]) {
        fill(cpu, otherwise, numbers);
    } else if (numbers_as_stack(cpu->context, field_name(which), &count, &array) &&
               require_host(cpu, which, array)) {
        array.shape[0] = items;
        load(cpu, field_name(which), column_of_stack(array), numbers);
    }
    return numbers;
}

static void load_sizes(backend *cpu, c3l_agent_kind kind, agent_input *input, int which,
                       int64_t most) {
    matrix sizes = input->numbers[which] =
        load_numbers(cpu, input, which, input->items, (double)most);
    int least = which == FIELD_states ? 0 : 1;
    for (int64_t i = 0; i < sizes.rows && !failed(cpu); i++) {
        double size = sizes.data[i];
        if (!(size >= least && size <= (double)most && size == floor(size)))
            fail(cpu->error, C3L_INVALID_DATA,
                 "%s is %g for item %lld (counting from 1); it must be a whole number from %d to "
                 "%lld, the size of the matrices",
                 field_name(which), size, (long long)i + 1, least, (long long)most);
        else if (which != FIELD_states && kind != C3L_AGENT_FLEET && size != sizes.data[0])
            fail(cpu->error, C3L_INVALID_DATA, "%s must be the same at every step",
                 field_name(which));
    }
}

static double recorded(backend *cpu, const agent_input *input, int which) {
    matrix number = load_numbers(cpu, input, which, 1, NAN);
    return failed(cpu) ? NAN : *number.data;
}

c3l_array block_of_stack(c3l_array stack, int64_t row, int64_t col, int64_t rows, int64_t cols) {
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
    load_each(cpu, field_name(term), padding, X);
    if (largest_of_each(cpu, X) != 0)
        fail(cpu->error, C3L_INVALID_DATA,
             "the agent's %s is not zero beyond its \"states\", \"outputs\" and \"predicted\"",
             field_name(term));
    release_to(cpu, start);
}

static void load_agent_term(backend *cpu, c3l_array stack, agent_term term,
                            const agent_part *part) {
    matrices to = term_matrices(part, term);
    load_each(cpu, field_name(term), block_of_stack(stack, 0, 0, to.rows, to.cols), to);
    require_zeros(cpu, term,
                  block_of_stack(stack, to.rows, 0, stack.shape[1] - to.rows, stack.shape[2]));
    require_zeros(cpu, term, block_of_stack(stack, 0, to.cols, to.rows, stack.shape[2] - to.cols));
}

/* Adds the items from `first` on that share its outputs and predicted. */
static void load_part(backend *cpu, const agent_input *input, int64_t first, c3l_agent *made) {
    const double *states = input->numbers[FIELD_states].data + first;
    const double *outputs = input->numbers[FIELD_outputs].data + first;
    const double *predicted = input->numbers[FIELD_predicted].data + first;
    double most = 0;
    int64_t count = 0;
    while (first + count < input->items && outputs[count] == *outputs &&
           predicted[count] == *predicted)
        most = fmax(most, states[count++]);
    agent_part *part = agent_add_part(
        made, count, (agent_sizes){(int64_t)most, (int64_t)*outputs, (int64_t)*predicted});
    if (!part)
        return;
    for (int64_t i = 0; i < count; i++) {
        part->states[i] = (int32_t)states[i];
        part->losses[i] = input->numbers[FIELD_losses].data[first + i];
    }
    for (agent_term term = 0; term < AGENT_TERMS; term++)
        load_agent_term(cpu, stack_part(input->given[term], first, count), term, part);
}

static void load_agent(backend *cpu, agent_input *input, c3l_agent *made) {
    /* Empty matrices can claim any number of items, and each item needs its sizes and loss. */
    enum { NUMBERS_PER_ITEM = 6 };
    require_memory(cpu, (job){input->items, NUMBERS_PER_ITEM,
                              .doubles = NUMBERS_PER_ITEM * (double)input->items});
    load_sizes(cpu, made->kind, input, FIELD_states, input->padded.states);
    load_sizes(cpu, made->kind, input, FIELD_outputs, input->padded.outputs);
    load_sizes(cpu, made->kind, input, FIELD_predicted, input->padded.predicted);
    input->numbers[FIELD_losses] = load_numbers(cpu, input, FIELD_losses, input->items, 0);
    made->record = (agent_record){
        recorded(cpu, input, FIELD_capacity_nats), recorded(cpu, input, FIELD_information_nats),
        recorded(cpu, input, FIELD_loss), recorded(cpu, input, FIELD_loss_bound),
        recorded(cpu, input, FIELD_fingerprint)};
    while (made->items < input->items && !failed(cpu))
        load_part(cpu, input, made->items, made);
    if (input->has[FIELD_checksum] && !failed(cpu) &&
        recorded(cpu, input, FIELD_checksum) != agent_checksum(made))
        fail(cpu->error, C3L_INVALID_DATA,
             "the values do not match the checksum, so the agent is damaged; copy it again. If you "
             "changed it on purpose, remove its checksum");
    made->representation->require_valid(cpu, made);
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
    agent_input input = {0};
    match_names(cpu, count, names, arrays, &input);
    measure_terms(cpu, kind, &input);
    c3l_agent *made = agent_new(context, kind);
    if (made)
        load_agent(cpu, &input, made);
    return agent_call_end(context, made, agent);
}
