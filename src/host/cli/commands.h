/* The commands. Each gets the words from its own name on, and returns the status to exit with. */
#pragma once

#include <getopt.h>
#include <sysexits.h>

#include "host/base/heap.h"

#define EXIT_USAGE 2

/* The flags that may come before the command. */
struct global_options {
    bool marks_output;
};

int command_record(int count, char **words, const struct global_options *global);
int command_replay(int count, char **words, const struct global_options *global);
int command_ps(int count, char **words, const struct global_options *global);
int command_dump(int count, char **words, const struct global_options *global);
int command_gdbinit(int count, char **words, const struct global_options *global);

/* getopt_long, except that it returns '?' only after reporting the flag. `letters` starts with ':', after any
 * '+'. */
int flags_next(int count, char **words, const char *letters, const struct option *names);

/* Reports, and returns false, unless `text` is a decimal number within the limits. */
bool flags_parse_number(const char *flag, const char *text, uint64_t lowest, uint64_t highest,
                        uint64_t *value);

/* For a command with no flags of its own but --help. Returns -1 to go on, or else the status to exit with. */
int flags_expect_none(int count, char **words, const char *usage, int most_operands);
