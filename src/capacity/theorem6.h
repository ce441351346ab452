/* The test of Theorem 6, and the pieces that its agent is built from, for a finite capacity with
 * active modes. */
#ifndef C3L_CAPACITY_THEOREM6_H
#define C3L_CAPACITY_THEOREM6_H

#include "capacity/bound.h"

bool theorem6_holds(backend *be, const c3l_bound *bound);

/* T = U1' weight_root, which takes a state to its active modes; a view, or in scratch. */
matrix active_rows(backend *be, const c3l_bound *bound);

/* Takes a transition of the active modes to coordinates in which the agent's noise is white. */
void whiten_transition(backend *be, const c3l_bound *bound, matrix G);

/* Whether the conditions hold. If so, G is the agent's transition, in those coordinates. */
bool theorem6_transition(backend *be, const c3l_bound *bound, matrix G);

#endif
