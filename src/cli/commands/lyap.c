#include "cli/commands/commands.h"

#include "cli/commands/equation.h"
#include "cli/inputs/shapes.h"

enum { LYAP_A, LYAP_Q };

static c3l_status solve(const input_file *file, c3l_array X, c3l_array residual) {
    const cli_job *job = file->job;
    c3l_array A = input_view(&file->inputs[LYAP_A]);
    c3l_array Q = input_view(&file->inputs[LYAP_Q]);
    return job->items.stacked
               ? c3l_lyapunov_solve_batch(job->context, A, Q, job->options, X, residual,
                                          c3l_array_none())
               : c3l_lyapunov_solve(job->context, A, Q, job->options, X, (double *)residual.data);
}

static bool find_matrices(void *context) {
    input_file *file = context;
    input *A = &file->inputs[LYAP_A];
    input *Q = &file->inputs[LYAP_Q];
    return input_require(file, A, "A", NULL) && input_require(file, Q, "Q", "Sigma_omega") &&
           shape_check_square(file, A) && shape_check_symmetric(file, Q, A->rows, "state");
}

static bool run(cli_job *job) {
    input_file file;
    const input *A = &file.inputs[LYAP_A];
    bool ok = input_file_open(&file, job, "A and Q") &&
              input_find_all(&file, find_matrices, &file) &&
              input_file_load(&file, "lyapunov", A->rows, 0, one_square(A->rows)) &&
              equation_solve_all(&file, A->rows, solve);
    input_file_close(&file);
    return ok;
}

static void summarize(const cli_job *job) {
    equation_summarize(job, "X = A X A' + Q");
}

const command lyap_command = {
    .name = "lyap",
    .usage = "FILE --out FILE",
    .purpose = "Solve the discrete Lyapunov equation X = A X A' + Q",
    .details = "Solves X = A X A' + Q for a stable A and writes X. FILE holds A and Q, either of "
               "which may be a stack of matrices. Q may be a number (that multiple of I) or a "
               "vector (a diagonal).",
    .example = "plant.npz --out covariance.npz",
    .operand = "FILE",
    .flags = FLAGS(&FLAG_OUT),
    .options = "tolerance",
    .needs = "out",
    .run = run,
    .summarize = summarize,
};
