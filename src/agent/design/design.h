/* The steady agent of one system, from inside a call. */
#ifndef C3L_AGENT_DESIGN_DESIGN_H
#define C3L_AGENT_DESIGN_DESIGN_H

#include "agent/agent.h"
#include "capacity/bound.h"

/* A new agent of the bound's capacity, with all its record but the fingerprint. Destroy it even
 * after a failure. */
c3l_agent *design_steady(backend *be, const c3l_bound *bound, const c3l_options *options);

/* Gives `made` its one item, and its loss and information: an agent for each of the steady state's
 * blocks, at that block's share of a finite capacity. */
void add_block_agents(backend *be, const c3l_bound *bound, const c3l_options *options,
                      c3l_agent *made);

#endif
