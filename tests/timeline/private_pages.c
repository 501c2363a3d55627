/* Finding the pages to save, by both of the kernel's ways. */
#include "host/process/private_pages.h"

#include <sys/mman.h>
#include <unistd.h>

#include "host/base/io.h"
#include "unit.h"

#define PAGES 9000UL

struct sighting {
    uint8_t *memory;
    bool is_seen[PAGES];
};

/* Many short runs, and a long one. */
static bool is_written(size_t page) {
    return page % 3 == 1 || (page > 4000 && page < 4200);
}

static bool see(void *context, uint64_t start, uint64_t end) {
    struct sighting *sighting = context;
    for (; start < end; start += PAGE_BYTES) {
        sighting->is_seen[(start - as_address(sighting->memory)) / PAGE_BYTES] = true;
    }
    return true;
}

/* A file that holds the same entries refuses the request, as an old kernel does. */
static int copy_entries(int pagemap, uint64_t start) {
    static uint64_t entries[PAGES];
    const uint64_t offset = start / PAGE_BYTES * sizeof *entries;
    int copy = memfd_create("entries", MFD_CLOEXEC);
    assert_true(io_read_at(pagemap, entries, sizeof entries, offset));
    assert_int_equal(pwrite(copy, entries, sizeof entries, (off_t)offset), sizeof entries);
    return copy;
}

static void written_pages_are_found(void **state) {
    (void)state;
    uint8_t *memory =
        mmap(NULL, PAGES * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const uint64_t start = as_address(memory);
    madvise(memory, PAGES * PAGE_BYTES, MADV_NOHUGEPAGE);
    for (size_t page = 0; page < PAGES; page++) {
        if (is_written(page)) {
            memory[page * PAGE_BYTES] = 1;
        }
    }
    const int real = private_pages_open(getpid());
    const int pagemaps[] = {real, copy_entries(real, start)};
    for (size_t index = 0; index < COUNT_OF(pagemaps); index++) {
        struct sighting sighting = {.memory = memory};
        assert_true(private_pages_visit(pagemaps[index], start, start + PAGES * PAGE_BYTES, see, &sighting));
        for (size_t page = 0; page < PAGES; page++) {
            assert_int_equal(sighting.is_seen[page], is_written(page));
        }
        close(pagemaps[index]);
    }
    munmap(memory, PAGES * PAGE_BYTES);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(written_pages_are_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
