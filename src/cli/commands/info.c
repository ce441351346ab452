#include "cli/commands/commands.h"

#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include <stdlib.h>

static bool run(cli_job *job) {
    report_set(job->report, "version", json_string(c3l_version()));
    if (!report_context_text(job, "blas") || !report_context_text(job, "simd") ||
        !report_context_text(job, "threads"))
        return false;
    long threads = strtol(report_string(job->report, "threads"), NULL, 10);
    report_set(job->report, "threads", json_integer(threads));
    return report_context_text(job, "gpu");
}

static void summarize(const cli_job *job) {
    text_print_row("Version", "%s", report_string(job->report, "version"));
    text_print_row("BLAS", "%s", report_string(job->report, "blas"));
    text_print_row("SIMD", "%s", report_string(job->report, "simd"));
    text_print_row("Threads", "%.0f", report_number(job->report, "threads"));
    text_print_row("GPU", "%s", report_string(job->report, "gpu"));
}

const command info_command = {
    .name = "info",
    .usage = "[--device DEVICE]",
    .purpose = "Describe this build and this machine",
    .details = "Prints the version, the BLAS, the SIMD level, the number of threads, and the GPU "
               "or why there is none.",
    .example = "--json",
    .run = run,
    .summarize = summarize,
};
