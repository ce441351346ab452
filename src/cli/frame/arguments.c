#include "cli/frame/arguments.h"

#include "cli/frame/memory.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static flag_list flags_of(const command *chosen) {
    flag_list list = {.count = 0};
    flag_list_add(&list, chosen->flags, chosen->options);
    flag_list_add_common(&list);
    return list;
}

static bool find_flag(const command *chosen, const char *name, size_t length, flag_spec *spec) {
    flag_list list = flags_of(chosen);
    for (int i = 0; i < list.count; i++) {
        if (strlen(list.of[i].name) == length && strncmp(list.of[i].name, name, length) == 0) {
            *spec = list.of[i];
            return true;
        }
    }
    return false;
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

static bool add_value(cli_job *job, const flag_value *value) {
    if (!job_has(job, &value->spec)) {
        job->flags[job->flag_count++] = *value;
        return true;
    }
    if (!value->spec.repeats)
        return fail(&job->why, EXIT_INVALID, "--%s is given twice", value->spec.name);
    flag_value *earlier = &job->flags[job_flag(job, &value->spec) - job->flags];
    char *joined = NULL;
    if (asprintf(&joined, "%s,%s", earlier->text, value->text) < 0)
        return memory_ran_out(job);
    free(earlier->joined);
    earlier->text = earlier->joined = joined;
    return true;
}

/* Takes the flag at **words, and its value. The command may come later, so any command's flag of
 * that name says whether there is a value. Abbreviations are refused: a flag added later could
 * change what one means. */
static bool take_flag(const program *self, char ***words, cli_job *job) {
    const char *word = strcmp(**words, "-h") == 0 ? "--help" : **words;
    int length = (int)strcspn(word, "=");
    flag_value value = {.text = word[length] ? word + length + 1 : NULL};
    for (const command *const *any = self->commands; *any && word[1] == '-'; any++)
        find_flag(*any, word + 2, (size_t)length - 2, &value.spec);
    if (!*value.spec.name)
        return fail(&job->why, EXIT_INVALID, "there is no flag %.*s", length, word);
    if (value.text && !value.spec.placeholder)
        return fail(&job->why, EXIT_INVALID, "%.*s takes no value", length, word);
    if (!value.text)
        value.text = value.spec.placeholder ? *++*words : "";
    if (!value.text)
        return fail(&job->why, EXIT_INVALID, "%s needs a value", word);
    return add_value(job, &value);
}

static bool take_all(const program *self, char **words, const command **chosen, cli_job *job) {
    for (bool flags_ended = false; *words; words++) {
        bool is_flag = !flags_ended && (*words)[0] == '-' && (*words)[1];
        if (is_flag && strcmp(*words, "--") == 0)
            flags_ended = true;
        else if (is_flag ? !take_flag(self, &words, job) : !take_word(self, *words, chosen, job))
            return false;
    }
    if (!*chosen && !job_has(job, &FLAG_HELP))
        *chosen = self->implied;
    return true;
}

static bool parse_values(const command *chosen, cli_job *job) {
    for (flag_value *value = job->flags; value < job->flags + job->flag_count; value++) {
        const char *name = value->spec.name;
        if (!find_flag(chosen, name, strlen(name), &value->spec))
            return fail(&job->why, EXIT_INVALID, "--%s does not apply to %s", name, chosen->name);
        if (!flag_parse(value, &job->why))
            return false;
    }
    return true;
}

/* Adds to the message, as "--bits B or --nats B", the flags among `names` and the flag `also`. */
static bool list_flags(const flag_list *list, const char *names, const char *also, failure *why) {
    const char *separator = "";
    for (const flag_spec *spec = list->of; spec < list->of + list->count; spec++) {
        if (is_among(spec->name, names) || is_among(spec->name, also)) {
            failure_append(why, "%s--%s%s%s", separator, spec->name, spec->placeholder ? " " : "",
                           spec->placeholder ? spec->placeholder : "");
            separator = " or ";
        }
    }
    return false;
}

/* The name of a flag among `names` that was given, or NULL. */
static const char *given_among(const cli_job *job, const char *names) {
    for (int i = 0; i < job->flag_count; i++)
        if (is_among(job->flags[i].spec.name, names))
            return job->flags[i].spec.name;
    return NULL;
}

static bool check_company(const flag_list *list, const flag_spec *spec, cli_job *job) {
    const char *rival = given_among(job, spec->excludes);
    if (rival) {
        fail(&job->why, EXIT_INVALID, "give only one of ");
        return list_flags(list, spec->name, rival, &job->why);
    }
    if (spec->needs && !given_among(job, spec->needs)) {
        fail(&job->why, EXIT_INVALID, "--%s needs ", spec->name);
        return list_flags(list, spec->needs, NULL, &job->why);
    }
    return true;
}

static bool check_complete(const command *chosen, cli_job *job) {
    flag_list list = flags_of(chosen);
    for (int i = 0; i < job->flag_count; i++)
        if (!check_company(&list, &job->flags[i].spec, job))
            return false;
    if (chosen->operand && !chosen->operand_is_optional && !job->operand)
        return fail(&job->why, EXIT_INVALID, "%s needs a %s", chosen->name, chosen->operand);
    for (const char *needed = chosen->needs; needed; needed = strchr(needed, ' ')) {
        needed += *needed == ' ';
        if (!given_among(job, needed)) {
            fail(&job->why, EXIT_INVALID, "%s needs ", chosen->name);
            return list_flags(&list, needed, NULL, &job->why);
        }
    }
    return true;
}

bool arguments_parse(const program *self, char **words, const command **chosen, cli_job *job) {
    if (!take_all(self, words, chosen, job))
        return false;
    if (job_has(job, &FLAG_HELP) || job_has(job, &FLAG_VERSION))
        return true;
    return *chosen ? parse_values(*chosen, job) && check_complete(*chosen, job)
                   : fail(&job->why, EXIT_INVALID, "no command is given");
}
