// Threads are preempted under a 16 TiB mapping, of which only a few scattered pages are in use.
// test: both-levels no-audit also=--without=pagemap-scan
#include "support/mapping.h"
#include "support/thread.h"

#define SIZE (16L << 40)

static char *sparse;
static atomic_int turn;

// The count lives only in the mapping, so a fingerprint that misses its page cannot tell the laps apart.
THREAD(play) {
    long player = (long)argument;
    atomic_long *laps = (atomic_long *)(sparse + (player + 1) * (SIZE / 3 / PAGE) * PAGE);
    for (int mine = (int)player; mine < 4; mine += 2) {
        do {
            ++*laps;
        } while (turn != mine);
        turn++;
    }
    return (void *)*laps;
}

int main(void) {
    sparse = mmap(NULL, SIZE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    skip_unless(sparse != MAP_FAILED, "memory overcommit");
    sparse[0] = sparse[SIZE - 1] = 1;
    SAY("%ld laps", run_threads(2, play));
    CHECK(turn == 4 && sparse[0] == 1 && sparse[SIZE / 2] == 0 && sparse[SIZE - 1] == 1);
}
