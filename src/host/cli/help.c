#include "host/cli/commands.h"

#define HELP_COLUMN 31

static void print_flag(const struct flag *flag, FILE *stream) {
    if (flag->name == NULL) {
        fprintf(stream, "\n%s:\n", flag->help);
        return;
    }
    int width = fprintf(stream, flag->key < FIRST_LONG_FLAG ? "  -%c, " : "      ", flag->key);
    width += fprintf(stream, flag->value != NULL ? "--%s=%s" : "--%s", flag->name, flag->value);
    fprintf(stream, "%*s%s\n", width + 2 > HELP_COLUMN ? 2 : HELP_COLUMN - width, "", flag->help);
}

void help_print_command(const struct command *command, FILE *stream) {
    fprintf(stream, "Usage: reprise %s%s %s\n\n%s\n", command->name,
            command->flags != NULL ? " [FLAG...]" : "", command->operands, command->description);
    if (command->flags != NULL && command->flags->name != NULL) {
        fputc('\n', stream);
    }
    for (const struct flag *flag = command->flags; flag != NULL && flag->help != NULL; flag++) {
        print_flag(flag, stream);
    }
    if (command->examples != NULL) {
        fputs("\nExamples:\n", stream);
    }
    for (const struct example *example = command->examples; example != NULL && example->line != NULL;
         example++) {
        fprintf(stream, "  %s\n      %s\n", example->line, example->meaning);
    }
}
