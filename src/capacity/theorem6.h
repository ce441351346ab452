/* Whether the bound's prediction can be updated step by step, in the steady state. */
#ifndef C3L_CAPACITY_THEOREM6_H
#define C3L_CAPACITY_THEOREM6_H

#include "capacity/bound.h"
#include "capacity/conditions.h"

bool theorem6_holds(backend *be, const c3l_bound *bound);

/* The same test, with what it found. */
typedef struct theorem6_test {
    bool holds;
    active_set modes;
    matrix G;
} theorem6_test;

/* For a finite capacity with active modes. The matrices are in scratch, or are the bound's. */
theorem6_test test_theorem6(backend *be, const c3l_bound *bound);

#endif
