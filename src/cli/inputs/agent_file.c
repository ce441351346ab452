#include "cli/inputs/agent_file.h"

#include "cli/frame/memory.h"
#include "cli/frame/output.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "io/arrays.h"
#include "io/paths.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

const flag_spec FLAG_AGENT = {"agent", "FILE", .help = "The agent's .npz or .mat file"};
const flag_spec FLAG_AGENT_OUT = {"agent", "FILE", "Write the agent to a .npz or .mat file",
                                  .writes = WRITES_ARRAYS};

#define NOT_AN_AGENT                                                                               \
    "give a file from 'c3l solve --agent', 'horizon --agent' or 'allocate --agents'"

typedef enum field_form { MATRIX, PER_ITEM, NUMBER } field_form;

/* What the library gives and takes under the same names. The order is part of the checksum. */
static const struct field {
    const char *name;
    field_form form;
    const char *rows, *columns;
} FIELDS[] = {
    {"G", MATRIX, "states", "states"}, {"H", MATRIX, "states", "outputs"},
    {"W", MATRIX, "states", "states"}, {"D", MATRIX, "predicted", "states"},
    {"states", .form = PER_ITEM},      {"outputs", .form = PER_ITEM},
    {"predicted", .form = PER_ITEM},   {"losses", .form = PER_ITEM},
    {"capacity_nats", .form = NUMBER}, {"information_nats", .form = NUMBER},
    {"loss", .form = NUMBER},          {"loss_bound", .form = NUMBER},
    {"fingerprint", .form = NUMBER},
};
enum { FIELD_COUNT = sizeof FIELDS / sizeof *FIELDS };

static const char *const KIND_NAMES[] = {[C3L_AGENT_STEADY] = "steady",
                                         [C3L_AGENT_FLEET] = "fleet",
                                         [C3L_AGENT_TIME_VARYING] = "time-varying"};

/* A change to any one word changes the result, as each step is one-to-one. */
static uint64_t checksum_mix(uint64_t sum, uint64_t word) {
    sum = (sum ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return sum ^ (sum >> 32);
}

static uint64_t checksum_add(uint64_t sum, int field, c3l_array view) {
    enum { CHUNK = 512 };
    int64_t count = shape_count(shape_of(view));
    sum = checksum_mix(checksum_mix(sum, (uint64_t)field + 1), (uint64_t)count);
    for (int64_t first = 0; first < count; first += CHUNK) {
        double values[CHUNK];
        int64_t length = count - first < CHUNK ? count - first : CHUNK;
        view_gather(view, ROW_MAJOR, first, length, values);
        for (int64_t i = 0; i < length; i++) {
            /* A program that saves the file again may not keep the sign of 0 or of NaN. */
            double value = isnan(values[i]) ? INFINITY : values[i] + 0.0;
            uint64_t word = 0;
            memcpy(&word, &value, sizeof word);
            sum = checksum_mix(sum, word);
        }
    }
    return sum;
}

/* A whole number that a float64 holds exactly. */
static double checksum_value(uint64_t sum) {
    return (double)(sum >> 16);
}

double agent_number(const c3l_agent *agent, const char *name) {
    double value = NAN;
    return c3l_agent_get_number(agent, name, &value) == C3L_OK ? value : NAN;
}

json_t *report_design(const c3l_agent *agent) {
    json_t *about = json_object();
    report_set(about, "states", report_whole(agent_number(agent, "total_states")));
    report_set(about, "loss", report_real(agent_number(agent, "loss")));
    report_set(about, "information_nats", report_real(agent_number(agent, "information_nats")));
    report_set(about, "gap", report_real(agent_number(agent, "gap")));
    report_set(about, "optimal", json_boolean(agent_number(agent, "gap") < 1e-9));
    return about;
}

static io_shape field_shape(const c3l_agent *agent, const struct field *field) {
    int64_t items = (int64_t)agent_number(agent, "items");
    if (field->form != MATRIX)
        return (io_shape){field->form == PER_ITEM, {items}};
    int64_t rows = (int64_t)agent_number(agent, field->rows);
    int64_t columns = (int64_t)agent_number(agent, field->columns);
    return agent_number(agent, "kind") == C3L_AGENT_STEADY ? (io_shape){2, {rows, columns}}
                                                           : (io_shape){3, {items, rows, columns}};
}

static bool is_stored(const c3l_agent *agent, const struct field *field) {
    if (field->form == NUMBER)
        return !isnan(agent_number(agent, field->name));
    return field->form == MATRIX || agent_number(agent, "kind") != C3L_AGENT_STEADY;
}

static bool write_field(cli_job *job, const flag_spec *flag, const c3l_agent *agent, int index,
                        uint64_t *sum) {
    const struct field *field = &FIELDS[index];
    io_shape shape = field_shape(agent, field);
    int64_t count = shape_count(shape);
    double *values = memory_claim(job, field->name, count);
    c3l_array view = view_dense(values, shape, ROW_MAJOR);
    bool ok =
        values &&
        job_check(job, field->form == NUMBER ? c3l_agent_get_number(agent, field->name, values)
                                             : c3l_agent_get_array(agent, field->name, view)) &&
        output_array(job, flag, field->name, view);
    *sum = ok ? checksum_add(*sum, index, view) : 0;
    free(values);
    return ok;
}

static bool write_number(cli_job *job, const flag_spec *flag, const char *name, double value) {
    return output_array(job, flag, name, c3l_array_scalar(&value));
}

bool agent_file_write(cli_job *job, const flag_spec *flag, const c3l_agent *agent) {
    if (!job_has(job, flag))
        return true;
    double kind = agent_number(agent, "kind");
    uint64_t sum = (uint64_t)kind;
    bool ok = true;
    for (int i = 0; ok && i < FIELD_COUNT; i++)
        ok = !is_stored(agent, &FIELDS[i]) || write_field(job, flag, agent, i, &sum);
    /* A .npz has checksums of its own. A .mat has none, and if it is cut between two arrays only
     * the lack of a required one shows that, so those come last. */
    bool is_mat = path_has_extension(job_flag(job, flag)->text, ".mat");
    return ok && (!is_mat || write_number(job, flag, "checksum", checksum_value(sum))) &&
           write_number(job, flag, "kind", kind) &&
           write_number(job, flag, "format_version", C3L_AGENT_FORMAT_VERSION);
}

/* Leaves `array` without data if there is no such entry. */
static bool read_entry(cli_job *job, io_source *source, const char *name, bool is_required,
                       io_array *array) {
    io_error error;
    int64_t entry = -1;
    io_shape shape;
    if (!io_find(source, name, &entry, &error))
        return job_fail_io(job, &error);
    if (entry < 0) {
        return !is_required ||
               fail(&job->why, EXIT_INVALID,
                    "%s: %s is missing, so the file is damaged or no agent; " NOT_AN_AGENT,
                    job->operand, name);
    }
    if (!io_read_shape(source, entry, &shape, &error))
        return job_fail_io(job, &error);
    /* Reading it as a part lets through what is not finite, as a capacity or a loss may be. */
    io_range whole = {0, shape.rank ? shape.extent[shape_part_axis(shape)] : 1};
    return memory_check(job, (double)shape_count(shape)) &&
           (io_read_part(source, entry, whole, array, &error) || job_fail_io(job, &error));
}

/* *value becomes NaN if the entry is anything but one number, and stays if there is none. */
static bool read_number(cli_job *job, io_source *source, const char *name, bool is_required,
                        double *value) {
    io_array array = {0};
    bool ok = read_entry(job, source, name, is_required, &array);
    if (array.view.data)
        *value = shape_count(shape_of(array.view)) == 1 ? *(const double *)array.view.data : NAN;
    io_array_free(&array);
    return ok;
}

static bool read_header(cli_job *job, io_source *source, c3l_agent_kind *kind) {
    double version = NAN;
    double number = NAN;
    if (!read_number(job, source, "format_version", true, &version))
        return false;
    if (version > C3L_AGENT_FORMAT_VERSION && version == floor(version)) {
        return fail(
            &job->why, EXIT_INVALID,
            "%s: format_version is %g, and this c3l reads up to version %d; use a newer c3l",
            job->operand, version, C3L_AGENT_FORMAT_VERSION);
    }
    if (!read_number(job, source, "kind", true, &number))
        return false;
    bool is_version = version >= 1 && version == floor(version);
    if (!is_version ||
        !(number >= 0 && number <= C3L_AGENT_TIME_VARYING && number == floor(number))) {
        return fail(&job->why, EXIT_INVALID, "%s: %s is %g, so the file is damaged; " NOT_AN_AGENT,
                    job->operand, is_version ? "kind" : "format_version",
                    is_version ? number : version);
    }
    *kind = (c3l_agent_kind)number;
    return true;
}

/* MATLAB has neither numbers nor vectors, and drops the last axis of a stack of one. */
static c3l_array with_rank_restored(c3l_array view, field_form form, c3l_agent_kind kind) {
    int64_t count = shape_count(shape_of(view));
    if (form == MATRIX)
        return kind != C3L_AGENT_STEADY && view.rank == 2 ? c3l_array_stack(view, 1, 0) : view;
    if (count == 1)
        return c3l_array_scalar(view.data);
    bool is_vector = view.rank == 2 && (view.shape[0] == 1 || view.shape[1] == 1);
    return is_vector ? c3l_array_vector(view.data, count) : view;
}

static bool check_sum(cli_job *job, io_source *source, uint64_t sum) {
    double stored = checksum_value(sum);
    return read_number(job, source, "checksum", false, &stored) &&
           (stored == checksum_value(sum) ||
            fail(&job->why, EXIT_INVALID,
                 "%s: the values do not match the checksum, so the file is damaged; copy it again. "
                 "If "
                 "you changed the agent on purpose, remove its checksum",
                 job->operand));
}

static bool read_fields(cli_job *job, io_source *source, c3l_agent_kind kind, c3l_agent **agent) {
    io_array arrays[FIELD_COUNT] = {0};
    const char *names[FIELD_COUNT];
    c3l_array views[FIELD_COUNT];
    int count = 0;
    uint64_t sum = kind;
    bool ok = true;
    for (int i = 0; ok && i < FIELD_COUNT; i++) {
        ok = read_entry(job, source, FIELDS[i].name, FIELDS[i].form == MATRIX, &arrays[i]);
        if (ok && arrays[i].view.data) {
            sum = checksum_add(sum, i, arrays[i].view);
            names[count] = FIELDS[i].name;
            views[count++] = with_rank_restored(arrays[i].view, FIELDS[i].form, kind);
        }
    }
    ok = ok && check_sum(job, source, sum) &&
         job_check(job, c3l_agent_create(job->context, kind, count, names, views, agent));
    for (int i = 0; i < FIELD_COUNT; i++)
        io_array_free(&arrays[i]);
    return ok;
}

static void report_agent(cli_job *job, const c3l_agent *agent, c3l_agent_kind kind) {
    json_t *about = json_pack("{ss}", "kind", KIND_NAMES[kind]);
    report_set(about, "items", report_whole(agent_number(agent, "items")));
    report_set(about, "states", report_whole(agent_number(agent, "total_states")));
    report_set(about, "information_nats", report_real(agent_number(agent, "information_nats")));
    report_set(job->report, "agent", about);
}

bool agent_file_read(cli_job *job, c3l_agent **agent) {
    const char *operand = job->operand;
    job->operand = job_flag(job, &FLAG_AGENT)->text;
    io_error error;
    io_source *source = io_open(job->operand, &error);
    c3l_agent_kind kind = C3L_AGENT_STEADY;
    bool ok = source ? read_header(job, source, &kind) && read_fields(job, source, kind, agent)
                     : job_fail_io(job, &error);
    io_close(source);
    job->operand = operand;
    if (ok)
        report_agent(job, *agent, kind);
    return ok;
}

void agent_file_summarize(const cli_job *job) {
    const json_t *about = json_object_get(job->report, "agent");
    const char *kind = report_string(about, "kind");
    int64_t items = report_integer(about, "items");
    int64_t states = report_integer(about, "states");
    char extent[64] = "";
    if (strcmp(kind, KIND_NAMES[C3L_AGENT_STEADY]) != 0) {
        (void)snprintf(extent, sizeof extent, " for %" PRId64 " %s%s", items,
                       strcmp(kind, KIND_NAMES[C3L_AGENT_FLEET]) == 0 ? "subsystem" : "step",
                       plural(items));
    }
    text_print_row("Agent", "%s: a %s agent%s, with %" PRId64 " state%s",
                   job_flag(job, &FLAG_AGENT)->text, kind, extent, states, plural(states));
}

void agent_file_summarize_written(const cli_job *job) {
    if (job_has(job, &FLAG_AGENT))
        text_print_row("Wrote", "the agent to %s", job_flag(job, &FLAG_AGENT)->text);
}
