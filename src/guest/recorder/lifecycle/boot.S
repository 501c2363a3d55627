/* Where the supervisor sends a thread to start the runtime. */
#include <asm/unistd.h>
#include <linux/mman.h>

#include "core/base/asm.h"
#include "core/channel/layout.h"

#define BOOT_STACK_BYTES 0x4000

    .lcomm boot_stack, BOOT_STACK_BYTES

/* The vDSO's bootstrap jumps here, with the arguments of start_image in rbx and r14. Nothing is writable yet.
 * If the runtime cannot start, it goes back to r15 with r12, r13 and the stack as they were. */
    .section .text.start, "ax"
FUNCTION(boot_image)
    jmp 1f
    .p2align 3 /* a struct runtime_landmarks */
    .quad boot_adopted_thread, entry_syscall_end, runtime_holds_program
1:  movabs $RUNTIME_DATA, %rdi
    mov $RUNTIME_DATA_BYTES, %esi
    mov $(PROT_READ | PROT_WRITE), %edx
    mov $(MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE | MAP_STACK), %r10d
    mov $-1, %r8
    xor %r9d, %r9d
    mov $__NR_mmap, %eax
    syscall
    cmp %rax, %rdi
    jne 2f
    mov %rsp, %rbp
    lea boot_stack + BOOT_STACK_BYTES(%rip), %rsp
    and $-16, %rsp
    mov %ebx, %edi
    mov %r14, %rsi
    call start_image
    mov %rbp, %rsp
2:  jmp *%r15

    .text
FUNCTION(boot_adopted_thread)
    call adoption_enter

NO_EXECUTABLE_STACK
