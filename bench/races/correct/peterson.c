/* Peterson's lock, in which each thread spins for the other. */
#include "../race.h"

static atomic_bool wants[2];
static atomic_int turn;
static atomic_int seats;
static int count;

static void *add(void *rounds) {
    work_as_told(rounds);
    int own = seats++;
    for (int round = 0; round < 3; round++) {
        wants[own] = true;
        turn = !own;
        while (wants[!own] && turn != own) {
        }
        count++;
        wants[own] = false;
    }
    return NULL;
}

int main(void) {
    run_pair(add, add);
    expect(count == 6, "an update was lost");
    return 0;
}
