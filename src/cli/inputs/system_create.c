/* From a SYSTEM's prepared matrices to the library's system. */
#include "cli/inputs/stack.h"

#include <string.h>

static bool create(cli_job *job, const system_matrix *matrices, c3l_system **system) {
    return job_check(job, c3l_system_create(job->context, matrices[SYSTEM_A].view,
                                            matrices[SYSTEM_C].view, matrices[SYSTEM_Q].view,
                                            matrices[SYSTEM_R].view, system)) &&
           job_check(job, c3l_system_set_weight(*system, matrices[SYSTEM_WEIGHT].view)) &&
           job_check(job, c3l_system_set_initial_covariance(*system, matrices[SYSTEM_SIGMA0].view));
}

/* The library's message speaks of Q and R, which the file may call something else. */
static void explain_name(cli_job *job, const char *usual, const input *stored) {
    const char *message = c3l_context_message(job->context);
    if (job->refusal == C3L_INVALID_DATA && strcmp(stored->name, usual) != 0 &&
        strncmp(message, usual, strlen(usual)) == 0)
        failure_append(&job->why, " (the file calls it %s)", stored->name);
}

bool system_file_create_keeping(system_file *self, system_matrices *matrices, c3l_system **system) {
    input_file *file = &self->file;
    bool ok = stack_prepare(self, matrices) && create(file->job, matrices->of, system);
    explain_name(file->job, "Q", &file->inputs[SYSTEM_Q]);
    explain_name(file->job, "R", &file->inputs[SYSTEM_R]);
    return ok;
}

bool system_file_create(system_file *self, c3l_system **system) {
    system_matrices matrices;
    bool ok = system_file_create_keeping(self, &matrices, system);
    system_matrices_free(&matrices);
    input_file_close(&self->file);
    return ok;
}
