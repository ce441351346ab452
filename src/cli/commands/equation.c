#include "cli/commands/equation.h"

#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include <inttypes.h>
#include <math.h>

bool equation_report(cli_job *job, const char *key, const result *residuals) {
    double worst = 0;
    for (int64_t item = 0; item < residuals->rows; item++)
        worst = fmax(worst, residuals->values[item]);
    report_set(job->report, key, report_real(worst));
    return report_context_text(job, "device");
}

bool equation_solve_all(input_file *file, int64_t states, equation_solver solve) {
    cli_job *job = file->job;
    result solution = {"X", states, states, NULL};
    result residuals = {"the residuals", job->items.count, 0, NULL};
    c3l_array X;
    c3l_array residual;
    report_set(job->report, "states", json_integer(states));
    bool ok = result_begin(job, &solution, &X) && result_begin(job, &residuals, &residual) &&
              job_check(job, solve(file, X, residual)) &&
              equation_report(job, "residual", &residuals) && result_end(job, &solution);
    result_free(&solution);
    result_free(&residuals);
    return ok;
}

void equation_summarize(const cli_job *job, const char *equation) {
    int64_t states = report_integer(job->report, "states");
    text_print_row("Problem", "%s: %" PRId64 " state%s", job->operand, states, plural(states));
    text_print_row("Equation", "%s", equation);
    input_summarize_ignored(job);
    equation_summarize_residual(job, "residual");
    output_summarize(job);
}

void equation_summarize_residual(const cli_job *job, const char *key) {
    const char *device = report_string(job->report, "device");
    double residual = report_number(job->report, key);
    if (job->items.stacked) {
        text_print_row("Solved", "a stack of %" PRId64 " on %s; worst relative residual %.1e",
                       job->items.count, device, residual);
    } else {
        text_print_row("Solved", "on %s; relative residual %.1e", device, residual);
    }
}
