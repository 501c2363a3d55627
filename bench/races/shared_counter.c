/* A race between processes: each takes a ticket from a counter in shared memory, by a load and a store. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "race.h"

static void take_ticket(atomic_int *counter, unsigned rounds) {
    work(rounds);
    if (IS_FIXED) {
        atomic_fetch_add(counter, 1);
    } else {
        atomic_store_explicit(counter, *counter + 1, memory_order_relaxed);
    }
    work(10000);
}

int main(void) {
    atomic_int *counter =
        mmap(NULL, sizeof *counter, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    expect(counter != MAP_FAILED, "there is no memory");
    if (fork() == 0) {
        take_ticket(counter, 90000);
        _exit(0);
    }
    take_ticket(counter, 20000);
    wait(NULL);
    expect(*counter == 2, "two processes have the same ticket");
    return 0;
}
