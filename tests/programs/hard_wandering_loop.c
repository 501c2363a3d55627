// The registers repeat every round, and each lap changes a different page.
// test: both-levels
#include "support/signals.h"

enum { PAGES = 64 };

static struct cell {
    struct cell *next;
    long visits;
    char rest_of_page[4096 - 16];
} cells[PAGES];
static struct cell *volatile cursor = cells;

int main(void) {
    for (int i = 0; i < PAGES; i++) {
        cells[i].next = &cells[(i + 1) % PAGES];
    }
    start_ticking(count_signal, 0, 2000);
    while (signals_counted < 3) {
        __atomic_fetch_add(&cursor->visits, 1, __ATOMIC_RELAXED);
        cursor = cursor->next;
    }
    stop_ticking();
    for (int i = 0; i < PAGES; i++) {
        CHECK(cells[i].visits == cursor->visits + (&cells[i] < cursor));
    }
    SAY("%ld rounds and %ld steps", cursor->visits, cursor - cells);
}
