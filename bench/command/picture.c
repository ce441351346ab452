#include "bench/command/picture.h"

#include "bench/command/plan.h"
#include "cli/frame/plot.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PANELS_A_ROW = 3, CURVE_COUNT = 3 };

static const struct {
    const char *key, *label;
    plot_color color;
} CURVES[CURVE_COUNT] = {{"library_calls", "Library calls alone", PLOT_GREY},
                         {"with_transfers", "With transfers", PLOT_ORANGE},
                         {"compute", "Compute", PLOT_BLUE}};

/* What one benchmark's panels point to. */
typedef struct row {
    const benchmark *kind;
    int count;
    const json_t *entries[MOST_RESULTS]; /* by size */
    double dimensions[MOST_RESULTS], seconds[CURVE_COUNT][MOST_RESULTS];
    double percentages[MOST_RESULTS], phase_milliseconds[MOST_PHASES];
    label labels[MOST_RESULTS], time_axis, phase_title;
    const char *names[MOST_RESULTS], *phase_names[MOST_PHASES];
} row;

static int by_size(const void *left, const void *right) {
    const json_t *a = *(const json_t *const *)left, *b = *(const json_t *const *)right;
    double gap = report_number(a, "dimension") - report_number(b, "dimension");
    gap = gap != 0 ? gap : report_number(a, "count") - report_number(b, "count");
    return (gap > 0) - (gap < 0);
}

static void collect(const json_t *file, row *drawn) {
    size_t i = 0;
    json_t *entry = NULL;
    json_array_foreach(results_of(file), i, entry) {
        if (strcmp(report_string(entry, "benchmark"), drawn->kind->name) == 0 &&
            has_outcome(entry, "passed"))
            drawn->entries[drawn->count++] = entry;
    }
    qsort((void *)drawn->entries, (size_t)drawn->count, sizeof(const json_t *), by_size);
}

static plot_panel time_panel(row *drawn) {
    const char *item = drawn->kind->item;
    (void)snprintf(drawn->time_axis.text, sizeof(label), "seconds%s%s", item ? " a " : "",
                   item ? item : "");
    plot_panel panel = {drawn->kind->title, .x = {drawn->kind->dimension, true},
                        .y = {drawn->time_axis.text, true}};
    plot_series *next = panel.series;
    for (int c = 0; c < CURVE_COUNT; c++) {
        for (int i = 0; i < drawn->count; i++) {
            const json_t *entry = drawn->entries[i];
            drawn->dimensions[i] = report_number(entry, "dimension");
            drawn->seconds[c][i] = report_number(seconds_of(entry, CURVES[c].key), "median") /
                                   fmax(report_number(entry, "count"), 1);
        }
        if (drawn->seconds[c][0] > 0) {
            next[0] = next[1] =
                (plot_series){PLOT_LINE,         CURVES[c].label,   drawn->count,
                              drawn->dimensions, drawn->seconds[c], .color = CURVES[c].color};
            next[1].style = PLOT_POINTS;
            next[1].label = NULL;
            next += 2;
        }
    }
    return panel;
}

static plot_panel share_panel(row *drawn) {
    for (int i = 0; i < drawn->count; i++) {
        drawn->labels[i] = result_label(drawn->entries[i]);
        drawn->names[i] = drawn->labels[i].text;
        drawn->percentages[i] = 100 * report_number(drawn->entries[i], "share");
    }
    bool is_by_gemm = strcmp(report_string(drawn->entries[0], "yardstick"), "gemm") == 0;
    return (plot_panel){
        is_by_gemm ? "Share of the GEMM rate" : "Share of the memory bandwidth", .x = {"%", false},
        .series = {{PLOT_BARS, NULL, drawn->count, drawn->percentages, .names = drawn->names}}};
}

static plot_panel phase_panel(row *drawn) {
    const json_t *largest = drawn->entries[drawn->count - 1];
    const char *name = NULL;
    json_t *times = NULL;
    int count = 0;
    json_object_foreach(json_object_get(largest, "phases"), name, times) {
        drawn->phase_names[count] = name;
        drawn->phase_milliseconds[count++] = 1e3 * report_number(times, "median");
    }
    (void)snprintf(drawn->phase_title.text, sizeof(label), "Phases of %.100s",
                   result_label(largest).text);
    return (plot_panel){drawn->phase_title.text, .x = {"milliseconds", false},
                        .series = {{PLOT_BARS, NULL, count, drawn->phase_milliseconds,
                                    .names = drawn->phase_names, .color = PLOT_GREEN}}};
}

bool picture_draw(cli_job *job, const json_t *file, const char *path) {
    row *rows = calloc(BENCHMARK_COUNT, sizeof *rows);
    if (!rows)
        return fail(&job->why, EXIT_RESOURCE, "%s: out of memory", path);
    plot_panel panels[BENCHMARK_COUNT * PANELS_A_ROW];
    int count = 0;
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        rows[i].kind = BENCHMARKS[i];
        collect(file, &rows[i]);
        if (rows[i].count) {
            panels[count++] = time_panel(&rows[i]);
            panels[count++] = share_panel(&rows[i]);
            panels[count++] = phase_panel(&rows[i]);
        }
    }
    const json_t *machine = json_object_get(file, "machine");
    char title[400];
    (void)snprintf(title, sizeof title, "c3l %.20s on %s; %.150s", report_string(machine, "c3l"),
                   device_label(file).text,
                   report_string(machine, report_string(machine, "cuda") ? "cuda" : "blas"));
    bool ok = count ? plot_draw(job, path, &(plot){title, panels, count, PANELS_A_ROW})
                    : fail(&job->why, EXIT_INVALID, "%s: no result passed, so none is drawn", path);
    free(rows);
    return ok;
}
