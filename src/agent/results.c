/* An agent's named arrays and numbers. */
#include "agent/fields.h"
#include "core/stacks.h"

#include <string.h>

static void store_zeros(backend *cpu, const char *name, c3l_array padding) {
    double zero = 0;
    store_each(cpu, name,
               (matrices){&zero, padding.shape[0], padding.shape[1], padding.shape[2], 0, 0, 0},
               padding);
}

static void store_term(backend *cpu, const c3l_agent *agent, agent_term term, c3l_array out) {
    const char *name = field_name(term);
    int64_t rows = term_rows(agent_largest(agent), term);
    int64_t cols = term_cols(agent_largest(agent), term);
    if (as_term_stack(cpu, term, &out) &&
        (out.shape[0] != agent->items || out.shape[1] < rows || out.shape[2] < cols))
        fail(cpu->error, C3L_INVALID_ARGUMENT, "%s must hold %lld matrices of %lld by %lld", name,
             (long long)agent->items, (long long)rows, (long long)cols);
    c3l_array checked = out; /* D may be taller than a matrix may be */
    checked.shape[1] = out.shape[1] < C3L_MAX_DIMENSION ? out.shape[1] : C3L_MAX_DIMENSION;
    if (failed(cpu) || out.shape[1] * out.shape[2] == 0 ||
        !require_output_stack(cpu->context, name, agent->items, checked.shape[1], out.shape[2],
                              checked))
        return;
    int64_t first = 0;
    for (int64_t i = 0; i < agent->part_count; first += agent->parts[i++].count) {
        matrices from = term_matrices(&agent->parts[i], term);
        c3l_array to = stack_part(out, first, from.count);
        if (from.rows < out.shape[1] || from.cols < out.shape[2])
            store_zeros(cpu, name, to);
        store_each(cpu, name, from, block_of_stack(to, 0, 0, from.rows, from.cols));
    }
}

static double item_number(const agent_part *part, int which, int64_t item) {
    if (which == FIELD_states || which == FIELD_losses)
        return which == FIELD_states ? part->states[item] : part->losses[item];
    return (double)(which == FIELD_outputs ? part->sizes.outputs : part->sizes.predicted);
}

static void store_numbers(backend *cpu, const c3l_agent *agent, int which, c3l_array out) {
    bool whole = which != FIELD_losses && (out.type == C3L_INT64 || out.type == C3L_INT32);
    c3l_array stack = whole ? c3l_array_with_data(out, out.data, C3L_FLOAT64) : out;
    if (!require_pointer(cpu->context, out.data, "out") || !require_host(cpu, which, out) ||
        !vector_as_output_stack(cpu->context, field_name(which), agent->items, &stack))
        return;
    matrix numbers = scratch(cpu, agent->items, 1);
    double *next = numbers.data;
    for (int64_t i = 0; i < agent->part_count && next; i++)
        for (int64_t item = 0; item < agent->parts[i].count; item++)
            *next++ = item_number(&agent->parts[i], which, item);
    if (!whole)
        store_each(cpu, field_name(which), split_rows(numbers, agent->items), stack);
    for (int64_t i = 0; whole && next && i < agent->items; i++)
        if (out.type == C3L_INT64)
            ((int64_t *)out.data)[i * stack.strides[0]] = (int64_t)numbers.data[i];
        else
            ((int32_t *)out.data)[i * stack.strides[0]] = (int32_t)numbers.data[i];
}

/* Each step is one-to-one, so a change to any one word changes the result. */
static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ (hash >> 32);
}

/* A program that saves a file again may not keep the sign of 0 or of NaN. */
static uint64_t mix_value(uint64_t hash, double value) {
    return mix(hash, bits_of(isnan(value) ? INFINITY : value + 0.0));
}

/* One array, padded as the getters give it, in row-major order. */
static uint64_t mix_array(uint64_t hash, const c3l_agent *agent, int field) {
    bool is_term = field < AGENT_TERMS;
    int64_t rows = is_term ? term_rows(agent_largest(agent), field) : 1;
    int64_t cols = is_term ? term_cols(agent_largest(agent), field) : 1;
    hash = mix(mix(hash, (uint64_t)field + 1), (uint64_t)(agent->items * rows * cols));
    for (const agent_part *part = agent->parts; part < agent->parts + agent->part_count; part++)
        for (int64_t item = 0; item < part->count; item++) {
            double number = is_term ? 0 : item_number(part, field, item);
            matrix X = is_term ? agent_matrix(part, field, item) : column_major(&number, 1, 1, 1);
            for (int64_t k = 0; k < rows * cols; k++) {
                int64_t i = k / cols, j = k % cols;
                hash = mix_value(hash, i < X.rows && j < X.cols ? X.data[i * X.row_step + j] : 0);
            }
        }
    return hash;
}

/* It covers what a file holds: no vectors for a steady agent, and no number that is NaN. */
double agent_checksum(const c3l_agent *agent) {
    double record[FIELD_checksum - FIELD_capacity_nats];
    memcpy(record, &agent->record, sizeof record);
    int arrays = agent->kind == C3L_AGENT_STEADY ? FIELD_states : FIELD_capacity_nats;
    uint64_t hash = agent->kind;
    for (int field = 0; field < arrays; field++)
        hash = mix_array(hash, agent, field);
    for (int field = FIELD_capacity_nats; field < FIELD_checksum; field++)
        if (!isnan(record[field - FIELD_capacity_nats]))
            hash = mix_value(mix(mix(hash, (uint64_t)field + 1), 1),
                             record[field - FIELD_capacity_nats]);
    return (double)(hash >> 16);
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
    NUMBER(gap, real, gap_of(self->record), "loss / loss_bound - 1.")                              \
    AGENT_FIELDS(NUMBER, TEXT, ARRAY)
DEFINE_RESULTS(agent, AGENT_RESULTS);

static const result_spec STORED_ROWS[] = {AGENT_FIELDS(SPEC_OF_NUMBER, , SPEC_OF_ARRAY){0}};
const result_table stored_agent_results = {.object = "stored_agent", .rows = STORED_ROWS};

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
