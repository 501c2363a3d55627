// Advice that changes what memory holds, at once, later or in a child.
#include "support/mapping.h"
#include "support/process.h"

static volatile int *wiped;
static volatile int *withheld;

static volatile int *advise(volatile int *page, int advice) {
    *page = random_value();
    CHECK(madvise((void *)page, PAGE, advice) == 0);
    return page;
}

static void look_from_child(void) {
    CHECK(*wiped == 0);
    SAY("%d", *withheld);
}

int main(void) {
    CHECK(*advise(map_private(PAGE), MADV_DONTNEED) == 0);
    CHECK(*advise(map_shared(PAGE), MADV_DONTNEED) != 0);
    CHECK(*advise(map_shared(PAGE), MADV_REMOVE) == 0);
    int fd = create_file("data", PAGE);
    send_value(fd, 2);
    CHECK(*advise(map_file(fd, PAGE, MAP_PRIVATE), MADV_DONTNEED) == 2);

    // Either the old value or zero is right here, as long as the replay agrees.
    volatile int *freed = advise(map_private(PAGE), MADV_FREE);
    CHECK(madvise((void *)freed, PAGE, MADV_PAGEOUT) == 0);
    SAY("%d", *freed);

    wiped = advise(map_private(PAGE), MADV_WIPEONFORK);
    withheld = advise(map_private(PAGE), MADV_DONTFORK);
    expect_killed(start_child(look_from_child), SIGSEGV);
    SAY("%d %d", *wiped, *withheld);
}
