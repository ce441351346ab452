/* Agents for a fleet's subsystems of one size. */
#ifndef C3L_AGENT_DESIGN_FLEET_H
#define C3L_AGENT_DESIGN_FLEET_H

#include "agent/agent.h"
#include "batch/solve.h"

/* The vectors have an entry for each subsystem, and are in host memory. */
typedef struct fleet_design {
    c3l_model subsystems; /* prepared */
    const c3l_options *options;
    failure_policy policy;
    double *nats;
    double *loss, *loss_bound, *information, *theorem6; /* results; NaN for an invalid subsystem */
    c3l_agent *agent;                                   /* gets the items, unless it is NULL */
} fleet_design;

/* In closed form, for one state, one output, independent noises and no weight but `loss_weight`. */
void design_scalars(backend *be, const fleet_design *fleet);
void design_subsystems(backend *be, const fleet_design *fleet);

/* A whole call, which designs as c3l_agent_design_model does and keeps only the agents' totals. */
agent_record fleet_totals(c3l_model subsystems, c3l_array nats, const c3l_options *options);

#endif
