#include "cli/commands/allocate/example.h"

#include "cli/commands/stream_example.h"
#include "cli/frame/memory.h"
#include "cli/frame/output.h"
#include "cli/frame/report.h"
#include "cli/frame/text.h"
#include "kernels/shared/philox.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEFAULT_ROWS = 10000, KIND_COUNT = 4, PARAMETERS = 4 };
enum { DRAW_STATE, DRAW_SENSOR };

/* Of a typical sensor: the steps its state takes to forget, and the variances of state and noise.
 */
static const struct kind {
    const char *name;
    double mixing_time, variance, noise;
} KINDS[KIND_COUNT] = {{"temperature", 200, 4, 0.25},
                       {"pressure", 30, 1, 0.1},
                       {"flow", 8, 2, 1},
                       {"vibration", 1.5, 0.5, 0.5}};

static const char *sensor_name(const void *unused, int64_t row) {
    (void)unused;
    static char name[48];
    (void)snprintf(name, sizeof name, "%s-%" PRId64, KINDS[row % KIND_COUNT].name,
                   row / KIND_COUNT + 1);
    return name;
}

/* Each sensor is its kind's, with log-normal scatter. Its a, c, q and r lie `rows` apart. */
static void draw_sensor(uint64_t seed, int64_t row, int64_t rows, double *values) {
    const struct kind *typical = &KINDS[row % KIND_COUNT];
    normal_pair state = philox_normals(seed, DRAW_STATE, (uint64_t)row);
    normal_pair sensor = philox_normals(seed, DRAW_SENSOR, (uint64_t)row);
    double rate = exp(0.5 * state.first) / typical->mixing_time;
    values[row] = exp(-rate);
    values[row + rows] = exp(0.1 * sensor.first);
    values[row + 2 * rows] = -expm1(-2 * rate) * typical->variance * exp(state.second);
    values[row + 3 * rows] = typical->noise * exp(0.5 * sensor.second);
}

bool fleet_example_write(cli_job *job) {
    int64_t rows = job_count_or(job, &FLAG_ROWS, DEFAULT_ROWS);
    report_set(job->report, "subsystems", json_integer(rows));
    double *values =
        output_check_size(job, rows) ? memory_claim(job, "the fleet", rows * PARAMETERS) : NULL;
    if (!values)
        return false;
    for (int64_t row = 0; row < rows; row++)
        draw_sensor(job_flag(job, &FLAG_SEED)->integer, row, rows, values);
    const table_column columns[1 + PARAMETERS] = {{"name", .text = sensor_name},
                                                  column_of_numbers("a", values, rows),
                                                  column_of_numbers("c", values + rows, rows),
                                                  column_of_numbers("q", values + 2 * rows, rows),
                                                  column_of_numbers("r", values + 3 * rows, rows)};
    bool ok = output_table(job, &FLAG_OUT, columns, 1 + PARAMETERS, rows);
    free(values);
    return ok;
}

void fleet_example_summarize(const cli_job *job) {
    int64_t count = report_integer(job->report, "subsystems");
    text_print_row("Example", "%s: %" PRId64 " scalar subsystem%s", job->operand, count,
                   plural(count));
}
