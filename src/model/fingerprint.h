/* A hash of a system, by which an agent knows the one that it was designed for.
 *
 * It reads each matrix to 24 bits of its largest entry, so neither memory order nor the round-off
 * of a back end changes it. It is a whole number under 2^48, which any file holds exactly. */
#ifndef C3L_MODEL_FINGERPRINT_H
#define C3L_MODEL_FINGERPRINT_H

#include "model/operators.h"

/* Of a Markov model. A steady agent serves under any weight, so only a time-varying agent's
 * fingerprint is taken `with_loss`, which adds the weight and Sigma0. */
double fingerprint_model(backend *be, model system, bool with_loss);

/* Of a large model's terms as they were given, which is also that of its reduced model. It is not
 * that of its standard form. */
double fingerprint_operators(const operator_model *large);

/* Of the subsystems of a stack in standard form. */
double fingerprint_stack(backend *be, const c3l_model *standard);

/* Of `count` subsystems with the fingerprint `first`, followed by others with `second`. */
double fingerprint_join(double first, int64_t count, double second);

#endif
