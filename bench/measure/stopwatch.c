#include "bench/measure/stopwatch.h"

#include "bench/measure/measure.h"
#include "cli/frame/progress.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

stopwatch stopwatch_create(void) {
    return (stopwatch){.laps = json_object()};
}

void stopwatch_destroy(stopwatch *watch) {
    json_decref(watch->laps);
}

void stopwatch_add(stopwatch *watch, const char *name, double seconds) {
    if (!json_object_get(watch->laps, name))
        json_object_set_new(watch->laps, name, json_array());
    json_t *runs = json_object_get(watch->laps, name);
    for (size_t run = json_array_size(runs); run <= watch->run; run++)
        json_array_append_new(runs, json_real(0));
    json_t *so_far = json_array_get(runs, watch->run);
    json_real_set(so_far, json_real_value(so_far) + seconds);
}

void stopwatch_switch(stopwatch *watch, const char *name) {
    if (strcmp(name, watch->running) == 0)
        return;
    double now = seconds_now();
    if (watch->running[0])
        stopwatch_add(watch, watch->running, now - watch->since);
    (void)snprintf(watch->running, sizeof watch->running, "%s", name);
    watch->since = now;
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static json_t *summarize(const json_t *runs) {
    double seconds[MOST_REPEATS];
    size_t count = json_array_size(runs);
    for (size_t run = 0; run < count; run++)
        seconds[run] = json_real_value(json_array_get(runs, run));
    qsort(seconds, count, sizeof *seconds, ascending);
    double median = (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
    return json_pack("{sf sf sf}", "median", median, "least", seconds[0], "most",
                     seconds[count - 1]);
}

json_t *stopwatch_summarize(const stopwatch *watch) {
    json_t *summary = json_object(), *runs = NULL;
    const char *name = NULL;
    json_object_foreach(watch->laps, name, runs) {
        json_object_set_new(summary, name, summarize(runs));
    }
    return summary;
}
