#include "cli/frame/program.h"

#include "cli/frame/arguments.h"
#include "cli/frame/help.h"
#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void print_report(const command *chosen, cli_job *job) {
    if (job_has(job, &FLAG_JSON)) {
        /* A failed write leaves its mark on stdout, which is checked last. */
        (void)json_dumpf(job->report, stdout, 0);
        putchar('\n');
        report_check_whole(job);
    } else if (!job_has(job, &FLAG_QUIET)) {
        chosen->summarize(job);
    }
}

/* The output is opened first, so that a bad path costs no solve, and put in place last. */
static void run_command(const command *chosen, cli_job *job) {
    bool is_first = job->ranks->rank == 0;
    bool has_report =
        job_agree(job, job_start(job) && (!is_first || output_open(job))) &&
        job_agree(job, chosen->run(job) && report_check_whole(job) && output_commit(job));
    output_abandon();
    progress_erase();
    if (has_report && is_first)
        print_report(chosen, job);
    job_finish(job);
}

static void describe(const program *self, const command *chosen, const cli_job *job) {
    if (job_has(job, &FLAG_VERSION))
        printf("%s %s\n", self->name, c3l_version());
    else if (chosen)
        help_print_command(self, chosen);
    else
        help_print_program(self);
}

static void run_arguments(const program *self, char **words, cli_job *job) {
    const command *chosen = NULL;
    if (!arguments_parse(self, words, &chosen, job)) {
        failure_append(&job->why, "; see '%s %s%s--help'", self->name, chosen ? chosen->name : "",
                       chosen ? " " : "");
    } else if (!job_has(job, &FLAG_VERSION) && !job_has(job, &FLAG_HELP)) {
        run_command(chosen, job);
    } else if (job->ranks->rank == 0) {
        describe(self, chosen, job);
    }
}

int program_run(const program *self, int argc, char **argv) {
    /* A closed pipe or a size limit then fails the write, and is reported like a full disk. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    report_watch_memory();

    cli_job job = {.operands = calloc((size_t)argc + 1, sizeof *job.operands),
                   .flags = calloc((size_t)argc + 1, sizeof *job.flags),
                   .ranks = self->ranks ? self->ranks : &LONE_PROCESS};
    if (job.operands && job.flags)
        run_arguments(self, argv + (argc > 0), &job);
    else
        memory_ran_out(&job);
    free((void *)job.operands);
    free(job.flags);
    if (fflush(stdout) != 0 || ferror(stdout))
        fail(&job.why, EXIT_RESOURCE, "cannot write to standard output: %s", strerror(errno));
    if (job.why.code != EXIT_DONE && job.ranks->rank == 0)
        (void)fprintf(stderr, "%s: %s\n", self->name, job.why.message);
    return (int)job.why.code;
}
