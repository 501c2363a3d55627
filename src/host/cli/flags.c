#include <errno.h>
#include <stdio.h>

#include "host/cli/commands.h"

#define FLAG_HELP (FIRST_LONG_FLAG - 1)

static int next_of_getopt(const struct command *command, int count, char **words) {
    static const char *const prefixes[] = {
        [OPERANDS_LAST] = ":", [OPERANDS_END_FLAGS] = "+:", [OPERANDS_IN_PLACE] = "-:"};
    struct byte_buffer letters = {0};
    VECTOR(struct option) names = {0};
    byte_buffer_append(&letters, prefixes[command->order], strlen(prefixes[command->order]));
    for (const struct flag *flag = command->flags; flag != NULL && flag->help != NULL; flag++) {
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

int flags_next(int count, char **words) {
    const struct command *command = commands_find(words[0]);
    int flag = next_of_getopt(command, count, words);
    if (flag == FLAG_HELP) {
        help_print_command(command, stdout);
        exit(0);
    }
    if (flag == ':') {
        report("%s needs a value; see `reprise %s --help`", words[optind - 1], words[0]);
    } else if (flag == '?' && optopt != 0 && strncmp(words[optind - 1], "--", 2) != 0) {
        report("unknown flag -%c; see `reprise %s --help`", optopt, words[0]);
    } else if (flag == '?') {
        report("unknown flag %s; see `reprise %s --help`", words[optind - 1], words[0]);
    }
    return flag == ':' ? FLAG_INVALID : flag;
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
