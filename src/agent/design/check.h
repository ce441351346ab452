#ifndef C3L_AGENT_DESIGN_CHECK_H
#define C3L_AGENT_DESIGN_CHECK_H

#include "agent/design/dense.h"

/* Makes an audited agent of a search's [G H E], which it overwrites: scales H to the bound's
 * capacity on the whole system, and finds the readout. The loss is infinite if the audit fails. The
 * terms are in scratch. */
linear_agent checked_agent(backend *be, const c3l_bound *bound, matrix agent, double tolerance);

#endif
