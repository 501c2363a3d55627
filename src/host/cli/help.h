/* The text of --help, made from the commands' descriptions. */
#pragma once

#include <stdio.h>

#include "host/cli/registry.h"

/* The command's name and what follows it. The caller frees it. */
char *help_synopsis(const struct command *command);
void help_print_program(FILE *stream);
void help_print_command(const struct command *command, FILE *stream);
