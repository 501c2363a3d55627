/* A program's own seccomp filters. Each gets a preface that lets the recorder's own calls through, which it
 * knows by where they are made. The filter does not see the few calls that the runtime serves without the
 * kernel. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

#define LOAD_FIELD(field, half)                                                                              \
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field) + (half))
#define IF_EQUAL(value, then, otherwise)                                                                     \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(value), then, otherwise)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

enum { LOW = 0, HIGH = 4 };

static const struct sock_filter strict_filter[] = {
    LOAD_FIELD(nr, LOW),      IF_EQUAL(SYS_read, 3, 0),        IF_EQUAL(SYS_write, 2, 0),
    IF_EQUAL(SYS_exit, 1, 0), RETURN(SECCOMP_RET_KILL_THREAD), RETURN(SECCOMP_RET_ALLOW),
};

/* Returns false if the filter cannot be read, for the kernel to refuse in its own way. */
static bool add_preface(struct call *call, struct sock_fprog *program) {
    const struct sock_filter preface[] = {
        /* The bootstrap, after an exec. */
        LOAD_FIELD(nr, LOW),
        IF_EQUAL(SYS_shmat, 0, 2),
        LOAD_FIELD(args[1], HIGH),
        IF_EQUAL(RUNTIME_CODE >> 32, 5, 0),
        /* Anywhere in the runtime, but for the two places where it makes the program's calls. */
        LOAD_FIELD(instruction_pointer, HIGH),
        IF_EQUAL(RUNTIME_CODE >> 32, 0, 4),
        LOAD_FIELD(instruction_pointer, LOW),
        IF_EQUAL(as_address(entry_syscall_end), 2, 0),
        IF_EQUAL(as_address(entry_clone_end), 1, 0),
        RETURN(SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_LD | BPF_IMM, 0),
    };
    size_t size = program->len * sizeof *program->filter;
    struct sock_filter *whole = buffers_allocate(call, sizeof preface + size);
    if (whole == NULL || size == 0 || program->len > BPF_MAXINSNS ||
        !user_read(whole + COUNT_OF(preface), as_address(program->filter), size)) {
        return false;
    }
    memcpy(whole, preface, sizeof preface);
    *program = (struct sock_fprog){(unsigned short)(program->len + COUNT_OF(preface)), whole};
    return true;
}

static void install_strict_filter(struct call *call) {
    struct sock_fprog program = {COUNT_OF(strict_filter), (struct sock_filter *)strict_filter};
    add_preface(call, &program);
    sys(SYS_prctl, PR_SET_NO_NEW_PRIVS, 1);
    call->result = sys(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
}

/* For seccomp, and for prctl's PR_SET_SECCOMP. */
void perform_seccomp(struct call *call) {
    bool is_prctl = call->number == SYS_prctl;
    uint32_t operation = (uint32_t)call->argument[is_prctl];
    struct sock_fprog program;
    if (is_prctl ? operation == SECCOMP_MODE_STRICT
                 : (operation | call->argument[1] | call->argument[2]) == SECCOMP_SET_MODE_STRICT) {
        install_strict_filter(call);
        return;
    }
    if (operation == (is_prctl ? SECCOMP_MODE_FILTER : SECCOMP_SET_MODE_FILTER)) {
        if (user_read(&program, call->argument[2], sizeof program) && add_preface(call, &program)) {
            call->argument[2] = as_address(&program);
        }
    } else if (!is_prctl && operation == SECCOMP_GET_NOTIF_SIZES) {
        buffers_declare(call, &call->argument[2], sizeof(struct seccomp_notif_sizes), EXTENT_WHOLE);
    }
    call_perform(call);
}
