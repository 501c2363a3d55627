// A tracer reads and writes its child's registers and code, steps it, and sets its debug registers.
#include "support/tracing.h"

#include <asm/prctl.h>
#include <elf.h>
#include <sys/uio.h>

#define DEBUG_REGISTER(number) offsetof(struct user, u_debugreg[number])

static long value;
static volatile long watched;

static void exchange_registers(void) {
    long general = 1;
    double vector = 2;
    long through_segment;
    __asm__ volatile("movq %1, %%xmm3; int3; movq %%xmm3, %1; mov %%gs:0, %2"
                     : "+b"(general), "+m"(vector), "=r"(through_segment)
                     :
                     : "xmm3");
    CHECK(general == value && vector == (double)value && through_segment == value);
    SAY("%ld %f", general, vector);
}

static void change_registers(void) {
    pid_t child = start_tracee(exchange_registers, 0);
    RUN_TO_STOP(PTRACE_CONT, child, SIGTRAP);
    struct user_regs_struct registers;
    struct iovec part = {&registers, sizeof registers + 8};
    TRACE(PTRACE_GETREGSET, child, NT_PRSTATUS, &part);
    CHECK(part.iov_len == sizeof registers && registers.rbx == 1 && (long)registers.orig_rax == -1);
    CHECK(ptrace(PTRACE_PEEKUSER, child, offsetof(struct user, regs.rip), 0) == (long)registers.rip);
    registers.rbx = (unsigned long)value;
    TRACE(PTRACE_SETREGS, child, 0, &registers);
    TRACE(PTRACE_ARCH_PRCTL, child, &value, ARCH_SET_GS);
    CHECK(registers_of(child).gs_base == (uintptr_t)&value);
    CHECK_FAILS(ptrace(PTRACE_POKEUSER, child, offsetof(struct user, regs.cs), 0), EIO);
    CHECK_FAILS(ptrace(PTRACE_GETREGS, child, 0, 8), EFAULT);
    struct user_fpregs_struct vectors;
    TRACE(PTRACE_GETFPREGS, child, 0, &vectors);
    CHECK(vectors.xmm_space[12] == 0 && vectors.xmm_space[13] == 0x40000000); // 2.0
    memcpy(&vectors.xmm_space[12], &(double){(double)value}, sizeof(double));
    TRACE(PTRACE_SETFPREGS, child, 0, &vectors);
    finish_tracee(child);
}

// The number comes from an instruction that the recorder would put a jump on.
long ask_parent(void);
extern const char ask_parent_syscall[];
__asm__(".text; .type ask_parent, @function; ask_parent: .cfi_startproc; mov $110, %eax;"
        "ask_parent_syscall: syscall; ret; .cfi_endproc; .size ask_parent, . - ask_parent");

static void note_signal(int number) {
    watched = number;
}

static void ask_often(void) {
    for (int i = 0; i < 10; i++) {
        CHECK(ask_parent() == getppid());
    }
    SAY("%ld", watched);
}

static void step_to(pid_t child, const char *address, int code) {
    RUN_TO_STOP(PTRACE_SINGLESTEP, child, SIGTRAP);
    struct user_regs_struct registers = registers_of(child);
    CHECK(registers.rip == (uintptr_t)address && !(registers.eflags & 0x100) &&
          signal_of(child).si_code == code);
}

static void break_and_step(void) {
    long original;
    memcpy(&original, (const void *)ask_parent, sizeof original);
    signal(SIGUSR1, note_signal);
    for (int i = 0; i < 10; i++) {
        ask_parent();
    }
    pid_t child = start_tracee(ask_often, 0);
    CHECK(ptrace(PTRACE_PEEKTEXT, child, ask_parent, 0) == original);
    for (int i = 0; i < 10; i++) {
        TRACE(PTRACE_POKETEXT, child, ask_parent, (original & ~0xffL) | 0xcc);
        RUN_TO_STOP(PTRACE_CONT, child, SIGTRAP);
        CHECK(registers_of(child).rip == (uintptr_t)ask_parent + 1);
        TRACE(PTRACE_POKETEXT, child, ask_parent, original);
        SET_REGISTER(child, rip, ask_parent);
        step_to(child, ask_parent_syscall, TRAP_TRACE);
        step_to(child, ask_parent_syscall + 2, TRAP_BRKPT);
    }
    TRACE(PTRACE_SINGLESTEP, child, 0, SIGUSR1);
    EXPECT_STOP(child, SIGTRAP);
    CHECK(registers_of(child).rip == (uintptr_t)note_signal);
    for (int i = 0; i < 100; i++) {
        RUN_TO_STOP(PTRACE_SINGLESTEP, child, SIGTRAP);
    }
    finish_tracee(child);
}

static void write_watched(void) {
    CHECK(syscall(SYS_getrandom, &watched, sizeof watched, 0) == sizeof watched);
    for (int i = 0; i < 3; i++) {
        watched = value + i;
        ask_parent();
    }
}

static void use_debug_registers(void) {
    const long write_of_eight_bytes = 1 | 1 << 16 | 2 << 18;
    const long second_instruction = 1 << 2;
    pid_t child = start_tracee(write_watched, 0);
    TRACE(PTRACE_POKEUSER, child, DEBUG_REGISTER(0), &watched);
    TRACE(PTRACE_POKEUSER, child, DEBUG_REGISTER(1), ask_parent);
    TRACE(PTRACE_POKEUSER, child, DEBUG_REGISTER(7), write_of_eight_bytes | second_instruction);
    for (int i = 0; i < 3; i++) {
        RUN_TO_STOP(PTRACE_CONT, child, SIGTRAP);
        CHECK(signal_of(child).si_code == TRAP_HWBKPT &&
              ptrace(PTRACE_PEEKDATA, child, &watched, 0) == value + i);
        CHECK((ptrace(PTRACE_PEEKUSER, child, DEBUG_REGISTER(6), 0) & 0xf) == 1);
        RUN_TO_STOP(PTRACE_CONT, child, SIGTRAP);
        CHECK(registers_of(child).rip == (uintptr_t)ask_parent);
    }
    finish_tracee(child);
}

int main(void) {
    value = random_value();
    change_registers();
    break_and_step();
    use_debug_registers();
}
