#include "bench/command/commands.h"
#include "bench/command/picture.h"
#include "bench/command/table.h"
#include "cli/frame/plot.h"

static bool run(cli_job *job) {
    const char *path = job_flag(job, &FLAG_PLOT)->text;
    json_t *file = results_read(job, job->operand);
    if (!file)
        return false;
    json_decref(job->report);
    job->report = file;
    return !path || picture_draw(job, file, path);
}

static void summarize(const cli_job *job) {
    print_results(stdout, job->report);
}

const command show_results_command = {
    .name = "show",
    .usage = "RESULTS [--plot FILE]",
    .purpose = "Print the table of a results.json again, or draw its plots",
    .details = "Reads the results.json of an earlier run, from any machine.",
    .example = "gpu/results.json --plot gpu.png",
    .operand = "RESULTS",
    .flags = FLAGS(&FLAG_PLOT),
    .run = run,
    .summarize = summarize,
};
