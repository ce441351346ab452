/* One item of a batch, by the dense solvers. Each function is a whole call on `context`. */
#ifndef C3L_BATCH_ITEM_H
#define C3L_BATCH_ITEM_H

#include "core/stacks.h"

#include <c3l/options.h>

/* Each has rank 2 or is none. The loss weight is in host memory, as are all of a scalar's inputs.
 */
typedef struct item_arrays {
    c3l_array in[BATCH_INPUTS], out[BATCH_OUTPUTS];
} item_arrays;

c3l_status solve_item(c3l_context *context, batch_kind kind, const item_arrays *item,
                      const c3l_options *options);

/* Sets every entry of its outputs. */
c3l_status fill_item(c3l_context *context, const item_arrays *item, double value);

#endif
