/* The flags of all commands, and their values. */
#ifndef C3L_CLI_FRAME_FLAGS_H
#define C3L_CLI_FRAME_FLAGS_H

#include "cli/frame/failure.h"
#include <stdint.h>

/* In the order that --help lists them. The library's options follow, as flags of their own. Two
 * flags may have one name if no command accepts both. */
enum {
    FLAG_BITS,
    FLAG_NATS,
    FLAG_BITS_RANGE,
    FLAG_NATS_RANGE,
    FLAG_TARGET_LOSS,
    FLAG_WITHIN,
    FLAG_EACH,
    FLAG_BOUND_ONLY,
    FLAG_GROUPS,
    FLAG_STEPS,
    FLAG_RUNS,
    FLAG_REPEATS,
    FLAG_SLOTS,
    FLAG_POLICY,
    FLAG_MEMORY,
    FLAG_CRITERION,
    FLAG_BATCH,
    FLAG_CLASSES,
    FLAG_LABEL,
    FLAG_STATE,
    FLAG_NOISE,
    FLAG_CONTINUOUS,
    FLAG_DT,
    FLAG_STATES,
    FLAG_OUTPUTS,
    FLAG_ROWS,
    FLAG_AGENT,
    FLAG_AGENTS,
    FLAG_OUT,
    FLAG_OUT_FOLDER,
    FLAG_PLOT,
    FLAG_DEVICE,
    FLAG_THREADS,
    FLAG_SEED,
    FLAG_JSON,
    FLAG_QUIET,
    FLAG_HELP,
    FLAG_VERSION,
    FLAG_FIRST_OPTION,
    MAX_FLAGS = 64
};

typedef uint64_t flag_set;
#define ONLY(flag) ((flag_set)1 << (flag))
#define CAPACITY_FLAGS (ONLY(FLAG_BITS) | ONLY(FLAG_NATS))
#define RANGE_FLAGS (ONLY(FLAG_BITS_RANGE) | ONLY(FLAG_NATS_RANGE))
#define SYSTEM_FLAGS (ONLY(FLAG_NOISE) | ONLY(FLAG_CONTINUOUS) | ONLY(FLAG_DT))
#define COMMON_FLAGS (ONLY(FLAG_FIRST_OPTION) - ONLY(FLAG_DEVICE))

typedef struct flag_value {
    const char *text; /* as typed; NULL if the flag is absent, and "" for a switch */
    double number;
    double end; /* of a range, which starts at `number` and has `integer` points */
    uint64_t integer;
} flag_value;

/* `parse` converts value->text, and says whether it is what `wanted` describes. */
typedef struct value_kind {
    bool (*parse)(flag_value *value, const char *placeholder);
    const char *wanted;
} value_kind;

typedef struct flag_spec {
    const char *name;
    const char *placeholder; /* NULL for a switch */
    const char *help;
    const value_kind *kind; /* NULL for a switch or any text */
    flag_set excludes;
    flag_set needs;
} flag_spec;

/* The name is NULL once `flag` is past the last. */
flag_spec flag_lookup(int flag);

/* The flags of the library's options in `names`, which has them as in "tolerance|dense". */
flag_set option_flags(const char *names);

/* The flag among `accepted` that has the name of `flag`, or else `flag` itself. */
int flag_namesake(int flag, flag_set accepted);

/* Converts value->text. */
bool flag_parse(int flag, flag_value *value, failure *why);

/* Takes the next count from a list such as "100,50", and says whether there was one. */
bool flag_next_count(const char **list, int64_t *count);

/* Adds the flags to the message as "--bits B or --nats B", and returns false. */
bool failure_append_flags(failure *why, flag_set flags);

#endif
