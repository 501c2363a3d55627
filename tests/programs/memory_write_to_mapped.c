// write() and ftruncate() show through a mapping, whichever process calls them.
#include "support/mapping.h"
#include "support/process.h"

static int fd;

static void write_without_mapping(void) {
    send_value(open("data", O_WRONLY), getpid());
}

int main(void) {
    fd = create_file("data", PAGE);
    struct pipe_ends go = make_pipe();
    pid_t child = fork_checked();
    if (child == 0) {
        receive_value(go.read);
        write_without_mapping();
        return 0;
    }

    volatile int *view = map_checked(NULL, 2 * PAGE, PROT_READ, MAP_SHARED, fd, 0);
    int value = random_value();
    send_value(fd, value);
    CHECK(view[0] == value);
    CHECK(pwrite(fd, &value, sizeof value, PAGE) == sizeof value && view[PAGE / sizeof(int)] == value);
    SAY("%d", view[0]);
    CHECK(ftruncate(fd, 0) == 0 && ftruncate(fd, PAGE) == 0 && view[0] == 0);

    send_value(go.write, 0);
    expect_exit(child, 0);
    CHECK(view[0] == child);
    SAY("%d", view[0]);
}
