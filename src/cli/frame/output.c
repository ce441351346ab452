#include "cli/frame/output.h"

#include "cli/frame/interrupt.h"
#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* By flag. Outside the job, for an interrupt to reach them. Used only while interrupts are held. */
static io_sink *sinks[FLAG_FIRST_OPTION];
static flag_set tables;

static void abandon_all(void) {
    for (int flag = 0; flag < FLAG_FIRST_OPTION; flag++) {
        io_abandon(sinks[flag]);
        sinks[flag] = NULL;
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

static bool check_unshared(cli_job *job, int flag, flag_set files) {
    const char *path = job->flags[flag].text;
    bool is_shared = false;
    for (int i = 0; i < job->operand_count; i++)
        is_shared |= is_same_file(path, job->operands[i]);
    for (int other = 0; other < FLAG_FIRST_OPTION; other++) {
        is_shared |= other != flag && (files & ONLY(other)) && job_has(job, other) &&
                     is_same_file(path, job->flags[other].text);
    }
    return !is_shared ||
           fail(&job->why, EXIT_INVALID,
                "--%s %s would overwrite a file that this command reads or writes; choose another "
                "name",
                flag_lookup(flag).name, path);
}

/* Ends what interrupt_hold began. */
static bool release(cli_job *job, bool succeeded, const io_error *error) {
    interrupt_release();
    return succeeded || job_fail_io(job, error);
}

static bool open_one(cli_job *job, int flag, output_kinds kinds) {
    const char *path = job->flags[flag].text;
    io_error error;
    interrupt_hold();
    if (kinds.bytes & ONLY(flag))
        sinks[flag] = io_create_plain(path, &error);
    else
        sinks[flag] = (kinds.table & ONLY(flag) ? table_create : io_create)(path, &error);
    return release(job, sinks[flag] != NULL, &error);
}

bool output_open(cli_job *job, output_kinds kinds) {
    if (!interrupt_watch(tidy))
        return fail(&job->why, EXIT_RESOURCE, "cannot start a thread: too little memory is free");
    tables = kinds.table;
    flag_set written = kinds.arrays | kinds.table | kinds.bytes | ONLY(FLAG_OUT);
    flag_set files = written | ONLY(FLAG_AGENT) | ONLY(FLAG_MEMORY);
    for (int flag = 0; flag < FLAG_FIRST_OPTION; flag++)
        if ((written & ONLY(flag)) && job_has(job, flag) &&
            !(open_one(job, flag, kinds) && check_unshared(job, flag, files)))
            return false;
    return true;
}

bool output_commit(cli_job *job) {
    io_error error;
    bool ok = true;
    interrupt_hold();
    for (int flag = 0; ok && flag < FLAG_FIRST_OPTION; flag++)
        ok = !sinks[flag] || io_finish(sinks[flag], &error);
    for (int flag = 0; ok && flag < FLAG_FIRST_OPTION; flag++) {
        ok = !sinks[flag] || io_commit(sinks[flag], &error);
        sinks[flag] = NULL;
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
    return release(job, !sinks[FLAG_OUT] || io_check_size(sinks[FLAG_OUT], numbers, &error),
                   &error);
}

bool output_check_matrices(cli_job *job, int64_t numbers) {
    return (tables & ONLY(FLAG_OUT)) || output_check_size(job, numbers);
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

static void report_written(cli_job *job, int flag, const char *name) {
    progress_show("Writing", 1);
    if (flag == FLAG_OUT && job_has(job, flag))
        report_append(job->report, "written", report_text(name));
}

bool output_array(cli_job *job, int flag, const char *name, c3l_array view) {
    report_written(job, flag, name);
    io_error error;
    interrupt_hold();
    return release(job, !job_has(job, flag) || io_write(sinks[flag], name, view, &error), &error);
}

bool output_table(cli_job *job, int flag, const table_column *columns, int count, int64_t rows) {
    for (int i = 0; i < count; i++)
        report_written(job, flag, columns[i].name);
    io_error error;
    interrupt_hold();
    bool ok = !job_has(job, flag) || table_write(sinks[flag], columns, count, rows, &error);
    return release(job, ok, &error);
}

bool output_bytes(cli_job *job, int flag, const void *bytes, size_t size) {
    io_error error;
    interrupt_hold();
    bool ok = !job_has(job, flag) || io_write_bytes(sinks[flag], bytes, size, &error);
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
    bool ok = output_array(job, FLAG_OUT, array->name, whole_view(job, array));
    result_free(array);
    return ok;
}

void result_free(result *array) {
    free(array->values);
    array->values = NULL;
}

void output_summarize(const cli_job *job) {
    if (job_has(job, FLAG_OUT)) {
        text_print_row("Wrote", "%s to %s", report_list(job->report, "written").text,
                       job->flags[FLAG_OUT].text);
    }
}
