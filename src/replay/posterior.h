/* The Bayesian linear model of the stored points, in the forms of kernels/shared/replay/job.h. A
 * misfit is as kernels/shared/replay/criteria.h has it. */
#ifndef C3L_REPLAY_POSTERIOR_H
#define C3L_REPLAY_POSTERIOR_H

#include "replay/buffer.h"

/* The largest x'x that leaves the ridge clear of the round-off in X'X. */
double largest_scored_squares(const c3l_replay *buffer);
/* The largest x'x of a stored point. */
double largest_stored_squares(const c3l_replay *buffer);
/* Fails if that is too large, as it may be under a policy that does not score, or with more slots.
 */
void require_moderate_points(const c3l_replay *buffer);

/* The part of PART_POSTERIOR that is in use with `stored` points. */
shape posterior_shape(linear_model model, int64_t stored);
matrix posterior_of(const c3l_replay *buffer);

/* From scratch. Under a policy that scores, it takes no memory. */
void fit_posterior(c3l_replay *buffer);

double flops_of_candidate(const c3l_replay *buffer);
/* A column of `misfits` for each row. `work` has as many columns, and PART_FACTOR's rows. */
void measure_candidates(const c3l_replay *buffer, tile_rows rows, matrix work, matrix misfits);
/* A column for each stored point. */
void measure_stored(const c3l_replay *buffer, matrix misfits);

#endif
