/* From the stored values of a SYSTEM, any of which may be a stack, to what the library takes. */
#ifndef C3L_CLI_INPUTS_STACK_H
#define C3L_CLI_INPUTS_STACK_H

#include "cli/inputs/system_file.h"

/* Forgives rounding, applies the noise input and samples continuous time, item by item. A result is
 * a stack only if it must be. Under --skip-invalid an item for which that fails becomes NaN.
 * `system_matrices_free` follows either way. */
bool stack_prepare(system_file *source, system_matrices *matrices);

/* A plain matrix counts as one, and is every item's. */
int64_t stack_count(c3l_array stack);
c3l_array stack_item(c3l_array stack, int64_t item);

#endif
