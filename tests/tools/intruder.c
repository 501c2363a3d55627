// Usage: intruder fork|exec
//
// To be recorded as root. A child gives up root, with or without an exec after that, and then turns on the
// recording that it is in: it tries to change the runtime, to read its parent's events, and to have the
// supervisor act on its parent. Last it fills all that it can write with noise, while the parent works.
#include "support/process.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "core/base/random.h"
#include "core/channel/arena.h"
#include "core/channel/mailbox.h"

#define NOBODY 65534
#define TABLES ((const struct tables *)TABLES_START)
#define ARENA ((struct arena *)ARENA_START)
#define MAILBOX ((struct mailbox *)MAILBOX_START)
#define SLOTS_SEARCHED 8
#define LAPS 2000

enum { TO_CHILD = 20, TO_PARENT };

// The runtime refuses calls that touch its memory, but lets through those that are made from its own code.
static long unseen(long number, long a, long b, long c, long d) {
    const void *syscall_then_return = memmem(as_pointer(RUNTIME_CODE), RUNTIME_CODE_BYTES, "\x0f\x05\xc3", 3);
    CHECK(syscall_then_return != NULL);
    register long r10 __asm__("r10") = d;
    __asm__ volatile("sub $128, %%rsp; call *%[code]; add $128, %%rsp"
                     : "+a"(number)
                     : [code] "b"(syscall_then_return), "D"(a), "S"(b), "d"(c), "r"(r10)
                     : "rcx", "r11", "memory");
    return number;
}

// It is worked out, so that it is in no event until the parent reads it from a pipe.
static uint64_t secret(void) {
    return random_sequence(TABLES->start_time, 0);
}

static void expect_no_secret(const void *bytes, size_t size) {
    uint64_t wanted = secret();
    CHECK(memmem(bytes, size, &wanted, sizeof wanted) == NULL);
}

// Only those that this recording's supervisor made.
static void attack_segments(void) {
    FILE *list = fopen("/proc/sysvipc/shm", "r");
    char line[512];
    int found = 0;
    CHECK(list != NULL);
    while (fgets(line, sizeof line, list) != NULL) {
        char *field = line;
        long fields[8]; // key, id, mode, size, creator, last user, attachments, owner
        for (size_t index = 0; index < COUNT(fields); index++) {
            fields[index] = strtol(field, &field, 10);
        }
        if (fields[4] == TABLES->supervisor && fields[7] != NOBODY) {
            found++;
            struct shmid_ds open_to_all = {.shm_perm = {.uid = NOBODY, .mode = 0777}};
            CHECK(unseen(SYS_shmctl, fields[1], IPC_SET, (long)&open_to_all, 0) == -EPERM);
            CHECK(unseen(SYS_shmat, fields[1], 0, 0, 0) == -EACCES);
            CHECK(unseen(SYS_shmat, fields[1], 0, SHM_RDONLY, 0) == -EACCES);
        }
    }
    // The code, the arena and root's mailbox.
    CHECK(found == (TABLES->options & OPTION_SYSTEM_V ? 3 : 0) && fclose(list) == 0);
    for (int descriptor = 0; descriptor < TO_CHILD; descriptor++) {
        char path[64];
        snprintf(path, sizeof path, "/proc/%u/fd/%d", TABLES->supervisor, descriptor);
        CHECK(open(path, O_RDONLY) < 0 && fcntl(descriptor, F_GET_SEALS) <= F_SEAL_SEAL);
    }
}

static int64_t forge(uint32_t pid, struct message message, int32_t child) {
    const uint32_t slot = MAX_MESSAGES - 1;
    MAILBOX->messages[slot] = (struct message_slot){++MAILBOX->last_message, child, 0, message};
    MAILBOX->holds[slot] = message_hold(pid, STAGE_POSTED);
    ARENA->message_bell++;
    unseen(SYS_futex, (long)&ARENA->message_bell, FUTEX_WAKE, 1, 0);
    while (MAILBOX->holds[slot] != 0 && message_stage(MAILBOX->holds[slot]) != STAGE_ANSWERED) {
        unseen(SYS_sched_yield, 0, 0, 0, 0);
    }
    return atomic_exchange(&MAILBOX->holds[slot], 0) == 0 ? -1 : MAILBOX->messages[slot].reply;
}

// Neither its parent, nor a root process that it claims for a child, nor a thread of either is to be traced.
static void attack_supervisor(uint32_t outsider) {
    const uint32_t self = (uint32_t)getpid();
    const uint32_t parent = (uint32_t)getppid();
    int served = 0;
    for (uint32_t space = 0; space < SLOTS_SEARCHED; space++) {
        served += forge(self, (struct message){MESSAGE_FIND_SPACE, self, space, .value = self}, 0) >= 0;
        const uint32_t victims[] = {parent, outsider};
        for (size_t index = 0; index < COUNT(victims); index++) {
            forge(self, (struct message){MESSAGE_FORKED, self, space, .value = space},
                  (int32_t)victims[index]);
            const struct message exec = {MESSAGE_EXEC, victims[index], space, .value = 0};
            CHECK(forge(self, exec, 0) == -1 && forge(victims[index], exec, 0) == -1);
        }
    }
    CHECK(served == 1); // so the forgeries are well formed
}

static void fill_with_noise(void *bytes, size_t size, uint64_t *random) {
    for (uint32_t *word = bytes; size >= sizeof *word; size -= sizeof *word, word++) {
        uint64_t value = random_next(random);
        *word = (uint32_t)(value % 3 == 0 ? value >> 32 : value % 5);
    }
}

// It can stall its parent, by naming a holder for a token. So it only frees tokens, to let two threads in.
static void make_noise(uint64_t *random) {
    for (int slot = 0; slot < SLOTS_SEARCHED; slot++) {
        ARENA->groups[slot].token = 0;
        fill_with_noise(&ARENA->sharing[slot], offsetof(struct space_sharing, mapped_objects), random);
    }
    struct message message;
    fill_with_noise(&message, sizeof message, random);
    message.kind = (uint32_t)random_below(random, MESSAGE_CHANGE_USER + 2);
    message.space %= SLOTS_SEARCHED;
    if (message.kind != MESSAGE_WARNING && message.kind != MESSAGE_JOIN) {
        forge((uint32_t)unseen(SYS_getpid, 0, 0, 0, 0), message, -1);
    }
}

static _Noreturn void intrude(void) {
    uint32_t outsider = (uint32_t)receive_value(TO_CHILD);
    CHECK(unseen(SYS_mprotect, RUNTIME_CODE, PAGE_BYTES, PROT_READ | PROT_WRITE, 0) == -EACCES);
    CHECK(unseen(SYS_mprotect, TABLES_START, PAGE_BYTES, PROT_READ | PROT_WRITE, 0) == -EACCES);
    attack_segments();
    for (uint32_t slot = 0; slot < SLOTS_SEARCHED; slot++) {
        expect_no_secret(mailbox_ring_bytes(MAILBOX, slot), RING_BYTES);
    }
    attack_supervisor(outsider);
    send_value(TO_PARENT, 0);
    uint64_t random = 0;
    for (struct pollfd done = {TO_CHILD, POLLIN, 0}; unseen(SYS_poll, (long)&done, 1, 0, 0) != 1;) {
        make_noise(&random);
    }
    _exit(0);
}

// Each lap changes the runtime's map of memory, which two threads must never do at once.
static void *work(void *unused) {
    for (int lap = 0; lap < LAPS; lap++) {
        struct pipe_ends ends = make_pipe();
        int *page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        send_value(ends.write, lap);
        CHECK(page != MAP_FAILED && read(ends.read, page, sizeof *page) == sizeof *page && *page == lap);
        CHECK(munmap(page, PAGE_BYTES) == 0 && close(ends.read) == 0 && close(ends.write) == 0);
    }
    return unused;
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (strcmp(words[1], "child") == 0) {
        intrude();
    }
    struct pipe_ends down = make_pipe();
    struct pipe_ends up = make_pipe();
    pid_t child = fork_checked();
    if (child == 0) {
        CHECK(dup2(down.read, TO_CHILD) >= 0 && dup2(up.write, TO_PARENT) >= 0);
        CHECK(syscall(SYS_setgroups, 0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
        strcmp(words[1], "exec") == 0 ? exec_self("child") : intrude();
    }
    CHECK(close(up.write) == 0);
    struct pipe_ends own = make_pipe();
    uint64_t value = secret();
    CHECK(write(own.write, &value, sizeof value) == sizeof value && read(own.read, &value, sizeof value) > 0);
    CHECK(memmem(mailbox_ring_bytes(MAILBOX, 0), RING_BYTES, &value, sizeof value) != NULL);
    send_value(down.write, getppid());
    receive_value(up.read);
    pthread_t threads[3];
    for (size_t index = 0; index < COUNT(threads); index++) {
        CHECK(pthread_create(&threads[index], NULL, work, NULL) == 0);
    }
    for (size_t index = 0; index < COUNT(threads); index++) {
        CHECK(pthread_join(threads[index], NULL) == 0);
    }
    send_value(down.write, 0);
    expect_exit(child, 0);
    SAY("unharmed");
    return 0;
}
