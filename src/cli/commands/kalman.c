#include "cli/commands/commands.h"

#include "cli/commands/equation.h"
#include "cli/inputs/stack.h"
#include "cli/inputs/system_file.h"

enum { FILTER_P, FILTER_M, FILTER_K, FILTER_L, RESIDUALS, RESULT_COUNT };

/* The results take memory one at a time. */
static bool keep_results(cli_job *job, const c3l_kalman *kalman, result *results) {
    c3l_array slot;
    bool ok = result_begin(job, &results[RESIDUALS], &slot) &&
              job_check(job, c3l_kalman_get_number(kalman, "residual_riccati",
                                                   results[RESIDUALS].values));
    for (result *array = results; ok && array < results + RESIDUALS; array++) {
        ok = result_begin(job, array, &slot) &&
             job_check(job, c3l_kalman_get_array(kalman, array->name, slot)) &&
             result_end(job, array);
    }
    return ok;
}

static bool solve_one(cli_job *job, system_file *source, result *results) {
    c3l_system *system = NULL;
    c3l_kalman *kalman = NULL;
    bool ok = system_file_create(source, &system) &&
              job_check(job, c3l_kalman_solve(system, job->options, &kalman));
    c3l_system_destroy(system);
    ok = ok && keep_results(job, kalman, results);
    c3l_kalman_destroy(kalman);
    return ok;
}

static bool solve_stack(cli_job *job, system_file *source, result *results) {
    system_matrices in;
    c3l_array out[RESULT_COUNT];
    bool ok = stack_prepare(source, &in);
    for (int i = 0; ok && i < RESULT_COUNT; i++)
        ok = result_begin(job, &results[i], &out[i]);
    ok = ok && job_check(job, c3l_kalman_solve_batch(
                                  job->context, in.of[SYSTEM_A].view, in.of[SYSTEM_C].view,
                                  in.of[SYSTEM_Q].view, in.of[SYSTEM_R].view, job->options,
                                  out[FILTER_P], out[FILTER_M], out[FILTER_K], out[FILTER_L],
                                  out[RESIDUALS], c3l_array_none()));
    system_matrices_free(&in);
    for (int i = 0; ok && i < RESIDUALS; i++)
        ok = result_end(job, &results[i]);
    return ok;
}

static bool solve_all(cli_job *job, system_file *source) {
    int64_t d = source->states;
    result results[RESULT_COUNT] = {{"P", d, d, NULL},
                                    {"M", d, d, NULL},
                                    {"K", d, d, NULL},
                                    {"L", d, source->outputs, NULL},
                                    {"the residuals", job->items.count, 0, NULL}};
    bool ok = (job->items.stacked ? solve_stack : solve_one)(job, source, results) &&
              equation_report(job, "residual_riccati", &results[RESIDUALS]);
    for (int i = 0; i < RESULT_COUNT; i++)
        result_free(&results[i]);
    return ok;
}

static bool run(cli_job *job) {
    system_file source;
    bool ok = system_file_load(&source, job, FOR_FILTER) && solve_all(job, &source);
    input_file_close(&source.file);
    return ok;
}

static void summarize(const cli_job *job) {
    system_file_summarize(job);
    equation_summarize_residual(job, "residual_riccati");
    output_summarize(job);
}

const command kalman_command = {
    .name = "kalman",
    .usage = "SYSTEM --out FILE",
    .purpose = "Find the steady-state Kalman filter, for an unstable A too",
    .details = "Writes the steady-state filter, estimate' = K estimate + L Y', and its error's "
               "covariance before (P) and after (M) an observation. A need not be stable. SYSTEM "
               "is as for solve, but any of its matrices may be a stack.",
    .example = "plant.mat --out filter.mat",
    .operand = "SYSTEM",
    .flags = FLAGS(SYSTEM_FLAGS, &FLAG_OUT),
    .options = "tolerance",
    .needs = "out",
    .run = run,
    .summarize = summarize,
};
