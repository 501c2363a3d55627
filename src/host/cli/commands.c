#include "host/cli/commands.h"

/* The linker gathers what COMMAND defines, and names the two ends. */
extern const struct command *const first_command[] __asm__("__start_commands");
extern const struct command *const end_of_commands[] __asm__("__stop_commands");

static int compare_ranks(const void *first, const void *second) {
    return (*(const struct command *const *)first)->rank - (*(const struct command *const *)second)->rank;
}

const struct command *const *commands_list(void) {
    static VECTOR(const struct command *) sorted;
    if (sorted.count == 0) {
        for (const struct command *const *command = first_command; command != end_of_commands; command++) {
            VECTOR_PUSH(&sorted, *command);
        }
        VECTOR_PUSH(&sorted, NULL);
        qsort(sorted.items, sorted.count - 1, sizeof(void *), compare_ranks);
    }
    return sorted.items;
}

const struct command *commands_find(const char *name) {
    const struct command *const *command = commands_list();
    while (*command != NULL && strcmp(name, (*command)->name) != 0) {
        command++;
    }
    return *command;
}
