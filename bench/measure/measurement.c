#include "bench/measure/measurement.h"

bool take_status(measurement *t, c3l_context *context, c3l_status status) {
    if (status != C3L_OK)
        fail(&t->why, status, "%s", c3l_context_message(context));
    return is_going(t);
}

static void require_free(measurement *t, backend *be, double numbers) {
    double needed = numbers * sizeof(double), available = be->ops->free_bytes(be);
    if (needed > available)
        fail(&t->why, C3L_OUT_OF_MEMORY,
             "the benchmark's own arrays need %.3g GiB of %s memory, and %.3g GiB is free",
             needed / 0x1p30, be->gpu < 0 ? "host" : "GPU", available / 0x1p30);
}

bool require_room(measurement *t, double in_arrays, double in_check) {
    double in_yardstick = yardstick_numbers(&t->ruler);
    bool is_gpu = t->device->gpu >= 0;
    require_free(t, t->host, in_arrays + in_check + (is_gpu ? 0 : in_yardstick));
    if (is_gpu)
        require_free(t, t->device, in_arrays + in_yardstick);
    return is_going(t);
}

void add_input(measurement *t, c3l_array layout) {
    if (!is_going(t))
        return;
    int64_t length = 1;
    for (int axis = 0; axis < layout.rank; axis++)
        length *= layout.shape[axis];
    matrix numbers = lasting(call_enter_on(t->host, 0), length, 1);
    take_status(t, t->host->context, call_end(t->host->context));
    t->numbers[t->array_count] = numbers;
    t->arrays[t->array_count++] = c3l_array_with_data(layout, numbers.data, C3L_FLOAT64);
}

void add_output(measurement *t, c3l_array layout) {
    t->is_output[t->array_count] = true;
    add_input(t, layout);
}

matrix matrix_of(c3l_array array) {
    double *data = (double *)array.data;
    if (array.rank == 1)
        return column_major(data, array.shape[0], 1, array.shape[0]);
    return (matrix){data, array.shape[0], array.shape[1], array.strides[0], array.strides[1],
                    false};
}

matrix item_matrix(c3l_array stack, int64_t item) {
    double *data = (double *)stack.data + item * stack.strides[0];
    return (matrix){data, stack.shape[1], stack.shape[2], stack.strides[1], stack.strides[2],
                    false};
}

void start_phase(measurement *t, const char *name) {
    if (t->phases)
        stopwatch_switch(t->phases, name);
}

void add_dense_system(measurement *t, int64_t states, int64_t outputs) {
    add_input(t, c3l_array_column_major(NULL, states, states, states));
    add_input(t, c3l_array_column_major(NULL, outputs, states, outputs));
    add_input(t, c3l_array_column_major(NULL, states, states, states));
    add_input(t, c3l_array_column_major(NULL, outputs, outputs, outputs));
    const c3l_array *in = t->arrays;
    (void)ATTEMPT(t, c3l_example_generate(t->context, "dense", t->seed, in[ARRAY_A], in[ARRAY_C],
                                          in[ARRAY_Q], in[ARRAY_R]));
}

void solve_steady_state(measurement *t, const c3l_array *arrays) {
    start_phase(t, "system");
    (void)ATTEMPT(t, c3l_system_create(t->context, arrays[ARRAY_A], arrays[ARRAY_C],
                                       arrays[ARRAY_Q], arrays[ARRAY_R], &t->system));
    (void)ATTEMPT(t, c3l_steady_solve(t->system, NULL, &t->steady));
}
