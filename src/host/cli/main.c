#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/base/suggest.h"
#include "host/cli/commands.h"
#include "host/cli/help.h"

/* The release of rr whose interface Reprise follows. Delve chooses its dialect by this. */
#define RR_VERSION "5.9.0"
#define PACKED_SUFFIX ".tar.zst"

static bool is_one_of(const char *word, const char *first, const char *second) {
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

static bool is_trace(const char *path) {
    struct stat status;
    size_t length = strlen(path);
    bool is_packed =
        length > strlen(PACKED_SUFFIX) && strcmp(path + length - strlen(PACKED_SUFFIX), PACKED_SUFFIX) == 0;
    return is_packed || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* Whether execvp would find something to try. */
static bool is_program(const char *name) {
    const char *setting = getenv("PATH");
    char *directories = heap_format("%s", setting != NULL ? setting : "/bin:/usr/bin");
    bool is_found = strchr(name, '/') != NULL;
    for (char *rest = directories; !is_found && rest != NULL;) {
        const char *directory = strsep(&rest, ":");
        char *path = heap_format("%s/%s", *directory != '\0' ? directory : ".", name);
        is_found = access(path, F_OK) == 0;
        free(path);
    }
    free(directories);
    return is_found;
}

static const char *nearest_command(const char *word) {
    struct suggestion suggestion = {.typed = word};
    for (const struct command *const *command = registry_list(); *command != NULL; command++) {
        suggestion_consider(&suggestion, (*command)->name);
    }
    suggestion_consider(&suggestion, "help");
    return suggestion.best;
}

static int run_help(const char *topic) {
    const struct command *command = topic == NULL ? NULL : registry_find(topic);
    if (command != NULL) {
        help_print_command(command, stdout);
    } else if (topic == NULL || strcmp(topic, "help") == 0) {
        help_print_program(stdout);
    } else if (nearest_command(topic) != NULL) {
        report("there is no command '%s'; did you mean `%s`?", topic, nearest_command(topic));
        return EXIT_USAGE;
    } else {
        report("there is no command '%s'; see `reprise --help`", topic);
        return EXIT_USAGE;
    }
    return 0;
}

/* `words[0]` is free to hold the command's name. */
static int run_implied_command(int count, char **words, const struct global_options *global) {
    const struct command *command = registry_find(is_trace(words[1]) ? "replay" : "record");
    const char *meant = is_trace(words[1]) || *words[1] == '-' ? NULL : nearest_command(words[1]);
    if (meant != NULL && !is_program(words[1])) {
        report("'%s' is neither a command nor a program to record; did you mean `reprise %s`?", words[1],
               meant);
        return EX_UNAVAILABLE;
    }
    words[0] = (char *)command->name;
    return command->run(count, words, global);
}

static int run_words(int count, char **words) {
    const bool is_called_rr = count > 0 && strcmp(basename(words[0]), "rr") == 0;
    struct global_options global = {0};
    int first = 1;
    for (; first < count && is_one_of(words[first], "-M", "--mark-stdio"); first++) {
        global.marks_output = true;
    }
    if (first >= count) {
        help_print_program(stderr);
        return EXIT_USAGE;
    }
    /* Before a program's name, -h is one of record's flags. */
    if (is_one_of(words[first], "--help", "help") ||
        (strcmp(words[first], "-h") == 0 && first + 1 == count)) {
        return run_help(words[first + 1]);
    }
    if (strcmp(words[first], "--version") == 0) {
        puts(is_called_rr ? "rr version " RR_VERSION : "reprise version " REPRISE_VERSION);
        return 0;
    }
    const struct command *command = registry_find(words[first]);
    return command != NULL ? command->run(count - first, words + first, &global)
                           : run_implied_command(count - first + 1, words + first - 1, &global);
}

static void do_nothing(int number) {
    (void)number;
}

/* A write past `ulimit -f` then fails like any other. Unlike ignoring the signal, this ends at an exec. */
static void survive_file_size_limit(void) {
    struct sigaction action;
    if (sigaction(SIGXFSZ, NULL, &action) == 0 && action.sa_handler == SIG_DFL) {
        sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
    }
}

int main(int count, char **words) {
    survive_file_size_limit();
    int status = run_words(count, words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report("cannot write all of the output to stdout; check where it goes, and the space there");
        return status != 0 ? status : EX_IOERR;
    }
    return status;
}
