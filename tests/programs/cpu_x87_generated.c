// Generated code saves the x87 state, as a JVM's does, and finds the address of the last x87 instruction
// there. An exception is pending, so that AMD's processors store that address, as Intel's always do.
#include "support/mapping.h"
#include "support/process.h"

#include <pthread.h>

// The short form has selectors too, which any switch of tasks may clear.
CODE_TEMPLATE(save, "fxsave64 (%rdi); fxsave 512(%rdi); movl $0, 524(%rdi); movl $0, 532(%rdi); ret");

struct saved {
    _Alignas(16) uint16_t control;
    uint16_t status, tags, opcode;
    uint64_t instruction, operand;
    char rest[488];
};

static const float zero = 0;
static const void *division;
static void (*generated_save)(struct saved *);

static void divide_by_zero(void) {
    static const uint16_t unmasked = 0x37b;
    __asm__ volatile("lea 1f(%%rip), %0; fldcw %1; fld1; 1: fdivs %2"
                     : "=&r"(division)
                     : "m"(unmasked), "m"(zero));
}

static void *expect_pointers(void *unused) {
    struct saved saved[2] = {0};
    generated_save(saved);
    skip_unless(saved[0].instruction != 0, "an fxsave that stores the x87 pointers");
    CHECK(saved[0].instruction == (uintptr_t)division && saved[0].operand == (uintptr_t)&zero);
    CHECK((uint32_t)saved[1].instruction == (uint32_t)(uintptr_t)division);
    SAY("%x %lx %lx", saved[0].opcode, saved[0].instruction, saved[0].operand);
    return unused;
}

static void expect_in_child(void) {
    expect_pointers(NULL);
}

int main(void) {
    void *code = map_code(PAGE);
    COPY_TEMPLATE(code, save);
    generated_save = code;
    divide_by_zero();
    for (int round = 0; round < 5; round++) {
        expect_pointers(NULL);
        usleep(2000);
    }
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, expect_pointers, NULL) == 0 && pthread_join(thread, NULL) == 0);
    expect_exit(start_child(expect_in_child), 0);
    __asm__ volatile("fninit");
}
