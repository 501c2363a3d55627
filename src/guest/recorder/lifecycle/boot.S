/* Where the supervisor sends a thread to start the runtime. */
#include "core/base/asm.h"

#define BOOT_STACK_BYTES 0x4000

    .lcomm boot_stack, BOOT_STACK_BYTES

/* The vDSO's bootstrap jumps here, with the arguments of start_image in rbx and r14.
 * If the runtime cannot start, it goes back to r15 with r12 to r14 and the stack as they were. */
    .section .entry, "ax"
FUNCTION(boot_image)
    jmp 1f
    .p2align 3 /* a struct runtime_landmarks */
    .quad boot_adopted_thread, entry_syscall_end, runtime_holds_program
1:  mov %rsp, %rbp
    lea boot_stack + BOOT_STACK_BYTES(%rip), %rsp
    and $-16, %rsp
    mov %ebx, %edi
    mov %r14, %rsi
    call start_image
    mov %rbp, %rsp
    jmp *%r15

    .text
FUNCTION(boot_adopted_thread)
    call adoption_enter

NO_EXECUTABLE_STACK
