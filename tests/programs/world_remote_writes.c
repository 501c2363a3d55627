// Memory is written from the side, in this process and in a child that is spinning.
#include "support/mapping.h"
#include "support/process.h"
#include "support/thread.h"

#include <sys/uio.h>

static atomic_int words[4];

static void write_by_file(pid_t pid, const volatile void *address, int value) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/mem", pid);
    int fd = open(path, O_RDWR);
    CHECK(pwrite(fd, &value, sizeof value, (off_t)address) == sizeof value && close(fd) == 0);
}

static void write_by_vector(pid_t pid, atomic_int *address, int value) {
    CHECK(process_vm_writev(pid, &(struct iovec){&value, sizeof value}, 1,
                            &(struct iovec){address, sizeof value}, 1, 0) == sizeof value);
}

static void await_writes(void) {
    for (int i = 0; i < 3; i++) {
        SAY("%ld laps", spin_until(&words[i], i + 1));
    }
}

int main(void) {
    int value = random_value();
    const volatile int *constant = map_checked(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    write_by_file(getpid(), constant, value);
    write_by_vector(getpid(), &words[3], value);
    CHECK(*constant == value && words[3] == value);
    words[3] = 0;

    pid_t child = start_child(await_writes);
    write_by_vector(child, &words[0], 1);
    write_by_file(child, &words[1], 2);
    write_by_vector(child, &words[2], 3);
    expect_exit(child, 0);
    SAY("%d", *constant);
}
