/* The two conditions of Theorems 3 and 6, and the agent that reaches the bound where they hold.
 * Theorem 6 is Theorem 3 with the same modes at every step.
 *
 * The agent's state is the active modes, scaled so that the noise in them is N(0, I):
 *
 *     S = diag(sqrt(kept / level)) T estimate + noise,    kept = 1 - exp(-2 share).
 *
 * Directions are compared by their variance in the estimate, so the states' units play no part. */
#ifndef C3L_CAPACITY_CONDITIONS_H
#define C3L_CAPACITY_CONDITIONS_H

#include "linalg/algebra.h"

/* Each condition may be missed by this much, relatively. */
#define CONDITION_SLACK 1e-8

typedef struct active_set {
    matrix T;                 /* its rows take the estimate to the active modes */
    matrix variances, shares; /* of those modes */
    matrix factor;            /* of the estimate's covariance: X = factor factor' */
    matrix sizes;             /* of the factor's rows, roughly */
    double log_level;         /* of the water, which may itself underflow */
} active_set;

/* The deviation under which a mode cannot be told from round-off. `weight_root` is absent for the
 * identity, and `sizes` are the states' deviations. */
double mode_resolution(backend *be, matrix weight_root, matrix sizes, matrix variances);

/* The agent's matrices for the step from `before` to `now`, in scratch; K and L are the filter's.
 * They are NaN if round-off has left the modes dependent. */
typedef struct transition {
    matrix G;
    matrix regression; /* of T K estimate on the modes active before: G, unscaled */
    double leak;  /* the deviation of what T K estimate needs besides the modes active before */
    double terms; /* the deviation of the terms of T K estimate, which sets the leak's round-off */
} transition;

transition mode_transition(backend *be, const active_set *before, const active_set *now, matrix K);
matrix mode_input(backend *be, const active_set *now, matrix L);
matrix mode_readout(backend *be, const active_set *now);

/* (A) The leak is nothing beside the agent's noise, or is within `round_off`.
 * (B) The noise that G carries over is within the next step's: |G|_2 <= 1. */
bool conditions_hold(backend *be, transition step, const active_set *now, double round_off);

#endif
