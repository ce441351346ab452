#include "cli/frame/arguments.h"

#include <getopt.h>
#include <string.h>

/* What getopt_long returns for a word that is no flag, and for flag 0. */
enum { PLAIN_WORD = 1, FIRST_FLAG_CODE = 256 };

static void list_flags(struct option *options) {
    for (int flag = 0; flag_lookup(flag).name; flag++) {
        flag_spec spec = flag_lookup(flag);
        options[flag] =
            (struct option){.name = spec.name,
                            .has_arg = spec.placeholder ? required_argument : no_argument,
                            .val = FIRST_FLAG_CODE + flag};
    }
}

/* The first plain word is the command, and the rest its operands. */
static bool take_word(const program *self, const char *word, const command **chosen, cli_job *job) {
    if (*chosen && (!(*chosen)->operand || (job->operand && !(*chosen)->operand_repeats)))
        return fail(&job->why, EXIT_INVALID, "%s did not expect '%s'", (*chosen)->name, word);
    if (*chosen) {
        job->operands[job->operand_count++] = word;
        job->operand = job->operands[0];
        return true;
    }
    for (const command *const *candidate = self->commands; *candidate; candidate++) {
        if (strcmp((*candidate)->name, word) == 0) {
            *chosen = *candidate;
            return true;
        }
    }
    *chosen = self->implied;
    return *chosen ? take_word(self, word, chosen, job)
                   : fail(&job->why, EXIT_INVALID, "there is no command '%s'", word);
}

static bool note_flag(int flag, const char *text, cli_job *job) {
    if (job_has(job, flag))
        return fail(&job->why, EXIT_INVALID, "--%s is given twice", flag_lookup(flag).name);
    job->flags[flag].text = text ? text : "";
    return true;
}

/* An abbreviation is refused: a flag added later could change what it means. */
static bool take_flag(int code, const char *word, cli_job *job) {
    if (code == 'h')
        return note_flag(FLAG_HELP, NULL, job);
    int flag = (code < FIRST_FLAG_CODE ? optopt : code) - FIRST_FLAG_CODE;
    size_t length = strcspn(word, "=");
    if (flag < 0 || length != strlen("--") + strlen(flag_lookup(flag).name))
        return fail(&job->why, EXIT_INVALID, "there is no flag %.*s", (int)length, word);
    if (code < FIRST_FLAG_CODE) {
        return fail(&job->why, EXIT_INVALID, "%.*s %s", (int)length, word,
                    code == ':' ? "needs a value" : "takes no value");
    }
    return note_flag(flag, optarg, job);
}

static bool take_all(const program *self, int argc, char **argv, const command **chosen,
                     cli_job *job) {
    struct option options[MAX_FLAGS + 1] = {0};
    list_flags(options);
    bool ok = true;
    while (ok) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, "-:h", options, NULL);
        if (code == -1)
            break;
        ok = code == PLAIN_WORD ? take_word(self, word, chosen, job) : take_flag(code, word, job);
    }
    for (int after_dashes = optind; ok && after_dashes < argc; after_dashes++)
        ok = take_word(self, argv[after_dashes], chosen, job);
    if (!*chosen && !job_has(job, FLAG_HELP))
        *chosen = self->implied;
    return ok;
}

/* Which flag a name means depends on the command, which may come after it. */
static bool parse_values(const command *chosen, cli_job *job) {
    for (int flag = 0; chosen && flag < MAX_FLAGS; flag++) {
        if (!job_has(job, flag))
            continue;
        flag_value value = {.text = job->flags[flag].text};
        int meant = flag_namesake(flag, chosen->accepts);
        job->flags[flag].text = NULL;
        job->flags[meant] = value;
        if (!flag_parse(meant, &job->flags[meant], &job->why))
            return false;
    }
    return true;
}

static flag_set given_flags(const cli_job *job) {
    flag_set given = 0;
    for (int flag = 0; flag < MAX_FLAGS; flag++)
        given |= job_has(job, flag) ? ONLY(flag) : 0;
    return given;
}

static bool check_flag(const command *chosen, int flag, flag_set given, failure *why) {
    flag_spec spec = flag_lookup(flag);
    if (!((own_flags(chosen) | COMMON_FLAGS) & ONLY(flag)))
        return fail(why, EXIT_INVALID, "--%s does not apply to %s", spec.name, chosen->name);
    if (spec.excludes & given) {
        fail(why, EXIT_INVALID, "give only one of ");
        return failure_append_flags(why, ONLY(flag) | (spec.excludes & given));
    }
    if (spec.needs & ~given) {
        fail(why, EXIT_INVALID, "--%s needs ", spec.name);
        return failure_append_flags(why, spec.needs & ~given);
    }
    return true;
}

static bool check_complete(const command *chosen, cli_job *job) {
    if (!chosen)
        return fail(&job->why, EXIT_INVALID, "no command is given");
    flag_set given = given_flags(job);
    for (int flag = 0; flag < MAX_FLAGS; flag++)
        if (job_has(job, flag) && !check_flag(chosen, flag, given, &job->why))
            return false;
    if (chosen->operand && !chosen->operand_is_optional && !job->operand)
        return fail(&job->why, EXIT_INVALID, "%s needs a %s", chosen->name, chosen->operand);
    flag_set missing = chosen->needs_all_of & ~given;
    flag_set first_missing = missing & -missing;
    flag_set wanted = chosen->needs_one_of & given || !chosen->needs_one_of ? first_missing
                                                                            : chosen->needs_one_of;
    if (wanted) {
        fail(&job->why, EXIT_INVALID, "%s needs ", chosen->name);
        return failure_append_flags(&job->why, wanted);
    }
    return true;
}

bool arguments_parse(const program *self, int argc, char **argv, const command **chosen,
                     cli_job *job) {
    return take_all(self, argc, argv, chosen, job) && parse_values(*chosen, job) &&
           (job_has(job, FLAG_HELP) || job_has(job, FLAG_VERSION) || check_complete(*chosen, job));
}
