// A megabyte of arguments.
#include "support/check.h"

enum { ARGUMENTS = 10000, LENGTH = 100 };

int main(int argc, char **argv) {
    if (argc == 1) {
        static char text[ARGUMENTS][LENGTH];
        static char *arguments[ARGUMENTS + 1];
        int seed = random_value();
        for (int i = 0; i < ARGUMENTS; i++) {
            snprintf(text[i], LENGTH, "%0*d", LENGTH - 1, seed + i);
            arguments[i] = text[i];
        }
        CHECK(execv(argv[0], arguments) == 0);
    }
    CHECK(argc == ARGUMENTS);
    CHECK(strtol(argv[argc - 1], NULL, 10) - strtol(argv[0], NULL, 10) == ARGUMENTS - 1);
    say_digest("arguments", argv[0], (size_t)ARGUMENTS * LENGTH);
}
