/* Which entry of a file is which term of the library's table, by its name and its shape. */
#ifndef C3L_CLI_INPUTS_SYSTEM_TERMS_H
#define C3L_CLI_INPUTS_SYSTEM_TERMS_H

#include "cli/inputs/system_file.h"

/* Fills self->terms, the sizes and the count of the job's items. It reads no large entry. */
bool system_terms_find(system_file *self);

/* The entry for a term of the table. */
input *system_term(const system_file *self, const char *term);
/* Whether c3l_term_describe gives that value. */
bool system_term_is(const char *term, const char *property, const char *value);
bool system_term_is_required(const char *term);

/* Any variable of a workspace may bear a name of one letter, whereas a word is no accident. */
static inline bool system_name_is_letter(const char *name) {
    return name[0] && !name[1];
}

#endif
