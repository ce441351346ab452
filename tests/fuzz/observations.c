/* A table of observations of two outputs, with its column of times. */
#include "harness.h"

#include "cli/inputs/observations.h"

bool try_input(const unsigned char *bytes, size_t size) {
    static c3l_context *context;
    REQUIRE(context || c3l_context_create("cpu", &context) == C3L_OK);
    write_file("readings.csv", bytes, size);
    cli_job job = {.operand = "readings.csv", .context = context, .report = json_object()};
    observations found = {0};
    bool is_read = observations_read(&job, 2, &found);
    REQUIRE(is_read ? found.rows.view.shape[1] == 2 : job.why.code == EXIT_INVALID);
    observations_free(&found);
    json_decref(job.report);
    return is_read;
}
