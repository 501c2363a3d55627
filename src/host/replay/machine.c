#include "host/replay/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/process/cpu.h"
#include "host/process/images.h"

#define POLL_INTERVAL (5 * MILLISECOND)
#define MEMFD_EXECUTABLE 0x10U
#define IMAGE_DESCRIPTOR (STUB_SOCKET_DESCRIPTOR + 1)
#define FIRST_SPARE_DESCRIPTOR 10

bool machine_misbehaved(void) {
    return failure(
        "the replayed code has interfered with Reprise's own memory, so the trace is damaged or doctored");
}

/* Fails if the machine has died. */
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

bool machine_command(struct engine *engine, const struct machine *machine, enum stub_command command) {
    struct replay_channel *channel = engine->channel;
    channel->command = command;
    channel->listener = machine->bell;
    channel->controller_core = channel_core();
    channel_ring(&channel->bells[machine->bell]);
    if (engine->chore != NULL) {
        engine->chore(engine->chore_context);
        engine->chore = NULL;
    }
    return await_answer(engine, machine->pid);
}

static int64_t call(struct engine *engine, const struct machine *machine, enum stub_command command,
                    const uint64_t arguments[7]) {
    memcpy(engine->channel->arguments, arguments, sizeof engine->channel->arguments);
    return machine_command(engine, machine, command) ? CHANNEL_READ_ONCE(engine->channel->result) : -ESRCH;
}

int64_t machine_syscall(struct engine *engine, const struct machine *machine, const uint64_t arguments[7]) {
    return call(engine, machine, COMMAND_SYSCALL, arguments);
}

int64_t machine_map_file(struct engine *engine, const struct machine *machine, const uint64_t arguments[7],
                         int descriptor) {
    struct iovec data = {"", 1};
    struct {
        struct cmsghdr header;
        int descriptor;
    } control = {{CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS}, descriptor};
    const struct msghdr message = {
        .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
    return sendmsg(engine->socket, &message, MSG_NOSIGNAL) < 0
               ? -errno
               : call(engine, machine, COMMAND_MAP_FILE, arguments);
}

size_t machine_read(const struct machine *machine, uint64_t address, void *bytes, size_t size) {
    ssize_t done = process_vm_readv(machine->pid, &(struct iovec){bytes, size}, 1,
                                    &(struct iovec){as_pointer(address), size}, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

size_t machine_write(const struct machine *machine, uint64_t address, const void *bytes, size_t size) {
    ssize_t done = process_vm_writev(machine->pid, &(struct iovec){(void *)bytes, size}, 1,
                                     &(struct iovec){as_pointer(address), size}, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

/* A bell is free once its machine is known to be dead. */
static void reap(struct engine *engine, int flags) {
    for (size_t index = engine->dying.count; index-- > 0;) {
        struct dying_machine dying = engine->dying.items[index];
        if (waitpid(dying.pid, NULL, flags) != 0) {
            engine->listeners.items[dying.bell] = 0;
            VECTOR_PUSH(&engine->free_bells, dying.bell);
            VECTOR_REMOVE(&engine->dying, index);
        }
    }
}

/* The pid is a machine's word, and we are going to write to that process's memory and to kill it. */
static bool is_new_machine(const struct engine *engine, int64_t pid) {
    VECTOR_EACH(known, &engine->listeners) {
        if (*known == pid) {
            return false;
        }
    }
    return pid <= INT32_MAX && getpgid((pid_t)pid) == engine->blank.pid;
}

bool machine_fork(struct engine *engine, const struct machine *original, struct machine *copy) {
    *copy = (struct machine){0};
    reap(engine, WNOHANG);
    if (engine->free_bells.count == 0 && engine->listeners.count == MAX_MACHINES) {
        return failure("the replay needs more than %d processes at once", MAX_MACHINES);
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
    if (pid <= 0 || !is_new_machine(engine, pid)) {
        return machine_misbehaved();
    }
    engine->free_bells.count--;
    engine->listeners.items[bell] = (pid_t)pid;
    *copy = *original;
    copy->pid = (pid_t)pid;
    copy->bell = bell;
    VECTOR_UNSHARE(&copy->regions);
    return true;
}

void machine_destroy(struct engine *engine, struct machine *machine) {
    if (machine->pid > 0) {
        kill(machine->pid, SIGKILL);
        VECTOR_PUSH(&engine->dying, (struct dying_machine){machine->pid, machine->bell});
    }
    free(machine->regions.items);
    *machine = (struct machine){0};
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

static int create_memory_file(const char *name) {
    int descriptor = memfd_create(name, MFD_CLOEXEC | MEMFD_EXECUTABLE);
    return descriptor >= 0 ? descriptor : memfd_create(name, MFD_CLOEXEC);
}

static bool start_blank(struct engine *engine, int memory) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        return failure("cannot make a socket: %s", strerror(errno));
    }
    engine->socket = sockets[0];
    int image = create_memory_file("reprise-stub");
    pid_t pid = image >= 0 && io_write_all(image, stub_image, IMAGE_BYTES(stub_image)) ? fork() : -1;
    if (pid == 0) {
        become_stub(image, memory, sockets[1]);
    }
    int error = errno;
    sys(SYS_close, image);
    close(sockets[1]);
    if (pid < 0) {
        return failure("cannot start a replay process: %s", strerror(error));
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
    return machine_read(&engine->blank, STUB_START, &word, sizeof word) == sizeof word ||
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
    int memory = create_memory_file("reprise-channel");
    uint8_t *shared = memory < 0 || ftruncate(memory, SHARED_BYTES) != 0
                          ? MAP_FAILED
                          : mmap(NULL, SHARED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, memory, 0);
    engine->channel = shared == MAP_FAILED ? NULL : (struct replay_channel *)shared;
    bool is_started = engine->channel != NULL
                          ? start_blank(engine, memory)
                          : failure("cannot map the code cache: %s; check ulimit -v and -f", strerror(errno));
    sys(SYS_close, memory);
    if (!is_started) {
        return false;
    }
    struct replay_channel *channel = engine->channel;
    xstate_layout_of_this_cpu(&engine->layout);
    channel->layout = engine->layout;
    channel->context.xsave_mask = channel->layout.mask;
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
    machine_destroy(engine, &engine->blank);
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
