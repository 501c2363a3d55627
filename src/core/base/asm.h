/* Macros for assembly files. */
#pragma once

#ifdef __ASSEMBLER__
/* clang-format off */
#define FUNCTION(name) .globl name; .hidden name; .type name, @function; .p2align 4; name:
#define LABEL(name) .globl name; .hidden name; name:
#define NO_EXECUTABLE_STACK .section .note.GNU-stack, "", @progbits

/* Moves every general register but rsp to or from a struct registers; `at` turns an offset into an operand. */
#define EACH_REGISTER(move, at) \
    move(%rax, at(0)); move(%rcx, at(8)); move(%rdx, at(16)); move(%rbx, at(24)); \
    move(%rbp, at(40)); move(%rsi, at(48)); move(%rdi, at(56)); \
    move(%r8, at(64)); move(%r9, at(72)); move(%r10, at(80)); move(%r11, at(88)); \
    move(%r12, at(96)); move(%r13, at(104)); move(%r14, at(112)); move(%r15, at(120))
#define STORE(register, place) mov register, place
#define LOAD(register, place) mov place, register

/* Makes the flags fit for C, given a copy of the program's. popf is slow, and seldom needed. */
#define UNUSUAL_FLAGS 0x244500
#define TAME_FLAGS(copy) testl $UNUSUAL_FLAGS, copy; jz 9f; pushq $0; popfq; 9:
/* The reverse, by way of rax. Adding to bit 11, the overflow flag, overflows exactly if that is set. */
#define RESTORE_FLAGS(copy) mov copy, %rax; test $UNUSUAL_FLAGS, %eax; jz 8f; push %rax; popfq; jmp 9f; \
    8: xchg %al, %ah; and $8, %al; add $0x78, %al; sahf; 9:
/* clang-format on */
#endif

#define REGISTERS_RSP 32
#define REGISTERS_RIP 128
#define REGISTERS_RFLAGS 136
