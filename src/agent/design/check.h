#ifndef C3L_AGENT_DESIGN_CHECK_H
#define C3L_AGENT_DESIGN_CHECK_H

#include "agent/design/dense.h"
#include "agent/design/source.h"

/* Scales [G H E] to the bound's capacity on the whole source, and finds its readout and its exact
 * loss, which is infinite if float64 cannot confirm it. The terms are in scratch. */
linear_agent checked_agent(backend *be, const source *whole, const c3l_bound *bound, matrix agent,
                           double tolerance);

#endif
