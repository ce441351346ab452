#include "cli/inputs/system_time.h"

#include "cli/frame/report.h"
#include "io/arrays.h"
#include <math.h>

static bool is_continuous(const system_file *self) {
    return report_is_true(self->file.job->report, "continuous");
}

bool system_time_check(system_file *self, const char *name, c3l_array steps) {
    cli_job *job = self->file.job;
    const double *values = steps.data;
    int64_t count = shape_count(shape_of(steps));
    for (int64_t i = 0; i < count; i++) {
        bool is_zero = values[i] == 0;
        if (isnan(values[i]) || is_zero == is_continuous(self))
            continue;
        fail(&job->why, EXIT_INVALID, "%s%s%s: %s = %g says that the model is in %s time. %s",
             job->operand, count > 1 ? ", " : "",
             count > 1 ? job_item_place(&job->items, i).text : "", name, values[i],
             is_zero ? "continuous" : "discrete",
             is_zero ? self->use->if_continuous : self->use->if_discrete);
        return input_advise_ignoring(job, name);
    }
    report_set(json_object_get(job->report, "terms"), "sample_time", report_text(name));
    return true;
}

static bool read_entry(system_file *self, int64_t entry, input *steps) {
    input_file *file = &self->file;
    if (!input_measure(file, entry, true, steps))
        return input_advise_ignoring(file->job, steps->name);
    if (input_is_vector(steps) && steps->rows * steps->columns > 1)
        input_take_as_numbers(steps);
    if (!input_is_number(steps) || (steps->items > 0 && steps->items != file->job->items.count))
        return true;
    return input_read(file, steps) ? system_time_check(self, steps->name, steps->array.view)
                                   : input_advise_ignoring(file->job, steps->name);
}

/* Beside a Ts of 0, a dt is the step of some simulation. */
bool system_time_read(system_file *self) {
    const json_t *terms = json_object_get(self->file.job->report, "terms");
    bool ok = true;
    for (const char *const *name = (const char *const[]){"Ts", "dt", NULL}; ok && *name; name++) {
        int64_t entry = -1;
        input steps = {0};
        if (is_continuous(self) && json_object_get(terms, "sample_time"))
            break;
        ok = input_find(&self->file, *name, &entry) &&
             (entry < 0 || read_entry(self, entry, &steps));
        input_free(&steps);
    }
    return ok;
}
