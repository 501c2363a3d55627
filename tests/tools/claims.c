// Usage: claims kill RECORDER... | claims subject | claims storm
//
// `kill` runs a command that records `claims subject`. It stops one child of the subject after another, each
// at a later point in the runtime: at every syscall, and after every atomic instruction, which is how
// anything is claimed. It checks that another process can work meanwhile and takes nothing from the child,
// and that all which the child held is freed when it is killed.
//
// `storm` kills thousands of children at whatever point they have reached, many before they first run.
#include "support/process.h"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>

#include "core/channel/arena.h"
#include "core/channel/mailbox.h"

// The pipes between the two, as the subject has them.
enum { ROUNDS = 20, GATE, BYSTANDER, REPORTS };

enum holding { HOLDS_TOKEN = 1 << 8, HOLDS_OUTPUT = 1 << 9 }; // and a bit for each stage of a message

static void *map_file(const char *name, int flags) {
    int file = open(name, O_RDWR);
    void *memory = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, flags, file, 0);
    CHECK(memory != MAP_FAILED && close(file) == 0);
    return memory;
}

// Does everything that makes a claim, but for an exec, for which the supervisor needs ptrace itself.
static void make_claims(const char *shared_file) {
    CHECK(munmap(map_file("private", MAP_PRIVATE), PAGE_BYTES) == 0);
    CHECK(write(STDOUT_FILENO, "", 0) == 0);
    pid_t child = fork_checked();
    if (child == 0) {
        _exit(0);
    }
    expect_exit(child, 0);
    CHECK(munmap(map_file(shared_file, MAP_SHARED), PAGE_BYTES) == 0);
}

static void stand_by(void) {
    while (receive_value(BYSTANDER) != 0) {
        make_claims("unshared");
        send_value(REPORTS, 0);
    }
}

static void be_victim(void) {
    receive_value(GATE);
    make_claims("shared");
}

static int subject(void) {
    CHECK(close(create_file("private", PAGE_BYTES)) == 0 && close(create_file("shared", PAGE_BYTES)) == 0 &&
          close(create_file("unshared", PAGE_BYTES)) == 0);
    pid_t bystander = start_child(stand_by);
    send_value(REPORTS, getpid());
    for (int round; (round = receive_value(ROUNDS)) != 0;) {
        pid_t victim = start_child(be_victim);
        void *shared = map_file("shared", MAP_SHARED); // so that the victim joins our group
        send_value(REPORTS, victim);
        wait_for(victim, 0);
        CHECK(munmap(shared, PAGE_BYTES) == 0);
        SAY("round %d", round);
        send_value(REPORTS, 0);
    }
    expect_exit(bystander, 0);
    return 0;
}

static int subject_memory;

static void peek(void *to, uint64_t address, size_t size) {
    CHECK(pread(subject_memory, to, size, (off_t)address) == (ssize_t)size);
}

static uint32_t peek_word(uint64_t address) {
    uint32_t word = 0;
    peek(&word, address, sizeof word);
    return word;
}

#define IN_TABLES(field) (TABLES_START + offsetof(struct tables, field))
#define IN_ARENA(field) (ARENA_START + offsetof(struct arena, field))

static unsigned holdings_of(uint32_t pid) {
    uint32_t holds[MAX_MESSAGES];
    unsigned held = 0;
    peek(holds, MAILBOX_START + offsetof(struct mailbox, holds), sizeof holds);
    for (size_t slot = 0; slot < COUNT(holds); slot++) {
        held |= message_owner(holds[slot]) == pid ? 1U << message_stage(holds[slot]) : 0;
    }
    for (uint32_t group = 0; group < peek_word(IN_TABLES(space_limit)); group++) {
        held |= (peek_word(IN_ARENA(groups[group].token)) & HOLDER_MASK) == pid ? HOLDS_TOKEN : 0;
    }
    return held | ((peek_word(IN_ARENA(output_locks)) & HOLDER_MASK) == pid ? HOLDS_OUTPUT : 0);
}

static unsigned count_spaces(void) {
    unsigned count = 0;
    for (uint32_t slot = 0; slot < peek_word(IN_TABLES(space_limit)); slot++) {
        count += peek_word(IN_TABLES(spaces[slot].group)) != NO_SLOT;
    }
    return count;
}

// Returns false if the victim has ended instead. Its signals are the runtime's, and are passed on, but for
// ticks, which would come between any two steps.
static bool resume(pid_t victim, enum __ptrace_request request) {
    for (long number = 0;;) {
        CHECK(ptrace(request, victim, NULL, number) == 0);
        int status = wait_for(victim, __WALL);
        if (!WIFSTOPPED(status) || (WSTOPSIG(status) & 0x7f) == SIGTRAP) {
            return WIFSTOPPED(status);
        }
        siginfo_t info;
        CHECK(ptrace(PTRACE_GETSIGINFO, victim, NULL, &info) == 0);
        number = info.si_code == SI_TIMER ? 0 : info.si_signo;
    }
}

// Returns false if a syscall, or the program's own code, comes first.
static bool pass_atomic_instruction(pid_t victim) {
    for (;;) {
        struct user_regs_struct registers;
        uint8_t code[4];
        CHECK(ptrace(PTRACE_GETREGS, victim, NULL, &registers) == 0);
        if (registers.rip - RUNTIME_CODE >= RUNTIME_CODE_BYTES) {
            return false;
        }
        peek(code, registers.rip, sizeof code);
        const uint8_t *opcode = code + ((code[0] & 0xf0) == 0x40);
        if (code[0] == 0x0f && code[1] == 0x05) {
            return false;
        }
        CHECK(resume(victim, PTRACE_SINGLESTEP));
        if (code[0] == 0xf0 || ((opcode[0] & 0xfe) == 0x86 && opcode[1] < 0xc0)) {
            return true; // it had a lock prefix, or was an exchange with memory
        }
    }
}

// How often the runtime waits differs from one victim to the next. So a point is counted from
// the last of the calls that every victim makes.
struct point {
    int steady_calls;
    int syscall_stops;
    int atomics;
};

static struct pipe_ends pipes[REPORTS - ROUNDS + 1];
#define PIPE(name) pipes[(name)-ROUNDS]

static struct __ptrace_syscall_info call_of(pid_t victim) {
    struct __ptrace_syscall_info call;
    CHECK(ptrace(PTRACE_GET_SYSCALL_INFO, victim, sizeof call, &call) > 0);
    return call;
}

static bool enters_steady_call(pid_t victim) {
    const uint64_t steady[] = {SYS_openat, SYS_close, SYS_munmap, SYS_write, SYS_clone, SYS_wait4};
    const struct __ptrace_syscall_info call = call_of(victim);
    for (size_t index = 0; call.op == PTRACE_SYSCALL_INFO_ENTRY && index < COUNT(steady); index++) {
        if (call.entry.nr == steady[index] && call.instruction_pointer - RUNTIME_CODE < RUNTIME_CODE_BYTES) {
            return true;
        }
    }
    return false;
}

// Runs a victim to the point, and moves the point on. Returns false if the victim ended before it.
static bool run_to(pid_t victim, struct point *point) {
    CHECK(ptrace(PTRACE_SEIZE, victim, NULL, PTRACE_O_TRACESYSGOOD) == 0);
    CHECK(ptrace(PTRACE_INTERRUPT, victim, NULL, NULL) == 0);
    int status = wait_for(victim, __WALL);
    while (status >> 16 != PTRACE_EVENT_STOP) {
        CHECK(ptrace(PTRACE_CONT, victim, NULL, (long)WSTOPSIG(status)) == 0);
        CHECK(ptrace(PTRACE_INTERRUPT, victim, NULL, NULL) == 0);
        status = wait_for(victim, __WALL);
    }
    send_value(PIPE(GATE).write, 1);
    for (int calls = 0, stops = 0; calls < point->steady_calls || stops < point->syscall_stops;) {
        if (!resume(victim, PTRACE_SYSCALL)) {
            return false;
        }
        bool is_steady = enters_steady_call(victim);
        calls += is_steady;
        stops = is_steady ? 0 : stops + 1;
        if (calls > point->steady_calls) {
            *point = (struct point){calls, 0, 0};
        }
    }
    bool has_more = call_of(victim).op == PTRACE_SYSCALL_INFO_EXIT;
    for (int atomic = 0; has_more && atomic < point->atomics; atomic++) {
        has_more = pass_atomic_instruction(victim);
    }
    point->syscall_stops += !has_more;
    point->atomics = has_more ? point->atomics + 1 : 0;
    return true;
}

static pid_t start_recorder(char **command) {
    for (size_t index = 0; index < COUNT(pipes); index++) {
        pipes[index] = make_pipe();
    }
    pid_t recorder = fork_checked();
    if (recorder == 0) {
        for (int name = ROUNDS; name <= REPORTS; name++) {
            CHECK(dup2(name == REPORTS ? PIPE(name).write : PIPE(name).read, name) == name);
        }
        execv(command[0], command);
        _exit(1);
    }
    return recorder;
}

static int kill_everywhere(char **command) {
    const unsigned locks = HOLDS_TOKEN | HOLDS_OUTPUT;
    pid_t recorder = start_recorder(command);
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", receive_value(PIPE(REPORTS).read));
    CHECK((subject_memory = open(path, O_RDONLY)) >= 0);
    unsigned ever_held = 0;
    struct point point = {0};
    for (int round = 1, is_alive = true; is_alive; round++) {
        send_value(PIPE(ROUNDS).write, round);
        pid_t victim = receive_value(PIPE(REPORTS).read);
        if ((is_alive = run_to(victim, &point))) {
            unsigned held = holdings_of((uint32_t)victim);
            ever_held |= held;
            send_value(PIPE(BYSTANDER).write, 1);
            receive_value(PIPE(REPORTS).read);
            CHECK((holdings_of((uint32_t)victim) & locks) == (held & locks));
            ever_held |= holdings_of((uint32_t)victim); // by now, whatever it asked has been answered
            CHECK(kill(victim, SIGKILL) == 0 && WIFSIGNALED(wait_for(victim, __WALL)));
        }
        receive_value(PIPE(REPORTS).read);
        while (holdings_of((uint32_t)victim) != 0 || count_spaces() != 2) {
            usleep(100);
        }
        // A victim that was killed early has left its gate open.
        for (int value; poll(&(struct pollfd){PIPE(GATE).read, POLLIN, 0}, 1, 0) == 1;) {
            CHECK(read(PIPE(GATE).read, &value, sizeof value) == sizeof value);
        }
    }
    const unsigned wanted = locks | 1U << STAGE_WRITING | 1U << STAGE_EXPECTING | 1U << STAGE_ANSWERED;
    CHECK((ever_held & wanted) == wanted);
    send_value(PIPE(BYSTANDER).write, 0);
    send_value(PIPE(ROUNDS).write, 0);
    expect_exit(recorder, 0);
    return 0;
}

static void fail_to_exec(void) {
    for (;;) {
        CHECK(munmap(map_file("text", MAP_PRIVATE), PAGE_BYTES) == 0);
        execl("./text", "text", NULL);
    }
}

static void wait_for_ever(void) {
    for (;;) {
        pause();
    }
}

static void say_last_words(void) {
    SAY("the last child has %d", random_value());
}

static int storm(void) {
    CHECK(close(create_file("text", PAGE_BYTES)) == 0);
    for (unsigned round = 0; round < 2 * MAX_MESSAGES; round++) {
        pid_t child = start_child(fail_to_exec);
        usleep(1000 + round * 3);
        kill_child(child, SIGKILL);
        CHECK(posix_spawnp(&child, "sleep", NULL, NULL, (char *[]){"sleep", "600", NULL}, environ) == 0);
        usleep(round * 4);
        kill_child(child, SIGKILL);
    }
    for (int round = 0; round < MAX_SPACES + 100; round++) {
        kill_child(start_child(wait_for_ever), SIGKILL);
    }
    expect_exit(start_child(say_last_words), 0);
    return 0;
}

int main(int count, char **words) {
    CHECK(count > 1);
    if (strcmp(words[1], "kill") == 0) {
        return kill_everywhere(words + 2);
    }
    return strcmp(words[1], "subject") == 0 ? subject() : storm();
}
