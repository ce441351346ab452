#include "cli/commands/commands.h"

#include "cli/commands/capacity.h"
#include "cli/commands/solve_summary.h"
#include "cli/frame/output.h"
#include "cli/frame/report.h"
#include "cli/inputs/agent_file.h"
#include "cli/inputs/system_file.h"
#include <math.h>

static const flag_spec FLAG_WITHIN = {
    "within", "PERCENT", "Find the capacity that comes this close to the Kalman filter's loss",
    &TAKES_CAPACITY, .excludes = "bits|nats"};

typedef struct solution {
    c3l_steady *steady;
    c3l_bound *bound;
    c3l_agent *agent;
    double target;
    double nats; /* the capacity of the bound */
} solution;

typedef enum owner { OF_STEADY, OF_BOUND } owner;
typedef enum extent { NONE, STATES, OUTPUTS } extent;

static const struct array_spec {
    const char *name;
    owner from;
    extent columns;
} ARRAYS[] = {
    {"Sigma", OF_STEADY, STATES}, {"P", OF_STEADY, STATES},      {"M", OF_STEADY, STATES},
    {"K", OF_STEADY, STATES},     {"L", OF_STEADY, OUTPUTS},     {"eigenvalues", OF_STEADY, NONE},
    {"U", OF_STEADY, STATES},     {"mode_nats", OF_BOUND, NONE}, {"state_nats", OF_BOUND, NONE},
    {"F", OF_BOUND, STATES},      {"Psi", OF_BOUND, STATES},
};

static const struct number_spec {
    const char *name;
    owner from;
    json_t *(*convert)(double value);
} NUMBERS[] = {
    {"loss_prior", OF_STEADY, report_real},       {"loss_kalman", OF_STEADY, report_real},
    {"loss_bound", OF_BOUND, report_real},        {"water_level", OF_BOUND, report_real},
    {"active_modes", OF_BOUND, report_whole},     {"theorem6", OF_BOUND, report_boolean},
    {"residual_riccati", OF_STEADY, report_real}, {"residual_lyapunov", OF_STEADY, report_real},
};

static bool report_numbers(cli_job *job, const solution *solved) {
    for (size_t i = 0; i < sizeof NUMBERS / sizeof *NUMBERS; i++) {
        const struct number_spec *spec = &NUMBERS[i];
        double value = 0;
        if (!job_check(job, spec->from == OF_BOUND
                                ? c3l_bound_get_number(solved->bound, spec->name, &value)
                                : c3l_steady_get_number(solved->steady, spec->name, &value)))
            return false;
        report_set(job->report, spec->name, spec->convert(value));
    }
    return report_context_text(job, "device");
}

/* The vectors go in the report, and with --out every array goes in the file. */
static bool deliver_array(cli_job *job, const solution *solved, const struct array_spec *spec) {
    double sizes[OUTPUTS + 1] = {0};
    c3l_steady_get_number(solved->steady, "states", &sizes[STATES]);
    c3l_steady_get_number(solved->steady, "outputs", &sizes[OUTPUTS]);
    result array = {spec->name, (int64_t)sizes[STATES], (int64_t)sizes[spec->columns], NULL};
    c3l_array slot;
    bool ok = result_begin(job, &array, &slot) &&
              job_check(job, spec->from == OF_BOUND
                                 ? c3l_bound_get_array(solved->bound, spec->name, slot)
                                 : c3l_steady_get_array(solved->steady, spec->name, slot));
    for (int64_t i = 0; ok && spec->columns == NONE && i < array.rows; i++)
        report_append(job->report, spec->name, report_real(array.values[i]));
    ok = ok && (!job_has(job, &FLAG_OUT) || result_end(job, &array));
    result_free(&array);
    return ok;
}

static bool deliver_arrays(cli_job *job, const solution *solved) {
    for (size_t i = 0; i < sizeof ARRAYS / sizeof *ARRAYS; i++) {
        bool is_wanted = ARRAYS[i].columns == NONE || job_has(job, &FLAG_OUT);
        if (is_wanted && !deliver_array(job, solved, &ARRAYS[i]))
            return false;
    }
    return true;
}

static bool has_target(const cli_job *job) {
    return job_has(job, &FLAG_TARGET_LOSS) || job_has(job, &FLAG_WITHIN);
}

static bool find_bound_for_target(cli_job *job, solution *solved) {
    double kalman = 0;
    if (!job_check(job, c3l_steady_get_number(solved->steady, "loss_kalman", &kalman)))
        return false;
    double percent = job_flag(job, &FLAG_WITHIN)->number;
    double within = isinf(percent) ? INFINITY : kalman * (1 + percent / 100);
    solved->target = job_has(job, &FLAG_WITHIN) ? within : job_flag(job, &FLAG_TARGET_LOSS)->number;
    report_set(job->report, "target_loss", report_real(solved->target));
    return job_check(job,
                     c3l_bound_solve_for_loss(solved->steady, solved->target, &solved->bound)) &&
           job_check(job, c3l_bound_get_number(solved->bound, "capacity_nats", &solved->nats));
}

static bool find_bound(cli_job *job, solution *solved) {
    solved->nats = capacity_given(job);
    bool ok = has_target(job)
                  ? find_bound_for_target(job, solved)
                  : job_check(job, c3l_bound_solve(solved->steady, solved->nats, &solved->bound));
    report_set(job->report, "capacity_bound_nats", report_real(solved->nats));
    return ok;
}

/* The bound moves to the capacity that the agent needs, so that the gap is between equals. */
static bool design_for_target(cli_job *job, solution *solved) {
    if (!job_check(job, c3l_agent_design_for_loss(solved->steady, solved->target, job->options,
                                                  &solved->agent)))
        return false;
    solved->nats = fmax(agent_number(solved->agent, "capacity_nats"), solved->nats);
    c3l_bound_destroy(solved->bound);
    return job_check(job, c3l_bound_solve(solved->steady, solved->nats, &solved->bound));
}

static bool find_agent(cli_job *job, solution *solved) {
    if (job_has(job, &FLAG_BOUND_ONLY))
        return true;
    return has_target(job) ? design_for_target(job, solved)
                           : job_check(job, c3l_agent_design(solved->steady, solved->nats,
                                                             job->options, &solved->agent));
}

static bool run(cli_job *job) {
    solution solved = {0};
    c3l_system *system = NULL;
    double started = seconds_now();
    bool ok = system_file_read(job, FOR_STEADY_STATE, &system);
    double was_read = seconds_now();
    ok = ok && system_solve_steady(job, system, &solved.steady);
    c3l_system_destroy(system);
    ok = ok && find_bound(job, &solved);
    double was_bounded = seconds_now();
    ok = ok && find_agent(job, &solved);
    double designing = solved.agent ? seconds_now() - was_bounded : 0;
    capacity_report(job, solved.nats);
    ok = ok && report_numbers(job, &solved);
    report_set(job->report, "agent", solved.agent ? report_design(solved.agent) : json_null());
    report_set(job->report, "seconds",
               json_pack("{sf sf sf}", "read", was_read - started, "bound",
                         seconds_now() - was_read - designing, "agent", designing));
    ok = ok && deliver_arrays(job, &solved) && agent_file_write(job, &FLAG_AGENT, solved.agent);
    c3l_agent_destroy(solved.agent);
    c3l_bound_destroy(solved.bound);
    c3l_steady_destroy(solved.steady);
    return ok;
}

const command solve_command = {
    .name = "solve",
    .usage = "SYSTEM (--bits B | --nats B | --target-loss L |\n"
             "                 --within PERCENT) [--bound-only] [--agent FILE] [--out FILE]",
    .purpose = "Find the least loss for a capacity, and design an agent",
    .details = "Finds the least steady-state loss of any agent that retains B bits or nats about "
               "its history, and how that capacity is best spread. Then designs an agent, which "
               "--agent writes, and gives its exact loss. Given a target loss instead, finds the "
               "capacity that any agent must have, and one that suffices. "
               "SYSTEM is a .npz, .mat or .json file, or a folder with a .csv, "
               ".txt, .npy or .mtx file for each matrix. It holds A, C, Q and R of the model "
               "theta' = A theta + N(0, Q), Y = C theta + N(0, R), and optionally the loss's "
               "weight. A covariance or weight may be a number (that multiple of I) or a vector "
               "(a diagonal).",
    .example = "plant.mat --bits 16 --agent agent.npz",
    .operand = "SYSTEM",
    .flags = FLAGS(&FLAG_BITS, &FLAG_NATS, &FLAG_TARGET_LOSS, &FLAG_WITHIN, &FLAG_BOUND_ONLY,
                   SYSTEM_FLAGS, &FLAG_AGENT_OUT, &FLAG_OUT),
    .options = "tolerance|dense|effort",
    .needs = "bits|nats|target-loss|within",
    .run = run,
    .summarize = solve_summarize,
};
