/* A table is first read leniently, with NaN for any cell that is no number. These look at
 * what such cells say. */
#include "cli/inputs/stream/stages.h"
#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"
enum { LONGEST_UNIT = 8 };

const char *label_column(const cli_job *job) {
    return job_has(job, &FLAG_LABEL) ? job_flag(job, &FLAG_LABEL)->text : "label";
}

bool fail_at_bad_cell(const dataset *data, int64_t column) {
    io_error error = {IO_BAD_INPUT, "a file changed while it was being read"};
    io_array numbers = {0};
    io_table *again = table_open(data->path, label_column(data->job), &error);
    if (again && column < table_column_count(again)) {
        table_take_numbers(again, column, &numbers);
        table_read(again, &error);
    }
    table_close(again);
    io_array_free(&numbers);
    return job_fail_io(data->job, &error);
}

/* 12%, $1,200 and 3.5 mm are; 0001.png, 2024-01-31 and 10 Main Street are not. */
static bool is_quantity(const char *text) {
    const char *number = text + strspn(text, "(+-$€£¥ ");
    const char *unit = number + strspn(number, DIGITS ".,' \u00A0");
    return isdigit((unsigned char)*number) && unit[-1] != '.' && !strpbrk(unit, DIGITS " ") &&
           strlen(unit) <= LONGEST_UNIT;
}

bool check_text_column(const dataset *data, int64_t column) {
    if (!is_quantity(table_first_cell(data->table, column)))
        return true;
    fail_at_bad_cell(data, column);
    return failure_append(&data->job->why, ". If the column is no feature, remove it");
}
