#include "host/process/dying.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/directory.h"
#include "host/base/io.h"

#define STAT_BYTES 256

/* The program's core dump is the one that matters, and ours must not replace it. */
int dying_of_signal(int number) {
    const struct kernel_sigaction by_default = {0};
    const uint64_t set = SIGNAL_BIT(number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    sys(SYS_rt_sigaction, number, &by_default, NULL, sizeof set);
    sys(SYS_rt_sigprocmask, SIG_UNBLOCK, &set, NULL, sizeof set);
    kill(getpid(), number);
    return 128 + number;
}

/* The parent follows the name, which may hold anything, and a letter for the state. */
static bool is_child(int proc, const char *name) {
    char *path = heap_format("%s/stat", name);
    struct byte_buffer text = {0};
    const char *end = io_read_file(proc, path, STAT_BYTES, &text) ? strrchr((char *)text.items, ')') : NULL;
    bool is_ours =
        end != NULL && strlen(end) > strlen(") S") && strtol(end + strlen(") S"), NULL, 10) == getpid();
    free(text.items);
    free(path);
    return is_ours;
}

/* A child's pid is its own until we reap it, so no stranger is hit. Returns whether any was. */
static bool kill_children(void) {
    bool has_killed = false;
    int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct name_list names = directory_list(proc);
    VECTOR_EACH(name, &names) {
        pid_t pid = (pid_t)strtol(*name, NULL, 10);
        has_killed |= pid > 0 && is_child(proc, *name) && kill(pid, SIGKILL) == 0;
    }
    name_list_free(&names);
    sys(SYS_close, proc);
    return has_killed;
}

void dying_end_descendants(void) {
    for (;;) {
        pid_t reaped = waitpid(-1, NULL, WNOHANG | __WALL);
        if (reaped < 0 || (reaped == 0 && !kill_children())) {
            return;
        }
        if (reaped == 0) {
            waitpid(-1, NULL, __WALL);
        }
    }
}
