/* A results file, as docs/formats.md describes it. */
#ifndef C3L_BENCH_COMMAND_RESULTS_H
#define C3L_BENCH_COMMAND_RESULTS_H

#include "cli/frame/report.h"

#define RESULTS_FORMAT "c3l-bench"
enum { RESULTS_VERSION = 1, MOST_RESULTS = 256, MOST_PHASES = 64 };

/* NULL after a failure. What it returns has every key that the tables and plots read, and no
 * control character in its text. */
json_t *results_read(cli_job *job, const char *path);

static inline json_t *results_of(const json_t *file) {
    return json_object_get(file, "results");
}

/* The result of the same benchmark and size, or NULL. */
json_t *results_find(const json_t *file, const json_t *like);

bool has_outcome(const json_t *entry, const char *outcome);
/* Whether it ran to the end, rightly or wrongly. */
bool has_times(const json_t *entry);

/* The median, least and most under `name` in the result's "seconds", or NULL. */
json_t *seconds_of(const json_t *entry, const char *name);

typedef struct label {
    char text[160];
} label;

/* As in "fleet 4x1000". */
label result_label(const json_t *entry);
/* The GPU's or the processor's name. */
label device_label(const json_t *file);

#endif
