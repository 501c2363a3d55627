#include "host/record/tracing/registers.h"

#include <errno.h>
#include <linux/audit.h>
#include <sys/ptrace.h>

#include "host/base/io.h"

#define PLACE(field) offsetof(struct user_regs_struct, field)

enum syscall_operation { OPERATION_NONE, OPERATION_ENTRY, OPERATION_EXIT, OPERATION_SECCOMP };

/* Those up to the flags. The bases, like the vector registers, are the program's all along. */
static const uint8_t places[RFLAGS + 1] = {PLACE(rax), PLACE(rcx), PLACE(rdx),   PLACE(rbx), PLACE(rsp),
                                           PLACE(rbp), PLACE(rsi), PLACE(rdi),   PLACE(r8),  PLACE(r9),
                                           PLACE(r10), PLACE(r11), PLACE(r12),   PLACE(r13), PLACE(r14),
                                           PLACE(r15), PLACE(rip), PLACE(eflags)};

static const uint8_t argument_places[6] = {PLACE(rdi), PLACE(rsi), PLACE(rdx),
                                           PLACE(r10), PLACE(r8),  PLACE(r9)};

static void show(struct tracee *tracee, const struct registers *registers) {
    tracee->registers = tracee->real_registers;
    for (size_t index = 0; index < COUNT_OF(places); index++) {
        memcpy((uint8_t *)&tracee->registers + places[index], &registers->value[index], sizeof(uint64_t));
    }
}

/* The kernel reports these events before the call has its result. */
static bool hides_result(const struct tracee_report *report) {
    return report->kind == REPORT_EVENT && report->event != PTRACE_EVENT_SECCOMP;
}

void registers_take_from_report(struct tracee *tracee) {
    show(tracee, &tracee->report.registers);
    tracee->registers.orig_rax = (uint64_t)tracee->report.syscall;
    if (hides_result(&tracee->report)) {
        tracee->registers.rax = (uint64_t)-ENOSYS;
    }
}

void registers_give_to_report(struct tracee *tracee) {
    struct tracee_report *report = &tracee->report;
    for (size_t index = hides_result(report) ? RAX + 1 : RAX; index < COUNT_OF(places); index++) {
        report->registers.value[index] = load_u64((uint8_t *)&tracee->registers + places[index]);
    }
    report->syscall = (int64_t)tracee->registers.orig_rax;
}

void registers_take_from_runtime(struct tracee *tracee) {
    const struct user_regs_struct *real = &tracee->real_registers;
    struct registers registers;
    tracee->registers = *real;
    if (real->rip - RUNTIME_CODE < RUNTIME_CODE_BYTES && real->rsp >= THREADS_START &&
        real->rsp < RESERVED_END &&
        io_read_at(tracee->memory, &registers, sizeof registers,
                   align_down(real->rsp, THREAD_SLOT_BYTES) + THREAD_IN_SLOT)) {
        if ((int64_t)real->orig_rax != NOT_IN_SYSCALL && registers.value[RAX] == real->orig_rax) {
            registers_complete_syscall(&registers, (int64_t)real->rax);
        }
        show(tracee, &registers);
    }
}

/* The thread has the program's registers for a moment, so that it is the kernel that judges the request. */
int64_t registers_request(struct tracee *tracee, uint64_t request, uint64_t address, uint64_t data) {
    pid_t tid = tracee->name.tid;
    struct user_regs_struct *real = &tracee->real_registers;
    if (ptrace(PTRACE_SETREGS, tid, NULL, &tracee->registers) != 0) {
        return -errno;
    }
    int64_t result = sys(SYS_ptrace, request, tid, address, data);
    ptrace(PTRACE_GETREGS, tid, NULL, &tracee->registers);
    real->fs_base = tracee->registers.fs_base;
    real->gs_base = tracee->registers.gs_base;
    ptrace(PTRACE_SETREGS, tid, NULL, real);
    return result;
}

static enum syscall_operation operation_of(const struct tracee *tracee) {
    if (tracee->status >> 8 == SYSCALL_STOP) {
        return tracee->report.kind == REPORT_SYSCALL_ENTRY ? OPERATION_ENTRY : OPERATION_EXIT;
    }
    return tracee->status >> 16 == PTRACE_EVENT_SECCOMP ? OPERATION_SECCOMP : OPERATION_NONE;
}

size_t registers_describe_syscall(const struct tracee *tracee, struct syscall_info *info) {
    const struct user_regs_struct *registers = &tracee->registers;
    memset(info, 0, sizeof *info);
    info->operation = operation_of(tracee);
    info->architecture = AUDIT_ARCH_X86_64;
    info->instruction_pointer = registers->rip;
    info->stack_pointer = registers->rsp;
    if (info->operation == OPERATION_NONE) {
        return offsetof(struct syscall_info, entry);
    }
    if (info->operation == OPERATION_EXIT) {
        info->exit.result = (int64_t)registers->rax;
        info->exit.is_error = sys_failed(info->exit.result);
        return offsetof(struct syscall_info, exit.is_error) + sizeof info->exit.is_error;
    }
    info->entry.number = (uint64_t)(int32_t)registers->orig_rax;
    for (size_t index = 0; index < COUNT_OF(argument_places); index++) {
        info->entry.arguments[index] = load_u64((const uint8_t *)registers + argument_places[index]);
    }
    if (info->operation == OPERATION_ENTRY) {
        return offsetof(struct syscall_info, entry.filter_data);
    }
    info->entry.filter_data = (uint32_t)tracee->report.event_message;
    return offsetof(struct syscall_info, entry.filter_data) + sizeof info->entry.filter_data;
}

int64_t registers_change_syscall(struct tracee *tracee, const struct syscall_info *info) {
    struct user_regs_struct *registers = &tracee->registers;
    if (info->flags != 0 || info->reserved != 0 || info->operation != operation_of(tracee) ||
        info->operation == OPERATION_NONE) {
        return -EINVAL;
    }
    if (info->operation == OPERATION_EXIT) {
        registers->rax = (uint64_t)info->exit.result;
        return 0;
    }
    if (info->entry.number != (uint64_t)(int32_t)info->entry.number) {
        return -ERANGE;
    }
    registers->orig_rax = info->entry.number;
    for (size_t index = 0; index < COUNT_OF(argument_places) && info->entry.number != UINT64_MAX; index++) {
        memcpy((uint8_t *)registers + argument_places[index], &info->entry.arguments[index],
               sizeof(uint64_t));
    }
    return 0;
}
