/* OBSERVATIONS as a CSV: the outputs, with any index, times, row names and notes beside them. */
#include "cli/inputs/observations.h"

#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/inputs/times.h"
#include "io/text/csv_cells.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum role { OUTPUT, CLOCK, NOTE, MARGIN } role;

typedef struct column {
    role role;
    io_texts times; /* of a clock */
} column;

typedef struct reading {
    cli_job *job;
    io_table *table;
    column *columns;
    int64_t count, width;
    observations *found;
} reading;

static const char *name_of(const reading *self, int64_t i) {
    return table_column_name(self->table, i);
}

static cell_kind first_kind(const reading *self, int64_t i) {
    return csv_cell_kind(table_first_cell(self->table, i));
}

static int64_t count_role(const reading *self, role wanted) {
    int64_t count = 0;
    for (int64_t i = 0; i < self->count; i++)
        count += self->columns[i].role == wanted;
    return count;
}

/* A header that is a comment, or has numbers in it as time,101,102 has, is known by its time. */
static io_table *open_by_time(const char *path, io_table *headless, int64_t width) {
    const char *first = table_first_cell(headless, 0);
    const char *keys[] = {time_name_of(first) ? first : "time", "t", "step"};
    for (size_t i = 0; table_column_count(headless) > width && i < sizeof keys / sizeof *keys;
         i++) {
        io_error unused;
        io_table *table = table_open(path, keys[i], &unused);
        if (table && table_has_header(table) &&
            table_column_count(table) == table_column_count(headless)) {
            table_close(headless);
            return table;
        }
        table_close(table);
    }
    return headless;
}

static bool open_table(reading *self) {
    const char *path = self->job->operand;
    io_error error;
    self->table =
        self->width == 1 ? table_open_series(path, &error) : table_open(path, NULL, &error);
    if (!self->table) {
        job_fail_io(self->job, &error);
        return false;
    }
    if (!table_has_header(self->table))
        self->table = open_by_time(path, self->table, self->width);
    self->count = table_column_count(self->table);
    self->columns = calloc((size_t)self->count, sizeof *self->columns);
    if (!self->columns)
        memory_ran_out(self->job);
    return self->columns != NULL;
}

/* A column that may be a time by its name, such as t, is one if there is a value too many. */
static void find_clocks(reading *self) {
    int64_t values = 0;
    for (int64_t i = 0; i < self->count; i++) {
        const char *first = table_first_cell(self->table, i);
        if (time_name_of(name_of(self, i)) == NAMES_TIME || time_is_stamp(first))
            self->columns[i].role = CLOCK;
        else if (table_column_is_index(self->table, i))
            self->columns[i].role = MARGIN;
        else
            values += *first && first_kind(self, i) != CELL_WORD;
    }
    for (int64_t i = 0; i < self->count && values > self->width; i++) {
        if (self->columns[i].role == OUTPUT && time_name_of(name_of(self, i)) == MAY_NAME_TIME) {
            self->columns[i].role = CLOCK;
            values--;
        }
    }
    /* Rows that were dropped or sorted show in their index. */
    if (count_role(self, CLOCK) == 0 && self->columns[0].role == MARGIN &&
        first_kind(self, 0) == CELL_NUMBER)
        self->columns[0].role = CLOCK;
}

/* Names of rows, or an empty margin, stand before the outputs, and notes after them. */
static void find_notes(reading *self) {
    int64_t spare = count_role(self, OUTPUT) - self->width;
    for (int64_t i = 0, outputs = 0; i < self->count; i++) {
        if (self->columns[i].role != OUTPUT)
            continue;
        bool is_text = first_kind(self, i) == CELL_WORD || !*table_first_cell(self->table, i);
        if (outputs >= self->width ? first_kind(self, i) != CELL_NUMBER
                                   : outputs == 0 && is_text && spare-- > 0)
            self->columns[i].role = NOTE;
        else
            outputs++;
    }
}

/* Cells that are missing become NaN. */
static bool read_columns(reading *self) {
    io_error error;
    for (int64_t i = 0; i < self->count; i++) {
        role use = self->columns[i].role;
        if (use == CLOCK)
            table_take_text(self->table, i, &self->columns[i].times);
        else if (use != OUTPUT)
            table_skip(self->table, i);
        if (!table_has_header(self->table) || table_column_is_index(self->table, i))
            continue;
        if (use != OUTPUT)
            report_append(self->job->report, "ignored", report_text(name_of(self, i)));
        else if (!io_texts_append(&self->found->names, name_of(self, i), &error))
            return job_fail_io(self->job, &error);
    }
    table_take_rest(self->table, &self->found->rows);
    table_allow_missing(self->table);
    table_show_progress(self->table, progress_show);
    return table_read(self->table, &error) || job_fail_io(self->job, &error);
}

static bool check_width(const reading *self) {
    int64_t values = count_role(self, OUTPUT);
    for (int64_t i = 0; i < self->count; i++)
        values += self->columns[i].role == NOTE && table_tally(self->table, i)->numbers > 0;
    return observations_check_width(self->job, table_line(self->table, 0), values, self->width);
}

/* Passing over a row would move all the later ones a step earlier. Times would show that. */
static bool check_complete(const reading *self) {
    io_error error;
    for (int64_t i = 0; i < self->count; i++)
        if (self->columns[i].role == OUTPUT && !table_check_complete(self->table, i, &error))
            return job_fail_io(self->job, &error);
    int64_t line = table_blank_line(self->table, self->count > 1);
    return line == 0 || count_role(self, CLOCK) > 0 ||
           fail(&self->job->why, EXIT_INVALID,
                "%s: line %" PRId64 ": the row is empty, and may be a missing observation; give "
                "its values, or remove the line if it is no step",
                self->job->operand, line);
}

static bool has_hours(const column *clock) {
    return strchr(io_text(&clock->times, 0), ':') != NULL;
}

/* Every clock must be regular, but a column of dates serves a finer one beside it. */
static bool check_times(reading *self) {
    const column *days = NULL;
    column *end = self->columns + self->count;
    for (const column *clock = self->columns; clock < end; clock++)
        if (clock->role == CLOCK && count_role(self, CLOCK) > 1 && !days && !has_hours(clock) &&
            time_is_stamp(io_text(&clock->times, 0)))
            days = clock;
    for (column *clock = self->columns; clock < end; clock++) {
        if (clock->role != CLOCK || clock == days)
            continue;
        bool is_time_of_day = strcspn(io_text(&clock->times, 0), ":") <= 2 && has_hours(clock);
        if (!times_check(self->job, self->table, &clock->times,
                         days && is_time_of_day ? &days->times : NULL, &self->found->step))
            return false;
        io_texts_free(&self->found->times);
        self->found->times = clock->times;
        clock->times = (io_texts){0};
    }
    return true;
}

static double value_at(const reading *self, int64_t row, int64_t output) {
    return ((const double *)self->found->rows.view.data)[row * self->width + output];
}

/* Whether a column's first value lies far outside all the others. */
static bool starts_apart(const reading *self, int64_t output) {
    double least = INFINITY;
    double most = -INFINITY;
    for (int64_t row = 1; row < table_row_count(self->table); row++) {
        least = fmin(least, value_at(self, row, output));
        most = fmax(most, value_at(self, row, output));
    }
    double first = value_at(self, 0, output);
    return table_row_count(self->table) > 2 &&
           fmax(first - most, least - first) > 5 * (most - least);
}

/* Headings may be numbers, as sensors 101,102 are. They are distinct integers that count from 0, or
 * that differ from all the values below in how they are written or in size. */
static bool check_first_row(const reading *self) {
    if (table_has_header(self->table) || table_row_count(self->table) < 2)
        return true;
    bool counts = true;
    bool stands_out = true;
    for (int64_t i = 0, output = 0; i < self->count; i++) {
        if (self->columns[i].role != OUTPUT)
            continue;
        if (!csv_cell_is_integer(table_first_cell(self->table, i)) ||
            (output > 0 && value_at(self, 0, output) == value_at(self, 0, output - 1)))
            return true;
        counts = counts && value_at(self, 0, output) == (double)output;
        stands_out = stands_out &&
                     (table_tally(self->table, i)->integers == 1 || starts_apart(self, output));
        output++;
    }
    return !(counts || stands_out) ||
           fail(&self->job->why, EXIT_INVALID,
                "%s: line %" PRId64 ": the row is ambiguous: it is the first observation, or a "
                "header that numbers the columns. Put a header of names such as y1,y2 above it, or "
                "in its place",
                self->job->operand, table_line(self->table, 0));
}

/* With a column of outputs left out, a time named t would make up the number. */
static bool check_no_time_is_output(const reading *self) {
    int64_t rows = table_row_count(self->table);
    for (int64_t j = 0; j < self->found->names.count && rows > 2; j++) {
        const char *name = io_text(&self->found->names, j);
        double step = value_at(self, 1, j) - value_at(self, 0, j);
        bool is_steady = step > 0 && time_name_of(name) && strcmp(name, "T") != 0;
        for (int64_t row = 2; is_steady && row < rows; row++)
            is_steady =
                fabs(value_at(self, row, j) - value_at(self, row - 1, j) - step) < step / 100;
        if (is_steady) {
            return fail(&self->job->why, EXIT_INVALID,
                        "%s: column '%.60s' seems to be the time, and then an output is lacking: "
                        "the agent takes %" PRId64 ". Add that, or rename the column if it is one",
                        self->job->operand, name, self->width);
        }
    }
    return true;
}

/* Columns count by their place, which the headings y2,y1 deny. */
static bool check_order(const reading *self) {
    const io_texts *names = &self->found->names;
    for (int64_t i = 1; i < names->count; i++) {
        const char *left = io_text(names, i - 1);
        const char *right = io_text(names, i);
        if (strchr("yY", *left) && *left && *left == *right && csv_cell_is_integer(left + 1) &&
            csv_cell_is_integer(right + 1) && strverscmp(left, right) > 0) {
            return fail(&self->job->why, EXIT_INVALID,
                        "%s: %.60s stands before %.60s, but columns are taken in the file's "
                        "order; move them, or rename them if that order is right",
                        self->job->operand, left, right);
        }
    }
    return true;
}

bool observations_read_table(cli_job *job, int64_t width, observations *found) {
    reading self = {.job = job, .width = width, .found = found};
    bool ok = open_table(&self);
    if (ok) {
        find_clocks(&self);
        find_notes(&self);
    }
    ok = ok && read_columns(&self) && check_width(&self) && check_complete(&self) &&
         check_first_row(&self) && check_no_time_is_output(&self) && check_times(&self) &&
         check_order(&self);
    for (int64_t i = 0; self.columns && i < self.count; i++)
        io_texts_free(&self.columns[i].times);
    free(self.columns);
    table_close(self.table);
    return ok;
}
