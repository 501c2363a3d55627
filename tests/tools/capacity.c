// Usage: capacity mappings|huge|objects
//
// Has more of something than a program commonly does.
#include "support/check.h"

#include <signal.h>
#include <sys/mman.h>

#define PAGE_SIZE_BYTES 4096UL
#define ANONYMOUS (MAP_ANONYMOUS | MAP_NORESERVE)

static char *map(size_t size, int protection, int flags) {
    char *memory = mmap(NULL, size, protection, flags, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

// The kernel joins these up again, so vm.max_map_count is no bar. To the recorder, a page that has once been
// writable differs from its neighbours.
static void make_mappings(void) {
    const size_t count = 600000;
    char *memory = map(count * PAGE_SIZE_BYTES, PROT_READ, MAP_PRIVATE | ANONYMOUS);
    for (size_t page = 0; page < count; page += 2) {
        CHECK(mprotect(memory + page * PAGE_SIZE_BYTES, PAGE_SIZE_BYTES, PROT_READ | PROT_WRITE) == 0);
        CHECK(mprotect(memory + page * PAGE_SIZE_BYTES, PAGE_SIZE_BYTES, PROT_READ) == 0);
    }
}

static volatile sig_atomic_t has_rung;

static void ring(int number) {
    has_rung = number;
}

// The signal needs a fingerprint of them.
static void make_huge_mappings(void) {
    const size_t size = (1UL << 40) + PAGE_SIZE_BYTES;
    char *own = map(4 * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | ANONYMOUS);
    char *shared = map(size, PROT_READ | PROT_WRITE, MAP_SHARED | ANONYMOUS);
    fill_random(own + 4 * size - 8, 8);
    fill_random(shared + size - 8, 8);
    CHECK(signal(SIGALRM, ring) != SIG_ERR && ualarm(1000, 0) == 0);
    while (!has_rung) {
    }
    say_digest("own", own + 4 * size - 8, 8);
    say_digest("shared", shared + size - 8, 8);
}

// First one at a time, which must not use up the recorder's places, and then all at once.
static void make_objects(void) {
    for (int round = 0; round < 2; round++) {
        for (int count = 0; count < 17000; count++) {
            char *memory = map(PAGE_SIZE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | ANONYMOUS);
            CHECK(round == 1 || munmap(memory, PAGE_SIZE_BYTES) == 0);
        }
        dprintf(STDERR_FILENO, "round %d\n", round);
    }
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (strcmp(words[1], "mappings") == 0) {
        make_mappings();
    } else if (strcmp(words[1], "huge") == 0) {
        make_huge_mappings();
    } else {
        make_objects();
    }
    SAY("done %d", random_value());
    return 0;
}
