// Under a 10 ms timer, a program with 1 GiB resident gets through its work. A recorder that spent every
// interval on a fingerprint would never let it finish. `make bench` measures how much of the CPU it gets.
// test: both-levels no-audit
#include "support/mapping.h"
#include "support/signals.h"

#define SIZE (1L << 30)
#define WORK 20000000L

int main(void) {
    unsigned char *heap = map_private(SIZE);
    // Huge pages only make the setup quicker, so a refusal is fine.
    madvise(heap, SIZE, MADV_HUGEPAGE);
    for (long offset = 0; offset < SIZE; offset += PAGE) {
        heap[offset] = 1;
    }

    long steps = 0;
    start_ticking(count_signal, 0, 10000);
    for (; steps < WORK || signals_counted < 3; steps++) {
        heap[steps / 4096 * PAGE % SIZE + 1]++;
    }
    stop_ticking();

    long sum = 0;
    for (long offset = 0; offset < SIZE; offset += PAGE) {
        sum += heap[offset] + heap[offset + 1];
    }
    CHECK(sum == SIZE / PAGE + steps % 256);
    SAY("%d: %d ticks in %ld steps", getpid(), signals_counted, steps);
}
