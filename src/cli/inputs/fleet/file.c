#include "cli/inputs/fleet/file.h"

#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "cli/inputs/fleet/columns.h"
#include "cli/inputs/system_file.h"
#include <inttypes.h>
#include <string.h>

/* Whether `a` is a column of scalars. One number that is spelled A is the matrix of one system, as
 * it is for solve. Whatever is wrong with the file is found by what reads it. */
static bool holds_scalars(io_source *source) {
    int64_t entry = -1;
    io_shape shape;
    io_error unused;
    if (!io_find(source, "a", &entry, &unused) || entry < 0 ||
        !io_read_shape(source, entry, &shape, &unused) || shape.rank == 3)
        return false;
    bool has_rows = shape.rank >= 1 && shape.extent[0] != 1;
    bool has_columns = shape.rank == 2 && shape.extent[1] != 1;
    return has_rows != has_columns || (!has_rows && strcmp(io_entry_name(source, entry), "a") == 0);
}

/* Solve heeds a matrix `weight`, so leaving it out in silence would be a misreading. */
static bool check_unweighted(input_file *source) {
    input weight = {0};
    return input_find_optional(source, &weight, "weight") &&
           (!weight.name || input_misfit(source, &weight,
                                         "a fleet takes only loss_weight, which multiplies each "
                                         "subsystem's loss; rename or remove it"));
}

static bool read_stacks(fleet_file *file, cli_job *job) {
    input_file *source = &file->source.file;
    input_file_close(source);
    if (!system_file_load(&file->source, job, FOR_FILTER) || !check_unweighted(source))
        return false;
    for (int i = 0; i < MAX_INPUTS; i++)
        if (source->inputs[i].name)
            report_append(file->report, "used", report_text(source->inputs[i].name));
    file->items = job->items;
    bool ok = columns_read_beside_stacks(file, job);
    fleet_file_take_in_hand(file, job);
    ok = ok && stack_prepare(&file->source, &file->matrices);
    file->arrays[FLEET_A] = file->matrices.of[SYSTEM_A].view;
    file->arrays[FLEET_C] = file->matrices.of[SYSTEM_C].view;
    file->arrays[FLEET_Q] = file->matrices.of[SYSTEM_Q].view;
    file->arrays[FLEET_R] = file->matrices.of[SYSTEM_R].view;
    return ok;
}

static bool check_discrete(const fleet_file *file, cli_job *job) {
    return !(job_has(job, &FLAG_CONTINUOUS) || job_has(job, &FLAG_NOISE)) ||
           fail(&job->why, EXIT_INVALID,
                "%s: --continuous and --noise apply to stacks of matrices, and this is a table of "
                "scalars",
                file->path);
}

static bool read_contents(fleet_file *file, cli_job *job) {
    bool is_table = table_is_named(file->path);
    if (!is_table && !input_file_open(&file->source.file, job, "a, c, q and r"))
        return false;
    file->is_of_scalars = is_table || holds_scalars(file->source.file.source);
    if (!file->is_of_scalars)
        return read_stacks(file, job);
    report_set(file->report, "states", json_integer(1));
    report_set(file->report, "outputs", json_integer(1));
    return check_discrete(file, job) &&
           (is_table ? columns_read_table(file, job) : columns_read_vectors(file, job));
}

bool fleet_file_read(fleet_file *file, cli_job *job, const char *path) {
    *file = (fleet_file){.path = path, .items = {.is_fleet = true}, .report = json_object()};
    report_set(file->report, "file", report_text(path));
    fleet_file_take_in_hand(file, job);
    progress_show("Reading", 0);

    /* What the readers report is of this file, and not of the whole job. */
    json_t *of_job = job->report;
    job->report = file->report;
    bool ok = read_contents(file, job);
    job->report = of_job;
    json_object_del(file->report, "items");
    json_object_del(file->report, "weighted");
    report_set(file->report, "subsystems", json_integer(file->items.count));
    fleet_file_take_in_hand(file, job);
    return ok;
}

void fleet_file_take_in_hand(const fleet_file *file, cli_job *job) {
    job->operand = file->path;
    job->items = file->items;
}

void fleet_file_free_arrays(fleet_file *file) {
    for (int i = 0; i < FLEET_ARRAYS; i++) {
        io_array_free(&file->stored[i]);
        file->arrays[i] = c3l_array_none();
    }
    system_matrices_free(&file->matrices);
    file->matrices = (system_matrices){0};
    input_file_close(&file->source.file);
}

void fleet_file_close(fleet_file *file) {
    fleet_file_free_arrays(file);
    table_close(file->table);
    io_texts_free(&file->names);
    json_decref(file->report);
    *file = (fleet_file){0};
}

void fleet_file_summarize(const cli_job *job, const json_t *report) {
    int64_t count = report_integer(report, "subsystems");
    int64_t states = report_integer(report, "states");
    int64_t outputs = report_integer(report, "outputs");
    text_print_row("Fleet",
                   "%s: %" PRId64 " subsystem%s of %" PRId64 " state%s and %" PRId64 " output%s",
                   report_string(report, "file"), count, plural(count), states, plural(states),
                   outputs, plural(outputs));
    text_print_row("  Used", "%s", report_list(report, "used").text);
    name_list ignored = report_list(report, "ignored");
    if (ignored.text[0])
        text_print_row("  Ignored", "%s", ignored.text);
    if (report_string(report, "noise"))
        system_summarize_assumptions(job, report, "  Assumed");
}
