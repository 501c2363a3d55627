/* What the shells' completion scripts ask. The arguments are the words typed after `reprise`, of which the
 * last is unfinished. The answer's first line says what the shell should add of its own:
 *
 *   nothing, files or directories
 *   command N     the words from the Nth on are another command line
 *
 * Each further line is a candidate, and perhaps a tab and what it means. The shell picks those that match. */
#include "host/base/text.h"
#include "host/cli/commands.h"
#include "host/library/catalog.h"

static void offer_traces(void) {
    struct catalog catalog;
    puts("files");
    if (!catalog_list(NULL, &catalog)) {
        return;
    }
    VECTOR_EACH(entry, &catalog.entries) {
        puts(text_make_printable(entry->name));
    }
    catalog_free(&catalog);
}

/* Goes by what the help calls a value or the operands: capitals name a kind, and small letters are choices.
 */
static void offer_values(const char *name) {
    if (*name >= 'a' && *name <= 'z') {
        puts("nothing");
        for (const char *at = name; *at != '\0'; at++) {
            putchar(*at == '|' ? '\n' : *at);
        }
        putchar('\n');
    } else if (strstr(name, "TRACE") != NULL) {
        offer_traces();
    } else if (strstr(name, "FILE") != NULL || strstr(name, "PATH") != NULL) {
        puts("files");
    } else if (strstr(name, "DIR") != NULL) {
        puts("directories");
    } else {
        puts("nothing");
    }
}

/* A flag's help may name choices too, as single words in backquotes. */
static void offer_values_of(const struct flag *flag) {
    offer_values(flag->value);
    for (const char *at = flag->help; (at = strchr(at, '`')) != NULL && strchr(at + 1, '`') != NULL;) {
        int length = (int)strcspn(++at, "`");
        if (memchr(at, ' ', (size_t)length) == NULL) {
            printf("%.*s\n", length, at);
        }
        at += length + 1;
    }
}

static void offer_flags(const struct command *command) {
    puts("nothing\n--help\tdescribe the command");
    FOR_EACH_FLAG(flag, command) {
        if (flag->name != NULL) {
            printf("--%s\t%s\n", flag->name, flag->help);
        }
    }
}

static void offer_commands(void) {
    puts("nothing");
    for (const struct command *const *command = registry_list(); *command != NULL; command++) {
        printf("%s\t%s\n", (*command)->name, (*command)->summary);
    }
}

/* The flag with a value that a word names, up to any `=`, or that ends its group of letters; or NULL. */
static const struct flag *flag_of(const struct command *command, const char *word) {
    const bool is_long = word[1] == '-';
    for (const char *at = word + 1; *at != '\0'; at++) {
        FOR_EACH_FLAG(flag, command) {
            if (flag->name == NULL || flag->value == NULL) {
                continue;
            }
            if (is_long && strlen(flag->name) == strcspn(word + 2, "=") &&
                strncmp(flag->name, word + 2, strlen(flag->name)) == 0) {
                return flag;
            }
            if (!is_long && flag->key == *at) {
                return at[1] == '\0' ? flag : NULL;
            }
        }
    }
    return NULL;
}

static void complete_command(const struct command *command, char **words, int first, int last) {
    const bool runs_program = command->order == OPERANDS_END_FLAGS;
    for (int index = first; index < last; index++) {
        const bool ends_flags = strcmp(words[index], "--") == 0;
        if (runs_program && (ends_flags || words[index][0] != '-')) {
            printf("command %d\n", index + ends_flags);
            return;
        }
        if (ends_flags) {
            puts("files");
            return;
        }
        const bool may_take_next = words[index][0] == '-' && strchr(words[index], '=') == NULL;
        const struct flag *flag = may_take_next ? flag_of(command, words[index]) : NULL;
        if (flag != NULL && ++index == last) {
            offer_values_of(flag);
            return;
        }
    }
    if (words[last][0] == '-') {
        const struct flag *flag = strchr(words[last], '=') != NULL ? flag_of(command, words[last]) : NULL;
        flag != NULL ? offer_values_of(flag) : offer_flags(command);
    } else if (runs_program) {
        printf("command %d\n", last);
    } else {
        offer_values(command->operands);
    }
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    const int last = count - 1;
    int first = 1;
    while (first < last && (strcmp(words[first], "-M") == 0 || strcmp(words[first], "--mark-stdio") == 0)) {
        first++;
    }
    const char *word = first <= last ? words[first] : "";
    if (first >= last && *word == '-') {
        offer_flags(&registry_program);
    } else if (first >= last && strchr(word, '/') != NULL) {
        puts("files");
    } else if (first >= last || strcmp(word, "help") == 0) {
        offer_commands();
    } else if (registry_find(word) != NULL) {
        complete_command(registry_find(word), words, first + 1, last);
    } else {
        complete_command(registry_find("record"), words, first, last);
    }
    return 0;
}

COMMAND("_complete", .is_internal = true, .operands = "WORD...",
        .description = "Prints the completions of the last word, for the shells' scripts.", .run = run);
