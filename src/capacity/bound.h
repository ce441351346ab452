#ifndef C3L_CAPACITY_BOUND_H
#define C3L_CAPACITY_BOUND_H

#include "capacity/steady.h"
#include "capacity/water.h"

struct c3l_bound {
    c3l_steady *steady;
    double nats;
    water water;
    matrix shares; /* the active modes come first */
};

double loss_of_bound(const c3l_bound *bound);

/* A bound whose shares are scratch. */
c3l_bound scratch_bound(backend *be, const c3l_steady *steady, double nats);

/* The capacity at which the bound is `loss`. */
double least_nats(backend *be, const c3l_steady *steady, double loss);

#endif
