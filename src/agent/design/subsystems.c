/* Agents for subsystems that are not scalars: each is designed as a system of its own. */
#include "agent/design/fleet.h"
#include "agent/design/tasks.h"

#include <stdlib.h>

/* A round's matrices have about this many entries each. */
enum { ROUND_ENTRIES = 1 << 20, LONGEST_ROUND = 1024 };

/* The columns of a round's numbers, in host memory. */
enum { NATS, LOSS_WEIGHT, LOSS, LOSS_BOUND, INFORMATION, THEOREM6, NUMBERS };

static double *number_at(matrix numbers, int64_t task, int which) {
    return numbers.data + task + which * numbers.col_step;
}

/* A copy in the CPU's scratch, if it is on a GPU. Float32 stays so, for its round-off to be
 * forgiven.
 */
static c3l_array on_host(backend *be, c3l_array item) {
    if (item.memory == C3L_HOST)
        return item;
    backend *cpu = &be->context->cpu;
    matrix there = scratch(be, item.shape[0], item.shape[1]);
    c3l_array here = array_of(cpu, scratch_like(cpu, there));
    here.type = item.type == C3L_FLOAT32 ? C3L_FLOAT32 : C3L_FLOAT64;
    load(be, "a subsystem", item, there);
    store(be, "a subsystem", there, here);
    discard(be, there);
    return here;
}

static design_task task_for(backend *be, const fleet_design *fleet, int64_t item, double nats,
                            double loss_weight) {
    static const batch_input INPUTS[] = {IN_A, IN_C, IN_Q, IN_R};
    design_task task = {.nats = loss_weight > 0 ? nats : 0};
    for (task_input input = TASK_A; input <= TASK_R; input++)
        task.in[input] = on_host(be, stack_item(fleet->subsystems.in[INPUTS[input]], item));
    if (!(loss_weight >= 0 && isfinite(loss_weight)))
        fail(&task.outcome, C3L_INVALID_DATA,
             "loss_weight is %g; a weight must be finite, and 0 or more", loss_weight);
    return task;
}

static void note_results(const design_task *task, matrix numbers, int64_t i) {
    agent_record record =
        task->agent ? task->agent->record : (agent_record){NAN, NAN, NAN, NAN, NAN};
    double loss_weight = *number_at(numbers, i, LOSS_WEIGHT);
    *number_at(numbers, i, LOSS) = loss_weight * record.loss;
    *number_at(numbers, i, LOSS_BOUND) = loss_weight * record.loss_bound;
    *number_at(numbers, i, INFORMATION) = record.information_nats;
    *number_at(numbers, i, THEOREM6) = task->agent ? (double)task->theorem6 : NAN;
}

static void add_items(backend *be, const fleet_design *fleet, task_list list, matrix numbers) {
    agent_sizes sizes = {0, fleet->subsystems.outputs, fleet->subsystems.states};
    for (const design_task *task = list.tasks; task < list.tasks + list.count; task++)
        if (task->agent && task->agent->parts->sizes.states > sizes.states)
            sizes.states = task->agent->parts->sizes.states;
    agent_part *items = agent_add_part(fleet->agent, list.count, sizes);
    for (int64_t i = 0; items && i < list.count; i++) {
        const agent_part *own = list.tasks[i].agent ? list.tasks[i].agent->parts : NULL;
        items->losses[i] = *number_at(numbers, i, LOSS);
        items->states[i] = own ? own->states[0] : 0;
        for (agent_term term = 0; own && term < AGENT_TERMS; term++) {
            matrix from = agent_matrix(own, term, 0);
            copy(&be->context->cpu, from,
                 block(agent_matrix(items, term, i), 0, 0, from.rows, from.cols));
        }
    }
}

static void design_round(backend *be, const fleet_design *fleet, task_list list, matrix numbers) {
    const matrix vectors[NUMBERS] = {fleet->nats,       fleet->loss_weight, fleet->loss,
                                     fleet->loss_bound, fleet->information, fleet->theorem6};
    for (int which = NATS; which <= LOSS_WEIGHT; which++)
        download(be, block(vectors[which], list.first, 0, list.count, 1),
                 columns(numbers, which, 1));
    for (int64_t i = 0; i < list.count && !failed(be); i++)
        list.tasks[i] = task_for(be, fleet, list.first + i, *number_at(numbers, i, NATS),
                                 *number_at(numbers, i, LOSS_WEIGHT));
    run_tasks(be, list, fleet->options);
    for (int64_t i = 0; i < list.count && !failed(be); i++) {
        note_results(&list.tasks[i], numbers, i);
        if (!list.tasks[i].agent && !fleet->skip_invalid) {
            *be->error = list.tasks[i].outcome;
            be->error->item = list.first + i;
        }
    }
    for (int which = LOSS; which < NUMBERS; which++)
        upload(be, columns(numbers, which, 1), block(vectors[which], list.first, 0, list.count, 1));
    add_items(be, fleet, list, numbers);
    release_agents(list);
}

void design_subsystems(backend *be, const fleet_design *fleet) {
    backend *cpu = &be->context->cpu;
    double side = (double)largest_side(&fleet->subsystems);
    int64_t most = (int64_t)fmin(ROUND_ENTRIES / (side * side) + 1, LONGEST_ROUND);
    task_list list = {.tasks = allocate_object(be->context, (size_t)most * sizeof(design_task)),
                      .total = fleet->subsystems.count};
    for (; list.tasks && list.first < list.total && !failed(be); list.first += most) {
        int64_t start = mark(cpu);
        list.count = list.first + most < list.total ? most : list.total - list.first;
        design_round(be, fleet, list, scratch(cpu, list.count, NUMBERS));
        release_to(cpu, start);
    }
    free(list.tasks);
}
