#include <stdio.h>
#include <sys/stat.h>

#include "host/cli/commands.h"

struct command {
    const char *name;
    int (*run)(int count, char **words, const struct global_options *global);
    const char *summary;
};

static const struct command commands[] = {
    {"record", command_record, "run a command and record it"},
    {"replay", command_replay, "replay a trace, in gdb or with -a by itself"},
    {"ps", command_ps, "list the processes of a trace"},
    {"dump", command_dump, "list the events of a trace"},
    {"gdbinit", command_gdbinit, "print the script that adds Reprise's commands to gdb"},
};

static void print_usage(FILE *stream) {
    fputs("Usage: reprise [-M] COMMAND [FLAG...] [ARGUMENT...]\n\n", stream);
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        fprintf(stream, "  %-9s%s\n", commands[index].name, commands[index].summary);
    }
    fputs("\n  -M, --mark-stdio   prefix replayed output with its process and event\n"
          "  --version\n\n"
          "With no command, a directory is replayed and anything else is recorded.\n"
          "`reprise COMMAND --help` lists a command's flags.\n",
          stream);
}

static const struct command *find_command(const char *name) {
    for (size_t index = 0; index < COUNT_OF(commands); index++) {
        if (strcmp(name, commands[index].name) == 0) {
            return &commands[index];
        }
    }
    return NULL;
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
    const struct command *command = find_command(words[first]);
    if (command == NULL) {
        struct stat status;
        command =
            find_command(stat(words[first], &status) == 0 && S_ISDIR(status.st_mode) ? "replay" : "record");
        words[--first] = (char *)command->name;
    }
    return command->run(count - first, words + first, &global);
}
