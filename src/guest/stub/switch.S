#include "core/base/asm.h"
#include "core/channel/cache.h"

#define IN_CONTEXT(offset) stub_context + offset(%rip)
#define SPILL(number) IN_CONTEXT(CONTEXT_SPILL + 8 * number)

    .lcomm stub_rsp, 8
    .lcomm line_return, 8
    .lcomm line_flags, 8

    .text

FUNCTION(stub_enter_cache)
    .irp register, rbx, rbp, r12, r13, r14, r15
    push %\register
    .endr
    mov %rsp, stub_rsp(%rip)
    RESTORE_FLAGS(IN_CONTEXT(REGISTERS_RFLAGS))
    EACH_REGISTER(LOAD, IN_CONTEXT)
    mov IN_CONTEXT(REGISTERS_RSP), %rsp
    jmp *IN_CONTEXT(CONTEXT_TARGET)

FUNCTION(stub_mismatch)
    not %rax
    lea 1(%rcx,%rax), %rcx
LABEL(stub_miss)
    mov %rcx, IN_CONTEXT(REGISTERS_RIP)
    movq $NO_NOTE_MISS, IN_CONTEXT(CONTEXT_EXIT)
unspill_and_exit:
    mov SPILL(0), %rax
    mov SPILL(1), %rcx
LABEL(stub_exit)
    EACH_REGISTER(STORE, IN_CONTEXT)
    mov %rsp, IN_CONTEXT(REGISTERS_RSP)
    mov stub_rsp(%rip), %rsp
    pushfq
    popq IN_CONTEXT(REGISTERS_RFLAGS)
    TAME_FLAGS(IN_CONTEXT(REGISTERS_RFLAGS))
/* The fault handler, which has saved the registers itself, returns here. */
LABEL(stub_left)
    mov stub_rsp(%rip), %rsp
    .irp register, r15, r14, r13, r12, rbp, rbx
    pop %\register
    .endr
    ret

.macro restore_after_line
    mov line_flags(%rip), %rax
    add $0x7f, %al
    sahf
    mov SPILL(2), %rdx
    mov SPILL(6), %rsi
    mov SPILL(7), %rdi
.endm

/* One for each half of each xmm register, for a loop in which only those change. */
FUNCTION(stub_vector_readers)
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    .irp half, 0, 1
    .balign VECTOR_READER_BYTES
    pextrq $\half, %xmm\number, %rcx
    jmp check_vector
    .endr
    .endr
check_vector:
    mov IN_CONTEXT(CONTEXT_VECTOR_KEY), %rax
    lea (%rcx,%rax), %rcx
    jrcxz 1f
    jmp *line_return(%rip)

/* digest_line, for a loop in which only memory changes. It runs on every lap, so it saves as little as it can. */
FUNCTION(stub_check_line)
    mov %rax, line_return(%rip)
    mov IN_CONTEXT(CONTEXT_VECTOR_READER), %rcx
    jrcxz 1f
    jmp *%rcx
1:  mov IN_CONTEXT(CONTEXT_LINE_ADDRESS), %rcx
    jrcxz 1f
    jmp 2f
1:  jmp unspill_and_exit
2:  lahf
    seto %al
    mov %rax, line_flags(%rip)
    mov %rdx, SPILL(2)
    mov %rsi, SPILL(6)
    mov %rdi, SPILL(7)
    xor %eax, %eax
    xor %edx, %edx
    xor %esi, %esi
    xor %edi, %edi
    .irp at, 0, 32, 64, 96, 128, 160, 192, 224
    crc32q \at(%rcx), %rax
    crc32q \at + 8(%rcx), %rdx
    crc32q \at + 16(%rcx), %rsi
    crc32q \at + 24(%rcx), %rdi
    .endr
    shl $32, %rax
    shl $32, %rsi
    or %rdx, %rax
    or %rdi, %rsi
    xor %ecx, %ecx
    crc32q %rax, %rcx
    crc32q %rsi, %rcx
    cmp IN_CONTEXT(CONTEXT_LINE_HASH), %cx
    je 3f
    restore_after_line
    jmp *line_return(%rip)
3:  restore_after_line
    jmp unspill_and_exit

NO_EXECUTABLE_STACK
