// Control flow that a translator must not take for granted.
// test: both-levels
#include "support/check.h"

#include <ucontext.h>

long odd_branches(long count);
__asm__(".pushsection .text\n"
        "odd_branches: mov %rdi, %rcx\n"
        "xor %eax, %eax\n"
        "jrcxz 2f\n"
        "1: add $2, %rax\n"
        "loop 1b\n"
        // A call that never returns, then a return that was never called and pops an argument.
        "2: call 3f\n"
        "3: pop %rdx\n"
        "add $(4f - 3b), %rdx\n"
        "push %rdx\n"
        "push %rdx\n"
        "ret $8\n"
        // A jump into the middle of an instruction, past its prefix.
        "4: push %rax\n"
        "jmp 5f + 1\n"
        "5: lock incq (%rsp)\n"
        "pop %rax\n"
        "ret\n"
        ".popsection");

static ucontext_t caller;
static ucontext_t coroutine;
static long yielded;

static void generate(void) {
    for (long i = 0;; i++) {
        yielded = odd_branches(i);
        CHECK(swapcontext(&coroutine, &caller) == 0);
    }
}

int main(void) {
    static char stack[64 * 1024];
    CHECK(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, generate, 0);
    for (volatile long i = 0; i < 20; i++) {
        CHECK(swapcontext(&caller, &coroutine) == 0 && yielded == 2 * i + 1);
    }
    SAY("%ld", odd_branches(random_value() % 100000));
}
