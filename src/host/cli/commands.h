/* A command is a file of this directory that describes itself with COMMAND. Its flags are parsed, and its
 * help, its part of the man page and its completions are made, from that description alone. */
#pragma once

#include <getopt.h>
#include <stdio.h>
#include <sysexits.h>

#include "host/base/heap.h"

#define EXIT_USAGE 2

/* The flags that may come before the command. */
struct global_options {
    bool marks_output;
};

/* Keys below this are a flag's letter. */
#define FIRST_LONG_FLAG 256

struct flag {
    int key;
    const char *name;  /* NULL for a heading */
    const char *value; /* what the help calls its value, if it takes one; complete.c goes by this */
    const char *help;
};

#define FLAG_HEADING(text)                                                                                   \
    { .help = (text) }

struct example {
    const char *line;
    const char *meaning;
};

enum operand_order {
    OPERANDS_LAST,      /* flags may come anywhere, and the operands are left from optind on */
    OPERANDS_END_FLAGS, /* the first operand begins another command line */
    OPERANDS_IN_PLACE,  /* flags_next returns FLAG_OPERAND for each one before `--` */
};

struct command {
    const char *name;
    int rank;         /* its place in lists */
    bool is_internal; /* in no list: it is for Reprise's own scripts */
    const char *operands;
    const char *summary;
    const char *description;
    const struct flag *flags;       /* ends with {0}; may be NULL */
    const struct example *examples; /* likewise */
    enum operand_order order;
    /* Gets the words from the command's name on, and returns the status to exit with. */
    int (*run)(int count, char **words, const struct global_options *global);
};

#define COMMAND(word, ...)                                                                                   \
    static const struct command this_command = {.name = (word), __VA_ARGS__};                                \
    static const struct command *const listed_command __attribute__((used, section("commands"))) =           \
        &this_command

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_FLAG(item, command)                                                                         \
    for (const struct flag *item = (command)->flags; (item) != NULL && (item)->help != NULL; (item)++)
#define FOR_EACH_EXAMPLE(item, command)                                                                      \
    for (const struct example *item = (command)->examples; (item) != NULL && (item)->line != NULL; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Reprise as a whole, with the flags that come before a command. It cannot be run. */
extern const struct command commands_program;

/* In order of rank, and then NULL. */
const struct command *const *commands_list(void);
const struct command *commands_find(const char *name);

/* The command's name and what follows it. The caller frees it. */
char *help_synopsis(const struct command *command);
void help_print_program(FILE *stream);
void help_print_command(const struct command *command, FILE *stream);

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
