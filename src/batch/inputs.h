/* From a caller's stacks and shared matrices to a batch. */
#ifndef C3L_BATCH_INPUTS_H
#define C3L_BATCH_INPUTS_H

#include "core/stacks.h"

/* Given its kind and the inputs as the caller has them, checks their shapes and sets the batch's
 * sizes. With no stack among them there is one item. Needs no device. */
bool measure_batch(c3l_context *context, batch *work);

/* What solving it takes, beyond memory for the results. */
job batch_job(const batch *work);

/* Checks each shared matrix once, and makes it a stack, in scratch. */
void load_shared_inputs(backend *be, batch *work);

#endif
