#include "host/replay/engine/engine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/cpu.h"
#include "host/process/images.h"
#include "host/replay/engine/shared_area.h"

#define POLL_INTERVAL (5 * MILLISECOND)
#define IMAGE_DESCRIPTOR (STUB_SOCKET_DESCRIPTOR + 1)
#define FIRST_SPARE_DESCRIPTOR 10

/* Fails if the process has died. */
static bool check_alive(pid_t pid) {
    siginfo_t info = {0};
    if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0) {
        return true;
    }
    if (info.si_code != CLD_EXITED && info.si_status == SIGSYS) {
        return failure(
            "the replayed code tried to make a real syscall, and was stopped; the trace is doctored");
    }
    return failure("a replay process has died; it may have run out of memory");
}

static bool await_answer(struct engine *engine, pid_t pid) {
    struct replay_channel *channel = engine->channel;
    if (channel_may_spin(channel)) {
        for (int spins = 0; spins < BELL_SPINS && channel->done != BELL_RUNG; spins++) {
            __builtin_ia32_pause();
        }
    }
    while (!channel_sleep(&channel->done, POLL_INTERVAL)) {
        if (!check_alive(pid)) {
            return false;
        }
        if (engine->poll != NULL && engine->poll(engine->poll_context)) {
            channel->run.should_stop = true;
        }
    }
    return true;
}

bool engine_command(struct engine *engine, const struct stub_process *process, enum stub_command command) {
    struct replay_channel *channel = engine->channel;
    channel->command = command;
    channel->listener = process->bell;
    channel->controller_core = channel_core();
    channel_ring(&channel->bells[process->bell]);
    if (engine->idle_work != NULL) {
        engine->idle_work(engine->idle_work_context);
        engine->idle_work = NULL;
    }
    return await_answer(engine, process->pid);
}

static int64_t call(struct engine *engine, const struct stub_process *process, enum stub_command command,
                    const uint64_t arguments[7]) {
    memcpy(engine->channel->arguments, arguments, sizeof engine->channel->arguments);
    return engine_command(engine, process, command) ? CHANNEL_READ_ONCE(engine->channel->result) : -ESRCH;
}

int64_t engine_syscall(struct engine *engine, const struct stub_process *process,
                       const uint64_t arguments[7]) {
    return call(engine, process, COMMAND_SYSCALL, arguments);
}

int64_t engine_map_file(struct engine *engine, const struct stub_process *process,
                        const uint64_t arguments[7], int descriptor) {
    struct iovec data = {"", 1};
    struct {
        struct cmsghdr header;
        int descriptor;
    } control = {{CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS}, descriptor};
    const struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    return sendmsg(engine->socket, &message, MSG_NOSIGNAL) < 0
               ? -errno
               : call(engine, process, COMMAND_MAP_FILE, arguments);
}

/* A bell is free once its process is known to be dead. */
static void reap(struct engine *engine, int flags) {
    for (size_t index = engine->dying.count; index-- > 0;) {
        struct dying_process dying = engine->dying.items[index];
        if (waitpid(dying.pid, NULL, flags) != 0) {
            engine->listeners.items[dying.bell] = 0;
            VECTOR_PUSH(&engine->free_bells, dying.bell);
            VECTOR_REMOVE(&engine->dying, index);
        }
    }
}

/* The pid comes from a replay process, and we are going to write to its owner's memory and to kill it. */
static bool is_new_process(const struct engine *engine, int64_t pid) {
    VECTOR_EACH(known, &engine->listeners) {
        if (*known == pid) {
            return false;
        }
    }
    return pid <= INT32_MAX && getpgid((pid_t)pid) == engine->blank.pid;
}

bool engine_fork(struct engine *engine, const struct stub_process *original, struct stub_process *copy) {
    *copy = (struct stub_process){0};
    reap(engine, WNOHANG);
    if (engine->free_bells.count == 0 && engine->listeners.count == MAX_STUB_PROCESSES) {
        return failure(
            "the replay needs more than the limit of %d processes at once; debug one process with -p",
            MAX_STUB_PROCESSES);
    }
    if (engine->free_bells.count == 0) {
        VECTOR_PUSH(&engine->free_bells, (uint32_t)engine->listeners.count);
        VECTOR_PUSH(&engine->listeners, 0);
    }
    uint32_t bell = engine->free_bells.items[engine->free_bells.count - 1];
    engine->channel->bells[bell] = BELL_QUIET;
    int64_t pid = call(engine, original, COMMAND_FORK, (const uint64_t[7]){bell});
    if (sys_failed(pid)) {
        return failure("cannot start a replay process: %s; check ulimit -u and free memory",
                       strerror((int)-pid));
    }
    if (pid <= 0 || !is_new_process(engine, pid)) {
        return stub_process_misbehaved();
    }
    engine->free_bells.count--;
    engine->listeners.items[bell] = (pid_t)pid;
    *copy = *original;
    copy->pid = (pid_t)pid;
    copy->bell = bell;
    VECTOR_UNSHARE(&copy->regions);
    return true;
}

void engine_kill(struct engine *engine, struct stub_process *process) {
    if (process->pid > 0) {
        kill(process->pid, SIGKILL);
        VECTOR_PUSH(&engine->dying, (struct dying_process){process->pid, process->bell});
    }
    free(process->regions.items);
    *process = (struct stub_process){0};
}

/* It must inherit no other descriptor, since it could map one. */
static _Noreturn void become_stub(int image, int memory, int socket) {
    image = fcntl(image, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
    memory = fcntl(memory, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
    socket = fcntl(socket, F_DUPFD_CLOEXEC, FIRST_SPARE_DESCRIPTOR);
    dup2(memory, STUB_MEMORY_DESCRIPTOR);
    dup2(socket, STUB_SOCKET_DESCRIPTOR);
    dup3(image, IMAGE_DESCRIPTOR, O_CLOEXEC);
    closefrom(IMAGE_DESCRIPTOR + 1);
    setpgid(0, 0);
    for (int descriptor = 0; descriptor < STUB_MEMORY_DESCRIPTOR; descriptor++) {
        close(descriptor);
    }
    char *const arguments[] = {"reprise-replay", NULL};
    fexecve(IMAGE_DESCRIPTOR, arguments, arguments + 1);
    _exit(1);
}

static bool start_blank(struct engine *engine, int memory) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        return failure("cannot make a socket: %s", strerror(errno));
    }
    engine->socket = sockets[0];
    int image = shared_area_create_file("reprise-stub");
    pid_t pid = image >= 0 && io_write_all(image, stub_image, IMAGE_BYTES(stub_image)) ? fork() : -1;
    if (pid == 0) {
        become_stub(image, memory, sockets[1]);
    }
    int error = errno;
    sys(SYS_close, image);
    close(sockets[1]);
    if (pid < 0) {
        return failure("cannot start a replay process: %s; check ulimit -u and -f", strerror(error));
    }
    engine->blank.pid = pid;
    VECTOR_PUSH(&engine->listeners, pid);
    if (!await_answer(engine, pid)) {
        return failure("a replay process could not start; check vm.memfd_noexec and ulimit -v");
    }
    if (engine->channel->result != 0) {
        return failure(
            "cannot confine the replay with seccomp: %s; it needs a kernel with CONFIG_SECCOMP_FILTER",
            strerror((int)-engine->channel->result));
    }
    uint64_t word;
    return stub_process_read(&engine->blank, STUB_START, &word, sizeof word) == sizeof word ||
           failure("process_vm_readv is not permitted here (%s); in a container allow SYS_PTRACE",
                   strerror(errno));
}

bool engine_open(struct engine *engine) {
    *engine = (struct engine){.socket = -1};
    if (!cpu_is_supported()) {
        return false;
    }
    /* If it were ignored, our children could be gone, and their pids reused, before we kill them. */
    struct sigaction on_child;
    if (sigaction(SIGCHLD, NULL, &on_child) == 0 && on_child.sa_handler == SIG_IGN) {
        signal(SIGCHLD, SIG_DFL);
    }
    int memory;
    uint8_t *shared = shared_area_open(&memory);
    engine->channel = (struct replay_channel *)shared;
    bool is_started = shared != NULL && start_blank(engine, memory);
    sys(SYS_close, memory);
    if (!is_started) {
        return false;
    }
    struct replay_channel *channel = engine->channel;
    xstate_layout_of_this_cpu(&engine->layout);
    channel->layout = engine->layout;
    channel->context.xsave_masks[0] = channel->context.xsave_masks[1] = channel->layout.mask;
    uint64_t *empty_table = (uint64_t *)(shared + (BRANCH_TABLE_START - CHANNEL_START));
    for (size_t index = 0; index < BRANCH_TABLE_BYTES / sizeof *empty_table; index++) {
        empty_table[index] = channel->routines.miss;
    }
    engine->translator =
        translator_open(shared + (CODE_CACHE_START - CHANNEL_START), &channel->index, &channel->routines);
    return true;
}

void engine_close(struct engine *engine) {
    /* The whole group goes, with any process that doctored code has started. */
    pid_t group = engine->blank.pid;
    if (group > 0) {
        kill(-group, SIGKILL);
    }
    engine_kill(engine, &engine->blank);
    reap(engine, 0);
    while (group > 0 && waitpid(-group, NULL, 0) > 0) {
    }
    if (engine->translator != NULL) {
        translator_close(engine->translator);
    }
    if (engine->channel != NULL) {
        munmap(engine->channel, SHARED_BYTES);
    }
    sys(SYS_close, engine->socket);
    free(engine->listeners.items);
    free(engine->free_bells.items);
    free(engine->dying.items);
    free(engine->marked_regions.items);
}

void engine_fit_layout(const struct xstate_layout *recorded, struct xstate_layout *layout) {
    for (uint32_t component = 2; component < XSTATE_COMPONENTS; component++) {
        if (!(recorded->mask >> component & 1) || recorded->offset[component] != layout->offset[component] ||
            recorded->length[component] != layout->length[component]) {
            layout->mask &= ~(1UL << component);
            layout->offset[component] = layout->length[component] = 0;
        }
    }
    layout->enabled = recorded->enabled != 0 ? recorded->enabled : layout->enabled;
}
