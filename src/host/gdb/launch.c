#include "host/gdb/launch.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/base/names.h"
#include "host/trace/debug_search.h"

/* Seconds that gdb waits for a reply. A seek has no bound. */
#define REPLY_TIMEOUT "10000"
#define REMEDY "install gdb, name a debugger with -d, or use -s PORT and connect to it yourself"

/* The build makes this from script/gdbinit.gdb and script/reprise_commands.py. */
static const unsigned char script_bytes[] = {
#include <gdbinit.inc>
    '\0'};

const char *launch_script(void) {
    return (const char *)script_bytes;
}

struct command_line {
    VECTOR(char *) words;
};

static void add(struct command_line *line, const char *word) {
    VECTOR_PUSH(&line->words, heap_format("%s", word));
}

/* Takes the command, which gdb runs before it reads any symbols. */
static void add_early_command(struct command_line *line, char *command) {
    add(line, "-iex");
    VECTOR_PUSH(&line->words, command);
}

static void add_search_paths(struct command_line *line, const struct launch_target *target) {
    const struct build_tree *tree = target->build_tree;
    const char *const roots[] = {target->debug_directory, tree->splits};
    struct byte_buffer list = {0};
    for (size_t index = 0; index < COUNT_OF(roots); index++) {
        if (roots[index] != NULL) {
            byte_buffer_format(&list, "%s:", roots[index]);
        }
    }
    if (list.count > 0) {
        add_early_command(line, heap_format("set debug-file-directory %.*s" DEBUG_SYSTEM_ROOT,
                                            (int)list.count, (const char *)list.items));
    }
    free(list.items);
    if (tree->sources != NULL) {
        add_early_command(line, heap_format("directory \"%s\"", tree->sources));
    }
    if (tree->sources != NULL && tree->has_rival) {
        add_early_command(line, heap_format("set substitute-path / \"%s\"", tree->sources));
    }
}

/* `script` is a descriptor that the debugger inherits, or -1. */
static struct command_line compose(const struct launch_options *options, const struct launch_target *target,
                                   int script) {
    struct command_line line = {0};
    add(&line, options->debugger);
    add(&line, "-l");
    add(&line, REPLY_TIMEOUT);
    add_search_paths(&line, target);
    add(&line, "-ex");
    add(&line, target->serves_files ? "set sysroot target:" : "set sysroot /");
    if (script >= 0) {
        /* A .gdbinit that says `run` must not start the real program. */
        add_early_command(&line, heap_format("set auto-connect-native-target off"));
        add(&line, "-x");
        VECTOR_PUSH(&line.words, heap_format("/proc/self/fd/%d", script));
    }
    add(&line, "-ex");
    bool is_ipv6 = strchr(target->host, ':') != NULL;
    VECTOR_PUSH(&line.words, heap_format("target extended-remote %s%s%s:%u", is_ipv6 ? "[" : "", target->host,
                                         is_ipv6 ? "]" : "", target->port));
    if (script >= 0 && target->fatal_signal != 0) {
        add(&line, "-ex");
        VECTOR_PUSH(&line.words,
                    heap_format("echo Program received signal %s, %s.\\n", signal_name(target->fatal_signal),
                                strsignal(target->fatal_signal)));
    }
    VECTOR_EACH(argument, &options->arguments) {
        add(&line, *argument);
    }
    add(&line, target->executable);
    VECTOR_PUSH(&line.words, NULL);
    return line;
}

static void discard(struct command_line *line) {
    VECTOR_EACH(word, &line->words) {
        free(*word);
    }
    free(line->words.items);
}

/* gdb takes any beginning of an option's name, after one dash or two. */
bool launch_speaks_mi(const struct launch_options *options) {
    bool speaks_mi = false;
    for (size_t index = 0; index < options->arguments.count; index++) {
        const char *word = options->arguments.items[index];
        const char *name = word + strspn(word, "-");
        const size_t length = strcspn(name, "=");
        const char *next = index + 1 < options->arguments.count ? options->arguments.items[index + 1] : "";
        if (name != word && length > 0 && strncmp(name, "interpreter", length) == 0) {
            speaks_mi = strncmp(name[length] == '=' ? name + length + 1 : next, "mi", 2) == 0;
        }
    }
    return speaks_mi;
}

bool launch_check(const struct launch_options *options) {
    const char *name = options->debugger;
    if (strchr(name, '/') != NULL) {
        return access(name, X_OK) == 0 || failure("cannot start %s: %s; " REMEDY, name, strerror(errno));
    }
    const char *directories = getenv("PATH");
    for (const char *at = directories != NULL ? directories : "/bin:/usr/bin"; at != NULL;) {
        int length = (int)strcspn(at, ":");
        char *path = heap_format("%.*s%s%s", length, at, length > 0 ? "/" : "", name);
        bool is_there = access(path, X_OK) == 0;
        free(path);
        if (is_there) {
            return true;
        }
        at = at[length] == ':' ? at + length + 1 : NULL;
    }
    return failure("cannot find %s on the PATH; " REMEDY, name);
}

/* Returns 0 or an errno. */
static int spawn(char *const *words, const sigset_t *mask, struct debugger *debugger) {
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawnp(&debugger->pid, words[0], NULL, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) {
        return error;
    }
    debugger->pidfd = (int)syscall(SYS_pidfd_open, debugger->pid, 0);
    if (debugger->pidfd < 0) {
        error = errno;
        kill(debugger->pid, SIGKILL);
        waitpid(debugger->pid, NULL, 0);
    }
    return error;
}

bool launch_debugger(const struct launch_options *options, const struct launch_target *target,
                     const sigset_t *mask, struct debugger *debugger) {
    int script = memfd_create("gdbinit", 0);
    if (script < 0) {
        return failure("cannot make gdb's script: %s; use -s PORT and start gdb yourself", strerror(errno));
    }
    struct command_line line = compose(options, target, script);
    int error = io_write_all(script, launch_script(), strlen(launch_script()))
                    ? spawn(line.words.items, mask, debugger)
                    : errno;
    discard(&line);
    close(script);
    return error == 0 || failure("cannot start %s: %s; " REMEDY, options->debugger, strerror(error));
}

int launch_wait(struct debugger *debugger, int signal_number) {
    if (signal_number != 0) {
        kill(debugger->pid, signal_number);
    }
    int status = 0;
    while (waitpid(debugger->pid, &status, 0) < 0 && errno == EINTR) {
    }
    close(debugger->pidfd);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void launch_print_command(const struct launch_options *options, const struct launch_target *target) {
    struct command_line line = compose(options, target, -1);
    struct byte_buffer text = {0};
    for (char **word = line.words.items; *word != NULL; word++) {
        byte_buffer_append(&text, " '", 2);
        for (const char *at = *word; *at != '\0'; at++) {
            byte_buffer_append(&text, *at == '\'' ? "'\\''" : at, *at == '\'' ? 4 : 1);
        }
        VECTOR_PUSH(&text, '\'');
    }
    fprintf(stderr, "Launch debugger with\n %.*s\n", (int)text.count, (const char *)text.items);
    free(text.items);
    discard(&line);
}
