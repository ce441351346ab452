/* From continuous to discrete time. */
#ifndef C3L_MODEL_SAMPLING_H
#define C3L_MODEL_SAMPLING_H

#include "linalg/algebra.h"

/* Overwrites A with exp(A step), and Q with the integral of exp(A t) Q exp(A t)' over the step.
 * Neither stays diagonal, so neither may promise to be. Q may be absent. */
void sample_dynamics(backend *be, double step, matrix A, matrix Q);

/* Fails unless the term sample_every is above 0. */
void require_step(backend *be, double step);

#endif
