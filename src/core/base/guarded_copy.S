#include "core/base/asm.h"

    .text

/* rep movsb is slow to start, so a short copy of whole words, or of less than one, takes a loop. */
FUNCTION(guarded_copy)
    test $~0xf8, %rdx
    jnz 2f
1:  sub $8, %rdx
    jb 3f
    mov (%rsi,%rdx), %rax
    mov %rax, (%rdi,%rdx)
    jmp 1b
2:  cmp $8, %rdx
    jb 4f
    mov %rdx, %rcx
    rep movsb
3:  mov $1, %eax
    ret
4:  sub $1, %rdx
    jb 3b
    movb (%rsi,%rdx), %al
    movb %al, (%rdi,%rdx)
    jmp 4b
LABEL(guarded_copy_end)

LABEL(guarded_failure)
    xor %eax, %eax
    ret

NO_EXECUTABLE_STACK
