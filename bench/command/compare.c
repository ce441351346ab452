#include "bench/command/commands.h"
#include "bench/command/results.h"
#include "cli/frame/plot.h"

#include <math.h>
#include <stdio.h>

static const char *const SIDES[] = {"first", "second"};

/* A CPU has no transfers, so its one time stands for both. */
static json_t *times_of(const json_t *entry, const char *name) {
    json_t *times = seconds_of(entry, name);
    return times ? times : seconds_of(entry, "compute");
}

static json_t *compare_times(const json_t *first, const json_t *second, const char *name) {
    const json_t *a = times_of(first, name), *b = times_of(second, name);
    double before = report_number(a, "median"), after = report_number(b, "median");
    bool overlap = report_number(a, "least") <= report_number(b, "most") &&
                   report_number(b, "least") <= report_number(a, "most");
    return json_pack("{sf sf so sb}", SIDES[0], before, SIDES[1], after, "speedup",
                     report_real(before / after), "ranges_overlap", overlap);
}

static const char *outcome_of(const json_t *entry) {
    return entry ? report_string(entry, "outcome") : "absent";
}

static void add_pair(cli_job *job, const json_t *first, const json_t *second) {
    const json_t *either = first ? first : second;
    json_t *pair =
        json_pack("{sO sO sO*}", "benchmark", json_object_get(either, "benchmark"), "dimension",
                  json_object_get(either, "dimension"), "count", json_object_get(either, "count"));
    if (first && second && has_outcome(first, "passed") && has_outcome(second, "passed")) {
        report_set(pair, "compute", compare_times(first, second, "compute"));
        report_set(pair, "with_transfers", compare_times(first, second, "with_transfers"));
        report_append(job->report, "compared", pair);
    } else {
        report_set(pair, SIDES[0], json_string(outcome_of(first)));
        report_set(pair, SIDES[1], json_string(outcome_of(second)));
        report_append(job->report, "left_out", pair);
    }
}

static bool pair_up(cli_job *job, json_t *const files[2]) {
    report_set(job->report, "format", json_string(RESULTS_FORMAT "-comparison"));
    report_set(job->report, "format_version", json_integer(RESULTS_VERSION));
    for (int side = 0; side < 2; side++)
        report_set(job->report, SIDES[side],
                   json_pack("{sO sO}", "date", json_object_get(files[side], "date"), "machine",
                             json_object_get(files[side], "machine")));
    report_set(job->report, "compared", json_array());
    report_set(job->report, "left_out", json_array());
    size_t i = 0;
    json_t *entry = NULL;
    json_array_foreach(results_of(files[0]), i, entry) {
        add_pair(job, entry, results_find(files[1], entry));
    }
    json_array_foreach(results_of(files[1]), i, entry) {
        if (!results_find(files[0], entry))
            add_pair(job, NULL, entry);
    }
    return json_array_size(json_object_get(job->report, "compared")) > 0 ||
           fail(&job->why, EXIT_INVALID, "%s and %s have no benchmark that passed at the same size",
                job->operands[0], job->operands[1]);
}

static bool spans_decades(const double *values, size_t count) {
    double least = INFINITY, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = fmin(least, values[i]);
        most = fmax(most, values[i]);
    }
    return most > 20 * least;
}

static bool draw(cli_job *job) {
    label labels[MOST_RESULTS];
    const char *names[MOST_RESULTS];
    double speedups[2][MOST_RESULTS];
    size_t count = 0;
    json_t *pair = NULL;
    json_array_foreach(json_object_get(job->report, "compared"), count, pair) {
        labels[count] = result_label(pair);
        names[count] = labels[count].text;
        speedups[0][count] = report_number(json_object_get(pair, "compute"), "speedup");
        speedups[1][count] = report_number(json_object_get(pair, "with_transfers"), "speedup");
    }
    plot_panel panels[2] = {{.title = "Compute"}, {.title = "With transfers"}};
    for (int i = 0; i < 2; i++) {
        panels[i].x = (plot_axis){"times as fast", spans_decades(speedups[i], count)};
        panels[i].series[0] =
            (plot_series){PLOT_BARS, NULL, (int64_t)count, speedups[i], .names = names};
    }
    char title[2 * sizeof(label) + 16];
    (void)snprintf(title, sizeof title, "%s against %s",
                   device_label(json_object_get(job->report, SIDES[1])).text,
                   device_label(json_object_get(job->report, SIDES[0])).text);
    return plot_output(job, &(plot){title, panels, 2, 0});
}

static bool run(cli_job *job) {
    if (job->operand_count != 2)
        return fail(&job->why, EXIT_INVALID, "compare takes two results files, not %d",
                    job->operand_count);
    json_t *files[2] = {results_read(job, job->operands[0]), NULL};
    files[1] = files[0] ? results_read(job, job->operands[1]) : NULL;
    bool ok = files[1] && pair_up(job, files) && draw(job);
    json_decref(files[0]);
    json_decref(files[1]);
    return ok;
}

static void print_speedup(const json_t *times) {
    printf(" %10.3f %10.3f %8.2f%c", 1e3 * report_number(times, SIDES[0]),
           1e3 * report_number(times, SIDES[1]), report_number(times, "speedup"),
           report_is_true(times, "ranges_overlap") ? '~' : ' ');
}

static void summarize(const cli_job *job) {
    for (int side = 0; side < 2; side++) {
        const json_t *file = json_object_get(job->report, SIDES[side]);
        printf("%-7s c3l %s on %s, %s\n", side ? "Second" : "First",
               report_string(json_object_get(file, "machine"), "c3l"), device_label(file).text,
               report_string(file, "date"));
    }
    printf("\n%17s %21s %31s\n%17s", "", "compute, ms", "with transfers, ms", "");
    for (int i = 0; i < 2; i++)
        printf(" %10s %10s %8s ", SIDES[0], SIDES[1], "speedup");
    size_t i = 0;
    json_t *pair = NULL;
    json_array_foreach(json_object_get(job->report, "compared"), i, pair) {
        printf("\n%-17s", result_label(pair).text);
        print_speedup(json_object_get(pair, "compute"));
        print_speedup(json_object_get(pair, "with_transfers"));
    }
    json_array_foreach(json_object_get(job->report, "left_out"), i, pair) {
        printf("\n%-17s %10s %10s", result_label(pair).text, report_string(pair, SIDES[0]),
               report_string(pair, SIDES[1]));
    }
    puts("\n\nA speedup over 1 favours the second. ~ marks times whose ranges overlap.");
}

const command compare_results_command = {
    .name = "compare",
    .usage = "FIRST SECOND [--plot FILE]",
    .purpose = "Say how much faster the second of two runs is",
    .details = "Reads two results.json files, and divides the first's median time by the second's "
               "for each benchmark and size that passed its check in both.",
    .example = "cpu/results.json gpu/results.json --plot speedups.svg",
    .operand = "FIRST",
    .operand_repeats = true,
    .flags = FLAGS(&FLAG_PLOT),
    .run = run,
    .summarize = summarize,
};
