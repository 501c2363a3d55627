/* Calls that reach into a process's memory from the side: process_vm_writev, ptrace and /proc/PID/mem. If
 * that process is recorded, the caller joins its group and tells it what changed. */
#include <elf.h>
#include <linux/magic.h>
#include <sys/ptrace.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <unistd.h>

#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/remote.h"

#define PTRACE_LAST_KNOWN PTRACE_LISTEN

void perform_process_vm_writev(struct call *call) {
    uint32_t space = objects_prepare_remote_write((uint32_t)call->argument[0]);
    call_perform(call);
    struct iovec part;
    uint64_t vector = call->argument[3];
    for (int64_t left = call->result; left > 0 && user_read(&part, vector, sizeof part);
         vector += sizeof part) {
        uint64_t size = min_u64(part.iov_len, (uint64_t)left);
        objects_announce_remote_write(space, as_address(part.iov_base), size);
        left -= (int64_t)size;
    }
}

/* Writes the digits backwards from `end`, and returns where they start. */
static char *format_number(char *end, uint64_t number) {
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number != 0);
    return end;
}

uint32_t remote_owner_of_memory_file(uint64_t descriptor, const struct stat *status) {
    static const char directory[] = "/proc/thread-self/fd/";
    struct statfs system;
    if (status->st_mode != (S_IFREG | S_IRUSR | S_IWUSR) || status->st_size != 0 ||
        sys(SYS_fstatfs, descriptor, &system) != 0 || system.f_type != PROC_SUPER_MAGIC) {
        return 0;
    }
    char link[64] = {0};
    char *start = format_number(link + sizeof link - 1, (uint32_t)descriptor) - (sizeof directory - 1);
    memcpy(start, directory, sizeof directory - 1);
    char path[128];
    long length = sys(SYS_readlink, start, path, sizeof path);
    if (length < 4 || memcmp(path + length - 4, "/mem", 4) != 0) {
        return 0;
    }
    uint32_t tid = 0;
    uint32_t scale = 1;
    for (long index = length - 5; index >= 0 && path[index] >= '0' && path[index] <= '9';
         index--, scale *= 10) {
        tid += (uint32_t)(path[index] - '0') * scale;
    }
    return tid;
}

/* A stopped thread of this address space is in the runtime, whose registers would mislead a leak checker. */
static void show_program_registers(uint32_t tid, uint64_t address, uint64_t size) {
    static const uint8_t order[] = {R15, R14, R13, R12, RBP, RBX, R11, R10, R9,
                                    R8,  RAX, RCX, RDX, RSI, RDI, RAX, RIP};
    struct user_regs_struct shown;
    FOR_EACH_THREAD(thread) {
        if (thread->tid == tid && size >= sizeof shown && user_read(&shown, address, sizeof shown)) {
            for (size_t index = 0; index < COUNT_OF(order); index++) {
                ((uint64_t *)&shown)[index] = thread->registers.value[order[index]];
            }
            shown.rsp = thread->registers.value[RSP];
            shown.eflags = thread->registers.value[RFLAGS];
            user_write(address, &shown, sizeof shown);
        }
    }
}

static uint64_t ptrace_output_size(const struct call *call) {
    switch (call->argument[0]) {
    case PTRACE_PEEKTEXT:
    case PTRACE_PEEKDATA:
    case PTRACE_PEEKUSER:
    case PTRACE_GETEVENTMSG:
        return sizeof(uint64_t);
    case PTRACE_GETREGS:
        return sizeof(struct user_regs_struct);
    case PTRACE_GETFPREGS:
        return sizeof(struct user_fpregs_struct);
    case PTRACE_GETSIGINFO:
        return sizeof(siginfo_t);
    case PTRACE_GETREGSET:
    case PTRACE_SETREGSET:
        return sizeof(struct iovec);
    default:
        return 0;
    }
}

void perform_ptrace(struct call *call) {
    uint64_t request = call->argument[0];
    uint32_t tid = (uint32_t)call->argument[1];
    if (request > PTRACE_LAST_KNOWN) {
        call_perform_by_comparison(call);
        return;
    }
    bool pokes = request == PTRACE_POKETEXT || request == PTRACE_POKEDATA;
    uint32_t space = pokes ? objects_prepare_remote_write(tid) : NO_SLOT;
    struct iovec registers = {as_pointer(call->argument[3]),
                              request == PTRACE_GETREGS ? sizeof(struct user_regs_struct) : 0};
    if (request == PTRACE_GETREGSET && user_read(&registers, call->argument[3], sizeof registers)) {
        buffers_declare(call, (uint64_t *)&registers.iov_base, registers.iov_len, EXTENT_WHOLE);
        registers.iov_len = call->argument[2] == NT_PRSTATUS ? registers.iov_len : 0;
    }
    buffers_declare(call, &call->argument[3], ptrace_output_size(call), EXTENT_WHOLE);
    call_perform(call);
    if (call_succeeded(call)) {
        objects_announce_remote_write(space, call->argument[2], sizeof(uint64_t));
        show_program_registers(tid, as_address(registers.iov_base), registers.iov_len);
    }
}
