#include "cli/inputs/observations.h"

#include "cli/frame/memory.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "io/arrays.h"
#include <inttypes.h>
#include <math.h>

bool observations_check_width(cli_job *job, int64_t line, int64_t found, int64_t width) {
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
    return observations_check_width(job, 0, rows->shape[1], width);
}

bool observations_read(cli_job *job, int64_t width, observations *found) {
    *found = (observations){.step = NAN};
    io_array *rows = &found->rows;
    report_set(job->report, "ignored", json_array());
    if (table_is_named(job->operand))
        return observations_read_table(job, width, found);
    io_error error;
    io_source *source = io_open(job->operand, &error);
    bool ok = source ? read_array(job, source, rows) && check_array(job, &rows->view, width)
                     : job_fail_io(job, &error);
    io_close(source);
    return ok;
}

void observations_free(observations *found) {
    io_array_free(&found->rows);
    io_texts_free(&found->names);
    io_texts_free(&found->times);
}
