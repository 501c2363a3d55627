#include "host/cli/help.h"

#include "host/base/colour.h"

#define HELP_COLUMN 31
#define TEXT_WIDTH 80

static void print_heading(const char *text, FILE *stream) {
    fputc('\n', stream);
    colour_print(COLOUR_BOLD, text, stream);
    fputs(":\n", stream);
}

static void print_flag(const struct flag *flag, FILE *stream) {
    int width = fprintf(stream, flag->key < FIRST_LONG_FLAG ? "  -%c, " : "      ", flag->key);
    width += fprintf(stream, flag->value != NULL ? "--%s=%s" : "--%s", flag->name, flag->value);
    fprintf(stream, "%*s%s\n", width + 2 > HELP_COLUMN ? 2 : HELP_COLUMN - width, "", flag->help);
}

static void print_paragraph(const char *text, FILE *stream) {
    size_t column = 0;
    for (size_t length; (length = strcspn(text += strspn(text, " \n"), " \n")) > 0; text += length) {
        const bool starts_line = column == 0 || column + 1 + length > TEXT_WIDTH;
        fprintf(stream, "%c%.*s", starts_line ? '\n' : ' ', (int)length, text);
        column = starts_line ? length : column + 1 + length;
    }
    fputc('\n', stream);
}

static void print_details(const struct command *command, FILE *stream) {
    print_paragraph(command->description, stream);
    if (command->flags != NULL && command->flags->name != NULL) {
        fputc('\n', stream);
    }
    FOR_EACH_FLAG(flag, command) {
        if (flag->name == NULL) {
            print_heading(flag->help, stream);
        } else {
            print_flag(flag, stream);
        }
    }
    if (command->examples != NULL) {
        print_heading("Examples", stream);
    }
    FOR_EACH_EXAMPLE(example, command) {
        fprintf(stream, "  %s\n      %s\n", example->line, example->meaning);
    }
}

char *help_synopsis(const struct command *command) {
    return heap_format("%s%s%s%s", command->name, command->flags != NULL ? " [FLAG...]" : "",
                       *command->operands != '\0' ? " " : "", command->operands);
}

void help_print_command(const struct command *command, FILE *stream) {
    char *synopsis = help_synopsis(command);
    colour_print(COLOUR_BOLD, "Usage", stream);
    fprintf(stream, ": reprise %s\n", synopsis);
    free(synopsis);
    print_details(command, stream);
}

void help_print_program(FILE *stream) {
    colour_print(COLOUR_BOLD, "Usage", stream);
    fprintf(stream, ": reprise %s\n\n", registry_program.operands);
    for (const struct command *const *command = registry_list(); *command != NULL; command++) {
        fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
    }
    print_details(&registry_program, stream);
}
