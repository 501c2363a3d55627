/* poll and select, which write only parts of what they are given. */
#include <poll.h>
#include <sys/select.h>

#include "guest/recorder/base/threads.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

#define SET_COUNT 3

void perform_poll(struct call *call) {
    const struct buffer *entries = call->argument[0] != call_original(0) ? call->buffers : NULL;
    call->number == SYS_ppoll ? perform_masked_wait(call) : call_perform(call);
    if (entries != NULL && call->buffer_count > 0 && call_succeeded(call)) {
        for (uint64_t offset = 0; offset < entries->size; offset += sizeof(struct pollfd)) {
            buffers_mark_written(entries, offset + offsetof(struct pollfd, revents), sizeof(short));
        }
    }
}

/* The kernel cuts the count down to the size of the table of descriptors, and programs rely on it. That size
 * shows in whether select reads past an empty set at the end of scratch memory, which a hole follows. */
static int count_within_table(int count) {
    uint8_t *end = thread_scratch(thread_current()) + SCRATCH_BYTES;
    for (int size = FD_SETSIZE; size < count && size / 8 <= (int)SCRATCH_BYTES / 2; size *= 2) {
        struct timespec no_wait = {0};
        uint8_t *set = memset(end - size / 8, 0, (size_t)size / 8);
        if (sys(SYS_pselect6, count, set, NULL, NULL, &no_wait) != -EFAULT) {
            return size;
        }
    }
    return count;
}

void perform_select(struct call *call) {
    int count = count_within_table((int)call->argument[0]);
    call->argument[0] = (uint64_t)count;
    for (unsigned index = 1; index <= SET_COUNT && count > 0; index++) {
        buffers_declare(call, &call->argument[index], align_up((uint64_t)count, 64) / 8, EXTENT_WHOLE);
    }
    call->number == SYS_pselect6 ? perform_masked_wait(call) : call_perform(call);
}
