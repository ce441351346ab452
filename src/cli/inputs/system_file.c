/* What the entries mean. system_create.c turns their values into a system. */
#include "cli/inputs/system_file.h"

#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "cli/inputs/shapes.h"
#include <inttypes.h>
#include <string.h>

const flag_spec FLAG_NOISE = {"noise", "input|state",
                              "Whether Q is the covariance of an input that enters through the "
                              "file's B, or of the state's own noise",
                              .kind = &TAKES_CHOICE};
const flag_spec FLAG_CONTINUOUS = {
    "continuous", .help = "A and Q are in continuous time: sample them", .needs = "dt"};
const flag_spec FLAG_DT = {"dt", "T", "The time between samples; R is the variance of one sample",
                           &TAKES_POSITIVE, .needs = "continuous"};

static bool find_matrices(system_file *self) {
    input_file *file = &self->file;
    input *A = &file->inputs[SYSTEM_A];
    input *C = &file->inputs[SYSTEM_C];
    input *R = &file->inputs[SYSTEM_R];
    bool ok = input_require(file, A, "A", NULL) && input_require(file, C, "C", NULL) &&
              input_require(file, &file->inputs[SYSTEM_Q], "Q", "Sigma_omega") &&
              input_require(file, R, "R", "Sigma_nu") && shape_check_square(file, A) &&
              shape_check_output_matrix(file, C, A->rows) &&
              shape_check_symmetric(file, R, C->rows, "output");
    self->states = A->rows;
    self->outputs = C->rows;
    return ok;
}

/* MATLAB's sample time: 0 in continuous time, positive or -1 in discrete time. */
static bool check_time(input_file *file) {
    cli_job *job = file->job;
    input *Ts = &file->inputs[SYSTEM_TS];
    double step = 0;
    if (!input_find_number(file, Ts, "Ts", &step))
        return false;
    if (Ts->name && step == 0 && !job_has(job, &FLAG_CONTINUOUS)) {
        return fail(&job->why, EXIT_INVALID,
                    "%s: %s = 0 says that the model is in continuous time. Add --continuous --dt T "
                    "to sample it every T",
                    job->operand, Ts->name);
    }
    if (step != 0 && job_has(job, &FLAG_CONTINUOUS)) {
        return fail(&job->why, EXIT_INVALID,
                    "%s: %s = %g says that the model is already in discrete time. Leave out "
                    "--continuous and --dt, or set %s to 0",
                    job->operand, Ts->name, step, Ts->name);
    }
    return true;
}

static bool noise_flag_is(const cli_job *job, const char *choice) {
    return job_has(job, &FLAG_NOISE) && strcmp(job_flag(job, &FLAG_NOISE)->text, choice) == 0;
}

static bool take_state_noise(system_file *self) {
    input_ignore(&self->file.inputs[SYSTEM_B]);
    return shape_check_symmetric(&self->file, &self->file.inputs[SYSTEM_Q], self->states, "state");
}

static bool take_input_noise(system_file *self) {
    input_file *file = &self->file;
    input *B = &file->inputs[SYSTEM_B];
    file->wanted = "a noise input B for --noise input";
    return input_require(file, B, "B", NULL) && shape_check_input_matrix(file, B, self->states) &&
           shape_check_symmetric(file, &file->inputs[SYSTEM_Q], B->columns, "noise input");
}

static bool advise_ignoring_input(input_file *file) {
    return failure_append(&file->job->why, ". If B is no noise input, add --noise state");
}

/* With a B and no --noise, the size of Q decides, or else the user must. */
static bool infer_noise(system_file *self) {
    input_file *file = &self->file;
    input *B = &file->inputs[SYSTEM_B];
    const input *Q = &file->inputs[SYSTEM_Q];
    bool fits_states = shape_fits_symmetric(Q, self->states);
    bool is_input_per_state = B->rows == self->states && B->columns == self->states;
    if (fits_states && !shape_is_number(Q) && !is_input_per_state)
        return take_state_noise(self);
    if (!shape_check_input_matrix(file, B, self->states))
        return advise_ignoring_input(file);
    if (!shape_fits_symmetric(Q, B->columns)) {
        return input_misfit(file, Q,
                            "it must be %" PRId64 " x %" PRId64
                            " for the state's noise, or %" PRId64 " x %" PRId64
                            " for noise that enters through %s",
                            self->states, self->states, B->columns, B->columns, B->name);
    }
    return !fits_states ||
           input_misfit(file, Q,
                        "that fits both the state and the inputs of %s. Add --noise input if the "
                        "state's noise is B Q B', or --noise state if it is Q",
                        B->name);
}

static bool choose_noise(system_file *self) {
    input_file *file = &self->file;
    if (noise_flag_is(file->job, "input"))
        return take_input_noise(self);
    if (!noise_flag_is(file->job, "state") &&
        !input_find_optional(file, &file->inputs[SYSTEM_B], "B"))
        return advise_ignoring_input(file);
    return file->inputs[SYSTEM_B].name ? infer_noise(self) : take_state_noise(self);
}

static bool find_optional(system_file *self, int index, const char *name) {
    input *matrix = &self->file.inputs[index];
    return input_find_optional(&self->file, matrix, name) &&
           (!matrix->name || shape_check_symmetric(&self->file, matrix, self->states, "state"));
}

static bool check_one_system(input_file *file) {
    for (int i = 0; i < MAX_INPUTS; i++) {
        if (file->inputs[i].shape.rank == 3) {
            return input_misfit(file, &file->inputs[i],
                                "this command takes one system; save each in a file of its own");
        }
    }
    return true;
}

static void report_assumptions(const system_file *self) {
    const cli_job *job = self->file.job;
    const input *inputs = self->file.inputs;
    report_set(job->report, "states", json_integer(self->states));
    report_set(job->report, "outputs", json_integer(self->outputs));
    report_set(job->report, "continuous", json_boolean(job_has(job, &FLAG_CONTINUOUS)));
    report_set(job->report, "noise", json_string(inputs[SYSTEM_B].name ? "input" : "state"));
    report_set(job->report, "weighted", json_boolean(inputs[SYSTEM_WEIGHT].name));
}

static bool load_values(system_file *self, system_use use) {
    int64_t d = self->states;
    int64_t inputs = self->file.inputs[SYSTEM_B].columns;
    int64_t widest = inputs > self->outputs ? inputs : self->outputs;
    result_sizes filter = {3 * d * d + d * self->outputs,
                           d * (d > self->outputs ? d : self->outputs)};
    report_assumptions(self);
    if (use == FOR_HORIZON) {
        report_set(self->file.job->report, "start",
                   json_string(self->file.inputs[SYSTEM_SIGMA0].name ? "Sigma0" : "steady"));
    }
    return input_file_load(&self->file, use == FOR_FILTER ? "kalman" : "steady", d, widest, filter);
}

typedef struct system_search {
    system_file *file;
    system_use use;
} system_search;

static bool find_system(void *context) {
    system_file *self = ((system_search *)context)->file;
    system_use use = ((system_search *)context)->use;
    return find_matrices(self) && check_time(&self->file) && choose_noise(self) &&
           (use != FOR_HORIZON || find_optional(self, SYSTEM_SIGMA0, "Sigma0")) &&
           (use == FOR_FILTER ||
            (find_optional(self, SYSTEM_WEIGHT, "weight") && check_one_system(&self->file)));
}

bool system_file_load(system_file *self, cli_job *job, system_use use) {
    return input_file_open(&self->file, job, "A, C, Q (or Sigma_omega) and R (or Sigma_nu)") &&
           input_find_all(&self->file, find_system, &(system_search){self, use}) &&
           load_values(self, use);
}

bool system_file_read(cli_job *job, system_use use, c3l_system **system) {
    system_file source = {0};
    bool ok = system_file_load(&source, job, use) && system_file_create(&source, system);
    input_file_close(&source.file);
    return ok;
}

bool system_solve_steady(cli_job *job, const c3l_system *system, c3l_steady **steady) {
    bool ok = job_check(job, c3l_steady_solve(system, job->options, steady));
    if (job->refusal == C3L_UNSTABLE) {
        failure_append(&job->why,
                       ". %s. 'c3l horizon' bounds an unstable system's loss over a number of "
                       "steps, and 'c3l kalman' finds its filter",
                       job_has(job, &FLAG_CONTINUOUS)
                           ? "That is the radius after sampling"
                           : "If the model is in continuous time, add --continuous --dt T");
    }
    return ok;
}

const char *system_describe_loss(const cli_job *job) {
    return report_is_true(job->report, "weighted") ? "weighted square error" : "squared error";
}

void system_summarize_sizes(const cli_job *job, const char *label) {
    int64_t states = report_integer(job->report, "states");
    int64_t outputs = report_integer(job->report, "outputs");
    text_print_row(label, "%s: %" PRId64 " state%s, %" PRId64 " output%s", job->operand, states,
                   plural(states), outputs, plural(outputs));
}

void system_summarize_assumptions(const cli_job *job, const json_t *report, const char *label) {
    const char *noise = strcmp(report_string(report, "noise"), "input") == 0
                            ? "the noise enters through B, as B Q B'"
                            : "Q is the state's noise";
    if (job_has(job, &FLAG_CONTINUOUS)) {
        text_print_row(label, "continuous time, sampled every %g; %s",
                       job_flag(job, &FLAG_DT)->number, noise);
    } else {
        text_print_row(label, "discrete time; %s", noise);
    }
}

void system_file_summarize(const cli_job *job) {
    system_summarize_sizes(job, "System");
    system_summarize_assumptions(job, job->report, "Assumed");
    const char *start = report_string(job->report, "start");
    if (start) {
        text_print_row("Start", "the state's covariance is %s",
                       strcmp(start, "Sigma0") == 0 ? "Sigma0"
                                                    : "the steady one, as the file has no Sigma0");
    }
    input_summarize_ignored(job);
}
