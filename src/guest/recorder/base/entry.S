#include <asm/unistd.h>

#include "core/base/asm.h"
#include "core/channel/layout.h"
#include "guest/recorder/base/entry.h"

#define IN_THREAD(offset) offset(%rsp)
#define PAST_RETURN_FRAME(offset) 40 + offset(%rsp)
#define HANDLER(offset) *entry_handlers + offset(%rip)
#define CLONE_VM 0x100
#define CLONE_FILES 0x400
#define CLONE_VFORK 0x4000
#define CLONE_UNTRACED 0x800000
#define SIGCHLD 17
#define TRAP_FLAG 0x100

    .bss
    .p2align 3
LABEL(entry_handlers)
    .zero HANDLER_START_CHILD + 8

/* One thread at a time runs the program's code in an address space, so these need not be its own. That leaves
 * every register to the program, GS included. */
LABEL(entry_spilled_rax)
    .zero 8
    .lcomm spilled_rsp, 8
    .lcomm running_thread, 8
    .lcomm resume_address, 8

.macro find_slot register
    mov %rsp, \register
    and $-THREAD_SLOT_BYTES, \register
.endm

/* At the top of its stack, rsp points to the thread. */
    .text
FUNCTION(entry_from_patch)
    mov %rsp, spilled_rsp(%rip)
    mov running_thread(%rip), %rsp
    mov %eax, THREAD_PATCH(%rsp)
    mov spilled_rsp(%rip), %rax
    mov %rax, REGISTERS_RSP(%rsp)
    mov entry_spilled_rax(%rip), %rax
    EACH_REGISTER(STORE, IN_THREAD)
    pushfq
    pop %rax
    mov %rax, REGISTERS_RFLAGS(%rsp)
    TAME_FLAGS(%eax)
    call HANDLER(HANDLER_FROM_PATCH)
    jmp 1f

FUNCTION(entry_from_trap)
    call HANDLER(HANDLER_FROM_TRAP)
LABEL(entry_leave)
    find_slot %rax
    lea THREAD_IN_SLOT(%rax), %rsp
    TAME_FLAGS(REGISTERS_RFLAGS(%rsp))
1:  call HANDLER(HANDLER_LEAVE)
    mov REGISTERS_RFLAGS(%rsp), %rdi
    test $TRAP_FLAG, %edi
    jnz entry_step
LABEL(entry_resume_start)
    cmpb $0, THREAD_ATTENTION(%rsp)
    jne entry_leave
    mov %rsp, running_thread(%rip)
    mov REGISTERS_RIP(%rsp), %rax
    mov %rax, resume_address(%rip)
    RESTORE_FLAGS(%rdi)
    EACH_REGISTER(LOAD, IN_THREAD)
    mov REGISTERS_RSP(%rsp), %rsp
    jmp *resume_address(%rip)

/* After popf the trap would come in the runtime. iret sets the flags and jumps at once. */
LABEL(entry_step)
    find_slot %rax
    lea THREAD_IN_SLOT(%rax), %rsp
    cmpb $0, THREAD_ATTENTION(%rsp)
    jne entry_leave
    mov %rsp, running_thread(%rip)
    mov %rsp, %rcx
    pushq $0
    popfq
    mov %ss, %eax
    push %rax
    pushq REGISTERS_RSP(%rcx)
    push %rdi
    mov %cs, %eax
    push %rax
    pushq REGISTERS_RIP(%rcx)
    EACH_REGISTER(LOAD, PAST_RETURN_FRAME)
    iretq
LABEL(entry_resume_end)

FUNCTION(entry_become)
    mov %rdi, %rsp
    call *%rsi

.macro load_syscall
    mov %rdi, %rax
    mov 0(%rsi), %rdi
    mov 16(%rsi), %rdx
    mov 24(%rsi), %r10
    mov 32(%rsi), %r8
    mov 40(%rsi), %r9
    mov 8(%rsi), %rsi
.endm

.macro gate number, instruction:vararg
    .org entry_syscall_start + \number * GATE_BYTES
    cmpb $0, THREAD_IN_SLOT + THREAD_INTERRUPT(%r11)
    {disp32} jne entry_syscall_abort
    \instruction
.endm

FUNCTION(entry_syscall)
    load_syscall
    find_slot %r11
    cmpb $GATE_FILTERED, THREAD_IN_SLOT + THREAD_GATE(%r11)
    jae other_gate
LABEL(entry_syscall_start)
    gate GATE_PLAIN, syscall
LABEL(entry_syscall_end)
    ret
    gate GATE_FILTERED, syscall
    ret
    gate GATE_LEGACY, int $0x80
    ret
    .org entry_syscall_start + GATE_COUNT * GATE_BYTES

other_gate:
    je entry_syscall_start + GATE_FILTERED * GATE_BYTES
    push %rbx
    push %rbp
    mov %edi, %ebx
    mov %esi, %ecx
    mov %r10d, %esi
    mov %r8d, %edi
    mov %r9d, %ebp
    call entry_syscall_start + GATE_LEGACY * GATE_BYTES
    pop %rbp
    pop %rbx
    ret

FUNCTION(entry_own_syscall)
    load_syscall
    find_slot %rcx
LABEL(entry_own_syscall_start)
    cmpb $0, THREAD_IN_SLOT + THREAD_INTERRUPT(%rcx)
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
    test %rax, %rax
    jnz 1f
    test %r9, %r9
    jz 1f
    mov %r9, %rsp
    call HANDLER(HANDLER_START_CHILD)
1:  ret

/* The child in between shares our stack, and so must not touch it. */
FUNCTION(entry_fork_orphan)
    mov %rdi, %r9
    mov $(CLONE_VM | CLONE_VFORK | CLONE_FILES | CLONE_UNTRACED), %edi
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

FUNCTION(entry_fnstenv_short)
    fnstenvs (%rdi)
    jmp 3b

FUNCTION(entry_fnsave)
    fnsave (%rdi)
    jmp 3b

FUNCTION(entry_fnsave_short)
    fnsaves (%rdi)
    jmp 3b
LABEL(entry_access_end)

NO_EXECUTABLE_STACK
