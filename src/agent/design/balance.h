/* Balanced units: each state is measured in a power of two near its standard deviation. The change
 * of units is then exact, and norms treat all states alike. Results are in scratch. */
#ifndef C3L_AGENT_DESIGN_BALANCE_H
#define C3L_AGENT_DESIGN_BALANCE_H

#include "equations/accuracy.h"

/* A state with no variance keeps its unit. */
units balanced_units(backend *be, matrix covariance);

/* diag(left) X diag(right), where one of the vectors may be absent. */
matrix rescaled(backend *be, matrix left, matrix X, matrix right);

/* The weight on states of these sizes. The given one is absent for the identity. */
matrix balanced_weight(backend *be, matrix weight, matrix sizes);

#endif
