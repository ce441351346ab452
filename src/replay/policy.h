/* The policies. Those that look at features choose on the buffer's device, in a scan of
 * kernels/shared/replay/; the others choose on the host. */
#ifndef C3L_REPLAY_POLICY_H
#define C3L_REPLAY_POLICY_H

#include "kernels/shared/replay/job.h"

#include <c3l/replay.h>

typedef struct shape {
    int64_t rows, cols;
} shape;

typedef struct replay_policy {
    const char *name;
    bool needs_labels, needs_weights, needs_posterior;
    scan_kind scan;

    /* The numbers that it keeps beside the points, which start as zeros; NULL if there are none. */
    shape (*memo_shape)(linear_model model, int64_t slots);

    /* On the host. `choose` returns the slot for the row at `position`, or NO_SLOT; `given` is its
     * weight or label, and `vacancy` the first empty slot, which it must take, or NO_SLOT.
     * `restore` builds the index from a loaded memo, or finds that impossible. */
    int64_t (*choose)(c3l_replay *buffer, int64_t position, double given, int64_t vacancy);
    bool (*restore)(c3l_replay *buffer);
    /* A buffer that shrinks asks this of its slots in a random order, and keeps the greatest. NULL
     * keeps the first asked. `tallies` has a number for each class, and starts as zeros. */
    double (*worth)(const c3l_replay *buffer, int64_t slot, double *tallies);
} replay_policy;

extern const replay_policy WEIGHTED_POLICY, BALANCED_POLICY;

/* NULL if there is none of that name. */
const replay_policy *find_policy(const char *name, int64_t targets);
shape memo_shape_of(const replay_policy *rule, linear_model model, int64_t slots);

#endif
