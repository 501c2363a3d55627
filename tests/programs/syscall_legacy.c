// A 64-bit program makes 32-bit syscalls with int 0x80, which keeps rcx and r11.
#include "support/process.h"
#include "support/signals.h"

#include <sys/mman.h>

enum {
    EXIT = 1,
    FORK = 2,
    READ = 3,
    WRITE = 4,
    WAITPID = 7,
    GETPID = 20,
    PAUSE = 29,
    GETTIMEOFDAY = 78,
    MUNMAP = 91,
    MMAP2 = 192
};

static long legacy(long number, long first, long second, long third, long fourth, long fifth) {
    long kept = second;
    __asm__ volatile(
        "lea -128(%%rsp), %%rsp; push %%rbp; xor %%ebp, %%ebp; int $0x80; pop %%rbp; lea 128(%%rsp), %%rsp"
        : "+a"(number), "+c"(kept)
        : "b"(first), "d"(third), "S"(fourth), "D"(fifth)
        : "r8", "r9", "r10", "r11", "memory", "cc");
    CHECK(kept == second);
    return number;
}

static void try_one(void) {
    legacy(EXIT, 5, 0, 0, 0, 0);
}

int main(void) {
    skip_unless(wait_for(start_child(try_one), 0) == W_EXITCODE(5, 0), "32-bit syscalls");
    CHECK(legacy(GETPID, 0, 0, 0, 0, 0) == getpid() && legacy(9999, 0, 0, 0, 0, 0) == -ENOSYS);
    long low = legacy(MMAP2, 0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    CHECK(low > 0 && low <= UINT32_MAX);
    int32_t *words = (int32_t *)low;

    // Its time is two 32-bit words.
    CHECK(legacy(GETTIMEOFDAY, low, 0, 0, 0, 0) == 0 && words[0] != 0 && words[2] == 0);
    SAY("time %d %d", words[0], words[1]);

    struct pipe_ends ends = make_pipe();
    long child = legacy(FORK, 0, 0, 0, 0, 0);
    if (child == 0) {
        words[0] = random_value();
        legacy(EXIT, legacy(WRITE, ends.write, low, 4, 0, 0), 0, 0, 0, 0);
    }
    // The high half of an argument does not count.
    CHECK(legacy(READ, ends.read, low | 1L << 40, 4, 0, 0) == 4);
    CHECK(legacy(WAITPID, child, low + 4, 0, 0, 0) == child && words[1] == W_EXITCODE(4, 0));
    const int sent = words[0];
    int length = snprintf((char *)low, 100, "child sent %d\n", sent);
    CHECK(legacy(WRITE, STDOUT_FILENO, low, length, 0, 0) == length);

    start_ticking(count_signal, 0, 1000);
    CHECK(legacy(PAUSE, 0, 0, 0, 0, 0) == -EINTR);
    stop_ticking();
    CHECK(legacy(MUNMAP, low, 4096, 0, 0, 0) == 0);
}
