/* Chooses among the agents that searches find. */
#ifndef C3L_AGENT_DESIGN_CHOICE_H
#define C3L_AGENT_DESIGN_CHOICE_H

#include "agent/design/dense.h"

/* For a finite capacity with active modes. The terms are in scratch, and the loss is infinite if no
 * agent passes the audit. */
linear_agent searched_agent(backend *be, const c3l_bound *asked, const c3l_options *options);

#endif
