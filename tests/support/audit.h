/* Designs, and an audit of them that shares nothing with the library. */
#ifndef C3L_TESTS_SUPPORT_AUDIT_H
#define C3L_TESTS_SUPPORT_AUDIT_H

#include "support/agents.h"

/* With the option "effort", where 0 is the default. */
c3l_agent *designed(const c3l_steady *steady, double nats, int64_t effort);

/* From the joint covariance of the system's state and the agent's. */
typedef struct audit {
    double loss, loss_prior;
    double information; /* infinite if the noise is singular */
} audit;

/* Also expects W to be a covariance. */
audit audit_of(plant p, dense weight, terms agent);

/* Audits a steady agent, and holds its record to that and to the bound. Returns its gap. */
double expect_sound(plant p, dense weight, const c3l_steady *steady, const c3l_agent *agent);

/* Designs an agent for the plant, and does the same. */
double sound_gap(plant p, double nats, int64_t effort);

/* The second plant beside the first, unconnected. */
plant side_by_side(plant first, plant second);

#endif
