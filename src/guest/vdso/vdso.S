/* What a recorded program has in place of the kernel's vDSO, which reads clocks without a syscall. */
#include <asm/unistd.h>
#include <linux/mman.h>

#include "core/base/asm.h"
#include "core/channel/layout.h"

#define SHM_RDONLY 010000
#define SHM_EXEC 0100000
#define SIG_SETMASK 2
#define AF_UNIX 1
#define SOCK_DGRAM 2
#define MSG_DONTWAIT 0x40

/* In a struct msghdr, and in a control message that holds one descriptor. */
#define MESSAGE_CONTROL 32
#define MESSAGE_CONTROL_BYTES 40
#define MESSAGE_BYTES 56
#define RIGHTS_DESCRIPTOR 16
#define RIGHTS_BYTES 24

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

.macro system number
    mov $\number, %eax
    syscall
.endm

/* A seccomp filter of the program's lets through a call that has this in its first or last argument. */
.macro mark register
    movabs $RESERVED_START, \register
.endm

/* The first code that a new image runs, with every signal blocked. edi is the segment that holds the runtime,
 * and rbx and r14 are for that. If it cannot start, the program runs unrecorded from r13, with signal mask r12. */
FUNCTION(bootstrap)
    mark %r9
    mov %edi, %ebp
    test %ebp, %ebp
    jns map_data

    /* The supervisor stops us after this call, takes the second socket, and sends the segments through it. The
     * stack must be left as it is, so the two borrow the place of the count of arguments. */
    mov (%rsp), %r15
    mov $AF_UNIX, %edi
    mov $SOCK_DGRAM, %esi
    xor %edx, %edx
    mov %rsp, %r10
    system __NR_socketpair
    mov (%rsp), %r14d
    mov 4(%rsp), %edi
    mov %r15, (%rsp)
    test %eax, %eax
    jnz run_unrecorded
    system __NR_close
    shl $32, %rbp
    or %rbp, %r14

map_data:
    movabs $RUNTIME_DATA, %rdi
    mov $RUNTIME_DATA_BYTES, %esi
    mov $(PROT_READ | PROT_WRITE), %edx
    mov $(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE | MAP_STACK), %r10d
    mov $-1, %r8
    system __NR_mmap
    cmp %rax, %rdi
    jne give_up
    test %rbp, %rbp
    js receive_code
    mov %ebp, %edi
    movabs $RUNTIME_CODE, %rsi
    mov $(SHM_RDONLY | SHM_EXEC), %edx
    system __NR_shmat
    jmp enter_runtime

receive_code:
    mov %r14d, %edi
    movabs $BOOTSTRAP_SCRATCH, %rsi
    lea MESSAGE_BYTES(%rsi), %r15
    mov %r15, MESSAGE_CONTROL(%rsi)
    movl $RIGHTS_BYTES, MESSAGE_CONTROL_BYTES(%rsi)
    movl $-1, RIGHTS_DESCRIPTOR(%r15)
    mov $MSG_DONTWAIT, %edx
    system __NR_recvmsg
    movabs $RUNTIME_CODE, %rdi
    mov $CODE_SEGMENT_BYTES, %esi
    mov $(PROT_READ | PROT_EXEC), %edx
    mov $(MAP_SHARED | MAP_FIXED), %r10d
    movslq RIGHTS_DESCRIPTOR(%r15), %r8
    xor %r9d, %r9d
    system __NR_mmap
    mov %rax, %r15
    mov %r8, %rdi
    mark %r9
    system __NR_close
    mov %r15, %rax

enter_runtime:
    test %rax, %rax
    js give_up
    lea give_up(%rip), %r15
    jmp *%rax

give_up:
    mark %r9
    test %r14, %r14
    jns 1f
    mov %r14d, %edi
    system __NR_close
1:  movabs $RESERVED_START, %rdi
    movabs $RESERVED_BYTES, %rsi
    system __NR_munmap
run_unrecorded:
    push %r12
    mov $SIG_SETMASK, %edi
    mov %rsp, %rsi
    xor %edx, %edx
    mov $8, %r10d
    system __NR_rt_sigprocmask
    pop %rax
    jmp *%r13

NO_EXECUTABLE_STACK
