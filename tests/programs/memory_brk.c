// The heap comes back zeroed after it shrinks, and the stack grows on demand.
#include "support/mapping.h"

__attribute__((noinline)) static void use_deep_stack(void) {
    char deep[2 << 20];
    // The kernel is the first to touch the far end.
    fill_random(deep, 64);
    say_digest("stack", deep, 64);
}

int main(void) {
    char *start = sbrk(0);
    CHECK(sbrk(100 * PAGE) == start);
    fill_random(start, 100 * PAGE);
    CHECK(brk(start + 10 * PAGE + 5) == 0 && brk(start + 50 * PAGE) == 0);
    CHECK(start[20 * PAGE] == 0 && syscall(SYS_brk, 1) == (long)(start + 50 * PAGE));
    say_digest("heap", start, 50 * PAGE);
    use_deep_stack();
}
