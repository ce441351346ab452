/* An agent's kind says what its items stand for. Its representation says what an item is: which
 * matrices it has, when they are valid, how it steps and what it loses. */
#ifndef C3L_AGENT_REPRESENTATION_H
#define C3L_AGENT_REPRESENTATION_H

#include "agent/run/stationary.h"

typedef struct representation {
    /* Checks an agent that comes from outside, on the CPU back end. */
    void (*require_valid)(backend *cpu, const c3l_agent *agent);
    /* Brings a part's items, from `first` on, to a back end. */
    agent_stack (*load)(backend *be, const agent_part *part, int64_t first, batch_layout layout);
    /* S has one step more than Y, `draws` and `predictions`, as `recur` takes it. */
    void (*step)(backend *be, agent_stack agents, matrices Y, matrices draws, matrices S,
                 matrices predictions);
    /* As `stationary_pairs`. */
    loss_moments (*stationary_loss)(backend *be, pairs all, int64_t steps, int64_t runs,
                                    matrices root, int64_t *failed_item);
} representation;

#endif
