// Mappings that grow downwards when the memory below them is touched.
#include "support/faults.h"
#include "support/mapping.h"
#include "support/process.h"

#define ROOM (16L << 20)
#define OWN_PLACE ((char *)0x300000000000)

static char *top;
static int value;

static void expect_pages(long count) {
    for (long page = 0; page < count; page++) {
        CHECK(*(volatile int *)(top - page * PAGE) == value + page);
    }
}

static void grow(long from, long to) {
    for (long page = from; page < to; page++) {
        *(volatile int *)(top - page * PAGE) = value + (int)page;
    }
    CHECK(usleep(2000) == 0);
    expect_pages(to);
}

static void grow_in_child(void) {
    grow(64, 80);
}

static void grow_own_mapping(void) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    top = map_checked(OWN_PLACE + ROOM, PAGE, READ_WRITE, flags | MAP_GROWSDOWN, -1, 0);
    grow(0, 32);
    map_checked(top - 40 * PAGE, PAGE, READ_WRITE, flags, -1, 0);
    CHECK(try_byte(top - 32 * PAGE, 0) == -SIGSEGV);
    CHECK(munmap(top - 40 * PAGE, PAGE) == 0);
    grow(32, 64);
    expect_exit(start_child(grow_in_child), 0);

    protect(top, PAGE, PROT_READ | PROT_GROWSDOWN);
    CHECK(try_byte(top - 63 * PAGE, 1) == -SIGSEGV);
    protect(top, PAGE, READ_WRITE | PROT_EXEC | PROT_GROWSDOWN);
    emit_return(top - 70 * PAGE, value);
    CHECK(call_code(top - 70 * PAGE) == value);
}

static void grow_stack_through_former_mapping(void) {
    char *place = (char *)((uintptr_t)__builtin_frame_address(0) & (uintptr_t)-PAGE) - 512 * PAGE;
    map_checked(place, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    CHECK(munmap(place, PAGE) == 0);
    top = place + 2 * PAGE;
    grow(0, 4);
}

int main(void) {
    catch_faults();
    value = random_value();
    grow_own_mapping();
    grow_stack_through_former_mapping();
    SAY("%d", value);
}
