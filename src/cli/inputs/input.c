#include "cli/inputs/input.h"

#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include <float.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const flag_spec FLAG_IGNORE = {"ignore", "NAME,...",
                               "Entries or columns of the file that are no part of the model",
                               .repeats = true};

int64_t input_count(const input_file *file) {
    return file->table ? table_column_count(file->table) : io_entry_count(file->source);
}

const char *input_name(const input_file *file, int64_t entry) {
    return file->table ? table_column_name(file->table, entry) : io_entry_name(file->source, entry);
}

static bool is_left_out(const input_file *file, int64_t entry) {
    return json_object_get(file->left_out, input_name(file, entry)) != NULL;
}

bool input_find(const input_file *file, const char *name, int64_t *entry) {
    io_error error;
    if (!(file->table ? table_find(file->table, name, entry, &error)
                      : io_find(file->source, name, entry, &error)))
        return job_fail_io(file->job, &error);
    *entry = *entry >= 0 && is_left_out(file, *entry) ? -1 : *entry;
    return true;
}

/* A name that matches nothing may be a slip, unless there are other files that may have it. */
static bool leave_out(input_file *file, const char *names) {
    cli_job *job = file->job;
    input_file whole = {job, file->source, file->table, NULL};
    for (; names && *names; names += strspn(names, ", ")) {
        char name[256];
        int64_t entry = -1;
        (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(names, ","), names);
        names += strcspn(names, ",");
        if (!input_find(&whole, name, &entry))
            return false;
        if (entry >= 0)
            json_object_set_new_nocheck(file->left_out, input_name(file, entry), json_true());
        else if (job->operand_count == 1 && !job->is_silent)
            report_warning(job, "%s holds no '%s' to ignore", job->operand, name);
    }
    return true;
}

bool input_file_open(input_file *file, cli_job *job, const char *key) {
    io_error error;
    *file = (input_file){job, .left_out = json_object()};
    if (key)
        file->table = table_open(job->operand, key, &error);
    else
        file->source = io_open(job->operand, &error);
    return file->table || file->source ? leave_out(file, job_flag(job, &FLAG_IGNORE)->text)
                                       : job_fail_io(job, &error);
}

void input_file_close(input_file *file) {
    io_close(file->source);
    table_close(file->table);
    json_decref(file->left_out);
    *file = (input_file){.job = file->job};
}

spelling input_spelling(const input_file *file, int64_t entry, const char *names) {
    const char *name = input_name(file, entry);
    spelling nearest = OTHER_NAME;
    for (; *names && !is_left_out(file, entry); names += strspn(names, " ")) {
        size_t length = strcspn(names, " ");
        if (length == strlen(name) && strncmp(names, name, length) == 0)
            return EXACT_NAME;
        if (length == strlen(name) && strncasecmp(names, name, length) == 0)
            nearest = OTHER_CASE;
        names += length;
    }
    return nearest;
}

bool input_measure(input_file *file, int64_t entry, bool may_be_stray, input *matrix) {
    io_error error;
    io_shape shape;
    *matrix = (input){.name = input_name(file, entry), .entry = entry};
    if (!(may_be_stray ? io_probe_shape : io_read_shape)(file->source, entry, &shape, &error))
        return job_fail_io(file->job, &error);
    matrix->shape = shape;
    if (shape.rank == IO_NOT_NUMERIC || (shape.rank == 3 && shape.extent[0] == 0))
        return true;
    matrix->items = shape.rank == 3 ? shape.extent[0] : 0;
    matrix->rows = shape.rank >= 2 ? shape.extent[shape.rank - 2] : 1;
    matrix->columns = shape.rank >= 1 ? shape.extent[shape.rank - 1] : 1;
    return true;
}

bool input_read(input_file *file, input *matrix) {
    io_error error;
    const job_items *items = &file->job->items;
    if (!matrix->array.view.data &&
        !(items->is_fleet && matrix->items > 0
              ? io_read_part(file->source, matrix->entry, items->kept, &matrix->array, &error)
              : (matrix->stays_sparse ? io_read_sparse : io_read)(file->source, matrix->entry,
                                                                  &matrix->array, &error)))
        return job_fail_io(file->job, &error);
    /* What is stored in float32 was probably computed in it, and so rounded more than once. */
    if (matrix->array.relative_error == FLT_EPSILON / 2)
        matrix->array.relative_error = 4 * FLT_EPSILON;
    return true;
}

void input_free(input *matrix) {
    io_array_free(&matrix->array);
    *matrix = (input){0};
}

void input_take_as_numbers(input *vector) {
    vector->items = vector->rows * vector->columns;
    vector->rows = vector->columns = 1;
}

c3l_array input_view(const input *matrix) {
    c3l_array stored = matrix->array.view;
    if (!matrix->name)
        return c3l_array_none();
    if (stored.rank == 3 || (matrix->rows > 1 && matrix->columns > 1))
        return stored;
    /* A number or a vector is contiguous, whichever way it has been turned. */
    c3l_array item =
        c3l_array_row_major(stored.data, matrix->rows, matrix->columns, matrix->columns);
    int64_t length = stored.shape[0] * (stored.rank == 2 ? stored.shape[1] : 1);
    return matrix->items > 0 ? c3l_array_stack(item, length, 1) : item;
}

bool input_fail_missing(cli_job *job, const char *path, const io_source *source, const char *name,
                        const char *wanted) {
    for (int64_t entry = 0; entry < io_entry_count(source); entry++)
        report_append(job->report, "entries", report_text(io_entry_name(source, entry)));
    name_list held = report_list(job->report, "entries");
    json_object_del(job->report, "entries");
    const char *advice = io_advice_on_missing(source);
    fail(&job->why, EXIT_INVALID, "%s: %s is missing. The file must hold %s, and holds %s", path,
         name, wanted, held.text[0] ? held.text : "nothing");
    return advice && failure_append(&job->why, "; %s", advice);
}

bool input_misfit(input_file *file, const input *matrix, const char *format, ...) {
    failure *why = &file->job->why;
    const io_shape *shape = &matrix->shape;
    const char *forms[] = {"one number", "a vector of length ", "", "a stack of "};
    fail(why, EXIT_INVALID, "%s: %s is %s", file->job->operand, matrix->name, forms[shape->rank]);
    for (int axis = 0; axis < shape->rank; axis++) {
        const char *separator = axis == shape->rank - 1 ? " x " : " matrices, each ";
        failure_append(why, "%s%" PRId64, axis ? separator : "", shape->extent[axis]);
    }
    char reason[512];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    return failure_append(why, ", but %s", reason);
}

bool input_advise_ignoring(cli_job *job, const char *name) {
    return job->why.code == EXIT_RESOURCE
               ? false
               : failure_append(&job->why, ". If %s is no part of the model, add --ignore %s", name,
                                name);
}

void input_summarize_ignored(const cli_job *job) {
    name_list ignored = report_list(job->report, "ignored");
    if (ignored.text[0])
        text_print_row("Ignored", "%s", ignored.text);
}
