#include "cli/commands/commands.h"

#include "cli/commands/allocate/example.h"
#include "cli/commands/stream_example.h"
#include "cli/frame/memory.h"
#include "cli/frame/output.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "cli/inputs/system_file.h"
#include <stdio.h>
#include <string.h>

static const flag_spec FLAG_STATES = {"states", "D", "How many states; 300 by default",
                                      .kind = &TAKES_DIMENSION};
static const flag_spec FLAG_OUTPUTS = {"outputs", "M",
                                       "How many outputs; the default depends on the example",
                                       .kind = &TAKES_DIMENSION};
const flag_spec FLAG_ROWS = {"rows", "N", "How many subsystems in a fleet, or examples in a stream",
                             .kind = &TAKES_COUNT};

enum { DEFAULT_STATES = 300, MATRIX_COUNT = 4, EXAMPLE_COUNT = 9 };

static const struct example {
    const char *name;
    int64_t states_per_output; /* without --outputs */
    const char *description;
    /* An example that is no system has these instead, and takes --rows. */
    bool (*write)(cli_job *job);
    void (*summarize)(const cli_job *job);
} EXAMPLES[EXAMPLE_COUNT] = {
    {"case1", 1, .description = "The paper's Case 1: three groups that differ in mixing time"},
    {"case2", 1, .description = "The paper's Case 2: three groups that differ in state noise"},
    {"case3", 1, .description = "The paper's Case 3: three groups that differ in signal-to-noise"},
    {"case4", 1, .description = "The paper's Case 4: coupled pairs of states beside lone ones"},
    {"dense", 1,
     .description = "Gaussian A of spectral radius 0.95 and Gaussian C, drawn from --seed"},
    {"heat", 10, .description = "A rod in D cells, with M thermometers (D/10 by default)"},
    {"chain", 10, .description = "D/2 masses on damped springs, with M sensors (D/10 by default)"},
    {"fleet", 0, FLEET_EXAMPLE_DESCRIPTION, fleet_example_write, fleet_example_summarize},
    {"stream", 0, STREAM_EXAMPLE_DESCRIPTION, stream_example_write, stream_example_summarize},
};

static bool list_examples(cli_job *job) {
    for (const flag_spec *const *each = example_command.flags; *each; each++) {
        if (job_has(job, *each)) {
            return fail(&job->why, EXIT_INVALID, "--%s needs a NAME; 'c3l example' lists them",
                        (*each)->name);
        }
    }
    for (int i = 0; i < EXAMPLE_COUNT; i++) {
        report_append(
            job->report, "examples",
            json_pack("{ss ss}", "name", EXAMPLES[i].name, "description", EXAMPLES[i].description));
    }
    return true;
}

static bool generate(cli_job *job, int64_t d, int64_t m) {
    result matrices[MATRIX_COUNT] = {
        {"A", d, d, NULL}, {"C", m, d, NULL}, {"Q", d, d, NULL}, {"R", m, m, NULL}};
    c3l_array views[MATRIX_COUNT];
    int64_t side = d > m ? d : m;
    bool ok = output_check_size(job, side * side) &&
              memory_check(job, (double)(2 * d * d + m * d + m * m));
    for (int i = 0; ok && i < MATRIX_COUNT; i++)
        ok = result_begin(job, &matrices[i], &views[i]);
    ok = ok && job_check(job, c3l_example_generate(job->context, job->operand,
                                                   job_flag(job, &FLAG_SEED)->integer, views[0],
                                                   views[1], views[2], views[3]));
    for (int i = 0; i < MATRIX_COUNT; i++) {
        ok = ok && result_end(job, &matrices[i]);
        result_free(&matrices[i]);
    }
    return ok;
}

static bool write_system(cli_job *job, const struct example *chosen) {
    int64_t states = job_count_or(job, &FLAG_STATES, DEFAULT_STATES);
    int64_t outputs =
        job_count_or(job, &FLAG_OUTPUTS, 1 + (states - 1) / chosen->states_per_output);
    report_set(job->report, "states", json_integer(states));
    report_set(job->report, "outputs", json_integer(outputs));
    return generate(job, states, outputs);
}

static bool write_example(cli_job *job, const struct example *chosen) {
    bool has_size = job_has(job, &FLAG_STATES) || job_has(job, &FLAG_OUTPUTS);
    if (!job_has(job, &FLAG_OUT))
        return fail(&job->why, EXIT_INVALID, "example %s needs --out FILE", chosen->name);
    if (chosen->write ? has_size : job_has(job, &FLAG_ROWS)) {
        return fail(&job->why, EXIT_INVALID, "the size of example %s is set by %s", chosen->name,
                    chosen->write ? "--rows N" : "--states D and --outputs M");
    }
    report_set(job->report, "name", json_string(chosen->name));
    report_set(job->report, "description", json_string(chosen->description));
    return chosen->write ? chosen->write(job) : write_system(job, chosen);
}

static const struct example *find_example(const char *name) {
    for (int i = 0; i < EXAMPLE_COUNT; i++)
        if (strcmp(EXAMPLES[i].name, name) == 0)
            return &EXAMPLES[i];
    return NULL;
}

static bool run(cli_job *job) {
    if (!job->operand)
        return list_examples(job);
    const struct example *chosen = find_example(job->operand);
    return chosen ? write_example(job, chosen)
                  : fail(&job->why, EXIT_INVALID,
                         "there is no example '%s'; 'c3l example' lists them", job->operand);
}

static void summarize(const cli_job *job) {
    if (!job->operand) {
        for (int i = 0; i < EXAMPLE_COUNT; i++)
            text_print_row(EXAMPLES[i].name, "%s", EXAMPLES[i].description);
        printf("\nWrite one with: c3l example NAME --out FILE\n");
        return;
    }
    const struct example *chosen = find_example(job->operand);
    if (chosen && chosen->summarize)
        chosen->summarize(job);
    else
        system_summarize_sizes(job, "Example");
    output_summarize(job);
}

const command example_command = {
    .name = "example",
    .usage = "[NAME --out FILE] [--states D] [--outputs M] [--rows N]",
    .purpose = "Write a built-in system, fleet or stream, or list them",
    .details = "Writes A, C, Q and R of a built-in system, of a size that --states and --outputs "
               "set, or a fleet or a stream of --rows rows. With no NAME, lists them.",
    .example = "dense --states 1000 --seed 1 --out dense.npz",
    .operand = "NAME",
    .operand_is_optional = true,
    .flags = FLAGS(&FLAG_STATES, &FLAG_OUTPUTS, &FLAG_ROWS, &FLAG_OUT_TABLE),
    .run = run,
    .summarize = summarize,
};
