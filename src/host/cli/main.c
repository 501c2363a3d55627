#include <stdio.h>
#include <sys/stat.h>

#include "host/cli/commands.h"

static void print_usage(FILE *stream) {
    fputs("Usage: reprise [-M] COMMAND [FLAG...] [ARGUMENT...]\n\n", stream);
    for (const struct command *const *command = commands_list(); *command != NULL; command++) {
        fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n  -M, --mark-stdio   prefix replayed output with its process and event\n"
          "  --version\n\n"
          "With no command, a directory is replayed and anything else is recorded.\n"
          "`reprise COMMAND --help` lists a command's flags.\n",
          stream);
}

static bool is_one_of(const char *word, const char *first, const char *second) {
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

int main(int count, char **words) {
    struct global_options global = {0};
    int first = 1;
    for (; first < count && is_one_of(words[first], "-M", "--mark-stdio"); first++) {
        global.marks_output = true;
    }
    if (first == count) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (is_one_of(words[first], "--help", "help")) {
        print_usage(stdout);
        return 0;
    }
    if (strcmp(words[first], "--version") == 0) {
        puts("reprise version " REPRISE_VERSION);
        return 0;
    }
    const struct command *command = commands_find(words[first]);
    if (command == NULL) {
        struct stat status;
        command =
            commands_find(stat(words[first], &status) == 0 && S_ISDIR(status.st_mode) ? "replay" : "record");
        words[--first] = (char *)command->name;
    }
    return command->run(count - first, words + first, &global);
}
