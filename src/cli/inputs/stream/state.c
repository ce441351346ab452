#include "cli/inputs/stream/state.h"

#include "cli/frame/memory.h"
#include "cli/frame/output.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const flag_spec FLAG_STATE = {
    "state", "FILE",
    "A checkpoint to continue from, if it exists, and to save; one run at a time may use it",
    .writes = UPDATES_BYTES};
const flag_spec FLAG_SLOTS = {"slots", "M", "How many examples the buffer keeps",
                              .kind = &TAKES_COUNT};
const flag_spec FLAG_RESIZE = {"resize", "M",
                               "Give the checkpoint's buffer M slots, before it is shown DATA",
                               .kind = &TAKES_COUNT, .needs = "state"};
const flag_spec FLAG_POLICY = {"policy",
                               "trusted|infors|infogs|reservoir|weighted|balanced|gss|herding",
                               "How to choose them; trusted by default", .kind = &TAKES_CHOICE};

/* The members of the note, which is a JSON object. */
#define CLASS_NAMES "class_names"
#define FEATURE_NAMES "feature_names"

double state_number(const c3l_replay *buffer, const char *name) {
    double value = 0;
    c3l_replay_get_number(buffer, name, &value);
    return value;
}

static bool fail_contradiction(cli_job *job, const flag_spec *flag, const char *saved) {
    const char *given = job_flag(job, flag)->text;
    return fail(&job->why, EXIT_INVALID,
                "%s: --%s%s%s contradicts the checkpoint, which %s; leave the flag out, %sor start "
                "a new --state",
                job_flag(job, &FLAG_STATE)->text, flag->name, *given ? " " : "", given, saved,
                flag == &FLAG_SLOTS ? "use --resize, " : "");
}

static bool check_setting(cli_job *job, const flag_spec *flag, double given, double saved) {
    if (!job_has(job, flag) || given == saved)
        return true;
    char text[64] = "was made without it";
    if (flag->placeholder)
        (void)snprintf(text, sizeof text, "has %.15g", saved);
    return fail_contradiction(job, flag, text);
}

static bool check_policy(cli_job *job, const c3l_replay *buffer) {
    const char *policy = "";
    c3l_replay_get_text(buffer, "policy", &policy);
    char text[64];
    (void)snprintf(text, sizeof text, "has %s", policy);
    return !job_has(job, &FLAG_POLICY) || strcmp(job_flag(job, &FLAG_POLICY)->text, policy) == 0 ||
           fail_contradiction(job, &FLAG_POLICY, text);
}

static bool check_flags(cli_job *job, const c3l_replay *buffer) {
    static const struct {
        const flag_spec *flag;
        const char *setting;
    } counts[] = {{&FLAG_SLOTS, "slots"}, {&FLAG_CLASSES, "outputs"}, {&FLAG_SEED, "seed"}};
    bool ok = check_policy(job, buffer);
    if (ok && job_has(job, &FLAG_CLASSES) && state_number(buffer, "targets") != C3L_LABELS)
        return fail_contradiction(job, &FLAG_CLASSES, "has real targets");
    for (size_t i = 0; ok && i < sizeof counts / sizeof *counts; i++) {
        double given = (double)job_flag(job, counts[i].flag)->integer;
        double saved = state_number(buffer, counts[i].setting);
        bool adds_classes = counts[i].flag == &FLAG_CLASSES && given > saved;
        ok = adds_classes || check_setting(job, counts[i].flag, given, saved);
    }
    for (const flag_value *given = job->flags; ok && given < job->flags + job->flag_count;
         given++) {
        const char *option = given->spec.option;
        ok = !option ||
             check_setting(job, &given->spec, given->number, state_number(buffer, option));
    }
    return ok;
}

/* NULL unless the member is a list of `least` to `most` strings: a program that uses the library
 * may have left any note. */
static json_t *names_in(const json_t *note, const char *member, int64_t least, int64_t most) {
    json_t *names = json_object_get(note, member);
    int64_t count = (int64_t)json_array_size(names);
    for (int64_t i = 0; i < count; i++)
        if (!json_is_string(json_array_get(names, (size_t)i)))
            return NULL;
    return count >= least && count <= most ? json_incref(names) : NULL;
}

static json_t *read_note(const c3l_replay *buffer) {
    const void *bytes = NULL;
    int64_t size = 0;
    c3l_replay_get_note(buffer, &bytes, &size);
    return size ? json_loadb(bytes, (size_t)size, 0, NULL) : NULL;
}

static data_layout layout_of(const c3l_replay *buffer, const char *path) {
    data_layout layout = {.origin = path,
                          .width = (int64_t)state_number(buffer, "width"),
                          .targets = (c3l_targets)state_number(buffer, "targets"),
                          .outputs = (int64_t)state_number(buffer, "outputs"),
                          .classes_are_set = state_number(buffer, "grows_classes") == 0};
    json_t *note = read_note(buffer);
    layout.feature_names = names_in(note, FEATURE_NAMES, layout.width, layout.width);
    if (layout.targets == C3L_LABELS)
        layout.label_names = names_in(note, CLASS_NAMES, 1, layout.outputs);
    json_decref(note);
    return layout;
}

bool state_load(cli_job *job, data_layout *layout, c3l_replay **buffer) {
    const char *path = job_flag(job, &FLAG_STATE)->text;
    if (!path || (access(path, F_OK) != 0 && errno == ENOENT))
        return true;
    io_error error;
    void *bytes = NULL;
    size_t size = 0;
    if (!io_read_bytes(path, &bytes, &size, &error))
        return job_fail_io(job, &error);
    bool ok =
        check_for_file(job, path, c3l_replay_load(job->context, bytes, (int64_t)size, buffer));
    free(bytes);
    if (ok)
        *layout = layout_of(*buffer, path);
    if (!ok || !check_flags(job, *buffer))
        return false;
    layout->outputs = job_count_or(job, &FLAG_CLASSES, layout->outputs);
    layout->classes_are_set |= job_has(job, &FLAG_CLASSES);
    return true;
}

bool state_prepare(cli_job *job, const char *policy, const data_layout *layout,
                   c3l_replay **buffer) {
    bool grows = layout->targets == C3L_LABELS && !layout->classes_are_set;
    if (!*buffer && !job_check(job, c3l_replay_create(
                                        job->context, policy, job_count_or(job, &FLAG_SLOTS, 0),
                                        layout->width, layout->targets, grows ? 0 : layout->outputs,
                                        job_flag(job, &FLAG_SEED)->integer, job->options, buffer)))
        return false;
    int64_t slots = (int64_t)state_number(*buffer, "slots");
    int64_t wanted = job_count_or(job, &FLAG_RESIZE, slots);
    return (wanted == slots && (double)layout->outputs == state_number(*buffer, "outputs")) ||
           job_check(job, c3l_replay_resize(*buffer, wanted, layout->outputs, c3l_array_none()));
}

/* Another program's checkpoint gives no names, and so keeps its own note. */
static bool write_note(cli_job *job, const data_layout *layout, c3l_replay *buffer) {
    if (!layout->label_names && !layout->feature_names)
        return true;
    json_t *note = json_pack("{sO* sO*}", CLASS_NAMES, layout->label_names, FEATURE_NAMES,
                             layout->feature_names);
    char *text = json_dumps(note, JSON_COMPACT);
    bool ok = text ? job_check(job, c3l_replay_set_note(buffer, text, (int64_t)strlen(text)))
                   : memory_ran_out(job);
    free(text);
    json_decref(note);
    return ok;
}

bool state_save(cli_job *job, const data_layout *layout, c3l_replay *buffer) {
    int64_t size = 0;
    if (!job_has(job, &FLAG_STATE))
        return true;
    if (!write_note(job, layout, buffer) ||
        !job_check(job, c3l_replay_save(buffer, NULL, 0, &size)))
        return false;
    void *bytes = memory_allocate(job, "the checkpoint", size / (int64_t)sizeof(double) + 1);
    bool ok = bytes && job_check(job, c3l_replay_save(buffer, bytes, size, &size)) &&
              output_file(job, job_flag(job, &FLAG_STATE)->text, bytes, (size_t)size);
    free(bytes);
    return ok;
}
