// Signals strike a loop whose laps differ only in one word of a large heap, which the recorder hashes only
// where it has been written. The word moves about, and the heap is remapped, dropped, protected and forked.
#include "support/mapping.h"
#include "support/process.h"
#include "support/signals.h"

#define HEAP_BYTES (12L << 20)

static char *heap;

// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it
static void count_until_signal(volatile int *counter) {
    signals_counted = 0;
    handle(SIGALRM, count_signal, 0);
    ualarm(500, 0);
    while (signals_counted == 0) {
        __asm__ volatile("incl %0; cmp %%eax, %%eax" : "+m"(*counter) : : "cc");
    }
    SAY("%d laps", *counter);
}

static void count_here_and_there(void) {
    for (long page = 0; page < 3; page++) {
        count_until_signal((int *)(heap + page * page * 4096 * 700));
    }
}

int main(void) {
    heap = map_private(HEAP_BYTES);
    memset(heap, 1, HEAP_BYTES);
    count_here_and_there();

    char *elsewhere = map_private(HEAP_BYTES);
    heap = mremap(heap, HEAP_BYTES, HEAP_BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere);
    CHECK(heap == elsewhere);
    heap += 4096;
    count_here_and_there();

    CHECK(madvise(heap, 1 << 20, MADV_DONTNEED) == 0);
    CHECK(mprotect(elsewhere, HEAP_BYTES, PROT_READ) == 0);
    CHECK(mprotect(elsewhere, HEAP_BYTES, PROT_READ | PROT_WRITE) == 0);
    heap += 4096;
    count_here_and_there();

    heap += 4096;
    pid_t child = fork_checked();
    if (child == 0) {
        count_here_and_there();
        _exit(0);
    }
    expect_exit(child, 0);
    count_here_and_there();
}
