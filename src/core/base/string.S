/* The string functions that a compiler may call, for images without libc. No vector register is touched. */
#include "core/base/asm.h"

    .text

FUNCTION(memmove)
    mov %rdi, %rax
    sub %rsi, %rax
    cmp %rdx, %rax
    jae memcpy
    mov %rdi, %rax
1:  cmp $8, %rdx
    jb 2f
    sub $8, %rdx
    mov (%rsi,%rdx), %rcx
    mov %rcx, (%rdi,%rdx)
    jmp 1b
2:  sub $1, %rdx
    jb 3f
    movb (%rsi,%rdx), %cl
    movb %cl, (%rdi,%rdx)
    jmp 2b
3:  ret

/* rep movsb is slow to start, so a short copy of whole words takes a loop. */
FUNCTION(memcpy)
    mov %rdi, %rax
    test $~0x78, %rdx
    jnz 3f
    xor %ecx, %ecx
    jmp 2f
1:  mov (%rsi,%rcx), %r8
    mov %r8, (%rdi,%rcx)
    add $8, %rcx
2:  cmp %rdx, %rcx
    jb 1b
    ret
3:  mov %rdx, %rcx
    rep movsb
    ret

FUNCTION(memset)
    mov %rdi, %r8
    mov %esi, %eax
    mov %rdx, %rcx
    rep stosb
    mov %r8, %rax
    ret

FUNCTION(memcmp)
    xor %eax, %eax
    xor %ecx, %ecx
    jmp 2f
1:  movzbl (%rdi,%rcx), %eax
    movzbl (%rsi,%rcx), %r8d
    inc %rcx
    sub %r8d, %eax
    jnz 3f
2:  cmp %rdx, %rcx
    jb 1b
3:  ret

NO_EXECUTABLE_STACK
