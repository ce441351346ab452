/* One agent for a system that is taken whole. */
#ifndef C3L_AGENT_DESIGN_DENSE_H
#define C3L_AGENT_DESIGN_DENSE_H

#include "agent/design/linear_agent.h"
#include "capacity/bound.h"

/* The bound, or one in scratch for no more of its capacity than the modes can use. */
c3l_bound usable_bound(backend *be, const c3l_bound *asked);

/* The level that gives the largest of these variances all the capacity that it can use. */
double lowest_level(backend *be, matrix variances);

/* The bound's loss less the filter's round-off. An audit that finds less is discredited. */
double least_loss(backend *be, const c3l_bound *bound);

/* The filter itself, whose loss is given. */
linear_agent kalman_agent(backend *be, filter solved, double loss);

/* An audited agent, or a failure. The terms are in scratch, or are the steady state's own. */
linear_agent design_dense(backend *be, const c3l_bound *asked, const c3l_options *options);

#endif
