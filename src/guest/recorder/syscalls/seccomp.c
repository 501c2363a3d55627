#include "guest/recorder/syscalls/seccomp.h"

#include <sys/prctl.h>

#include "guest/recorder/base/arrays.h"
#include "guest/recorder/base/failure.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

#define LOAD_FIELD(field, half)                                                                              \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + (half))
#define IF_EQUAL(value, then, otherwise)                                                                     \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(value), then, otherwise)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define PREFACE_STEPS 20

enum { LOW = 0, HIGH = 4 };

THREAD_PART_STORAGE(filters_of);

static struct array storage;
static size_t stored_bytes;

static const struct sock_filter strict_filter[] = {
    LOAD_FIELD(nr, LOW),       IF_EQUAL(SYS_read, 4, 0),         IF_EQUAL(SYS_write, 3, 0),
    IF_EQUAL(SYS_exit, 2, 0),  IF_EQUAL(SYS_rt_sigreturn, 1, 0), RETURN(SECCOMP_RET_KILL_THREAD),
    RETURN(SECCOMP_RET_ALLOW),
};

static const struct sock_filter *store(const void *bytes, size_t size) {
    if (!array_reserve(&storage, stored_bytes + size)) {
        runtime_fail("it has installed over 4 GiB of seccomp filters");
    }
    stored_bytes += size;
    return memcpy((uint8_t *)storage.items + stored_bytes - size, bytes, size);
}

void seccomp_inherit(const void *steps, uint32_t size) {
    if (size != 0) {
        *filters_of(thread_current()) = (struct thread_filters){store(steps, size), size, false};
    }
}

/* The caller's earlier filters are copied unless they are the last thing stored. */
static void add_filter(const struct sock_filter *steps, uint16_t count) {
    struct thread_filters *filters = filters_of(thread_current());
    if (filters->size == 0 ||
        as_address(filters->steps) + filters->size != as_address(storage.items) + stored_bytes) {
        filters->steps = store(filters->steps, filters->size);
    }
    store(&(struct sock_filter){.k = count}, sizeof *steps);
    store(steps, count * sizeof *steps);
    filters->size += (1U + count) * (uint32_t)sizeof *steps;
}

/* The most severe action wins, and among equals the newest. */
uint32_t seccomp_judge(const struct seccomp_data *data) {
    const struct thread_filters *filters = filters_of(thread_current());
    uint32_t verdict = SECCOMP_RET_ALLOW;
    for (size_t at = 0; at < filters->size / sizeof *filters->steps; at += 1 + filters->steps[at].k) {
        uint32_t found = seccomp_filter_run(&filters->steps[at + 1], data);
        if ((int32_t)(found & SECCOMP_RET_ACTION_FULL) <= (int32_t)(verdict & SECCOMP_RET_ACTION_FULL)) {
            verdict = found;
        }
    }
    return verdict;
}

/* Returns false if the filter cannot be read, for the kernel to refuse in its own way. */
static bool add_preface(struct call *call, struct sock_fprog *program) {
    const struct sock_filter preface[PREFACE_STEPS] = {
        /* Anywhere in the runtime, but for one gate. */
        LOAD_FIELD(instruction_pointer, HIGH),
        IF_EQUAL(RUNTIME_CODE >> 32, 0, 2),
        LOAD_FIELD(instruction_pointer, LOW),
        IF_EQUAL(as_address(entry_syscall_end) + GATE_FILTERED * (uint64_t)GATE_BYTES, 15, 14),
        /* What starts the runtime after an exec, which marks its calls in one of two arguments. */
        LOAD_FIELD(args[0], HIGH),
        IF_EQUAL(RUNTIME_CODE >> 32, 2, 0),
        LOAD_FIELD(args[5], HIGH),
        IF_EQUAL(RUNTIME_CODE >> 32, 0, 11),
        LOAD_FIELD(nr, LOW),
        IF_EQUAL(SYS_socketpair, 8, 0),
        IF_EQUAL(SYS_recvmsg, 7, 0),
        IF_EQUAL(SYS_close, 6, 0),
        IF_EQUAL(SYS_shmat, 5, 0),
        IF_EQUAL(SYS_mmap, 4, 0),
        IF_EQUAL(SYS_munmap, 3, 0),
        IF_EQUAL(SYS_mremap, 2, 0),
        IF_EQUAL(SYS_prctl, 1, 0),
        IF_EQUAL(SYS_rt_sigprocmask, 0, 1),
        RETURN(SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_IMM, 0),
    };
    size_t size = program->len * sizeof *program->filter;
    struct sock_filter *whole = buffers_allocate(call, sizeof preface + size);
    if (whole == NULL || size == 0 || program->len > BPF_MAXINSNS ||
        !user_read(whole + PREFACE_STEPS, as_address(program->filter), size)) {
        return false;
    }
    if (program->len > BPF_MAXINSNS - PREFACE_STEPS) {
        messages_warn(WARNING_REFUSED_SYSCALL, call->number);
    }
    memcpy(whole, preface, sizeof preface);
    *program = (struct sock_fprog){(unsigned short)(program->len + PREFACE_STEPS), whole};
    return true;
}

static void enter_strict_mode(struct call *call) {
    struct sock_fprog program = {COUNT_OF(strict_filter), (struct sock_filter *)strict_filter};
    if (filters_of(thread_current())->size != 0) {
        call->result = -EINVAL;
        return;
    }
    add_preface(call, &program);
    sys(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    call->result = sys(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
    if (call_succeeded(call)) {
        add_filter(strict_filter, COUNT_OF(strict_filter));
        filters_of(thread_current())->is_strict = true;
    }
}

static void install_filter(struct call *call, uint64_t flags) {
    const struct thread *caller = thread_current();
    struct sock_fprog program;
    bool is_read = user_read(&program, call->argument[2], sizeof program) && add_preface(call, &program);
    call->argument[2] = is_read ? as_address(&program) : call->argument[2];
    call_perform(call);
    /* Any other positive result is the id of a thread that could not be given the filter. */
    if (!is_read ||
        !(call->result == 0 || (call->result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER)))) {
        return;
    }
    add_filter(program.filter + PREFACE_STEPS, program.len - PREFACE_STEPS);
    if (flags & SECCOMP_FILTER_FLAG_TSYNC) {
        FOR_EACH_THREAD(thread) {
            if (thread->process == caller->process) {
                *filters_of(thread) = *filters_of(caller);
            }
        }
    }
}

/* For seccomp, and for prctl's PR_SET_SECCOMP. */
void perform_seccomp(struct call *call) {
    bool is_prctl = call->number == SYS_prctl;
    uint32_t operation = (uint32_t)call->argument[is_prctl];
    if (is_prctl ? operation == SECCOMP_MODE_STRICT
                 : (operation | call->argument[1] | call->argument[2]) == SECCOMP_SET_MODE_STRICT) {
        enter_strict_mode(call);
    } else if (operation == (is_prctl ? SECCOMP_MODE_FILTER : SECCOMP_SET_MODE_FILTER)) {
        install_filter(call, is_prctl ? 0 : call->argument[1]);
    } else {
        if (!is_prctl && operation == SECCOMP_GET_NOTIF_SIZES) {
            buffers_declare(call, &call->argument[2], sizeof(struct seccomp_notif_sizes), EXTENT_WHOLE);
        }
        call_perform(call);
    }
}
