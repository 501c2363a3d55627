#include <asm/unistd.h>

#include "core/base/asm.h"
#include "guest/recorder/base/entry.h"

#define IN_THREAD(offset) %gs:offset
#define HANDLER(offset) *entry_handlers + offset(%rip)
#define CLONE_VM 0x100
#define CLONE_FILES 0x400
#define CLONE_VFORK 0x4000
#define SIGCHLD 17

    .bss
    .p2align 3
LABEL(entry_handlers)
    .zero HANDLER_START_CHILD + 8

    .text
FUNCTION(entry_from_patch)
    mov %rsp, %gs:REGISTERS_RSP
    mov %gs:THREAD_STACK_TOP, %rsp
    EACH_REGISTER(STORE, IN_THREAD)
    pushfq
    popq %gs:REGISTERS_RFLAGS
    TAME_FLAGS(%gs:REGISTERS_RFLAGS)
    call HANDLER(HANDLER_FROM_PATCH)
    jmp 1f

FUNCTION(entry_from_trap)
    call HANDLER(HANDLER_FROM_TRAP)
LABEL(entry_leave)
    mov %gs:THREAD_STACK_TOP, %rsp
    TAME_FLAGS(%gs:REGISTERS_RFLAGS)
1:  call HANDLER(HANDLER_LEAVE)
LABEL(entry_resume_start)
    cmpb $0, %gs:THREAD_ATTENTION
    jne entry_leave
    RESTORE_FLAGS(%gs:REGISTERS_RFLAGS)
    EACH_REGISTER(LOAD, IN_THREAD)
    mov %gs:REGISTERS_RSP, %rsp
    jmp *%gs:REGISTERS_RIP

/* After popf the trap would come in the runtime. iret sets the flags and jumps at once. */
LABEL(entry_step)
    cmpb $0, %gs:THREAD_ATTENTION
    jne entry_leave
    pushq $0
    popfq
    mov %ss, %eax
    push %rax
    pushq %gs:REGISTERS_RSP
    push %rdi
    mov %cs, %eax
    push %rax
    pushq %gs:REGISTERS_RIP
    EACH_REGISTER(LOAD, IN_THREAD)
    iretq
LABEL(entry_resume_end)

.macro load_syscall
    mov %rdi, %rax
    mov 0(%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
.endm

FUNCTION(entry_syscall)
    load_syscall
LABEL(entry_syscall_start)
    cmpb $0, %gs:THREAD_INTERRUPT
    jne entry_syscall_abort
    syscall
LABEL(entry_syscall_end)
    ret

FUNCTION(entry_own_syscall)
    load_syscall
LABEL(entry_own_syscall_start)
    cmpb $0, %gs:THREAD_INTERRUPT
    jne entry_syscall_abort
    syscall
LABEL(entry_own_syscall_end)
    ret

LABEL(entry_syscall_abort)
    mov $RESULT_RESTART, %rax
    ret

FUNCTION(entry_clone)
    mov %rdx, %rcx
    load_syscall
    mov %rcx, %r9
    syscall
LABEL(entry_clone_end)
    test %rax, %rax
    jnz 1f
    test %r9, %r9
    jz 1f
    wrgsbase %r9
    mov %gs:THREAD_STACK_TOP, %rsp
    call HANDLER(HANDLER_START_CHILD)
1:  ret

/* The child in between shares our stack, and so must not touch it. */
FUNCTION(entry_fork_orphan)
    mov %rdi, %r9
    mov $(CLONE_VM | CLONE_VFORK | CLONE_FILES), %edi
    xor %esi, %esi
    mov $__NR_clone, %eax
    syscall
    test %rax, %rax
    jnz 1f
    mov $(CLONE_FILES | SIGCHLD), %edi
    mov $__NR_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    mov %rax, (%r9)
    xor %edi, %edi
    mov $__NR_exit, %eax
    syscall
1:  ret

FUNCTION(entry_signal_return)
    mov %rdi, %rsp
    jmp sys_signal_return

/* None of these uses the stack, so a fault in any of them can return through guarded_failure. */
LABEL(entry_access_start)
FUNCTION(entry_probe)
    movzbl (%rdi), %eax
3:  mov $1, %eax
    ret

FUNCTION(entry_xsave)
    mov %esi, %eax
    xor %edx, %edx
    xsave64 (%rdi)
    jmp 3b

FUNCTION(entry_xsavec)
    mov %esi, %eax
    xor %edx, %edx
    xsavec64 (%rdi)
    jmp 3b

FUNCTION(entry_fxsave)
    fxsave64 (%rdi)
    jmp 3b

FUNCTION(entry_fnstenv)
    fnstenv (%rdi)
    jmp 3b
LABEL(entry_access_end)

NO_EXECUTABLE_STACK
