/* What each tool is called, takes and is for. The descriptions are all that an agent learns of Reprise. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum tool_output {
    OUTPUT_ROWS,         /* a JSON array with a row on each line */
    OUTPUT_LIMITED_ROWS, /* the same, from a command that takes --limit */
    OUTPUT_OBJECT,
    OUTPUT_OF_PROGRAM, /* whatever a recorded program prints */
};

enum parameter_type { TYPE_TEXT, TYPE_TEXTS, TYPE_NUMBER, TYPE_SWITCH };

struct parameter {
    const char *name;
    enum parameter_type type;
    const char *flag; /* NULL for an operand, and empty for one that the server itself acts on */
    const char *description;
    bool is_required;
};

#define MOST_PARAMETERS 12

struct tool {
    const char *name;
    const char *command[4];
    enum tool_output output;
    bool runs_program;
    const char *description;
    const struct parameter *parameters[MOST_PARAMETERS]; /* operands are in their order */
};

/* It ends with a tool that has no name. */
extern const struct tool catalog_of_tools[];
extern const char catalog_instructions[];
