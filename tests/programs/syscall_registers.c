// A syscall leaves the same registers, flags and red zone whether its site traps or has been patched.
#include "support/check.h"

static void call_and_inspect(void) {
    long result;
    long return_address;
    long expected;
    long saved_flags;
    long flags;
    long canary;
    __asm__ volatile("lea -128(%%rsp), %%rsp\n"
                     "movq $0x5eed, -8(%%rsp)\n"
                     "stc\n"
                     "mov %[number], %%eax\n"
                     "syscall\n"
                     "1: mov -8(%%rsp), %[canary]\n"
                     "pushf\n"
                     "pop %[flags]\n"
                     "mov %%r11, %[saved]\n"
                     "lea 1b(%%rip), %[expected]\n"
                     "lea 128(%%rsp), %%rsp"
                     : "=&a"(result), "=&c"(return_address), [expected] "=&r"(expected),
                       [saved] "=&r"(saved_flags), [flags] "=&r"(flags), [canary] "=&r"(canary)
                     : [number] "i"(SYS_getpid)
                     : "r11", "cc", "memory");
    CHECK(result == getpid() && return_address == expected && canary == 0x5eed);
    CHECK((flags & 1) == 1 && saved_flags == flags);
    SAY("%ld %lx", result, flags);
}

// The second entry jumps over the instruction that a patch would replace.
long with_number_set(void);
long with_number_given(long number);
_Static_assert(SYS_getpid == 39, "the assembly below spells the number out");
__asm__(".pushsection .text\n"
        "with_number_given: mov %rdi, %rax\n"
        "jmp 1f\n"
        "with_number_set: mov $39, %eax\n"
        "1: syscall\n"
        "ret\n"
        ".popsection");

int main(void) {
    for (int i = 0; i < 5; i++) {
        call_and_inspect();
        CHECK(with_number_set() == getpid() && with_number_given(SYS_getppid) == getppid());
    }
}
