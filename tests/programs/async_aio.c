// Linux AIO completes through io_getevents, or through its ring, which the program reads for itself.
#include "support/mapping.h"

#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/uio.h>

struct ring {
    unsigned id, capacity;
    _Atomic unsigned head, tail;
    unsigned magic, unused[3];
    struct io_event events[];
};

static aio_context_t context;

static void start(struct iocb *block) {
    CHECK(syscall(SYS_io_submit, context, 1, &block) == 1);
}

static void expect_event(const struct io_event *event, const struct iocb *block, long result) {
    CHECK(event->obj == (uintptr_t)block && event->data == block->aio_data && event->res == result);
}

static void await_by_call(const struct iocb *block, long result) {
    struct io_event events[2];
    CHECK(syscall(SYS_io_getevents, context, 1, 2, events, NULL) == 1);
    expect_event(events, block, result);
}

static void await_by_spinning(const struct iocb *block, long result) {
    struct ring *ring = (struct ring *)context; // NOLINT(performance-no-int-to-ptr): that is what it is
    while (ring->head == ring->tail) {
    }
    expect_event(ring->events + ring->head, block, result);
    ring->head = (ring->head + 1) % ring->capacity;
}

int main(void) {
    skip_unless(syscall(SYS_io_setup, 2, &context) == 0, "AIO");
    const int file = create_file("file", PAGE);
    const volatile int *mapped = map_checked(NULL, PAGE, PROT_READ, MAP_SHARED, open("file", O_RDONLY), 0);
    int values[2];
    const struct iovec parts[] = {{values + 1, sizeof(int)}, {values, sizeof(int)}};
    for (unsigned round = 0; round < 300; round++) {
        const int sent[2] = {random_value(), random_value()};
        struct iocb store = {round, .aio_lio_opcode = IOCB_CMD_PWRITE, .aio_fildes = file,
                             .aio_buf = (uintptr_t)sent, .aio_nbytes = sizeof sent};
        struct iocb load = {.aio_lio_opcode = IOCB_CMD_PREADV,
                            .aio_fildes = file,
                            .aio_buf = (uintptr_t)parts,
                            .aio_nbytes = 2};
        start(&store);
        await_by_call(&store, sizeof sent);
        start(&load);
        (round % 3 == 0 ? await_by_call : await_by_spinning)(&load, sizeof sent);
        CHECK(values[0] == sent[1] && values[1] == sent[0] && *mapped == sent[0]);
    }
    SAY("%d %d %d", values[0], values[1], *mapped);

    struct iocb watch = {7, .aio_lio_opcode = IOCB_CMD_POLL, .aio_fildes = make_pipe().read,
                         .aio_buf = POLLIN};
    struct iocb bad = {.aio_lio_opcode = IOCB_CMD_PREAD, .aio_fildes = -1};
    CHECK(syscall(SYS_io_submit, context, 2, (struct iocb *[]){&watch, &bad}) == 1);
    CHECK_FAILS(syscall(SYS_io_cancel, context, &watch, &(struct io_event){0}), EINPROGRESS);
    await_by_call(&watch, 0);
    CHECK(syscall(SYS_io_destroy, context) == 0);
    CHECK_FAILS(syscall(SYS_io_destroy, context), EINVAL);
}
