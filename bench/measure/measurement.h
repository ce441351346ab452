/* One workload in progress. Its first failure stands, and later steps do nothing. */
#ifndef C3L_BENCH_MEASURE_MEASUREMENT_H
#define C3L_BENCH_MEASURE_MEASUREMENT_H

#include "bench/measure/measure.h"
#include "bench/measure/stopwatch.h"
#include "bench/measure/yardstick.h"
#include "core/stacks.h"

enum { MOST_ARRAYS = 6 };

/* A system's arrays come first among a measurement's. */
enum { ARRAY_A, ARRAY_C, ARRAY_Q, ARRAY_R, SYSTEM_ARRAYS };

static const double NATS_A_STATE = 0.5;

typedef struct measurement {
    workload work;
    uint64_t seed;
    c3l_context *context; /* under test */
    backend *device;      /* its back end */
    backend *host;        /* of a context of its own, which holds the arrays and checks answers */
    error why;

    /* Each array is a view of its column of numbers. */
    int array_count;
    c3l_array arrays[MOST_ARRAYS];
    matrix numbers[MOST_ARRAYS];
    bool is_output[MOST_ARRAYS];

    yardstick ruler;
    stopwatch *phases; /* NULL in a run that is timed only as a whole */

    /* What `prepare` may make. */
    c3l_options *options;
    c3l_replay *replay;
    /* What `run` may make. */
    c3l_system *system;
    c3l_steady *steady;
    c3l_bound *bound;
    c3l_agent *agent;
    c3l_fleet *fleet;
    c3l_allocation *allocation;
    double loss;
} measurement;

static inline bool is_going(const measurement *t) {
    return t->why.status == C3L_OK;
}

/* Takes the status of a call on `context`, and says whether the measurement goes on. */
bool take_status(measurement *t, c3l_context *context, c3l_status status);

/* Makes a call on the context under test, unless the measurement has failed. */
#define ATTEMPT(t, call) (is_going(t) && take_status(t, (t)->context, call))

/* Refuses at once a measurement whose yardstick, and that many more numbers, do not fit. */
bool require_room(measurement *t, double in_arrays, double in_check);

/* Each adds an array of that shape and those strides, which must leave no gaps. */
void add_input(measurement *t, c3l_array layout);
void add_output(measurement *t, c3l_array layout);

/* A host array, or one item of a stack, as a matrix. A vector is a column. */
matrix matrix_of(c3l_array array);
matrix item_matrix(c3l_array stack, int64_t item);

void start_phase(measurement *t, const char *name);

/* Adds the dense example's A, C, Q and R. */
void add_dense_system(measurement *t, int64_t states, int64_t outputs);
/* From those arrays to t->steady. */
void solve_steady_state(measurement *t, const c3l_array *arrays);

#endif
