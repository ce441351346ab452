#include "bench/measure/figures.h"

static double median_of(const json_t *seconds, const char *name) {
    return json_real_value(json_object_get(json_object_get(seconds, name), "median"));
}

static json_t *describe_calls(const timings *times, double *flops) {
    json_t *calls = stopwatch_summarize(&times->calls);
    for (int kind = 0; kind < CALL_KINDS; kind++) {
        call_total total = times->totals[kind];
        json_t *entry = json_object_get(calls, CALL_NAMES[kind]);
        json_object_set_new(entry, "count", json_integer(total.count));
        json_object_set_new(entry, "flops", json_real(total.flops));
        *flops += total.flops;
    }
    return calls;
}

void add_figures(const measurement *t, const timings *times, json_t *result) {
    double flops = 0;
    json_t *seconds = stopwatch_summarize(&times->whole), *calls = describe_calls(times, &flops);
    double compute = median_of(seconds, "compute"), bare = median_of(seconds, "yardstick");
    double rate = (is_gemm(&t->ruler) ? flops : yardstick_work(&t->ruler)) / compute;
    double yardstick_rate = yardstick_work(&t->ruler) / bare;
    double tolerance = t->work.kind->tolerance;

    json_t *figures =
        json_pack("{ss so? sf si so so so ss sf sf sf sf}", "outcome",
                  times->error <= tolerance ? "passed" : "wrong", "error", json_real(times->error),
                  "tolerance", tolerance, "runs", times->runs, "seconds", seconds, "phases",
                  stopwatch_summarize(&times->phases), "calls", calls, "yardstick",
                  is_gemm(&t->ruler) ? "gemm" : "copy", "rate", rate, "yardstick_rate",
                  yardstick_rate, "share", rate / yardstick_rate, "over_yardstick", compute / bare);
    json_object_update(result, figures);
    json_decref(figures);
    /* A fleet's kernels are the library's own, and only a subsystem that is redone calls any. */
    if (is_gemm(&t->ruler) && flops > 0)
        json_object_set_new(result, "over_library_calls",
                            json_real(compute / median_of(seconds, "library_calls")));
}
