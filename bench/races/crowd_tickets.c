/* Each of 32 threads takes a ticket by an atomic load and an atomic store. */
#include "race.h"

static atomic_int next_ticket;
static atomic_bool is_taken[32];

static void *take(void *rounds) {
    work_as_told(rounds);
    int ticket = IS_FIXED ? next_ticket++ : next_ticket;
    if (!IS_FIXED) {
        next_ticket = ticket + 1;
    }
    expect(!atomic_exchange(&is_taken[ticket], true), "a ticket was given twice");
    return NULL;
}

int main(void) {
    run_crowd(32, take, take);
    return 0;
}
