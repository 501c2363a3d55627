/* Order violation: a flag says that a value is ready one instruction before it is. */
#include "race.h"

static atomic_bool is_ready;
static atomic_int value;

static void *produce(void *rounds) {
    work_as_told(rounds);
    if (IS_FIXED) {
        value = 42;
    }
    atomic_store_explicit(&is_ready, true, memory_order_release);
    atomic_store_explicit(&value, 42, memory_order_release);
    work(10000);
    return NULL;
}

static void *consume(void *rounds) {
    work_as_told(rounds);
    expect(!is_ready || value == 42, "the value was used before it was set");
    return NULL;
}

int main(void) {
    run_pair(produce, consume);
    return 0;
}
