// An operation that cannot be recorded is missing from the probe, and fails as on an older kernel.
// test: no-native
#include "support/uring.h"

int main(void) {
    struct ring ring = make_ring(2, 0);
    struct {
        struct probe_head head;
        struct probe_entry entries[UINT8_MAX];
    } probe = {0};
    CHECK(register_with(&ring, REGISTER_PROBE, &probe, UINT8_MAX) == 0);
    CHECK(probe.entries[OP_READ].flags == 1 && probe.entries[OP_MADVISE].flags == 0 &&
          probe.entries[OP_COUNT].flags == 0);
    int *page = map_private(PAGE);
    *page = random_value();
    QUEUE(&ring, OP_MADVISE, .addr = AT(page), .len = PAGE, .op_flags = MADV_DONTNEED);
    expect_completion(&ring, 0, -EINVAL);
    QUEUE(&ring, OP_MADVISE, .addr = AT(page), .len = PAGE, .op_flags = MADV_WILLNEED);
    expect_completion(&ring, 0, 0);
    CHECK(*page != 0);
    SAY_BYTES(probe);
}
