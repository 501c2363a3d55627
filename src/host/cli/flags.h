/* Parses a command's flags by its description. Each function gets the words from the command's name on. */
#pragma once

#include <getopt.h>

#include "host/cli/registry.h"

enum { FLAGS_END = -1, FLAG_OPERAND = 1, FLAG_INVALID = '?' };

/* Returns the next flag's key, with its value in optarg. A bad flag is reported. --help prints the help and
 * exits. */
int flags_next(int count, char **words);

/* Reads all the flags of a command that has only one, which takes no value. Returns false after a bad one. */
bool flags_read_switch(int count, char **words, bool *is_given);

/* Reports, and returns false, unless `text` is a decimal number within the limits. */
bool flags_parse_number(const char *flag, const char *text, uint64_t lowest, uint64_t highest,
                        uint64_t *value);

/* Reports, and returns false, if there are more operands. */
bool flags_limit_operands(int count, char **words, int most);
