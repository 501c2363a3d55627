/* Reads. For a large one, where the file system can share blocks, the supervisor clones an extent of the file
 * into the trace first, and the event only says where in that the bytes are. They are the same
 * bytes if the file has kept its identity. */
#include <unistd.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/files.h"

/* Below these, copying costs less than asking for a clone. */
#define SMALLEST_READ (64 * KIB)
#define SMALLEST_FILE (1 * MIB)
/* Extents double while a file is read in order, so no more is cloned in vain than has been read. */
#define LARGEST_EXTENT (64 * MIB)
#define SECTOR_BYTES 512

struct extent {
    struct file_identity identity;
    uint64_t start;
    uint64_t end;
    int64_t place; /* in the trace's reads, or -1 if the file cannot be cloned */
};

static struct extent extents[8];

static bool identify(uint64_t descriptor, struct file_identity *identity) {
    struct stat status;
    if (files_examine(descriptor, &status) != 0 || files_may_stall(descriptor, &status)) {
        return false;
    }
    *identity = file_identity_of(&status);
    return S_ISREG(status.st_mode) && identity->size >= SMALLEST_FILE;
}

static uint64_t position_of(const struct call *call) {
    return call->number == SYS_read ? (uint64_t)sys(SYS_lseek, call->argument[0], 0, SEEK_CUR)
                                    : call->argument[3];
}

static void move_extent(struct extent *extent, const struct call *call, const struct file_identity *identity,
                        uint64_t start, uint64_t end) {
    bool is_same_file = memcmp(&extent->identity, identity, sizeof *identity) == 0;
    if (is_same_file && (extent->place < 0 || (start >= extent->start && end <= extent->end))) {
        return;
    }
    if (is_same_file && start >= extent->start && start <= extent->end) {
        end = max_u64(end, start + min_u64(2 * (extent->end - extent->start), LARGEST_EXTENT));
    }
    *extent = (struct extent){*identity, align_down(start, CLONE_ALIGNMENT),
                              min_u64(align_up(end, CLONE_ALIGNMENT), identity->size), -1};
    extent->place = MESSAGES_ASK(MESSAGE_CLONE_FILE, .value = (int)call->argument[0], .detail = extent->start,
                                 .end = extent->end);
}

/* Finds or makes an extent that holds all that the call could read. */
static bool find_extent(const struct call *call, uint64_t *position, struct extent *found) {
    struct file_identity identity;
    if (!identify(call->argument[0], &identity) ||
        !file_identity_has_settled(&identity, sys_clock(CLOCK_REALTIME))) {
        return false;
    }
    *position = position_of(call);
    uint64_t size = min_u64(call->argument[2], identity.size - min_u64(identity.size, *position));
    if (size < SMALLEST_READ) {
        return false;
    }
    struct extent *extent = &extents[identity.key.inode % COUNT_OF(extents)];
    move_extent(extent, call, &identity, *position, *position + size);
    *found = *extent;
    return extent->place >= 0;
}

/* A direct read fills whole blocks, even past the end of the file. */
void perform_vector_read(struct call *call) {
    buffers_declare_vector(call, &call->argument[1], call->argument[2],
                           files_is_direct(call->argument[0]) ? EXTENT_PAST_RESULT : EXTENT_RESULT);
    call_perform(call);
}

void perform_read(struct call *call) {
    struct extent extent;
    uint64_t position;
    uint64_t size = call->argument[2];
    bool is_direct = size % SECTOR_BYTES == 0 && files_is_direct(call->argument[0]);
    buffers_declare(call, &call->argument[1], size, is_direct ? EXTENT_PAST_RESULT : EXTENT_RESULT);
    if (size < SMALLEST_READ || !runtime_has_option(OPTION_CLONE_READS) || !runtime_is_recording() ||
        !find_extent(call, &position, &extent)) {
        call_perform(call);
        return;
    }
    call_perform(call);
    /* Another thread or process may have moved the position, changed the file or reused the descriptor. */
    struct file_identity after;
    uint64_t moved = call->number == SYS_read ? (uint64_t)call->result : 0;
    call->is_cloned = call->result > 0 &&
                      (call->result == (int64_t)size || call->buffers[0].extent == EXTENT_RESULT) &&
                      position_of(call) == position + moved && identify(call->argument[0], &after) &&
                      memcmp(&after, &extent.identity, sizeof after) == 0;
    call->input_offset = (uint64_t)extent.place + (position - extent.start);
}
