/* An agent's loss and information by textbook formulas in 113 bits, sharing no code with the
 * library. The system's states and the agent's together must be at most QUAD_SIDE. */
#ifndef C3L_TESTS_HARDENING_EXACT_AUDIT_H
#define C3L_TESTS_HARDENING_EXACT_AUDIT_H

#include "support/agents.h"

/* S is Cov(w, v), and has no entries if it is 0. */
typedef struct weighted_plant {
    plant plant;
    dense weight, S;
} weighted_plant;

typedef struct exact_figures {
    double loss, information;
} exact_figures;

exact_figures audit_steady_exactly(weighted_plant system, const c3l_agent *agent);

/* The total loss and the largest information, from a first state of covariance Sigma0. S must be 0.
 */
exact_figures audit_steps_exactly(weighted_plant system, dense Sigma0, const c3l_agent *agent);

#endif
