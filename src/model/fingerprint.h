/* A hash of a system, by which an agent knows the one that it was designed for.
 *
 * It reads each matrix to 24 bits of its largest entry, so neither memory order nor the round-off
 * of a back end changes it. It is a whole number under 2^48, which any file holds exactly. */
#ifndef C3L_MODEL_FINGERPRINT_H
#define C3L_MODEL_FINGERPRINT_H

#include "model/system.h"

/* Of a system on `be`. Its weight, or the weight's root, plays no part: an agent serves under any.
 */
double fingerprint_model(backend *be, model system);

/* For a time-varying agent, with the weight and the initial covariance. */
double fingerprint_horizon(backend *be, const c3l_system *system);

/* Of the subsystems in a batch, from its IN_A, IN_C, IN_Q and IN_R after `load_shared_inputs`. */
double fingerprint_batch(backend *be, const batch *subsystems);

/* Of `count` subsystems with the fingerprint `first`, followed by others with `second`. */
double fingerprint_join(double first, int64_t count, double second);

#endif
