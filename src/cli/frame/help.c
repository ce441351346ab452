#include "cli/frame/help.h"

#include "cli/frame/text.h"
#include <stdio.h>

enum { FLAG_COLUMN = 23, COMMAND_COLUMN = 12 };

static void print_flags(const char *title, const flag_list *list) {
    if (list->count)
        printf("\n%s:\n", title);
    for (const flag_spec *spec = list->of; spec < list->of + list->count; spec++) {
        int column = printf("  --%s %s", spec->name, spec->placeholder ? spec->placeholder : "");
        if (column >= FLAG_COLUMN) {
            putchar('\n');
            column = 0;
        }
        text_print_wrapped(column, FLAG_COLUMN, spec->help);
    }
}

static void print_common_flags(void) {
    flag_list common = {.count = 0};
    flag_list_add_common(&common);
    print_flags("Flags of every command", &common);
}

void help_print_program(const program *self) {
    printf("Usage: %s COMMAND [FLAGS]\n\n%s\n\nCommands:\n", self->name, self->purpose);
    for (const command *const *listed = self->commands; *listed; listed++)
        text_print_wrapped(printf("  %s", (*listed)->name), COMMAND_COLUMN, (*listed)->purpose);
    print_common_flags();
    printf("\nExample:\n  %s\n\n", self->example);
    text_print_wrapped(
        0, 0,
        "Exit codes: 0 done; 2 bad usage or input; 3 no solution, or accuracy not reached; 4 "
        "memory, device or write failure, or a checkpoint in use. No output replaces an input or "
        "another output, and a run that fails changes no file.");
    printf("\n'%s COMMAND --help' describes a command.\n", self->name);
}

void help_print_command(const program *self, const command *chosen) {
    printf("Usage: %s %s %s\n\n", self->name, chosen->name, chosen->usage);
    text_print_wrapped(0, 0, chosen->details);
    flag_list own = {.count = 0};
    flag_list_add(&own, chosen->flags, chosen->options);
    print_flags("Flags", &own);
    print_common_flags();
    printf("\nExample:\n  %s %s %s\n", self->name, chosen->name, chosen->example);
}
