#include "cli/inputs/stack.h"

#include "cli/frame/memory.h"
#include "cli/inputs/system_file.h"
#include <math.h>
#include <stdlib.h>

c3l_array stack_item(c3l_array stack, int64_t item) {
    if (stack.rank < 3)
        return stack;
    return (c3l_array){.data = (const double *)stack.data + item * stack.strides[0],
                       .rank = 2,
                       .shape = {stack.shape[1], stack.shape[2]},
                       .strides = {stack.strides[1], stack.strides[2]}};
}

int64_t stack_count(c3l_array stack) {
    return stack.rank == 3 ? stack.shape[0] : 1;
}

/* The library forgives the round-off of float64; only the file knows of any coarser rounding. An
 * item of a stack that is beyond repair stays as it is, for the library to name. */
static bool repair(input_file *file, const input *stored) {
    cli_job *job = file->job;
    c3l_array all = input_view(stored);
    bool is_needed = stored->rows > 1 && stored->columns > 1 && input_is_rounded(stored);
    for (int64_t item = 0; is_needed && item < stack_count(all); item++) {
        c3l_array covariance = stack_item(all, item);
        c3l_status status = c3l_covariance_repair(job->context, stored->name, covariance,
                                                  stored->array.relative_error,
                                                  stored->array.absolute_error, covariance);
        if (!(all.rank == 3 && status == C3L_INVALID_DATA) && !job_check(job, status))
            return false;
    }
    return true;
}

/* Gives `matrix` fresh memory for a square that depends on `one` and `other`. What it had before is
 * the caller's to free. */
static bool renew(system_file *source, c3l_array one, c3l_array other, system_matrix *matrix) {
    cli_job *job = source->file.job;
    int64_t d = source->states;
    bool is_stack = one.rank == 3 || other.rank == 3;
    matrix->owned =
        memory_allocate(job, "the system", (is_stack ? job->items.kept.count : 1) * d * d);
    matrix->view = c3l_array_column_major(matrix->owned, d, d, d);
    if (is_stack)
        matrix->view = c3l_array_stack(matrix->view, job->items.kept.count, d * d);
    return matrix->owned != NULL;
}

static bool check_item(cli_job *job, c3l_status status, c3l_array Q, int64_t item) {
    if (Q.rank < 3)
        return job_check(job, status);
    if (status != C3L_INVALID_DATA || !job_has_option(job, "skip_invalid"))
        return job_check_item(job, status, item);
    *(double *)stack_item(Q, item).data = NAN;
    return true;
}

static bool apply_noise_input(system_file *source, c3l_array B, system_matrix *Q) {
    cli_job *job = source->file.job;
    c3l_array of_input = Q->view;
    bool ok = renew(source, B, of_input, Q);
    for (int64_t item = 0; ok && item < stack_count(Q->view); item++) {
        c3l_status status =
            c3l_covariance_transform(job->context, stack_item(B, item), stack_item(of_input, item),
                                     stack_item(Q->view, item));
        ok = check_item(job, status, Q->view, item);
    }
    return ok;
}

static bool sample(system_file *source, system_matrix *A, system_matrix *Q) {
    cli_job *job = source->file.job;
    c3l_array drift = A->view;
    system_matrix intensity = *Q;
    Q->owned = NULL;
    bool ok = renew(source, drift, intensity.view, A) && renew(source, drift, intensity.view, Q);
    for (int64_t item = 0; ok && item < stack_count(Q->view); item++) {
        c3l_status status = c3l_dynamics_sample(
            job->context, stack_item(drift, item), stack_item(intensity.view, item),
            job_flag(job, &FLAG_DT)->number, stack_item(A->view, item), stack_item(Q->view, item));
        ok = check_item(job, status, Q->view, item);
    }
    free(intensity.owned);
    return ok;
}

bool stack_prepare(system_file *source, system_matrices *matrices) {
    input_file *file = &source->file;
    const input *inputs = file->inputs;
    system_matrix *of = matrices->of;
    for (int i = 0; i < MAX_INPUTS; i++)
        of[i] = (system_matrix){.view = input_view(&inputs[i])};
    return repair(file, &inputs[SYSTEM_Q]) && repair(file, &inputs[SYSTEM_R]) &&
           repair(file, &inputs[SYSTEM_WEIGHT]) && repair(file, &inputs[SYSTEM_SIGMA0]) &&
           (!inputs[SYSTEM_B].name ||
            apply_noise_input(source, of[SYSTEM_B].view, &of[SYSTEM_Q])) &&
           (!job_has(file->job, &FLAG_CONTINUOUS) || sample(source, &of[SYSTEM_A], &of[SYSTEM_Q]));
}

void system_matrices_free(system_matrices *matrices) {
    for (int i = 0; i < MAX_INPUTS; i++)
        free(matrices->of[i].owned);
}
