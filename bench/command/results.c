#include "bench/command/results.h"

#include "cli/frame/text.h"
#include <stdio.h>
#include <string.h>

json_t *results_find(const json_t *file, const json_t *like) {
    size_t i = 0;
    json_t *entry = NULL;
    json_array_foreach(results_of(file), i, entry) {
        if (strcmp(result_label(entry).text, result_label(like).text) == 0)
            return entry;
    }
    return NULL;
}

bool has_outcome(const json_t *entry, const char *outcome) {
    return strcmp(report_string(entry, "outcome"), outcome) == 0;
}

bool has_times(const json_t *entry) {
    return has_outcome(entry, "passed") || has_outcome(entry, "wrong");
}

json_t *seconds_of(const json_t *entry, const char *name) {
    return json_object_get(json_object_get(entry, "seconds"), name);
}

label result_label(const json_t *entry) {
    label made;
    int length = snprintf(made.text, sizeof made.text, "%.64s %.0f",
                          report_string(entry, "benchmark"), report_number(entry, "dimension"));
    if (json_object_get(entry, "count"))
        (void)snprintf(made.text + length, sizeof made.text - (size_t)length, "x%.0f",
                       report_number(entry, "count"));
    return made;
}

label device_label(const json_t *file) {
    const json_t *machine = json_object_get(file, "machine");
    const char *gpu = report_string(machine, "gpu");
    label made;
    if (gpu)
        (void)snprintf(made.text, sizeof made.text, "%.*s", (int)strcspn(gpu, ","), gpu);
    else
        (void)snprintf(made.text, sizeof made.text, "%.100s, %.0f thread%s",
                       report_string(machine, "cpu"), report_number(machine, "threads"),
                       plural(report_integer(machine, "threads")));
    return made;
}
