// Makes random memory calls on a small area, many of which fail part of the way through, and after each one
// looks at every page. What it sees depends only on the seed and the kernel, so a recording must print what a
// native run does. Usage: memory_calls SEED STEPS
#include "support/faults.h"
#include "support/mapping.h"
#include "support/process.h"

#include <sys/uio.h>

#define AREA ((char *)0x300000000000)
#define PAGES 24
#define FILE_PAGES 6

static uint64_t state;
static int files[4];

static long below(long limit) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (long)(state >> 33) % limit;
}

#define ONE_OF(...) ((const long[]){__VA_ARGS__}[below(COUNT(((const long[]){__VA_ARGS__})))])

// From the top down, so that a mapping which can grow does.
static void look_around(void) {
    int seen[PAGES];
    for (long page = PAGES; page-- > 0;) {
        int written = below(3) == 0 ? (int)below(256) : 0;
        seen[page] = below(8) == 0 ? 0 : try_byte(AREA + page * PAGE, written);
    }
    SAY_BYTES(seen);
}

static long map_something(char *start, long size, long protection) {
    long file = files[below(COUNT(files))];
    long offset = below(FILE_PAGES) * PAGE;
    long flags =
        ONE_OF(MAP_PRIVATE, MAP_PRIVATE, MAP_PRIVATE | MAP_POPULATE, MAP_SHARED, MAP_SHARED,
               MAP_SHARED | MAP_ANONYMOUS, MAP_PRIVATE | MAP_ANONYMOUS, MAP_PRIVATE | MAP_ANONYMOUS,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED);
    flags |= ONE_OF(MAP_FIXED, MAP_FIXED, MAP_FIXED, MAP_FIXED_NOREPLACE);
    return syscall(SYS_mmap, start, size, protection, flags, file, offset);
}

static long remap_something(char *start, long size) {
    char *destination = AREA + below(PAGES - 8) * PAGE;
    long new_size = below(2) == 0 ? size : below(8) * PAGE;
    long flags = ONE_OF(0, MREMAP_MAYMOVE | MREMAP_FIXED, MREMAP_MAYMOVE | MREMAP_FIXED,
                        MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP);
    return syscall(SYS_mremap, start, size, new_size, flags, destination);
}

static long advise_something(char *start, long size) {
    long advice = ONE_OF(MADV_DONTNEED, MADV_DONTNEED, ADVICE_DONTNEED_LOCKED, MADV_REMOVE, MADV_DONTFORK,
                         MADV_DOFORK, MADV_WIPEONFORK, MADV_KEEPONFORK, ADVICE_GUARD_INSTALL,
                         ADVICE_GUARD_REMOVE, ADVICE_GUARD_REMOVE, MADV_PAGEOUT, MADV_POPULATE_WRITE, 77);
    if (below(4) != 0) {
        return syscall(SYS_madvise, start, size, advice);
    }
    const struct iovec ranges[] = {{start, (size_t)size}, {AREA + below(PAGES - 2) * PAGE, 2 * PAGE}};
    int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    long result = syscall(SYS_process_madvise, self, ranges, COUNT(ranges), advice, 0);
    CHECK(close(self) == 0);
    return result;
}

static long change_file(void) {
    int file = files[below(2)];
    long offset = below(FILE_PAGES) * PAGE;
    char byte = (char)below(256);
    return below(2) == 0 ? ftruncate(file, offset + PAGE) : pwrite(file, &byte, 1, offset);
}

static long make_call(long kind) {
    char *start = AREA + below(PAGES - 8) * PAGE;
    start += below(40) == 0;
    long size = below(8) * PAGE;
    size += below(8) == 0;
    long protection = ONE_OF(PROT_NONE, PROT_READ, READ_WRITE, READ_WRITE, READ_WRITE);
    switch (kind) {
    case 0 ... 4:
        return map_something(start, size, protection);
    case 5:
        return munmap(start, (size_t)size);
    case 6 ... 8:
        return mprotect(start, (size_t)size, (int)protection | (below(6) == 0 ? PROT_GROWSDOWN : 0));
    case 9 ... 12:
        return remap_something(start, size);
    case 13 ... 17:
        return advise_something(start, size);
    case 18:
        return syscall(ONE_OF(SYS_mlock, SYS_munlock), start, size);
    case 19:
        return remap_file_pages(start, (size_t)size, 0, (size_t)below(FILE_PAGES), 0);
    case 20:
        return change_file();
    case 21:
        return below(3) == 0 ? seal(start, PAGE) : 0;
    default:
        expect_exit(start_child(look_around), 0);
        return 0;
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 3);
    state = strtoul(argv[1], NULL, 0);
    long steps = strtol(argv[2], NULL, 0);
    SAY("seed %lu", state);
    files[0] = create_file("data", FILE_PAGES * PAGE);
    files[1] = create_memfd(FILE_PAGES * PAGE);
    files[2] = open("data", O_RDONLY);
    files[3] = open("/proc/self/exe", O_RDONLY);
    catch_faults();
    for (long step = 0; step < steps; step++) {
        long kind = below(23);
        errno = 0;
        long result = make_call(kind);
        SAY("step %ld, kind %ld: %#lx, errno %d", step, kind, result, result == -1 ? errno : 0);
        look_around();
    }
}
