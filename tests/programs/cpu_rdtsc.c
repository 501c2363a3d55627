// The time-stamp counter is an input, and never runs backwards.
#include "support/process.h"

#include <x86intrin.h>

static void read_counter(int core) {
    unsigned long long readings[200];
    unsigned processor = 0;
    for (size_t i = 0; i < COUNT(readings); i++) {
        readings[i] = i % 2 == 0 ? __rdtsc() : __rdtscp(&processor);
        _mm_lfence();
        CHECK(i == 0 || readings[i] >= readings[i - 1]);
    }
    CHECK(readings[COUNT(readings) - 1] > readings[0]);
    SAY("core %d calls itself %u", core, processor);
    SAY_BYTES(readings);
}

int main(void) {
    on_each_core(read_counter);
}
