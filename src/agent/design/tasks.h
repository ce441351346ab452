/* Designs for many systems from inside a call: the blocks of one system, or a fleet's subsystems.
 */
#ifndef C3L_AGENT_DESIGN_TASKS_H
#define C3L_AGENT_DESIGN_TASKS_H

#include "agent/agent.h"

typedef enum task_input { TASK_A, TASK_C, TASK_Q, TASK_R, TASK_WEIGHT, TASK_INPUTS } task_input;

typedef struct design_task {
    c3l_array in[TASK_INPUTS]; /* of rank 2, in host memory; the weight may be none */
    double nats;
    error outcome; /* a task that has already failed is left as it is */
    c3l_agent *agent;
    bool theorem6;
} design_task;

/* They are those from `first` on among `total`, as far as the progress callback is concerned. */
typedef struct task_list {
    design_task *tasks;
    int64_t count, first, total;
} task_list;

/* Gives each task its steady agent or its failure. The call itself fails only if it is cancelled or
 * runs out of something. */
void run_tasks(backend *be, task_list list, const c3l_options *options);
void release_agents(task_list list);

#endif
