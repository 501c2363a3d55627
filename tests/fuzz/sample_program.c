// A short run with most kinds of record in it. It is also built as a library, for the ELF target to start
// from.
#include "support/check.h"

#include <cpuid.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

static sigjmp_buf escape;

static void on_signal(int number) {
    siglongjmp(escape, number);
}

// An argument is a file to wait for.
int main(int count, char **words) {
    while (count > 1 && access(words[1], F_OK) != 0) {
        usleep(5000);
    }
    unsigned answer[4];
    __cpuid(0, answer[0], answer[1], answer[2], answer[3]);
    volatile long *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    char *volatile own = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        *shared = answer[0];
        _exit(0);
    }
    CHECK(wait(NULL) > 0);
    signal(SIGSEGV, on_signal);
    signal(SIGALRM, on_signal);
    if (sigsetjmp(escape, 1) == 0) {
        *(volatile char *)own = 1;
    }
    if (sigsetjmp(escape, 1) == 0) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL);
        for (;;) {
            ++*shared;
        }
    }
    own = mremap(own, 4096, 1 << 20, MREMAP_MAYMOVE);
    CHECK(mprotect(own, 4096, PROT_WRITE) == 0 && madvise(own, 4096, MADV_DONTNEED) == 0 &&
          munmap(own, 4096) == 0);
    CHECK(write(STDOUT_FILENO, "done\n", 5) == 5);
}
