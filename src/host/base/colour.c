#include "host/base/colour.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool colour_has_terminal(int descriptor) {
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && (terminal == NULL || strcmp(terminal, "dumb") != 0);
}

bool colour_is_wanted(int descriptor) {
    const char *refusal = getenv("NO_COLOR");
    return colour_has_terminal(descriptor) && (refusal == NULL || *refusal == '\0');
}

void colour_print(enum colour colour, const char *text, FILE *stream) {
    if (colour_is_wanted(fileno(stream))) {
        fprintf(stream, "\033[%dm%s\033[0m", colour, text);
    } else {
        fputs(text, stream);
    }
}
