// Generated code turns the alignment check on and off, as a JVM does to tell a 386 from a 486.
#include "support/mapping.h"

#define ALIGNMENT_CHECK 0x40000

extern const char toggle_start[], toggle_end[];

// Returns the flags as they were while the check was on. Each jump starts a block at an odd address.
__asm__(".pushsection .rodata; .p2align 3; toggle_start:"
        "pushfq; orl $0x40000, (%rsp); popfq; jmp 1f; .p2align 3; nop;"
        "1: pushfq; pop %rax; nop; nop; nop; nop; nop; nop; nop; jmp 2f; .p2align 3; nop;"
        "2: pushfq; andl $~0x40000, (%rsp); popfq; ret;"
        "toggle_end: .popsection");

int main(void) {
    char *code = map_code(PAGE);
    memcpy(code, toggle_start, (uintptr_t)toggle_end - (uintptr_t)toggle_start);
    CHECK(call_code(code) & ALIGNMENT_CHECK);
    SAY("%d", getpid());
}
