/* A capacity shared among a solved fleet's subsystems. */
#ifndef C3L_FLEET_ALLOCATION_H
#define C3L_FLEET_ALLOCATION_H

#include "fleet/fleet.h"

typedef enum question { SHARE_NATS, REACH_LOSS, NATS_EACH } question;

/* The first sums are known before the capacity is shared, and the rest after. */
enum { SUBSYSTEMS, INVALID, LOSS_KALMAN, VARIANCE, NATS, ACTIVE, DISTORTION, SUM_COUNT };

struct c3l_allocation {
    c3l_fleet *fleet;
    backend *be;
    matrix nats, distortion; /* of each subsystem */
    double sums[SUM_COUNT];  /* over all parts */
    double largest_variance, water_level;
};

/* A whole call, and a collective one. `value` is the capacity or the loss; `each` is for NATS_EACH.
 */
c3l_status solve_allocation(const c3l_fleet *fleet, question asked, double value, c3l_array each,
                            c3l_allocation **allocation);

#endif
