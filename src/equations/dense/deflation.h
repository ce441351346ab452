/* A mode that costs nothing and does not grow needs no control, so the Riccati equation's solution
 * is 0 on it. In a filter this is a mode that no noise drives: in the end it is known exactly. */
#ifndef C3L_EQUATIONS_DENSE_DEFLATION_H
#define C3L_EQUATIONS_DENSE_DEFLATION_H

#include "equations/dense/riccati.h"

/* The solution is U Y U', where Y solves the equation in U'AE, U'B and E'QE. E picks the states
 * that are kept, so they keep their units, and U'E = I. */
typedef struct deflation {
    matrix U, E;
    bool found;
    bool marginal; /* some mode taken out is on the boundary */
} deflation;

/* For an equation with Q_terms and no S, in scratch. It finds nothing unless a mode that costs
 * nothing is marginal, or Q is all round-off. Such a Q is set to 0. */
deflation deflate(backend *be, const riccati *equation);

/* Whether B reaches, by more than round-off, every mode that does not decay. */
bool is_stabilisable(backend *be, const riccati *equation);

#endif
