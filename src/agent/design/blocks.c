#include "agent/design/blocks.h"

#include "agent/design/tasks.h"
#include "core/arrays.h"
#include "linalg/algebra.h"

#include <stdlib.h>

/* Rows or columns of a whole matrix: those listed, or else `count` from `first` on. */
typedef struct places {
    int64_t count;
    const int32_t *list;
    int64_t first;
} places;

static places states_of(partition blocks, int64_t b) {
    int32_t first = blocks.first_state[b];
    return (places){blocks.first_state[b + 1] - first, blocks.states + first, 0};
}

static places outputs_of(partition blocks, int64_t b) {
    int32_t first = blocks.first_output[b];
    return (places){blocks.first_output[b + 1] - first, blocks.outputs + first, 0};
}

static double *entry_at(matrix host, places rows, int64_t i, places cols, int64_t j) {
    return host.data + (rows.list ? rows.list[i] : rows.first + i) * host.row_step +
           (cols.list ? cols.list[j] : cols.first + j) * host.col_step;
}

static places rows_of(partition blocks, task_input input, int64_t b) {
    return input == TASK_C || input == TASK_R ? outputs_of(blocks, b) : states_of(blocks, b);
}

/* A block that no output sees is given one of pure noise. */
static c3l_array gather(backend *be, matrix host, places rows, places cols) {
    int64_t height = rows.count > 0 ? rows.count : 1;
    int64_t width = cols.count > 0 ? cols.count : 1;
    double *entries = allocate_object(be->context, (size_t)(height * width) * sizeof *entries);
    if (entries && cols.count == 0)
        *entries = 1;
    for (int64_t j = 0; entries && j < cols.count; j++)
        for (int64_t i = 0; i < rows.count; i++)
            entries[i + j * height] = *entry_at(host, rows, i, cols, j);
    return c3l_array_column_major(entries, height, width, height);
}

static void gather_input(backend *be, partition blocks, task_input input, matrix whole,
                         design_task *tasks) {
    backend *cpu = &be->context->cpu;
    matrix host = scratch_like(cpu, whole);
    download(be, whole, host);
    for (int64_t b = 0; b < blocks.count && whole.data && !failed(be); b++) {
        places cols = input == TASK_R ? outputs_of(blocks, b) : states_of(blocks, b);
        tasks[b].in[input] = gather(be, host, rows_of(blocks, input, b), cols);
    }
    discard(cpu, host);
}

/* Each mode lies within one block, so a block's capacity is that of its states. */
static void share_capacity(backend *be, const c3l_bound *bound, design_task *tasks) {
    partition blocks = bound->steady->blocks;
    backend *cpu = &be->context->cpu;
    matrix squares = scratch_copy(be, columns(bound->steady->U, 0, bound->water.active));
    multiply_entries(be, squares, squares, squares);
    matrix nats = scratch(cpu, squares.rows, 1);
    download(be, product(be, squares, top_rows(bound->shares, squares.cols)), nats);
    for (int64_t b = 0; b < blocks.count && !failed(be); b++)
        for (int32_t i = blocks.first_state[b]; i < blocks.first_state[b + 1]; i++)
            tasks[b].nats += nats.data[blocks.states[i]];
    discard(cpu, nats);
    discard(be, squares);
}

static void set_tasks(backend *be, const c3l_bound *bound, design_task *tasks) {
    const c3l_steady *steady = bound->steady;
    model system = steady->system->model;
    matrix root = steady->weight_root;
    const matrix inputs[TASK_INPUTS] = {system.A, system.C, system.Q, system.R,
                                        root.data ? quadratic_form(be, root, no_matrix()) : root};
    for (task_input input = 0; input < TASK_INPUTS; input++)
        gather_input(be, steady->blocks, input, inputs[input], tasks);
    share_capacity(be, bound, tasks);
}

static void scatter(matrix part, places rows, places cols, matrix host) {
    for (int64_t i = 0; i < rows.count; i++)
        for (int64_t j = 0; j < cols.count; j++)
            *entry_at(host, rows, i, cols, j) = part.data[i * part.row_step + j * part.col_step];
}

static void assemble(const c3l_steady *steady, const design_task *tasks, c3l_agent *made) {
    partition blocks = steady->blocks;
    agent_sizes sizes = {0, steady->filter.L.cols, steady->filter.L.rows};
    for (int64_t b = 0; b < blocks.count; b++)
        sizes.states += tasks[b].agent->parts->sizes.states;
    agent_part *whole = agent_add_part(made, 1, sizes);
    places own = {0, NULL, 0};
    made->record.information_nats = made->record.loss = 0;
    for (int64_t b = 0; whole && b < blocks.count; b++, own.first += own.count) {
        const c3l_agent *agent = tasks[b].agent;
        own.count = agent->parts->sizes.states;
        for (agent_term term = 0; term < AGENT_TERMS; term++)
            scatter(agent_matrix(agent->parts, term, 0),
                    term == AGENT_D ? states_of(blocks, b) : own,
                    term == AGENT_H ? outputs_of(blocks, b) : own, agent_matrix(whole, term, 0));
        made->record.information_nats += agent->record.information_nats;
        made->record.loss += agent->record.loss;
    }
}

void add_block_agents(backend *be, const c3l_bound *bound, const c3l_options *options,
                      c3l_agent *made) {
    partition blocks = bound->steady->blocks;
    design_task *tasks = allocate_object(be->context, (size_t)blocks.count * sizeof *tasks);
    if (!tasks)
        return;
    task_list list = {tasks, blocks.count, 0, blocks.count};
    set_tasks(be, bound, tasks);
    run_tasks(be, list, options);
    for (int64_t b = 0; b < blocks.count && !failed(be); b++)
        if (tasks[b].outcome.status != C3L_OK)
            blame_block(be, blocks, b, tasks[b].outcome);
    if (!failed(be))
        assemble(bound->steady, tasks, made);
    release_agents(list);
    for (int64_t b = 0; b < blocks.count; b++)
        for (task_input input = 0; input < TASK_INPUTS; input++)
            free((void *)tasks[b].in[input].data);
    free(tasks);
}
