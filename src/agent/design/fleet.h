/* Agents for a fleet's subsystems of one size. */
#ifndef C3L_AGENT_DESIGN_FLEET_H
#define C3L_AGENT_DESIGN_FLEET_H

#include "agent/agent.h"
#include "core/stacks.h"

/* The vectors have an entry for each subsystem, and are on the call's back end. */
typedef struct fleet_design {
    batch subsystems; /* with its shared inputs loaded */
    const c3l_options *options;
    bool skip_invalid;
    matrix nats, loss_weight;
    matrix loss, loss_bound, information, theorem6; /* results; NaN for an invalid subsystem */
    c3l_agent *agent;                               /* gets the items, unless it is NULL */
} fleet_design;

void design_scalars(backend *be, const fleet_design *fleet);
void design_subsystems(backend *be, const fleet_design *fleet);

#endif
