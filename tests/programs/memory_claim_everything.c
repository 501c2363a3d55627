// A program may claim any address near its code, and grow its heap far, wherever the recorder has put things.
// test: no-pie
#include "support/mapping.h"

#include <sys/syscall.h>

#define GIGABYTE (1L << 30)

// Both libc and the executable get a call that runs often.
static void make_hot_calls(void) {
    for (int i = 0; i < 20; i++) {
        long result = 0;
        __asm__ volatile("mov %1, %%eax; syscall" : "=a"(result) : "i"(SYS_getppid) : "rcx", "r11", "memory");
        CHECK(result == getppid());
    }
}

int main(void) {
    make_hot_calls();
    char *below = (char *)(((uintptr_t)stdout - 2 * GIGABYTE) & -PAGE);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    CHECK(map_checked(below, GIGABYTE, PROT_NONE, flags, -1, 0) == below);
    make_hot_calls();
    CHECK(munmap(below, GIGABYTE) == 0);
    make_hot_calls();

    for (int i = 0; i < 8; i++) {
        CHECK(sbrk(GIGABYTE / 4) != (void *)-1);
    }
    make_hot_calls();
    SAY("%d has its break at %p", getpid(), sbrk(0));
}
