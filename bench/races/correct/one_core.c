/* Threads that share one core cannot come between the load and the store of an instruction. */
#include <sched.h>

#include "../race.h"

static int count;

static void *add(void *rounds) {
    work_as_told(rounds);
    for (int round = 0; round < 5; round++) {
        __asm__ volatile("incl %0" : "+m"(count));
    }
    return NULL;
}

int main(void) {
    cpu_set_t cores;
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    expect(sched_setaffinity(0, sizeof cores, &cores) == 0, "it could not be pinned");
    run_pair(add, add);
    expect(count == 10, "an update was lost");
    return 0;
}
