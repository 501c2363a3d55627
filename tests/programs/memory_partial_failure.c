// A call that fails may have changed part of its range.
#include "support/faults.h"
#include "support/mapping.h"
#include "support/process.h"

static char *map_filled(long pages) {
    return memset(map_private((size_t)(pages * PAGE)), 9, (size_t)(pages * PAGE));
}

static void discard_up_to_lock(void) {
    char *pages = map_filled(5);
    CHECK(mlock(pages + 3 * PAGE, PAGE) == 0);
    CHECK_FAILS(madvise(pages, 5 * PAGE, MADV_DONTNEED), EINVAL);
    CHECK(try_byte(pages + 2 * PAGE, 0) == 0 && try_byte(pages + 4 * PAGE, 0) == 9);
}

static char *wiped;

static void expect_wiped(void) {
    CHECK(try_byte(wiped, 0) == 0 && try_byte(wiped + 2 * PAGE, 0) == 9);
}

static void wipe_up_to_file(int fd) {
    wiped = map_filled(3);
    map_checked(wiped + PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0);
    CHECK_FAILS(madvise(wiped, 3 * PAGE, MADV_WIPEONFORK), EINVAL);
    expect_exit(start_child(expect_wiped), 0);
}

static void protect_up_to_file(int fd) {
    char *pages = map_filled(3);
    protect(pages, 3 * PAGE, PROT_READ);
    map_checked(pages + PAGE, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, fd, 0);
    CHECK_FAILS(mprotect(pages, 3 * PAGE, READ_WRITE), EACCES);
    CHECK(try_byte(pages, 1) == 9 && try_byte(pages + 2 * PAGE, 1) == -SIGSEGV);
}

// Before Linux 6.17 this fails instead.
static void move_across_hole(void) {
    char *source = map_filled(4);
    char *destination = memset(map_private(4 * PAGE), 5, 4 * PAGE);
    CHECK(munmap(source + PAGE, PAGE) == 0 && munmap(source + 3 * PAGE, PAGE) == 0);
    if (mremap(source, 4 * PAGE, 4 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, destination) == destination) {
        CHECK(try_byte(destination + PAGE, 0) == 5 && try_byte(destination + 2 * PAGE, 0) == 9);
    }
    SAY("%d %d", try_byte(source, 0), try_byte(destination, 0));
}

static void move_up_to_seal(int flags) {
    char *source = map_filled(2);
    char *destination = map_private(2 * PAGE);
    if (seal(source + PAGE, PAGE) == 0) {
        CHECK(mremap(source, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED | flags, destination) ==
              MAP_FAILED);
        SAY("%d %d", try_byte(source, 0), try_byte(destination, 0));
    }
}

int main(void) {
    catch_faults();
    create_file("data", PAGE);
    int fd = open("data", O_RDONLY);
    discard_up_to_lock();
    wipe_up_to_file(fd);
    protect_up_to_file(fd);
    move_across_hole();
    move_up_to_seal(0);
    move_up_to_seal(MREMAP_DONTUNMAP);
    SAY("%d", random_value());
}
