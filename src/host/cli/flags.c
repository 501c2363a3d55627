#include "host/cli/flags.h"

#include <errno.h>
#include <stdio.h>

#include "host/base/suggest.h"
#include "host/cli/help.h"

#define FLAG_HELP (FIRST_LONG_FLAG - 1)

static int next_of_getopt(const struct command *command, int count, char **words) {
    static const char *const prefixes[] = {
        [OPERANDS_LAST] = ":", [OPERANDS_END_FLAGS] = "+:", [OPERANDS_IN_PLACE] = "-:"};
    struct byte_buffer letters = {0};
    VECTOR(struct option) names = {0};
    byte_buffer_append(&letters, prefixes[command->order], strlen(prefixes[command->order]));
    FOR_EACH_FLAG(flag, command) {
        if (flag->name == NULL) {
            continue;
        }
        VECTOR_PUSH(&names, (struct option){flag->name, flag->value != NULL ? required_argument : no_argument,
                                            NULL, flag->key});
        if (flag->key < FIRST_LONG_FLAG) {
            byte_buffer_append(&letters, (char[]){(char)flag->key, ':'}, flag->value != NULL ? 2 : 1);
        }
    }
    VECTOR_PUSH(&names, (struct option){"help", no_argument, NULL, FLAG_HELP});
    VECTOR_PUSH(&names, (struct option){0});
    VECTOR_PUSH(&letters, 0);
    int key = getopt_long(count, words, (const char *)letters.items, names.items, NULL);
    free(letters.items);
    free(names.items);
    return key;
}

static void report_unknown_name(const struct command *command, const char *word) {
    char *name = heap_format("%.*s", (int)strcspn(word + 2, "="), word + 2);
    struct suggestion suggestion = {.typed = name};
    FOR_EACH_FLAG(flag, command) {
        if (flag->name != NULL) {
            suggestion_consider(&suggestion, flag->name);
        }
    }
    suggestion_consider(&suggestion, "help");
    if (suggestion.best != NULL) {
        report("unknown flag --%s; did you mean --%s?", name, suggestion.best);
    } else {
        report("unknown flag --%s; see `reprise %s --help`", name, command->name);
    }
    free(name);
}

int flags_next(int count, char **words) {
    const struct command *command = registry_find(words[0]);
    const int first = optind;
    int flag = next_of_getopt(command, count, words);
    if (flag == FLAG_HELP) {
        help_print_command(command, stdout);
        exit(0);
    }
    /* Within a group of letters, getopt has not yet passed the word. */
    const char *word = optind > first ? words[optind - 1] : "";
    if (flag == ':') {
        report("%s needs a value; see `reprise %s --help`", word, words[0]);
    } else if (flag == '?' && strncmp(word, "--", 2) != 0) {
        report("unknown flag -%c; see `reprise %s --help`", optopt, words[0]);
    } else if (flag == '?' && optopt != 0) {
        report("%.*s takes no value; see `reprise %s --help`", (int)strcspn(word, "="), word, words[0]);
    } else if (flag == '?') {
        report_unknown_name(command, word);
    }
    return flag == ':' ? FLAG_INVALID : flag;
}

bool flags_read_switch(int count, char **words, bool *is_given) {
    int flag;
    while ((flag = flags_next(count, words)) != FLAGS_END && flag != FLAG_INVALID) {
        *is_given = true;
    }
    return flag == FLAGS_END;
}

bool flags_parse_number(const char *flag, const char *text, uint64_t lowest, uint64_t highest,
                        uint64_t *value) {
    char *end;
    errno = 0;
    *value = strtoul(text, &end, 10);
    if (*text < '0' || *text > '9' || *end != '\0' || errno != 0 || *value < lowest || *value > highest) {
        report("%s takes a number from %lu to %lu, not '%s'", flag, lowest, highest, text);
        return false;
    }
    return true;
}

bool flags_limit_operands(int count, char **words, int most) {
    if (count - optind > most) {
        report("unexpected argument '%s'; see `reprise %s --help`", words[optind + most], words[0]);
    }
    return count - optind <= most;
}
