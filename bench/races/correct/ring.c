/* A queue with no lock, whose ends yield and poll. */
#include <sched.h>

#include "../race.h"

static int slots[2];
static atomic_int head;
static atomic_int tail;

static void *put(void *rounds) {
    work_as_told(rounds);
    for (int item = 0; item < 8; item++) {
        while (head - tail == 2) {
            sched_yield();
        }
        slots[item % 2] = item;
        head++;
    }
    return NULL;
}

static void *take(void *rounds) {
    work_as_told(rounds);
    for (int item = 0; item < 8; item++) {
        while (head == tail) {
            usleep(100);
        }
        expect(slots[item % 2] == item, "an item is out of order");
        tail++;
    }
    return NULL;
}

int main(void) {
    run_pair(put, take);
    return 0;
}
