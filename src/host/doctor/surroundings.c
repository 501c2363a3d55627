/* Probes of the place for traces, of gdb, and of Reprise itself. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/directory.h"
#include "host/base/path.h"
#include "host/doctor/probes.h"
#include "host/trace/home.h"

#define AMPLE_SPACE GIB
#define OUTPUT_BYTES 512

/* The directory of traces, or the nearest of its ancestors that exists: a diagnosis changes nothing. */
static char *existing_home(void) {
    char *path = home_directory();
    while (path != NULL && access(path, F_OK) != 0 && errno == ENOENT && strcmp(path, ".") != 0) {
        char *tidy = path_tidy(path);
        free(path);
        path = path_parent(tidy);
        free(tidy);
    }
    return path;
}

static char *make_scratch_directory(void) {
    char *parent = existing_home();
    char *path = parent != NULL ? heap_format("%s/.reprise-doctor-XXXXXX", parent) : NULL;
    if (path != NULL && mkdtemp(path) == NULL) {
        failure_note("cannot write in %s: %s", parent, strerror(errno));
        free(path);
        path = NULL;
    }
    free(parent);
    return path;
}

bool probe_trace_directory(void) {
    char *scratch = make_scratch_directory();
    if (scratch == NULL) {
        return false;
    }
    rmdir(scratch);
    free(scratch);
    return check_passes("%s", home_directory());
}

bool probe_space(void) {
    struct statvfs system;
    char *home = existing_home();
    if (home == NULL || statvfs(home, &system) != 0) {
        return failure("it cannot be measured without a trace directory");
    }
    uint64_t room = system.f_bavail * system.f_frsize;
    return room >= AMPLE_SPACE ? check_passes("%lu GiB", room / GIB) : failure("only %lu MiB", room / MIB);
}

/* Runs a command, and gives the first line of its stdout and stderr. If it fails, so does this, with that
 * line. */
static bool run_for_line(char *const *words, char line[OUTPUT_BYTES]) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return failure("cannot make a pipe: %s", strerror(errno));
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t pid;
    int error = posix_spawnp(&pid, words[0], &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    if (error != 0 || output == NULL) {
        return failure("cannot run %s: %s", words[0], strerror(error != 0 ? error : errno));
    }
    if (fgets(line, OUTPUT_BYTES, output) == NULL) {
        *line = '\0';
    }
    line[strcspn(line, "\n")] = '\0';
    while (getc(output) != EOF) {
    }
    fclose(output);
    int status = 0;
    waitpid(pid, &status, 0);
    return status == 0 || failure("`%s %s` failed: %s", basename(words[0]), words[1], line);
}

bool probe_gdb(void) {
    char version[OUTPUT_BYTES];
    char *const words[] = {"gdb", "-batch", "-nx", "-ex", "python print(gdb.VERSION)", NULL};
    return run_for_line(words, version) && check_passes("%s, with Python", version);
}

static bool record_and_replay(char *self) {
    char recorded[OUTPUT_BYTES];
    char replayed[OUTPUT_BYTES];
    if (!run_for_line((char *const[]){self, "record", self, "--version", NULL}, recorded) ||
        !run_for_line((char *const[]){self, "replay", "-a", NULL}, replayed)) {
        return false;
    }
    return strcmp(recorded, replayed) == 0
               ? check_passes("a program was recorded and replayed")
               : failure("recording printed '%s', and replay '%s'", recorded, replayed);
}

bool probe_round_trip(void) {
    char *self = realpath("/proc/self/exe", NULL);
    if (self == NULL) {
        return failure("cannot find Reprise's own executable: %s", strerror(errno));
    }
    char *scratch = make_scratch_directory();
    bool is_done = scratch != NULL && setenv("_RR_TRACE_DIR", scratch, 1) == 0 && record_and_replay(self);
    if (scratch != NULL) {
        directory_remove(AT_FDCWD, scratch);
    }
    free(scratch);
    free(self);
    return is_done;
}
