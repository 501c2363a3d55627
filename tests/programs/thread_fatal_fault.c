// A fault in one thread kills them all.
// test: signal=SEGV
#include "support/mapping.h"
#include "support/thread.h"

THREAD(crash) {
    SAY("%d crashes after %ld laps of another thread", gettid(), bystander_laps);
    *(volatile int *)argument = 1;
    return NULL;
}

int main(void) {
    void *page = map_private(PAGE);
    protect(page, PAGE, PROT_NONE);
    start_bystanders();
    join_thread(start_thread(crash, (long)page));
    CHECK(!"the process outlived the fault");
}
