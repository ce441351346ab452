/* Designs, held to the audit. */
#ifndef C3L_TESTS_AGENT_DESIGN_DESIGNS_H
#define C3L_TESTS_AGENT_DESIGN_DESIGNS_H

#include "support/agents.h"

/* With the option "effort", where 0 is the default. */
c3l_agent *designed(const c3l_steady *steady, double nats, int64_t effort);

/* Audits a steady agent, and holds its record to that and to the bound. Returns its gap. */
double expect_sound(plant p, dense weight, const c3l_steady *steady, const c3l_agent *agent);

/* Designs an agent for the plant, and does the same. */
double sound_gap(plant p, double nats, int64_t effort);

/* The second plant beside the first, unconnected. */
plant side_by_side(plant first, plant second);

#endif
