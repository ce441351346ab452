/* Reverse water-filling, the paper's equation (8). */
#ifndef C3L_CAPACITY_WATER_H
#define C3L_CAPACITY_WATER_H

#include "core/collective.h"
#include "linalg/algebra.h"

/* The most that one mode's share of a finite capacity can gain in float64. A variance under
 * exp(-2 MOST_MODE_NATS) of the largest counts as none. */
#define MOST_MODE_NATS 30.0

typedef struct water {
    double level;      /* the variance left in each active mode */
    double distortion; /* the variance left in all modes together */
    int64_t active;
} water;

void require_capacity(backend *be, double nats);
/* Of a vector; the failure blames the first bad item. */
void require_capacities(backend *be, matrix nats);
/* A target must not be under the Kalman loss. */
void require_reachable_loss(backend *be, double loss, double loss_kalman);

/* Over the modes of all `parts`, which may be NULL: the surface that uses up `nats`, and the level
 * that leaves `distortion`. */
double find_surface(backend *be, collective *parts, matrix heights, double nats);
double find_level(backend *be, collective *parts, matrix variances, double distortion);

/* The capacity at which the water stands at a level. */
double nats_at_level(backend *be, matrix variances, double level);

/* Shares `nats` among modes with these variances, in any order, and writes each one's share. */
water water_fill(backend *be, matrix variances, double nats, matrix shares);

#endif
