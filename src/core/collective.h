/* Sums and maxima over the parts of a job that is spread over processes.
 *
 * Every reduction also says whether any part has failed. If one has, they all fail there and reduce
 * no more, so a part must go on to its next reduction even with its error set. */
#ifndef C3L_CORE_COLLECTIVE_H
#define C3L_CORE_COLLECTIVE_H

#include "core/context.h"

typedef struct collective {
    c3l_reduce reduce; /* NULL for a job that is all here */
    void *user_data;
    bool has_stopped;
} collective;

enum { MOST_REDUCED = 8 };

/* Replaces the values, and says whether all parts are still well. `parts` may be NULL. */
bool reduce_over(backend *be, collective *parts, c3l_reduction reduction, double *values,
                 int count);
/* The same for any count, straight after `reduce_over` has found all parts well. */
bool reduce_many(backend *be, collective *parts, c3l_reduction reduction, double *values,
                 int count);

#endif
