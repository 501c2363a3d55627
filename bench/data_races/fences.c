/* Relaxed atomics that fences put in order, and accesses that an optimiser makes up. */
#include "cases.h"

#include <sched.h>
#include <stdatomic.h>

struct flags {
    unsigned low : 3;
    char neighbour;
};

long data;
long other;
int is_wanted;
volatile int is_done;
atomic_int flag;
atomic_int wishes[2];
atomic_int turn;
struct flags flags;

static void *publish(void *unused) {
    data = 1;
    atomic_thread_fence(memory_order_release);
    atomic_store_explicit(&flag, 1, memory_order_relaxed);
    return unused;
}

static void *consume(void *unused) {
    while (!atomic_load_explicit(&flag, memory_order_relaxed)) {
        sched_yield();
    }
    atomic_thread_fence(memory_order_acquire);
    data++;
    return unused;
}

CASE(fences) {
    both(consume, publish, NULL);
}

static void count_in_turn(int self) {
    wishes[self] = 1;
    turn = !self;
    while (wishes[!self] && turn != self) {
        sched_yield();
    }
    data++;
    wishes[self] = 0;
}

static void *count_first(void *unused) {
    count_in_turn(0);
    return unused;
}

static void *count_second(void *unused) {
    count_in_turn(1);
    return unused;
}

CASE(peterson) {
    both(count_first, count_second, NULL);
}

static void *finish(void *unused) {
    is_done = 1; /* racy_volatile */
    return unused;
}

static void *await_finish(void *unused) {
    while (!is_done) { /* racy_volatile */
        sched_yield();
    }
    return unused;
}

CASE(racy_volatile) {
    both(await_finish, finish, NULL);
}

static void *set_neighbours(void *unused) {
    flags.neighbour = 1;
    data = 1;
    return unused;
}

static void *read_bit_field(void *unused) {
    use(flags.low);
    return unused;
}

static void *read_either(void *unused) {
    use(is_wanted ? data : other);
    return unused;
}

static void *read_in_loop_if_wanted(void *rounds) {
    long sum = 0;
    for (long round = 0; round < (long)rounds; round++) {
        if (is_wanted & round) {
            sum += data * round;
        }
    }
    use(sum);
    return NULL;
}

CASE(bit_field) {
    both(set_neighbours, read_bit_field, NULL);
}
CASE(unchosen_load) {
    both(set_neighbours, read_either, NULL);
}
CASE(hoisted_load) {
    both(set_neighbours, read_in_loop_if_wanted, (void *)3);
}
