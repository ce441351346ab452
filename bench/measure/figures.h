/* From the times of a measurement's rounds to its result. */
#ifndef C3L_BENCH_MEASURE_FIGURES_H
#define C3L_BENCH_MEASURE_FIGURES_H

#include "bench/measure/calls.h"
#include "bench/measure/measurement.h"

typedef struct timings {
    stopwatch whole, phases, calls;
    call_total totals[CALL_KINDS]; /* of the latest run */
    int runs;
    bool is_last; /* whether the round in progress is the one to check */
    double error;
} timings;

void add_figures(const measurement *t, const timings *times, json_t *result);

#endif
