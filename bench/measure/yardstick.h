/* A bare operation that is timed between a workload's runs, to show what the device can do. */
#ifndef C3L_BENCH_MEASURE_YARDSTICK_H
#define C3L_BENCH_MEASURE_YARDSTICK_H

#include "linalg/algebra.h"

/* A rows x side matrix is multiplied by a square one, or with no side a column is copied. */
typedef struct yardstick {
    int64_t rows, side;
    matrix from, factor, to; /* on the device */
} yardstick;

static inline yardstick gemm_yardstick(int64_t rows, int64_t side) {
    return (yardstick){.rows = rows, .side = side};
}

/* It reads that many numbers, and writes them elsewhere. */
static inline yardstick copy_yardstick(int64_t numbers) {
    return (yardstick){.rows = numbers};
}

static inline bool is_gemm(const yardstick *ruler) {
    return ruler->side > 0;
}

/* Floating-point operations, or bytes. */
double yardstick_work(const yardstick *ruler);
/* How many it keeps on the device. */
double yardstick_numbers(const yardstick *ruler);

c3l_status yardstick_place(backend *be, yardstick *ruler);
void yardstick_discard(backend *be, const yardstick *ruler);

/* The mean time of as many in a row as take about `span` seconds. */
c3l_status yardstick_time(backend *be, const yardstick *ruler, double span, double *seconds);

#endif
