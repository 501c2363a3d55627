/* A command is a file of this directory that describes itself with COMMAND. Its flags are parsed, and its
 * help, its part of the man page and its completions are made, from that description alone. */
#pragma once

#include <stdio.h>
#include <sysexits.h>

#include "host/cli/flags.h"
#include "host/cli/registry.h"

#define EXIT_USAGE 2

#define COMMAND(word, ...)                                                                                   \
    static const struct command this_command = {.name = (word), __VA_ARGS__};                                \
    static const struct command *const listed_command __attribute__((used, section("commands"))) =           \
        &this_command
