#include <errno.h>
#include <stdio.h>

#include "host/cli/commands.h"

int flags_next(int count, char **words, const char *letters, const struct option *names) {
    int flag = getopt_long(count, words, letters, names, NULL);
    if (flag == ':') {
        report("%s needs a value; see `reprise %s --help`", words[optind - 1], words[0]);
    } else if (flag == '?' && optopt != 0 && strncmp(words[optind - 1], "--", 2) != 0) {
        report("unknown flag -%c; see `reprise %s --help`", optopt, words[0]);
    } else if (flag == '?') {
        report("unknown flag %s; see `reprise %s --help`", words[optind - 1], words[0]);
    }
    return flag == ':' ? '?' : flag;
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

int flags_expect_none(int count, char **words, const char *usage, int most_operands) {
    static const struct option names[] = {{"help", no_argument, NULL, 'H'}, {0}};
    int flag = flags_next(count, words, ":", names);
    if (flag == 'H') {
        fputs(usage, stdout);
        return 0;
    }
    if (flag == -1 && count - optind > most_operands) {
        report("unexpected argument '%s'; see `reprise %s --help`", words[optind + most_operands], words[0]);
        return EXIT_USAGE;
    }
    return flag == -1 ? -1 : EXIT_USAGE;
}
