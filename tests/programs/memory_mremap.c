// Mappings that grow, shrink and move.
#include "support/mapping.h"

int main(void) {
    int value = random_value();
    int *memory = map_private(2 * PAGE);
    *memory = value;
    memory = mremap(memory, 2 * PAGE, 300 * PAGE, MREMAP_MAYMOVE);
    CHECK(memory != MAP_FAILED && *memory == value && memory[PAGE * 70] == 0);
    CHECK(mremap(memory, 300 * PAGE, PAGE, 0) == memory);
    int *target = map_private(PAGE);
    CHECK(mremap(memory, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target && *target == value);
    int *moved = mremap(target, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_DONTUNMAP, NULL);
    CHECK(moved != MAP_FAILED && *moved == value && *target == 0);

    // Growing a file's mapping brings more of the file into view.
    int fd = create_file("data", 3 * PAGE);
    CHECK(pwrite(fd, &value, sizeof value, 2 * PAGE) == sizeof value);
    int *view = mremap(map_file(fd, PAGE, MAP_PRIVATE), PAGE, 3 * PAGE, MREMAP_MAYMOVE);
    CHECK(view != MAP_FAILED && view[2 * PAGE / sizeof(int)] == value);

    // An old size of zero makes a second view of shared memory.
    volatile int *shared = map_shared(PAGE);
    volatile int *alias = mremap((void *)shared, 0, PAGE, MREMAP_MAYMOVE);
    *shared = value;
    CHECK(alias != MAP_FAILED && *alias == value);
    SAY("%d at %p", *alias, (void *)moved);
}
