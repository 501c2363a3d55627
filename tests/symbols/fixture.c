/* Has what an optimiser does to functions: inlining, clones, cold parts and tail calls. Comments that begin
 * with a colon mark lines for the tests. */
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

#define APART __attribute__((noinline))
#define INLINED static inline __attribute__((always_inline))

enum colour { RED, GREEN = 5 };
struct point;
struct point {
    int x, y;
};

struct point origin = {1, 2};
__thread int per_thread;
static volatile int sink;
static volatile enum colour colour = GREEN;

APART int leaf(int value) {
    sink = value; /* :leaf */
    return sink + per_thread;
}

INLINED int inner(int value) {
    sink = value + 1; /* :inner */
    return leaf(value) + 1;
}

INLINED int middle(int value) {
    sink = 7;
    /* :before_call */
    return inner(value) * 3; /* :call */
}

APART int twice(int value) {
    int first = middle(value); /* :twice */
    return first + middle(first);
}

APART int jumps_second(int value) {
    return leaf(value + 2);
}

APART int jumps_first(int value) {
    return jumps_second(value * 2);
}

APART int jumps_either_way(int value) {
    if (value & 1) {
        return jumps_first(value);
    }
    return jumps_second(value + 9);
}

APART static int cloned(const struct point *point, int unused) {
    (void)unused;
    return leaf(point->x) + 1;
}

APART __attribute__((cold)) void warn_of(int value) {
    sink = -value;
}

APART int has_cold_part(int value) {
    if (value == 12345) {
        warn_of(value);
        sink = value;
    }
    return leaf(value) + 4;
}

APART int realigns(int size) {
    _Alignas(64) volatile char aligned[64];
    volatile char *bytes = alloca((size_t)size);
    bytes[0] = aligned[0] = 1;
    return leaf(bytes[0]) + aligned[0];
}

static int compare(const void *a, const void *b) {
    return leaf(*(const int *)a) - *(const int *)b;
}

static void on_signal(int number) {
    sink = leaf(number) + 1;
}

int main(int count, char **words) {
    (void)words;
    sink = twice(count);
    sink = jumps_first(count);
    sink = jumps_either_way(count);
    sink = cloned(&origin, count) + cloned(&(struct point){count, 0}, 0);
    sink = has_cold_part(count) + realigns(count + (int)colour);
    int numbers[] = {2, count};
    qsort(numbers, 2, sizeof *numbers, compare);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);
    return 0;
}
