#include "cli/frame/flags.h"

#include <c3l/c3l.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool parse_number(flag_value *value, const char *placeholder) {
    (void)placeholder;
    char *end = NULL;
    errno = 0;
    value->number = strtod(value->text, &end);
    return end != value->text && *end == '\0' && errno == 0 && !isnan(value->number);
}

static bool parse_capacity(flag_value *value, const char *placeholder) {
    return parse_number(value, placeholder) && !signbit(value->number);
}

static bool parse_positive(flag_value *value, const char *placeholder) {
    return parse_number(value, placeholder) && isfinite(value->number) && value->number > 0;
}

static bool parse_natural(flag_value *value, const char *placeholder) {
    (void)placeholder;
    char *end = NULL;
    errno = 0;
    value->integer = strtoull(value->text, &end, 10);
    return isdigit((unsigned char)value->text[0]) && *end == '\0' && errno == 0;
}

static bool parse_count(flag_value *value, const char *placeholder) {
    return parse_natural(value, placeholder) && value->integer >= 1 && value->integer <= INT32_MAX;
}

static bool parse_dimension(flag_value *value, const char *placeholder) {
    return parse_count(value, placeholder) && value->integer <= C3L_MAX_DIMENSION;
}

bool flag_next_count(const char **list, int64_t *count) {
    char *end = NULL;
    *count = strtoll(*list, &end, 10);
    if (!isdigit((unsigned char)**list) || *count < 1 || *count > INT32_MAX)
        return false;
    *list = end + (end[0] == ',' && end[1] != '\0');
    return true;
}

static bool parse_counts(flag_value *value, const char *placeholder) {
    (void)placeholder;
    const char *rest = value->text;
    for (int64_t count = 0; flag_next_count(&rest, &count);)
        value->integer++;
    return value->integer > 0 && *rest == '\0';
}

/* Takes a finite capacity and the colon after it. */
static bool take_range_end(const char **text, double *number) {
    char *end = NULL;
    *number = strtod(*text, &end);
    bool is_taken = end != *text && *end == ':' && isfinite(*number) && !signbit(*number);
    *text = end + is_taken;
    return is_taken;
}

static bool parse_range(flag_value *value, const char *placeholder) {
    flag_value count = {.text = value->text};
    bool is_parsed = take_range_end(&count.text, &value->number) &&
                     take_range_end(&count.text, &value->end) && parse_count(&count, placeholder);
    value->integer = count.integer;
    return is_parsed &&
           (count.integer == 1 ? value->number == value->end : value->number < value->end);
}

/* The choices are listed as in "input|state". */
static bool is_among(const char *word, const char *choices) {
    for (const char *choice = choices; *choice; choice += strspn(choice, "|")) {
        size_t length = strcspn(choice, "|");
        if (length == strlen(word) && strncmp(choice, word, length) == 0)
            return true;
        choice += length;
    }
    return false;
}

static bool parse_choice(flag_value *value, const char *placeholder) {
    return is_among(value->text, placeholder);
}

static const value_kind NUMBER = {parse_number, "a number"};
static const value_kind CAPACITY = {parse_capacity, "a number from 0 up, or inf"};
static const value_kind POSITIVE = {parse_positive, "a positive number"};
static const value_kind NATURAL = {parse_natural, "a whole number from 0 to 2^64 - 1"};
static const value_kind COUNT = {parse_count, "a whole number from 1 to 2^31 - 1"};
static const value_kind DIMENSION = {parse_dimension, "a whole number from 1 to 32000"};
static const value_kind COUNTS = {parse_counts, "whole numbers from 1 up, with commas between"};
static const value_kind RANGE = {
    parse_range, "two finite capacities, the smaller first, and a count from 2 up, as in 0:100:21"};
static const value_kind CHOICE = {parse_choice, "one of those words"};

static const flag_spec FLAGS[FLAG_FIRST_OPTION] = {
    [FLAG_BITS] = {"bits", "B", "The capacity in bits; 0 and inf are valid", &CAPACITY,
                   .excludes = ONLY(FLAG_NATS)},
    [FLAG_NATS] = {"nats", "B", "The capacity in nats", .kind = &CAPACITY},
    [FLAG_BITS_RANGE] = {"bits", "FROM:TO:COUNT",
                         "Evenly spaced capacities in bits, both ends included", &RANGE,
                         .excludes = ONLY(FLAG_NATS_RANGE)},
    [FLAG_NATS_RANGE] = {"nats", "FROM:TO:COUNT", "The same in nats", .kind = &RANGE},
    [FLAG_BOUND_ONLY] = {"bound-only", .help = "Find the bound and design no agent",
                         .excludes = ONLY(FLAG_AGENT)},
    [FLAG_TARGET_LOSS] = {"target-loss", "L", "Find the capacity that this loss needs", &CAPACITY,
                          .excludes = CAPACITY_FLAGS | ONLY(FLAG_WITHIN)},
    [FLAG_WITHIN] = {"within", "PERCENT",
                     "Find the capacity that comes this close to the Kalman filter's loss",
                     &CAPACITY, .excludes = CAPACITY_FLAGS},
    [FLAG_EACH] = {"each", .help = "Give the capacity to every subsystem instead of sharing it",
                   .excludes = ONLY(FLAG_TARGET_LOSS)},
    [FLAG_GROUPS] =
        {"groups", "N,N,...",
         "Runs of states to total the capacity over; sets of identical blocks by default",
         .kind = &COUNTS},
    [FLAG_STEPS] = {"steps", "N", "How many time steps", .kind = &COUNT},
    [FLAG_RUNS] = {"runs", "K", "How many independent runs", .kind = &COUNT},
    [FLAG_REPEATS] = {"repeats", "N", "How many timed runs follow the warm-up; 5 by default",
                      .kind = &COUNT},
    [FLAG_SLOTS] = {"slots", "M", "How many examples the buffer keeps", .kind = &COUNT},
    [FLAG_POLICY] = {"policy", "infors|infogs|reservoir|weighted|balanced|gss|herding",
                     "How to choose them; infors by default", .kind = &CHOICE},
    [FLAG_MEMORY] = {"memory", "DATA", .help = "The stored examples to score against"},
    [FLAG_CRITERION] = {"criterion", "mic|surprise|learnability|ig|er|pg",
                        "The score; mic by default", .kind = &CHOICE},
    [FLAG_BATCH] = {"batch", "N", "How many rows to offer at a time; 128 by default",
                    .kind = &COUNT},
    [FLAG_CLASSES] = {"classes", "K",
                      "How many classes there are; as many as the labels show by default",
                      .kind = &DIMENSION},
    [FLAG_LABEL] = {"label", "COLUMN",
                    .help = "The column of a CSV that holds the labels; 'label' by default"},
    [FLAG_STATE] = {"state", "FILE",
                    .help = "A checkpoint to continue from, if it exists, and to save"},
    [FLAG_ROWS] = {"rows", "N", "How many subsystems in a fleet, or examples in a stream",
                   .kind = &COUNT},
    [FLAG_AGENT] = {"agent", "FILE", .help = "The agent's .npz or .mat file"},
    [FLAG_AGENTS] =
        {"agents", "FILE",
         .help = "Design an agent for each subsystem, and write them to a .npz or .mat file"},
    [FLAG_PLOT] = {"plot", "FILE", .help = "Draw the result in a .svg or .png file, with gnuplot"},
    [FLAG_NOISE] = {"noise", "input|state",
                    "Whether Q is the covariance of an input that enters through the file's B, or "
                    "of the state's own noise",
                    .kind = &CHOICE},
    [FLAG_CONTINUOUS] = {"continuous", .help = "A and Q are in continuous time: sample them",
                         .needs = ONLY(FLAG_DT)},
    [FLAG_DT] = {"dt", "T", "The time between samples; R is the variance of one sample", &POSITIVE,
                 .needs = ONLY(FLAG_CONTINUOUS)},
    [FLAG_STATES] = {"states", "D", "How many states; 300 by default", .kind = &DIMENSION},
    [FLAG_OUTPUTS] = {"outputs", "M", "How many outputs; the default depends on the example",
                      .kind = &DIMENSION},
    [FLAG_OUT] = {"out", "FILE",
                  .help = "Write the results to a .npz or .mat file, or a table to a .csv too"},
    [FLAG_OUT_FOLDER] = {"out", "FOLDER", .help = "Where to put the files; it is made if need be"},
    [FLAG_DEVICE] = {"device", "DEVICE",
                     .help = "cpu, cuda, cuda:N or auto, the default, which takes a GPU when "
                             "there is one and the job repays starting it"},
    [FLAG_THREADS] = {"threads", "N", "How many CPU threads to use; all by default",
                      .kind = &COUNT},
    [FLAG_SEED] = {"seed", "S", "The seed of any random numbers; 0 by default", .kind = &NATURAL},
    [FLAG_JSON] = {"json", .help = "Print one JSON object in place of the summary"},
    [FLAG_QUIET] = {"quiet", .help = "Print no summary and no progress bar"},
    [FLAG_HELP] = {"help", .help = "Print this help"},
    [FLAG_VERSION] = {"version", .help = "Print the version"},
};

static const char *hyphenated(int flag, const char *option) {
    static char names[MAX_FLAGS][32];
    for (size_t i = 0; option[i] && i + 1 < sizeof *names; i++)
        names[flag][i] = (char)(option[i] == '_' ? '-' : option[i]);
    return names[flag];
}

flag_spec flag_lookup(int flag) {
    if (flag < FLAG_FIRST_OPTION)
        return FLAGS[flag];
    const char *option = flag < MAX_FLAGS ? c3l_options_name(flag - FLAG_FIRST_OPTION) : NULL;
    if (!option)
        return (flag_spec){0};
    flag_spec spec = {hyphenated(flag, option), .help = c3l_options_describe(option)};
    if (!c3l_options_is_switch(option)) {
        spec.placeholder = "X";
        spec.kind = &NUMBER;
    }
    return spec;
}

flag_set option_flags(const char *names) {
    flag_set flags = 0;
    for (int index = 0; names && c3l_options_name(index); index++)
        flags |= is_among(c3l_options_name(index), names) ? ONLY(FLAG_FIRST_OPTION + index) : 0;
    return flags;
}

int flag_namesake(int flag, flag_set accepted) {
    for (int other = 0; flag < FLAG_FIRST_OPTION && other < FLAG_FIRST_OPTION; other++)
        if ((accepted & ONLY(other)) && strcmp(FLAGS[other].name, FLAGS[flag].name) == 0)
            return other;
    return flag;
}

bool flag_parse(int flag, flag_value *value, failure *why) {
    flag_spec spec = flag_lookup(flag);
    if (spec.kind && !spec.kind->parse(value, spec.placeholder)) {
        return fail(why, EXIT_INVALID, "--%s %s takes %s, not '%s'", spec.name, spec.placeholder,
                    spec.kind->wanted, value->text);
    }
    return true;
}

bool failure_append_flags(failure *why, flag_set flags) {
    const char *separator = "";
    for (int flag = 0; flag_lookup(flag).name; flag++) {
        flag_spec spec = flag_lookup(flag);
        if (flags & ONLY(flag)) {
            failure_append(why, "%s--%s%s%s", separator, spec.name, spec.placeholder ? " " : "",
                           spec.placeholder ? spec.placeholder : "");
            separator = " or ";
        }
    }
    return false;
}
