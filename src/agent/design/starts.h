/* The agents that a search starts from. Each is [G H E] in scratch, and is empty if float64 cannot
 * form it or it would repeat another. */
#ifndef C3L_AGENT_DESIGN_STARTS_H
#define C3L_AGENT_DESIGN_STARTS_H

#include "agent/design/trial.h"
#include "capacity/theorem6.h"

/* H and D of the paper's agent, in the coordinates of `theorem6_transition`. */
matrix paper_input(backend *be, const c3l_bound *bound);
matrix paper_readout(backend *be, const c3l_bound *bound);

typedef matrix start_maker(backend *be, const source *s, const c3l_bound *bound);

/* The paper's agent, with G cut back until its noise decays. */
start_maker clipped_start;

/* The directions that the Kalman filter's later estimates depend on, and the filter cut down to the
 * first of them. */
directions filter_directions(backend *be, const source *s);
start_maker filter_start;

/* Tracks the directions that say most about the state's future. */
start_maker foresight_start;

#endif
