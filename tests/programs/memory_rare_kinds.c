// Kinds of mapping, and calls on them, that few programs use. Each is tried if the machine has it.
#include "support/faults.h"
#include "support/mapping.h"
#include "support/process.h"

#include <sys/personality.h>
#include <sys/shm.h>
#include <sys/uio.h>

#define HUGE_PAGE (2L << 20)

static char *memory;

static void expect_zero(void) {
    CHECK(try_byte(memory, 0) == 0);
}

static void try_droppable(void) {
    memory = mmap(NULL, PAGE, READ_WRITE, TYPE_DROPPABLE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) {
        *memory = 3;
        CHECK_FAILS(madvise(memory, PAGE, MADV_KEEPONFORK), EINVAL);
        expect_exit(start_child(expect_zero), 0);
        CHECK(madvise(memory, PAGE, MADV_PAGEOUT) == 0);
        SAY("droppable %d", try_byte(memory, 0));
    }
}

static void try_remapped_pages(void) {
    memory = map_file(create_memfd(2 * PAGE), 2 * PAGE, MAP_SHARED);
    memory[PAGE] = 4;
    CHECK(remap_file_pages(memory, PAGE, 0, 1, 0) == 0);
    CHECK(try_byte(memory, 5) == 4 && try_byte(memory + PAGE, 0) == 5);
}

static void try_secret(void) {
    int fd = (int)syscall(SYS_memfd_secret, 0);
    if (fd >= 0) {
        CHECK(ftruncate(fd, PAGE) == 0);
        fill_random(map_file(fd, PAGE, MAP_SHARED), 16);
        say_digest("secret", map_file(fd, PAGE, MAP_SHARED), PAGE);
    }
}

static void try_process_advice(void) {
    memory = memset(map_private(3 * PAGE), 6, 3 * PAGE);
    const struct iovec ranges[] = {{memory, PAGE}, {memory + 2 * PAGE, PAGE}, {memory + 1, PAGE}};
    int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    long result = syscall(SYS_process_madvise, self, ranges, COUNT(ranges), MADV_DONTNEED, 0);
    CHECK(result == 2 * PAGE || errno != ENOSYS);
    CHECK(try_byte(memory + 2 * PAGE, 0) == (result > 0 ? 0 : 6) && try_byte(memory + PAGE, 0) == 6);
}

static void try_huge_pages(void) {
    memory = mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
    if (memory == MAP_FAILED) {
        return;
    }
    memory[0] = memory[HUGE_PAGE - 1] = 8;
    madvise(memory, PAGE, MADV_DONTNEED);
    SAY("huge %d", try_byte(memory, 0));
    CHECK(munmap(memory, HUGE_PAGE) == 0);
    int segment = shmget(IPC_PRIVATE, PAGE, SHM_HUGETLB | 0600);
    if (segment >= 0) {
        memory = shmat(segment, NULL, 0);
        memory[HUGE_PAGE - 1] = 9;
        memory = shmat(segment, NULL, 0);
        CHECK(shmctl(segment, IPC_RMID, NULL) == 0 && try_byte(memory + HUGE_PAGE - 1, 0) == 9);
    }
}

// A snapshot's child cannot see this, and the snapshot itself cannot read it as it is.
static void try_hidden_twice(void) {
    memory = map_private(PAGE);
    fill_random(memory, PAGE);
    CHECK(madvise(memory, PAGE, MADV_DONTFORK) == 0);
    protect(memory, PAGE, PROT_NONE);
    for (int round = 0; round < 10; round++) {
        CHECK(usleep(2000) == 0);
    }
    protect(memory, PAGE, PROT_READ);
    say_digest("hidden", memory, PAGE);
}

static void try_file_changed_while_hidden(void) {
    int fd = create_file("data", PAGE);
    memory = map_checked(NULL, PAGE, PROT_NONE, MAP_PRIVATE, fd, 0);
    send_value(fd, 10);
    protect(memory, PAGE, PROT_READ);
    CHECK(try_byte(memory, 0) == 10);
}

int main(void) {
    catch_faults();
    try_droppable();
    try_remapped_pages();
    try_secret();
    try_process_advice();
    try_huge_pages();
    try_file_changed_while_hidden();
    try_hidden_twice();
}
