#include "cli/inputs/observations.h"

#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "io/arrays.h"
#include "io/table.h"
#include "io/text/lines.h"
#include "io/text/numbers.h"
#include <inttypes.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

/* Where a table's rows of values lie: they are its last lines with anything in them. */
typedef struct layout {
    int64_t filled_lines, lines_above;
    int64_t first_line;
    int64_t first_empty_line;       /* below any heading and above a row of values, or 0 */
    int64_t first_empty_cells_line; /* the same, with separators */
} layout;

static bool is_comment(const char *line) {
    return line[strspn(line, " \t")] == '#';
}

static void note_line(const line_reader *lines, layout *so_far, layout *found) {
    if (lines->text[strspn(lines->text, " \t,;\"")] == '\0') {
        bool is_among_values =
            so_far->filled_lines > 0 && so_far->filled_lines >= so_far->lines_above;
        if (is_among_values && !so_far->first_empty_line)
            so_far->first_empty_line = lines->number;
        if (is_among_values && !so_far->first_empty_cells_line && strpbrk(lines->text, "\t,;"))
            so_far->first_empty_cells_line = lines->number;
    } else if (!is_comment(lines->text)) {
        if (so_far->filled_lines++ == so_far->lines_above)
            so_far->first_line = lines->number;
        *found = *so_far;
    }
}

static bool survey(cli_job *job, int64_t lines_above, layout *found) {
    layout so_far = {.lines_above = lines_above};
    line_reader lines;
    io_error error;
    bool ok = lines_open(&lines, job->operand, &error);
    while (ok && (ok = lines_next(&lines, &error)) && lines.text)
        note_line(&lines, &so_far, found);
    lines_close(&lines);
    return ok || job_fail_io(job, &error);
}

/* `line` is 0 for an array. */
static bool check_width(cli_job *job, int64_t line, int64_t found, int64_t width) {
    if (found == width)
        return true;
    fail(&job->why, EXIT_INVALID, "%s", job->operand);
    if (line)
        failure_append(&job->why, ": line %" PRId64, line);
    return failure_append(&job->why,
                          ": a row has %" PRId64 " value%s, but the agent takes %" PRId64
                          ". Give a row for each step and a column for each output%s",
                          found, plural(found), width,
                          line && found > width ? "; one more may be headed 'time'" : "");
}

/* Passing over a row moves all the later ones a step earlier, so it must not go unnoticed. */
static bool check_table(cli_job *job, c3l_array rows, int64_t width) {
    layout found = {0};
    if (!survey(job, 0, &found) || !survey(job, found.filled_lines - rows.shape[0], &found))
        return false;
    if (!check_width(job, found.first_line, rows.shape[1], width))
        return false;
    if (width == 1 && found.first_empty_line) {
        return fail(&job->why, EXIT_INVALID,
                    "%s: line %" PRId64
                    ": the cell is empty, and in a table of one column that may be a missing "
                    "observation; fill it, or remove the line",
                    job->operand, found.first_empty_line);
    }
    if (width == 1 && found.lines_above > 1) {
        report_warning(job,
                       "%s: the observations start at line %" PRId64
                       ", as the lines above are no numbers",
                       job->operand, found.first_line);
    }
    if (found.first_empty_cells_line) {
        report_warning(
            job, "%s: line %" PRId64 ": all the cells are empty; such rows do not count as steps",
            job->operand, found.first_empty_cells_line);
    }
    return true;
}

static bool is_clock(const char *name) {
    static const char *const NAMES[] = {"time", "timestamp", "date", "datetime", "step"};
    size_t length = strcspn(name, " _([");
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (length == strlen(NAMES[i]) && strncasecmp(name, NAMES[i], length) == 0)
            return true;
    return false;
}

static bool has_clock(const io_table *table) {
    for (int64_t i = 0; i < table_column_count(table); i++)
        if (is_clock(table_column_name(table, i)))
            return true;
    return false;
}

/* A spreadsheet's row of totals is no step. */
static bool check_times(cli_job *job, const io_table *table, const io_texts *times) {
    for (int64_t i = 0; i < times->count; i++) {
        if (!strpbrk(io_text(times, i), DIGITS) && strpbrk(io_text(times, 0), DIGITS)) {
            return fail(&job->why, EXIT_INVALID,
                        "%s: line %" PRId64 ": '%.60s' is no time; correct it, or remove the row",
                        job->operand, table_line(table, i * table_row_count(table) / times->count),
                        io_text(times, i));
        }
    }
    return true;
}

/* Columns past the agent's last may hold notes. One that starts with a value is a value too many.
 */
static int64_t count_values(cli_job *job, const io_table *table, int64_t width) {
    int64_t values = 0;
    for (int64_t i = 0; i < table_column_count(table); i++) {
        const char *name = table_column_name(table, i);
        if (table_column_is_index(table, i))
            continue;
        if (!is_clock(name) && (values < width || number_is_attempted(table_first_cell(table, i))))
            values++;
        else
            report_append(job->report, "ignored", report_text(name));
    }
    return values;
}

static bool read_beside_clocks(cli_job *job, io_table *table, int64_t width, io_array *rows) {
    io_texts times = {0};
    for (int64_t i = 0, values = 0; i < table_column_count(table); i++)
        if (is_clock(table_column_name(table, i)))
            table_take_text(table, i, &times);
        else if (!table_column_is_index(table, i) && ++values > width)
            table_skip(table, i);
    table_take_rest(table, rows);
    io_error error;
    bool ok =
        table_read(table, &error) ? check_times(job, table, &times) : job_fail_io(job, &error);
    io_texts_free(&times);
    return ok && check_width(job, table_line(table, 0), count_values(job, table, width), width);
}

/* Columns count by their place, which headings such as y2,y1 seem to deny. */
static void warn_of_order(cli_job *job, const io_table *table) {
    for (int64_t i = 1; i < table_column_count(table); i++) {
        const char *left = table_column_name(table, i - 1);
        const char *right = table_column_name(table, i);
        size_t stem = strcspn(left, DIGITS);
        if (stem > 0 && stem == strcspn(right, DIGITS) && strncmp(left, right, stem) == 0 &&
            right[stem] && strverscmp(left, right) > 0) {
            report_warning(job,
                           "%s: %.60s stands before %.60s; columns are taken in the file's order, "
                           "whatever their names",
                           job->operand, left, right);
            return;
        }
    }
}

/* Any fault in the header is left for the reader of plain matrices to judge. */
static bool read_table(cli_job *job, int64_t width, io_array *rows) {
    io_error error;
    io_table *table = table_open(job->operand, NULL, &error);
    bool ok = false;
    if (table && has_clock(table))
        ok = read_beside_clocks(job, table, width, rows);
    else if (table_read_matrix(job->operand, rows, &error))
        ok = check_table(job, rows->view, width);
    else
        job_fail_io(job, &error);
    if (ok && table)
        warn_of_order(job, table);
    table_close(table);
    return ok;
}

/* The array Y, or else the only one. */
static bool read_array(cli_job *job, io_source *source, io_array *rows) {
    io_error error;
    int64_t entry = 0;
    io_shape shape;
    if (io_entry_count(source) != 1 && !io_find(source, "Y", &entry, &error))
        return job_fail_io(job, &error);
    if (entry < 0) {
        return fail(&job->why, EXIT_INVALID,
                    "%s: Y is missing. Save the observations as Y, with a row for each step",
                    job->operand);
    }
    if (!io_read_shape(source, entry, &shape, &error))
        return job_fail_io(job, &error);
    if (shape.rank == 3 || shape_count(shape) == 0) {
        return fail(&job->why, EXIT_INVALID, "%s: %s is %s; give a matrix with a row for each step",
                    job->operand, io_entry_name(source, entry),
                    shape.rank == 3 ? "a stack" : "empty");
    }
    return memory_check(job, (double)shape_count(shape)) &&
           (io_read(source, entry, rows, &error) || job_fail_io(job, &error));
}

/* A vector is a series for an agent with one output, and otherwise one step. */
static bool check_array(cli_job *job, c3l_array *rows, int64_t width) {
    if (rows->rank < 2 || (width == 1 && rows->shape[0] == 1)) {
        int64_t count = shape_count(shape_of(*rows));
        int64_t columns = width == 1 ? 1 : count;
        *rows = c3l_array_row_major(rows->data, count / columns, columns, columns);
    }
    return check_width(job, 0, rows->shape[1], width);
}

bool observations_read(cli_job *job, int64_t width, io_array *rows) {
    report_set(job->report, "ignored", json_array());
    if (table_is_named(job->operand))
        return read_table(job, width, rows);
    io_error error;
    io_source *source = io_open(job->operand, &error);
    bool ok = source ? read_array(job, source, rows) && check_array(job, &rows->view, width)
                     : job_fail_io(job, &error);
    io_close(source);
    return ok;
}
