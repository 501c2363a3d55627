// A private mapping of a file shows what is written through a shared one, in each page until it is written to
// itself. Either may come first, and they may be in different processes.
#include "support/mapping.h"
#include "support/process.h"

#define WORDS (PAGE / (long)sizeof(int))

static int fd;

static void expect_to_follow(volatile int *private, volatile int *shared) {
    int own = private[WORDS] = random_value();
    for (int round = 0; round < 5; round++) {
        shared[0] = shared[WORDS] = shared[2 * WORDS] = random_value();
        CHECK(private[0] == shared[0] && private[WORDS] == own && usleep(1000) == 0);
        SAY("%d %d %d", private[0], private[WORDS], private[2 * WORDS]);
    }
    CHECK(madvise((void *)private, 3 * PAGE, MADV_DONTNEED) == 0 && mlock((void *)private, PAGE) == 0);
    own = shared[0];
    shared[0] = shared[WORDS] = own + 1;
    CHECK(private[0] == own && private[WORDS] == own + 1);
}

static void write_shared(void) {
    *(volatile int *)map_file(fd, PAGE, MAP_SHARED) = random_value();
}

int main(void) {
    fd = create_file("first", 3 * PAGE);
    int *private = map_file(fd, 3 * PAGE, MAP_PRIVATE);
    private[2 * WORDS] = random_value();
    expect_to_follow(private, map_file(fd, 3 * PAGE, MAP_SHARED));

    fd = create_memfd(3 * PAGE);
    int *shared = map_file(fd, 3 * PAGE, MAP_SHARED);
    expect_to_follow(map_file(fd, 3 * PAGE, MAP_PRIVATE), shared);
    void *code = map_checked(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
    for (int value = 0; value < 3; value++) {
        emit_return(shared, value);
        CHECK(call_code(code) == value);
    }

    fd = create_file("second", PAGE);
    volatile int *watched = map_checked(NULL, PAGE, PROT_READ, MAP_PRIVATE, fd, 0);
    pid_t child = start_child(write_shared);
    while (*watched == 0) {
    }
    SAY("%d", *watched);
    expect_exit(child, 0);
}
