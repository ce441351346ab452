#ifndef C3L_AGENT_DESIGN_BLOCKS_H
#define C3L_AGENT_DESIGN_BLOCKS_H

#include "agent/agent.h"
#include "capacity/bound.h"

/* Gives `made` its one item, and its loss and information: an agent for each of the steady state's
 * blocks, at that block's share of a finite capacity. */
void add_block_agents(backend *be, const c3l_bound *bound, const c3l_options *options,
                      c3l_agent *made);

#endif
