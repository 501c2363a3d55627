// io_uring reads and writes files in every form, also in chains that pass data along.
#include "support/uring.h"

#include <sys/stat.h>
#include <sys/uio.h>

#define SIZE 3000

static struct ring ring;
static int file;
static char original[SIZE];
static _Alignas(PAGE) char buffer[2 * SIZE]; // Older kernels register no page of a file.

static void expect_read(uint64_t name) {
    expect_completion(&ring, name, SIZE);
    CHECK(memcmp(buffer, original, SIZE) == 0 && buffer[SIZE] == 0);
    SAY_BYTES(buffer);
    memset(buffer, 0, sizeof buffer);
}

static void read_in_each_form(void) {
    const struct iovec parts[] = {{buffer, 7}, {buffer + 7, 0}, {buffer + 7, sizeof buffer - 7}};
    QUEUE(&ring, OP_READ, .fd = file, .addr = AT(buffer), .len = sizeof buffer, .user_data = 1);
    expect_read(1);
    QUEUE(&ring, OP_READV, .fd = file, .addr = AT(parts), .len = COUNT(parts), .user_data = 2);
    expect_read(2);
    CHECK(register_with(&ring, REGISTER_BUFFERS, &(struct iovec){buffer, sizeof buffer}, 1) == 0);
    CHECK(register_with(&ring, REGISTER_FILES, (int[]){file, STDOUT_FILENO}, 2) == 0);
    QUEUE(&ring, OP_READ_FIXED, SQE_FIXED_FILE, .addr = AT(buffer), .len = sizeof buffer, .user_data = 3);
    expect_read(3);
    QUEUE(&ring, OP_READ_FIXED, .fd = file, .addr = AT(original), .len = 1, .user_data = 4);
    expect_completion(&ring, 4, -EFAULT);
    QUEUE(&ring, OP_READ, .fd = file, .addr = AT("constant"), .len = 1, .user_data = 5);
    expect_completion(&ring, 5, -EFAULT);
    struct statx status = {0};
    QUEUE(&ring, OP_STATX, .fd = AT_FDCWD, .addr = AT("file"), .len = STATX_BASIC_STATS, .off = AT(&status));
    expect_completion(&ring, 0, 0);
    SAY("%llu bytes at %u", status.stx_size, status.stx_mtime.tv_nsec);
}

// Two reads fill a part of what the write sends, and only the last completion is asked for.
static void copy_by_chain(void) {
    const int copy = create_file("copy", 0);
    const uint8_t quiet = SQE_IO_LINK | SQE_SKIP_SUCCESS;
    char found[SIZE + 1];
    buffer[SIZE] = '!';
    QUEUE(&ring, OP_READ, quiet, .fd = file, .addr = AT(buffer), .len = 100);
    QUEUE(&ring, OP_READ_FIXED, quiet, .fd = file, .addr = AT(buffer + 100), .len = SIZE - 100, .off = 100);
    QUEUE(&ring, OP_WRITE_FIXED, .fd = copy, .addr = AT(buffer), .len = SIZE + 1, .user_data = 6);
    submit(&ring, 1);
    CHECK(unread(&ring) == 1);
    expect_completion(&ring, 6, SIZE + 1);
    CHECK(read(copy, found, sizeof found) == sizeof found && memcmp(found, original, SIZE) == 0 &&
          found[SIZE] == '!');
    SAY_BYTES(buffer);
}

static void print(void) {
    const int length = snprintf(buffer, sizeof buffer, "through the ring: %d\n", random_value());
    const struct iovec parts[] = {{buffer, 4}, {buffer + 4, length - 4}};
    QUEUE(&ring, OP_WRITEV, SQE_IO_LINK, .fd = STDOUT_FILENO, .addr = AT(parts), .len = 2, .off = -1);
    QUEUE(&ring, OP_WRITE_FIXED, SQE_FIXED_FILE, .fd = 1, .addr = AT(buffer), .len = length, .off = -1);
    expect_completion(&ring, 0, length);
    expect_completion(&ring, 0, length);
}

static void write_under_mapping(void) {
    const volatile int *mapped = map_checked(NULL, PAGE, PROT_READ, MAP_SHARED, open("file", O_RDONLY), 0);
    const int value = random_value();
    QUEUE(&ring, OP_WRITE, SQE_FIXED_FILE, .addr = AT(&value), .len = sizeof value, .off = sizeof value);
    expect_completion(&ring, 0, sizeof value);
    CHECK(mapped[1] == value);
    SAY("%d", mapped[1]);
}

// The kernel stops at an entry that it does not know, and the next is still there to be sent.
static void stop_at_unknown(void) {
    QUEUE(&ring, 200, .user_data = 7);
    QUEUE(&ring, OP_READ, .fd = file, .addr = AT(buffer), .len = 1, .user_data = 8);
    CHECK(syscall(SYS_io_uring_enter, ring.fd, 2, 0, 0, 0, 0) == 1);
    ring.unsent = 1;
    expect_completion(&ring, 7, -EINVAL);
    expect_completion(&ring, 8, 1);
}

int main(void) {
    ring = make_ring(4, 0);
    file = create_file("file", 0);
    fill_random(original, sizeof original);
    QUEUE(&ring, OP_WRITE, .fd = file, .addr = AT(original), .len = SIZE);
    expect_completion(&ring, 0, SIZE);
    read_in_each_form();
    copy_by_chain();
    print();
    write_under_mapping();
    stop_at_unknown();
}
