// A collector's write barrier: thousands of faults, each handled by opening the page and retrying.
// test: no-audit
#include "support/mapping.h"
#include "support/signals.h"

enum { PAGES = 64, CYCLES = 50 };

static volatile char *heap;
static volatile char *volatile expected;

HANDLER(open_page) {
    CHECK(info->si_code == SEGV_ACCERR && info->si_addr == expected);
    protect((void *)((uintptr_t)info->si_addr & -PAGE), PAGE, READ_WRITE);
    signals_counted++;
}

int main(void) {
    heap = map_private(PAGES * PAGE);
    handle(SIGSEGV, open_page, 0);
    long offset = random_value();
    for (int cycle = 0; cycle < CYCLES; cycle++) {
        protect((void *)heap, PAGES * PAGE, PROT_READ);
        for (int page = 0; page < PAGES; page++) {
            offset = (offset * 5 + 1) % PAGE;
            expected = heap + page * PAGE + offset;
            *expected += 1;
            *expected += 2;
        }
    }
    CHECK(signals_counted == PAGES * CYCLES);
    say_digest("heap", (void *)heap, PAGES * PAGE);
}
