/* The last resort, for modes whose variances span more than extended precision holds. */
#ifndef C3L_CAPACITY_GRADED_MODES_H
#define C3L_CAPACITY_GRADED_MODES_H

#include "capacity/steady.h"

/* Given the filter, finds X, the losses and the modes. False if it cannot reach the tolerance. */
bool find_graded_modes(backend *be, double tolerance, c3l_steady *steady);

#endif
