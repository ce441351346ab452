#include "cli/commands/commands.h"

#include "cli/commands/equation.h"
#include "cli/inputs/shapes.h"
#include "cli/inputs/stack.h"
#include <float.h>
#include <inttypes.h>
#include <math.h>

enum { DARE_A, DARE_B, DARE_Q, DARE_R, DARE_S };

static double *entry(c3l_array X, int64_t i, int64_t j) {
    return (double *)X.data + i * X.strides[0] + j * X.strides[1];
}

/* Q and R need not be semidefinite, so only their symmetry can have suffered from rounding. What
 * rounding cannot explain is left for the library to refuse. */
static void forgive_rounding(const input *stored, c3l_array X) {
    int64_t n = stored->rows;
    double largest = 0;
    for (int64_t k = 0; k < n * n; k++)
        largest = fmax(largest, fabs(*entry(X, k / n, k % n)));
    double relative = stored->array.relative_error + DBL_EPSILON;
    double forgiven = 2 * (relative * largest + stored->array.absolute_error);
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < i; j++) {
            double *lower = entry(X, i, j);
            double *upper = entry(X, j, i);
            if (fabs(*lower - *upper) <= forgiven)
                *lower = *upper = 0.5 * (*lower + *upper);
        }
    }
}

static c3l_array symmetric_view(const input *stored) {
    c3l_array all = input_view(stored);
    bool is_needed = stored->rows == stored->columns && input_is_rounded(stored);
    for (int64_t item = 0; is_needed && item < stack_count(all); item++)
        forgive_rounding(stored, stack_item(all, item));
    return all;
}

static c3l_status solve(const input_file *file, c3l_array X, c3l_array residual) {
    const cli_job *job = file->job;
    c3l_array A = input_view(&file->inputs[DARE_A]);
    c3l_array B = input_view(&file->inputs[DARE_B]);
    c3l_array Q = symmetric_view(&file->inputs[DARE_Q]);
    c3l_array R = symmetric_view(&file->inputs[DARE_R]);
    c3l_array S = input_view(&file->inputs[DARE_S]);
    return job->items.stacked ? c3l_dare_solve_batch(job->context, A, B, Q, R, S, job->options, X,
                                                     residual, c3l_array_none())
                              : c3l_dare_solve(job->context, A, B, Q, R, S, job->options, X,
                                               (double *)residual.data);
}

static bool find_matrices(input_file *file) {
    input *A = &file->inputs[DARE_A];
    input *B = &file->inputs[DARE_B];
    input *Q = &file->inputs[DARE_Q];
    input *R = &file->inputs[DARE_R];
    return input_require(file, A, "A", NULL) && input_require(file, B, "B", NULL) &&
           input_require(file, Q, "Q", NULL) && input_require(file, R, "R", NULL) &&
           shape_check_square(file, A) && shape_check_input_matrix(file, B, A->rows) &&
           shape_check_symmetric(file, Q, A->rows, "state") &&
           shape_check_symmetric(file, R, B->columns, "input");
}

static bool find_cross_term(input_file *file) {
    const input *B = &file->inputs[DARE_B];
    input *S = &file->inputs[DARE_S];
    if (!input_find_optional(file, S, "S"))
        return false;
    return !S->name || (shape_check_input_matrix(file, S, B->rows) &&
                        (S->columns == B->columns ||
                         input_misfit(file, S, "it must be %" PRId64 " x %" PRId64 ", as %s is",
                                      B->rows, B->columns, B->name)));
}

static bool find_all(void *file) {
    return find_matrices(file) && find_cross_term(file);
}

static bool run(cli_job *job) {
    input_file file;
    const input *B = &file.inputs[DARE_B];
    bool ok = input_file_open(&file, job, "A, B, Q and R") &&
              input_find_all(&file, find_all, &file) &&
              input_file_load(&file, "dare", B->rows, B->columns, one_square(B->rows)) &&
              equation_solve_all(&file, B->rows, solve);
    input_file_close(&file);
    return ok;
}

static void summarize(const cli_job *job) {
    equation_summarize(job, "X = A'XA - (A'XB + S) (R + B'XB)^-1 (A'XB + S)' + Q");
}

const command dare_command = {
    .name = "dare",
    .usage = "FILE --out FILE",
    .purpose = "Solve the discrete Riccati equation in control form",
    .details = "Writes the stabilising solution X of the discrete Riccati equation in control "
               "form, as SciPy's solve_discrete_are states it. FILE holds A, B, Q, R and "
               "optionally S, any of which may be a stack of matrices. Q and R need only be "
               "symmetric.",
    .example = "problem.mat --out solution.mat",
    .operand = "FILE",
    .flags = FLAGS(&FLAG_OUT),
    .options = "tolerance",
    .needs = "out",
    .run = run,
    .summarize = summarize,
};
