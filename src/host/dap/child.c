#include "host/dap/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/report.h"

#define STREAMS 2
#define EXTRA_DESCRIPTOR 3

static char **make_environment(const json_t *changes) {
    VECTOR(char *) entries = {0};
    for (char **entry = environ; *entry != NULL; entry++) {
        char *name = heap_format("%.*s", (int)strcspn(*entry, "="), *entry);
        if (json_object_get(changes, name) == NULL) {
            VECTOR_PUSH(&entries, heap_format("%s", *entry));
        }
        free(name);
    }
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)changes, name, value) {
        if (json_is_string(value)) {
            VECTOR_PUSH(&entries, heap_format("%s=%s", name, json_string_value(value)));
        }
    }
    VECTOR_PUSH(&entries, NULL);
    return entries.items;
}

/* Returns an errno. The signals that we ignore must not stay ignored in a program that is recorded. */
static int spawn(const struct child *child, int pipes[STREAMS][2], pid_t *pid) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t signals;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, pipes[0][1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, pipes[1][1], STDERR_FILENO);
    if (child->extra_descriptor != 0) {
        posix_spawn_file_actions_adddup2(&actions, child->extra_descriptor, EXTRA_DESCRIPTOR);
    }
    if (child->directory != NULL) {
        posix_spawn_file_actions_addchdir_np(&actions, child->directory);
    }
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    VECTOR(const char *) words = {0};
    VECTOR_PUSH(&words, "reprise");
    VECTOR_EACH(word, &child->words) {
        VECTOR_PUSH(&words, *word);
    }
    VECTOR_PUSH(&words, NULL);
    char **environment = make_environment(child->environment);
    const int error =
        posix_spawn(pid, "/proc/self/exe", &actions, &attributes, (char **)words.items, environment);
    for (char **entry = environment; *entry != NULL; entry++) {
        free(*entry);
    }
    free(environment);
    free(words.items);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static void attend(struct child *child, struct wire *wire, pid_t pid, int pipes[STREAMS][2]) {
    struct pollfd watched[] = {{pipes[0][0], POLLIN, 0}, {pipes[1][0], POLLIN, 0}, {wire->input, POLLIN, 0}};
    while (watched[0].fd >= 0 || watched[1].fd >= 0) {
        watched[STREAMS].fd = wire->is_closed ? -1 : wire->input;
        if (poll(watched, COUNT_OF(watched), -1) < 0) {
            continue;
        }
        wire_receive(wire, false);
        bool is_wanted = !wire_wants_halt(wire);
        for (int index = 0; index < STREAMS; index++) {
            uint8_t bytes[16 * KIB];
            const ssize_t got =
                watched[index].revents != 0 ? read(watched[index].fd, bytes, sizeof bytes) : -1;
            is_wanted &= got <= 0 || child->take(child->context, index + 1, bytes, (size_t)got);
            watched[index].fd = got == 0 ? -1 : watched[index].fd;
        }
        if (!is_wanted && !child->was_stopped) {
            child->was_stopped = true;
            kill(pid, SIGTERM);
        }
    }
    while (waitpid(pid, &child->status, 0) < 0 && errno == EINTR) {
    }
}

bool child_run(struct child *child, struct wire *wire) {
    int pipes[STREAMS][2] = {{-1, -1}, {-1, -1}};
    pid_t pid = 0;
    const int error = pipe2(pipes[0], O_CLOEXEC) == 0 && pipe2(pipes[1], O_CLOEXEC) == 0
                          ? spawn(child, pipes, &pid)
                          : errno;
    close(pipes[0][1]);
    close(pipes[1][1]);
    if (pid != 0 && error == 0) {
        attend(child, wire, pid, pipes);
    }
    close(pipes[0][0]);
    close(pipes[1][0]);
    free(child->words.items);
    return error == 0 || failure("cannot run reprise in %s: %s",
                                 child->directory != NULL ? child->directory : ".", strerror(error));
}
