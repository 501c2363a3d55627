// With every signal blocked or ignored, what the recorder does by signals still works, and stays unseen.
#include "support/mapping.h"
#include "support/signals.h"
#include "support/thread.h"

#include <x86intrin.h>

CODE_TEMPLATE(new_syscall, "mov %edi, %eax; syscall; ret");

static atomic_int turn;

THREAD(play) {
    return (void *)take_turns(&turn, (int)(long)argument);
}

static void need_the_recorder(void) {
    long (*call)(int) = (long (*)(int))COPY_TEMPLATE(map_code(PAGE), new_syscall);
    CHECK(call(SYS_getpid) == getpid());
    turn = 0;
    SAY("%llu, %ld laps", __rdtsc(), run_threads(2, play));
}

int main(void) {
    sigset_t set;
    sigset_t before;
    sigfillset(&set);
    CHECK(sigprocmask(SIG_SETMASK, &set, &before) == 0);
    need_the_recorder();
    CHECK(is_blocked(SIGSYS) && is_blocked(SIGSEGV));
    for (int number = 1; number <= SIGRTMAX; number++) {
        CHECK(!is_pending(number));
        signal(number, SIG_IGN);
    }
    CHECK(sigprocmask(SIG_SETMASK, &before, NULL) == 0);
    need_the_recorder();
    CHECK(raise(SIGSYS) == 0 && raise(SIGSEGV) == 0);
}
