// Chaos puts breakpoints in a program's code. The program can still run a copy of that code, finds it clean
// once it makes it writable, and can unload a library that has some.
#include "support/mapping.h"
#include "support/thread.h"

#include <dlfcn.h>

// Adds 3 to a word, by accesses that each invite a breakpoint. It has a page to itself.
__asm__(".text; .p2align 12\n"
        ".type add_three, @function\n"
        "add_three: incl (%rdi); mov (%rdi), %eax; inc %eax; mov %eax, (%rdi); lock incl (%rdi); ret\n"
        ".size add_three, . - add_three\n"
        ".p2align 12");
extern const unsigned char add_three[];

enum { CODE_BYTES = 32, HLT = 0xf4 };

static void run_copy(void) {
    unsigned char *copy = map_private(PAGE);
    memcpy(copy, add_three, CODE_BYTES);
    CHECK(mprotect(copy, PAGE, PROT_READ | PROT_EXEC) == 0);
    int word = 0;
    ((void (*)(int *))copy)(&word);
    CHECK(word == 3);
    // Replay must see the same bytes, breakpoints and all.
    say_digest("copy", copy, CODE_BYTES);
    CHECK(munmap(copy, PAGE) == 0);
}

static void use_library(void) {
    void *library = dlopen("libm.so.6", RTLD_NOW);
    CHECK(library != NULL);
    double (*cube_root)(double) = (double (*)(double))dlsym(library, "cbrt");
    CHECK(cube_root != NULL && (int)(cube_root(27) + 0.5) == 3 && dlclose(library) == 0);
}

THREAD(use_code) {
    for (int round = 0; round < 4; round++) {
        run_copy();
        use_library();
    }
    return NULL;
}

int main(void) {
    run_threads(2, use_code);
    CHECK(mprotect((void *)add_three, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
    CHECK(memchr(add_three, HLT, CODE_BYTES) == NULL);
}
