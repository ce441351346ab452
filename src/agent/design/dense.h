/* One agent for a system that is taken whole. */
#ifndef C3L_AGENT_DESIGN_DENSE_H
#define C3L_AGENT_DESIGN_DENSE_H

#include "agent/agent.h"
#include "capacity/bound.h"

/* Its terms are on the steady state's back end, and empty if it has no state. */
typedef struct linear_agent {
    matrix terms[AGENT_TERMS];
    double information_nats, loss;
} linear_agent;

/* The bound, or one in scratch for no more of its capacity than the modes can use. */
c3l_bound usable_bound(backend *be, const c3l_bound *asked);

/* The level that gives the largest of these variances all the capacity that it can use. */
double lowest_level(backend *be, matrix variances);

/* The filter itself, whose loss is given. */
linear_agent kalman_agent(backend *be, filter solved, double loss);

/* The terms are in scratch, or are the steady state's own. */
linear_agent design_dense(backend *be, const c3l_bound *asked, const c3l_options *options);

#endif
