// Anonymous mappings that are split, replaced and refused.
#include "support/mapping.h"

int main(void) {
    char *memory = map_private(4 * PAGE);
    fill_random(memory, 4 * PAGE);
    CHECK(munmap(memory + PAGE, PAGE) == 0);
    CHECK_FAILS(mprotect(memory + PAGE, PAGE, PROT_READ), ENOMEM);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS;
    CHECK_FAILS(mmap(memory, PAGE, READ_WRITE, flags | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
    map_checked(memory + PAGE, 2 * PAGE, READ_WRITE, flags | MAP_FIXED, -1, 0);
    CHECK(memory[PAGE] == 0 && memory[3 * PAGE - 1] == 0);
    protect(memory, 4 * PAGE, PROT_NONE);
    protect(memory, 4 * PAGE, PROT_READ);
    say_digest("memory", memory, 4 * PAGE);

    unsigned char resident[4];
    CHECK(mincore(memory, 4 * PAGE, resident) == 0);
    SAY_BYTES(resident);
    CHECK_FAILS(mmap(NULL, 0, READ_WRITE, flags, -1, 0), EINVAL);
    CHECK_FAILS(munmap(memory + 1, PAGE), EINVAL);
    void *low = map_checked(NULL, PAGE, READ_WRITE, flags | MAP_32BIT | MAP_POPULATE, -1, 0);
    CHECK((uintptr_t)low < 1UL << 31);
    SAY("%p %p", memory, low);
}
