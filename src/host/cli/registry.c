#include "host/cli/registry.h"

/* The linker gathers what COMMAND defines, and names the two ends. */
extern const struct command *const first_command[] __asm__("__start_commands");
extern const struct command *const end_of_commands[] __asm__("__stop_commands");

static const struct flag program_flags[] = {
    {'M', "mark-stdio", NULL, "prefix replayed output with its process and event"},
    {FIRST_LONG_FLAG, "version", NULL, "print the version"},
    {0},
};

static const struct example program_examples[] = {
    {"reprise record ./server --port 8080", "record a command"},
    {"reprise why", "find out why that run failed"},
    {"reprise ask calls 'parse_*'", "list every call of those functions, with arguments and results"},
    {"reprise replay", "debug that recording in gdb, forwards and backwards"},
    {0},
};

const struct command registry_program = {
    .name = "reprise",
    .operands = "[-M] COMMAND [FLAG...] [ARGUMENT...]",
    .summary = "record a program, and debug the recording forwards and backwards",
    .description =
        "With no command, a directory or a packed trace is replayed and anything else is recorded.\n"
        "A TRACE is a path, or a name that `reprise ls` lists; by default it is the latest.\n"
        "`reprise COMMAND --help` describes a command.",
    .flags = program_flags,
    .examples = program_examples};

static int compare_ranks(const void *first, const void *second) {
    return (*(const struct command *const *)first)->rank - (*(const struct command *const *)second)->rank;
}

const struct command *const *registry_list(void) {
    static VECTOR(const struct command *) sorted;
    if (sorted.count == 0) {
        for (const struct command *const *command = first_command; command != end_of_commands; command++) {
            if (!(*command)->is_internal) {
                VECTOR_PUSH(&sorted, *command);
            }
        }
        VECTOR_PUSH(&sorted, NULL);
        qsort(sorted.items, sorted.count - 1, sizeof(void *), compare_ranks);
    }
    return sorted.items;
}

const struct command *registry_find(const char *name) {
    for (const struct command *const *command = first_command; command != end_of_commands; command++) {
        if (strcmp(name, (*command)->name) == 0) {
            return *command;
        }
    }
    return NULL;
}
