/* Solves a batch: the fused solvers take what they can, and the dense ones redo the rest. */
#ifndef C3L_BATCH_SOLVE_H
#define C3L_BATCH_SOLVE_H

#include "core/stacks.h"
#include "linalg/batched.h"

#include <c3l/options.h>

/* What becomes of an item that has no answer. Without `note` it fails the call. Otherwise its
 * outputs are set to `filler` and it is noted, in the order of the items. */
typedef struct failure_policy {
    void (*note)(void *owner, int64_t item, const error *why);
    void *owner;
    double filler;
} failure_policy;

void batch_solve(backend *be, batch work, const c3l_options *options, failure_policy policy);

#endif
