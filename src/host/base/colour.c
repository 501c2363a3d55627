#include "host/base/colour.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool colour_has_terminal(int descriptor) {
    const char *terminal = getenv("TERM");
    return isatty(descriptor) && (terminal == NULL || strcmp(terminal, "dumb") != 0);
}

void colour_print(enum colour colour, const char *text, FILE *stream) {
    const char *refusal = getenv("NO_COLOR");
    if (colour_has_terminal(fileno(stream)) && (refusal == NULL || *refusal == '\0')) {
        fprintf(stream, "\033[%dm%s\033[0m", colour, text);
    } else {
        fputs(text, stream);
    }
}
