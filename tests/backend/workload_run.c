#include "backend/workload_run.h"

#include <criterion/criterion.h>
#include <string.h>

c3l_array input(running_workload_run *run, dense values) {
    cr_assert(run->input_count < MOST_ARRAYS);
    run->record.input_bytes += values.rows * values.cols * (int64_t)sizeof(double);
    run->inputs[run->input_count] = place(values, run->record.of_inputs);
    return run->inputs[run->input_count++].view;
}

static c3l_array add_result(running_workload_run *run, const char *name, placed array) {
    cr_assert(run->record.result_count < MOST_ARRAYS);
    run->record.names[run->record.result_count] = name;
    run->results[run->record.result_count++] = array;
    return array.view;
}

c3l_array result(running_workload_run *run, const char *name, int64_t rows, int64_t cols) {
    run->record.result_bytes += rows * cols * (int64_t)sizeof(double);
    return add_result(run, name, place(dense_zeros(rows, cols), run->record.of_results));
}

double *number_result(running_workload_run *run, const char *name) {
    placement on_host = {ROW_MAJOR, C3L_FLOAT64, C3L_HOST};
    return (double *)add_result(run, name, place(dense_zeros(1, 1), on_host)).data;
}

workload_run run_workload_run(c3l_context *context, workload *work, workload_run question) {
    running_workload_run run = {.record = question, .context = context, .seed = 7};
    work(&run);
    for (int i = 0; i < run.input_count; i++)
        (void)collect(run.inputs[i]);
    for (int i = 0; i < run.record.result_count; i++)
        run.record.results[i] = collect(run.results[i]);
    return run.record;
}

c3l_context *open_context(const char *device) {
    c3l_context *context = NULL;
    c3l_status status = c3l_context_create(device, &context);
    cr_assert_eq(status, C3L_OK, "%s", c3l_context_message(context));
    return context;
}

workload_run run_workload_run_on(const char *device, workload *work, workload_run question) {
    c3l_context *context = open_context(device);
    workload_run done = run_workload_run(context, work, question);
    cr_assert_eq(done.status, C3L_OK, "on %s: %s", device, c3l_context_message(context));
    c3l_context_destroy(context);
    return done;
}

dense result_named(const workload_run *done, const char *name) {
    for (int i = 0; i < done->result_count; i++)
        if (strcmp(done->names[i], name) == 0)
            return done->results[i];
    cr_assert_fail("there is no result \"%s\"", name);
    return dense_zeros(1, 1);
}

void assert_same_results(const workload_run *actual, const workload_run *expected,
                         double tolerance) {
    cr_assert(actual->status == C3L_OK && expected->result_count > 0);
    for (int i = 0; i < expected->result_count; i++) {
        const char *name = expected->names[i];
        double error = dense_error(result_named(actual, name), expected->results[i]);
        cr_assert(error <= tolerance, "%s is off by %g at d = %lld, m = %lld", name, error,
                  (long long)actual->states, (long long)actual->outputs);
    }
}
