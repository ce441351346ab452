/* Runs the built program, whose path is in C3L_COMMAND, as a user would. */
#ifndef C3L_TESTS_CLI_COMMAND_H
#define C3L_TESTS_CLI_COMMAND_H

#include "files.h"
#include <criterion/criterion.h>
#include <jansson.h>
#include <sys/resource.h>
#include <sys/types.h>

#define FORMAT(position) __attribute__((format(printf, position, (position) + 1)))

/* How the program is started, from now on. Zeros mean no limit, and captured output. */
typedef struct launch_settings {
    rlim_t file_size_limit, memory_limit, seconds_limit;
    int stdout_descriptor, stderr_descriptor;
    const char *fatal_folder; /* the kernel kills the program at its first write there */
} launch_settings;
extern launch_settings launch;
enum { CLOSED_DESCRIPTOR = -1 };

/* Caps the program's memory at that much more than this process takes, since a sanitizer reserves
 * terabytes. */
void launch_with_memory(rlim_t bytes);

/* The text lasts until the next run. */
typedef struct outcome {
    int code;   /* -1 if a signal ended the program */
    int signal; /* else 0 */
    const char *out, *err;
    double peak_bytes;
} outcome;

/* Arguments are separated by spaces. */
pid_t start(const char *arguments);
outcome finish(pid_t child);
FORMAT(1) outcome run(const char *format, ...);

/* These assert success and silence on standard error. The report lasts until the test ends. */
FORMAT(1) const char *run_summary(const char *format, ...);
FORMAT(1) json_t *run_json(const char *format, ...);

/* `phrases` are separated by '|'. Line breaks and runs of spaces in the text count as one space. */
void expect_phrases(const char *text, const char *phrases);
void expect_failure(outcome result, int code, const char *phrases);

/* Runs with --out naming a file that exists, which the failure must leave as it was. */
FORMAT(3) void expect_refusal(int code, const char *phrases, const char *format, ...);

double number(const json_t *report, const char *key);
/* The JSON text of one value, such as `true` or `["a","b"]`. */
void expect_value(const json_t *report, const char *key, const char *text);
void expect_close(double found, double expected, double tolerance);

#endif
