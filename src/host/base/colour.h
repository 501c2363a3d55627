/* Colour and emphasis, for terminals whose user has not declined them with NO_COLOR. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum colour { COLOUR_BOLD = 1, COLOUR_RED = 31, COLOUR_GREEN = 32, COLOUR_YELLOW = 33 };

/* Whether a descriptor is a terminal that understands escape sequences. */
bool colour_has_terminal(int descriptor);

bool colour_is_wanted(int descriptor);

void colour_print(enum colour colour, const char *text, FILE *stream);
