// A stack overflow is caught on the alternate stack, in any thread, and is fatal without one.
#include "support/process.h"
#include "support/signals.h"
#include "support/thread.h"

#include <sys/resource.h>

static sigjmp_buf recover;
static volatile long depth;

HANDLER(on_overflow) {
    CHECK(labs((long)info->si_addr - (long)SAVED(RSP)) < 4096);
    SAY("overflow at %p, depth %ld", info->si_addr, depth);
    siglongjmp(recover, 1);
}

// NOLINTNEXTLINE(misc-no-recursion): the point is to run out of stack.
static __attribute__((noinline)) void recurse(void) {
    volatile char frame[256];
    frame[0] = 1;
    if (++depth > 0) {
        recurse();
    }
    depth -= frame[0];
}

THREAD(survive) {
    use_alternate_stack(0);
    depth = 0;
    if (sigsetjmp(recover, 1) == 0) {
        recurse();
    }
    CHECK(depth > 100);
    return NULL;
}

int main(void) {
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_STACK, &limit) == 0);
    limit.rlim_cur = 1024 * 1024;
    CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);
    handle(SIGSEGV, on_overflow, SA_ONSTACK);
    expect_killed(start_child(recurse), SIGSEGV);
    survive(NULL);
    run_threads(1, survive);
    SAY("%d survived", getpid());
}
