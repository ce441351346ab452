#include "cli/frame/output.h"

#include "cli/frame/interrupt.h"
#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const flag_spec FLAG_OUT = {"out", "FILE", "Write the results to a .npz or .mat file",
                            .writes = WRITES_ARRAYS};
const flag_spec FLAG_OUT_TABLE = {"out", "FILE", "Write the results to a .csv, .npz or .mat file",
                                  .writes = WRITES_TABLE};
const flag_spec FLAG_OUT_FOLDER = {"out", "FOLDER",
                                   .help = "Where to put the files; it is made if need be"};

/* As job->flags. Outside the job, for an interrupt to reach them. Used only while those are held.
 */
static io_sink *sinks[MAX_FLAGS];

static io_sink *sink_of(const cli_job *job, const flag_spec *flag) {
    return job_has(job, flag) ? sinks[job_flag(job, flag) - job->flags] : NULL;
}

static void abandon_all(void) {
    for (int i = 0; i < MAX_FLAGS; i++) {
        io_abandon(sinks[i]);
        sinks[i] = NULL;
    }
}

static void tidy(void) {
    abandon_all();
    progress_erase();
}

static bool is_same_file(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    return strcmp(one, other) == 0 ||
           (stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
            first.st_ino == second.st_ino);
}

static bool check_unshared(cli_job *job, const flag_spec *flag) {
    const char *path = job_flag(job, flag)->text;
    bool is_shared = false;
    for (int i = 0; i < job->operand_count; i++)
        is_shared |= is_same_file(path, job->operands[i]);
    for (const flag_value *other = job->flags; other < job->flags + job->flag_count; other++) {
        is_shared |= &other->spec != flag &&
                     (other->spec.writes || is_among(other->spec.name, "agent|memory")) &&
                     is_same_file(path, other->text);
    }
    return !is_shared ||
           fail(&job->why, EXIT_INVALID,
                "--%s %s would overwrite a file that this command reads or writes; choose another "
                "name",
                flag->name, path);
}

/* Ends what interrupt_hold began. */
static bool release(cli_job *job, bool succeeded, const io_error *error) {
    interrupt_release();
    return succeeded || job_fail_io(job, error);
}

static bool open_one(cli_job *job, int index) {
    const flag_value *given = &job->flags[index];
    io_error error;
    interrupt_hold();
    if (given->spec.writes == WRITES_BYTES)
        sinks[index] = io_create_plain(given->text, &error);
    else
        sinks[index] =
            (given->spec.writes == WRITES_TABLE ? table_create : io_create)(given->text, &error);
    return release(job, sinks[index] != NULL, &error);
}

bool output_open(cli_job *job) {
    if (!interrupt_watch(tidy))
        return fail(&job->why, EXIT_RESOURCE, "cannot start a thread: too little memory is free");
    for (int i = 0; i < job->flag_count; i++)
        if (job->flags[i].spec.writes &&
            !(open_one(job, i) && check_unshared(job, &job->flags[i].spec)))
            return false;
    return true;
}

bool output_commit(cli_job *job) {
    io_error error;
    bool ok = true;
    interrupt_hold();
    for (int i = 0; ok && i < MAX_FLAGS; i++)
        ok = !sinks[i] || io_finish(sinks[i], &error);
    for (int i = 0; ok && i < MAX_FLAGS; i++) {
        ok = !sinks[i] || io_commit(sinks[i], &error);
        sinks[i] = NULL;
    }
    return release(job, ok, &error);
}

void output_abandon(void) {
    interrupt_hold();
    abandon_all();
    interrupt_release();
}

bool output_check_size(cli_job *job, int64_t numbers) {
    io_error error;
    interrupt_hold();
    return release(
        job, !sink_of(job, &FLAG_OUT) || io_check_size(sink_of(job, &FLAG_OUT), numbers, &error),
        &error);
}

bool output_check_matrices(cli_job *job, int64_t numbers) {
    return job_flag(job, &FLAG_OUT)->spec.writes == WRITES_TABLE || output_check_size(job, numbers);
}

bool output_alone(cli_job *job, const char *path, const void *bytes, size_t size) {
    io_error error;
    interrupt_hold();
    io_sink *sink = io_create_plain(path, &error);
    bool ok = sink && (!bytes || io_write_bytes(sink, bytes, size, &error));
    if (ok && bytes)
        ok = io_commit(sink, &error);
    else
        io_abandon(sink);
    return release(job, ok, &error);
}

static void report_written(cli_job *job, const flag_spec *flag, const char *name) {
    progress_show("Writing", 1);
    if (flag == &FLAG_OUT && job_has(job, flag))
        report_append(job->report, "written", report_text(name));
}

bool output_array(cli_job *job, const flag_spec *flag, const char *name, c3l_array view) {
    report_written(job, flag, name);
    io_error error;
    interrupt_hold();
    return release(job, !job_has(job, flag) || io_write(sink_of(job, flag), name, view, &error),
                   &error);
}

bool output_table(cli_job *job, const flag_spec *flag, const table_column *columns, int count,
                  int64_t rows) {
    for (int i = 0; i < count; i++)
        report_written(job, flag, columns[i].name);
    io_error error;
    interrupt_hold();
    bool ok = !job_has(job, flag) || table_write(sink_of(job, flag), columns, count, rows, &error);
    return release(job, ok, &error);
}

bool output_bytes(cli_job *job, const flag_spec *flag, const void *bytes, size_t size) {
    io_error error;
    interrupt_hold();
    bool ok = !job_has(job, flag) || io_write_bytes(sink_of(job, flag), bytes, size, &error);
    return release(job, ok, &error);
}

table_column output_column_of_matrix(c3l_array matrix, int j, const char *stem,
                                     column_heading *heading) {
    (void)snprintf(heading->text, sizeof heading->text, "%s%d", stem, j + 1);
    table_column column = column_of_numbers(
        heading->text, (const double *)matrix.data + j * matrix.strides[1], matrix.shape[0]);
    column.numbers.strides[0] = matrix.strides[0];
    return column;
}

static c3l_array whole_view(const cli_job *job, const result *array) {
    if (!array->columns)
        return c3l_array_vector(array->values, array->rows);
    c3l_array item =
        c3l_array_row_major(array->values, array->rows, array->columns, array->columns);
    return job->items.stacked
               ? c3l_array_stack(item, job->items.count, array->rows * array->columns)
               : item;
}

bool result_begin(cli_job *job, result *array, c3l_array *slot) {
    int64_t items = job->items.stacked ? job->items.count : 1;
    array->values = memory_allocate(job, array->name,
                                    array->rows * (array->columns ? items * array->columns : 1));
    *slot = whole_view(job, array);
    return array->values != NULL;
}

bool result_end(cli_job *job, result *array) {
    bool ok = output_array(job, &FLAG_OUT, array->name, whole_view(job, array));
    result_free(array);
    return ok;
}

void result_free(result *array) {
    free(array->values);
    array->values = NULL;
}

void output_summarize(const cli_job *job) {
    if (job_has(job, &FLAG_OUT)) {
        text_print_row("Wrote", "%s to %s", report_list(job->report, "written").text,
                       job_flag(job, &FLAG_OUT)->text);
    }
}
