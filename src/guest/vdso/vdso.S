/* What a recorded program has in place of the kernel's vDSO, which reads clocks without a syscall. */
#include <asm/unistd.h>

#include "core/base/asm.h"
#include "core/channel/layout.h"

#define SHM_RDONLY 010000
#define SHM_EXEC 0100000
#define SIG_SETMASK 2

.macro by_syscall name, number
    .globl __vdso_\name
    .weak \name
    .type __vdso_\name, @function
    .type \name, @function
    .p2align 4
__vdso_\name:
\name:
    .cfi_startproc
    mov $\number, %eax
    syscall
    ret
    .cfi_endproc
    .size __vdso_\name, . - __vdso_\name
    .size \name, . - \name
.endm

    .text
    by_syscall clock_gettime, __NR_clock_gettime
    by_syscall clock_getres, __NR_clock_getres
    by_syscall gettimeofday, __NR_gettimeofday
    by_syscall time, __NR_time
    by_syscall getcpu, __NR_getcpu

/* The first code that a new image runs, with every signal blocked. rdi is the segment that holds the runtime,
 * and rbx and r14 are for that. If it cannot start, the program runs unrecorded from r13, with signal mask r12. */
FUNCTION(bootstrap)
    movabs $RUNTIME_CODE, %rsi
    mov $(SHM_RDONLY | SHM_EXEC), %edx
    mov $__NR_shmat, %eax
    syscall
    cmp %rax, %rsi
    jne 2f
    lea 1f(%rip), %r15
    jmp *%rax
1:  movabs $RESERVED_START, %rdi
    movabs $RESERVED_BYTES, %rsi
    mov $__NR_munmap, %eax
    syscall
2:  push %r12
    mov $SIG_SETMASK, %edi
    mov %rsp, %rsi
    xor %edx, %edx
    mov $8, %r10d
    mov $__NR_rt_sigprocmask, %eax
    syscall
    pop %rax
    jmp *%r13

NO_EXECUTABLE_STACK
