// Pages that fault inside a mapping, and what snapshots and fingerprints make of the pages beyond them.
#include "support/faults.h"
#include "support/mapping.h"
#include "support/process.h"

static char *pages;

static void expect_guard(void) {
    CHECK(try_byte(pages + PAGE, 0) == -SIGSEGV);
}

// Only the counter tells one lap from the next.
// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes it
static void count_until_signal(volatile int *counter) {
    signals_counted = 0;
    start_ticking(count_signal, SA_RESTART, 2000);
    while (signals_counted == 0) {
        __asm__ volatile("incl %0; cmp %%eax, %%eax" : "+m"(*counter) : : "cc");
    }
    stop_ticking();
    SAY("%d", *counter);
}

static void try_guard(char *memory, int after_removal) {
    pages = memset(memory, 7, 4 * PAGE);
    if (madvise(pages + PAGE, PAGE, ADVICE_GUARD_INSTALL) != 0) {
        skip_unless(after_removal != 0, "guard regions");
        return; // those in shared memory came later
    }
    protect(pages, 4 * PAGE, PROT_READ);
    protect(pages, 4 * PAGE, READ_WRITE);
    expect_guard();
    expect_exit(start_child(expect_guard), 0);
    count_until_signal((int *)(pages + 2 * PAGE));
    CHECK(usleep(3000) == 0 && try_byte(pages + 3 * PAGE, 0) == 7);
    CHECK(madvise(pages, 4 * PAGE, ADVICE_GUARD_REMOVE) == 0);
    CHECK(try_byte(pages + PAGE, 1) == after_removal);
}

int main(void) {
    catch_faults();
    try_guard(map_private(4 * PAGE), 0);
    try_guard(map_shared(4 * PAGE), 7);
}
