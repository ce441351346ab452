#include "cli/inputs/input.h"

#include "cli/frame/memory.h"
#include "cli/frame/output.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include <float.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool input_file_open(input_file *file, cli_job *job, const char *wanted) {
    io_error error;
    *file = (input_file){.job = job, .wanted = wanted, .source = io_open(job->operand, &error)};
    return file->source || job_fail_io(job, &error);
}

void input_ignore(input *matrix) {
    io_array_free(&matrix->array);
    *matrix = (input){0};
}

void input_file_close(input_file *file) {
    for (int i = 0; i < MAX_INPUTS; i++)
        input_ignore(&file->inputs[i]);
    io_close(file->source);
    file->source = NULL;
}

typedef struct search {
    input_file *file;
    bool (*find)(void *context);
    void *context;
} search;

static bool shapes_fit(void *context) {
    const search *self = context;
    failure before = self->file->job->why;
    bool fits = self->find(self->context);
    self->file->job->why = before;
    json_object_del(self->file->job->report, "entries");
    for (int i = 0; i < MAX_INPUTS; i++)
        input_ignore(&self->file->inputs[i]);
    return fits;
}

bool input_find_all(input_file *file, bool (*find)(void *context), void *context) {
    io_error error;
    return table_choose_readings(file->source, shapes_fit, &(search){file, find, context}, &error)
               ? find(context)
               : job_fail_io(file->job, &error);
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

static bool locate(input_file *file, input *matrix, const char *name) {
    io_error error;
    if (!io_find(file->source, name, &matrix->entry, &error))
        return job_fail_io(file->job, &error);
    matrix->name = matrix->entry < 0 ? NULL : io_entry_name(file->source, matrix->entry);
    return true;
}

/* An exact name wins over one that differs in case; otherwise two spellings are one too many. */
static bool locate_either(input_file *file, input *matrix, const char *name, const char *alias) {
    input other = {0};
    if (!locate(file, matrix, name) || (alias && !locate(file, &other, alias)))
        return false;
    if (!other.name)
        return true;
    bool alias_is_exact = strcmp(other.name, alias) == 0;
    if (matrix->name && (strcmp(matrix->name, name) == 0) == alias_is_exact) {
        return fail(&file->job->why, EXIT_INVALID,
                    "%s: %s and %s are two names for one matrix; keep only one", file->job->operand,
                    matrix->name, other.name);
    }
    if (!matrix->name || alias_is_exact)
        *matrix = other;
    return true;
}

static bool measure(input_file *file, input *matrix, io_error *error) {
    const io_shape *shape = &matrix->shape;
    if (!io_read_shape(file->source, matrix->entry, &matrix->shape, error))
        return false;
    matrix->rows = shape->rank >= 2 ? shape->extent[shape->rank - 2] : 1;
    matrix->columns = shape->rank >= 1 ? shape->extent[shape->rank - 1] : 1;
    return true;
}

static bool is_empty(const input *matrix) {
    return matrix->rows == 0 || matrix->columns == 0 ||
           (matrix->shape.rank == 3 && matrix->shape.extent[0] == 0);
}

static bool measure_within_limit(input_file *file, input *matrix) {
    io_error error;
    io_limit_table(file->source, matrix->entry, C3L_MAX_DIMENSION);
    if (!measure(file, matrix, &error))
        return job_fail_io(file->job, &error);
    if (matrix->rows > C3L_MAX_DIMENSION || matrix->columns > C3L_MAX_DIMENSION)
        return input_misfit(file, matrix, "the limit is %d rows or columns", C3L_MAX_DIMENSION);
    return true;
}

bool input_fail_missing(cli_job *job, const char *path, const io_source *source, const char *name,
                        const char *wanted) {
    for (int64_t entry = 0; entry < io_entry_count(source); entry++)
        report_append(job->report, "entries", report_text(io_entry_name(source, entry)));
    name_list held = report_list(job->report, "entries");
    const char *advice = io_advice_on_missing(source);
    fail(&job->why, EXIT_INVALID, "%s: %s is missing. The file must hold %s, and holds %s", path,
         name, wanted, held.text[0] ? held.text : "nothing");
    return advice && failure_append(&job->why, "; %s", advice);
}

bool input_require(input_file *file, input *matrix, const char *name, const char *alias) {
    if (!locate_either(file, matrix, name, alias))
        return false;
    if (!matrix->name)
        return input_fail_missing(file->job, file->job->operand, file->source, name, file->wanted);
    return measure_within_limit(file, matrix) &&
           (!is_empty(matrix) || input_misfit(file, matrix, "it must not be empty"));
}

/* An empty matrix is how MATLAB leaves one out. */
bool input_find_optional(input_file *file, input *matrix, const char *name) {
    if (!locate(file, matrix, name) || (matrix->name && !measure_within_limit(file, matrix)))
        return false;
    if (is_empty(matrix))
        input_ignore(matrix);
    return true;
}

static bool read_values(input_file *file, input *matrix, io_error *error) {
    const job_items *items = &file->job->items;
    return items->is_fleet && matrix->shape.rank == 3
               ? io_read_part(file->source, matrix->entry, items->kept, &matrix->array, error)
               : io_read(file->source, matrix->entry, &matrix->array, error);
}

bool input_read(input_file *file, input *matrix) {
    io_error error;
    if (!matrix->array.view.data && !read_values(file, matrix, &error))
        return job_fail_io(file->job, &error);
    /* What is stored in float32 was probably computed in it, and so rounded more than once. */
    if (matrix->array.relative_error == FLT_EPSILON / 2)
        matrix->array.relative_error = 4 * FLT_EPSILON;
    return true;
}

bool input_find_number(input_file *file, input *number, const char *name, double *value) {
    io_error unused;
    if (!locate(file, number, name))
        return false;
    if (!number->name || !measure(file, number, &unused) || number->shape.rank == 3 ||
        number->rows != 1 || number->columns != 1) {
        input_ignore(number);
        return true;
    }
    if (!input_read(file, number))
        return false;
    *value = *(const double *)number->array.view.data;
    return true;
}

/* Every stack must be as long as the first. A plain matrix is shared by all items. */
static bool count_items(input_file *file, double *stacked_size) {
    job_items *items = &file->job->items;
    const input *first = NULL;
    items->count = 1;
    for (const input *matrix = file->inputs; matrix < file->inputs + MAX_INPUTS; matrix++) {
        if (matrix->shape.rank != 3)
            continue;
        if (first && matrix->shape.extent[0] != items->count) {
            return input_misfit(file, matrix,
                                "%s is a stack of %" PRId64 "; give as many, or one plain matrix",
                                first->name, items->count);
        }
        first = first ? first : matrix;
        items->stacked = true;
        items->count = matrix->shape.extent[0];
        *stacked_size += (double)(matrix->rows * matrix->columns);
    }
    items->kept = team_share(file->job->ranks, items->count);
    return job_check_count(file->job, items->kept.count);
}

static void report_ignored(const input_file *file) {
    report_set(file->job->report, "ignored", json_array());
    for (int64_t entry = 0; entry < io_entry_count(file->source); entry++) {
        bool used = false;
        for (int i = 0; i < MAX_INPUTS; i++)
            used |= file->inputs[i].name && file->inputs[i].entry == entry;
        if (!used) {
            const char *name = io_entry_name(file->source, entry);
            report_append(file->job->report, "ignored", report_text(name));
        }
    }
}

bool input_file_load(input_file *file, const char *kind, int64_t states, int64_t outputs,
                     result_sizes results) {
    cli_job *job = file->job;
    double item_size = job->items.is_fleet ? 0 : (double)results.total;
    bool ok = count_items(file, &item_size) &&
              output_check_matrices(job, results.largest * job->items.kept.count) &&
              job_check(job, c3l_context_check_size(job->context, kind, states, outputs)) &&
              (!job->items.stacked || memory_check(job, item_size * (double)job->items.kept.count));
    for (int i = 0; ok && i < MAX_INPUTS; i++) {
        progress_show("Reading", (double)i / MAX_INPUTS);
        ok = !file->inputs[i].name || input_read(file, &file->inputs[i]);
    }
    if (job->items.stacked)
        report_set(job->report, "items", json_integer(job->items.count));
    report_ignored(file);
    return ok;
}

c3l_array input_view(const input *matrix) {
    if (!matrix->name)
        return c3l_array_none();
    c3l_array stored = matrix->array.view;
    if (stored.rank == 3 || (matrix->rows > 1 && matrix->columns > 1))
        return stored;
    /* A number or a vector is contiguous, whichever way it has been turned. */
    return c3l_array_row_major(stored.data, matrix->rows, matrix->columns, matrix->columns);
}

void input_summarize_ignored(const cli_job *job) {
    name_list ignored = report_list(job->report, "ignored");
    if (ignored.text[0])
        text_print_row("Ignored", "%s", ignored.text);
}
