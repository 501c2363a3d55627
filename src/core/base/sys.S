#include <asm/unistd.h>

#include "core/base/asm.h"

    .text

FUNCTION(sys_call)
    mov %rdi, %rax
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov %rcx, %rdx
    mov %r8, %r10
    mov %r9, %r8
    mov 8(%rsp), %r9
    syscall
    ret

FUNCTION(sys_signal_return)
    mov $__NR_rt_sigreturn, %eax
    syscall
    ud2

NO_EXECUTABLE_STACK
