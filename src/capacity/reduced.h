/* The steady state of a large system, by way of a small model of its Kalman estimate. */
#ifndef C3L_CAPACITY_REDUCED_H
#define C3L_CAPACITY_REDUCED_H

#include "capacity/steady.h"

/* Up to this many states the dense method takes a minute or less. It then has the last word on any
 * model that the sparse one refuses. */
enum { MOST_QUICK_STATES = 2500 };

/* Sets steady->model to such a model, held from steady->system, and solves it. False, with nothing
 * held and no error, where the dense method should serve instead. */
bool solve_steady_reduced(backend *be, const c3l_options *options, c3l_steady *steady);

/* The first modes in the user's states, in scratch or as the steady state's own. */
matrix leading_modes(backend *be, const c3l_steady *steady, int64_t count);

/* Fails for a reduced model, whose d x d results would not fit, naming the result. */
bool require_unreduced(backend *be, const c3l_steady *steady, const char *name);

#endif
