/* How a command is described, and the list of them all. */
#pragma once

#include "host/base/heap.h"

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

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_FLAG(item, command)                                                                         \
    for (const struct flag *item = (command)->flags; (item) != NULL && (item)->help != NULL; (item)++)
#define FOR_EACH_EXAMPLE(item, command)                                                                      \
    for (const struct example *item = (command)->examples; (item) != NULL && (item)->line != NULL; (item)++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Reprise as a whole, with the flags that come before a command. It cannot be run. */
extern const struct command registry_program;

/* In order of rank, and then NULL. */
const struct command *const *registry_list(void);
const struct command *registry_find(const char *name);
