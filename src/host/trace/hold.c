#include "host/trace/hold.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "core/base/sys.h"
#include "host/base/progress.h"
#include "host/trace/chunk.h"
#include "host/trace/trace.h"

/* A request locks the byte with its number, and the answer the one this far on. */
#define ANSWERS (1L << 61)
#define POLL_MICROSECONDS 10000

static bool set_lock(int descriptor, short type, off_t start, off_t length) {
    return fcntl(descriptor, F_OFD_SETLK,
                 &(struct flock){.l_type = type, .l_start = start, .l_len = length}) == 0;
}

/* The start of another's lock in a range, or 0. */
static off_t find_lock(int descriptor, off_t start, off_t length) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = length};
    return fcntl(descriptor, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK ? lock.l_start : 0;
}

int hold_listen(int directory) {
    return openat(directory, VERSION_FILE, O_RDONLY | O_CLOEXEC);
}

int hold_take(int directory) {
    int descriptor = hold_listen(directory);
    off_t request = (off_t)(sys_clock(CLOCK_MONOTONIC) % ANSWERS);
    if (descriptor < 0 || !set_lock(descriptor, F_RDLCK, request, 1)) {
        failure_note("cannot lock the recording: %s; keep it on a file system that has locks",
                     strerror(errno));
        sys(SYS_close, descriptor);
        return -1;
    }
    while (find_lock(descriptor, ANSWERS + request, 1) == 0 && trace_is_being_recorded(directory)) {
        progress_show("Waiting for the recorder");
        usleep(POLL_MICROSECONDS);
    }
    progress_finish();
    return descriptor;
}

uint64_t hold_request(int listener) {
    return (uint64_t)find_lock(listener, 0, ANSWERS);
}

void hold_answer(int listener, uint64_t request) {
    set_lock(listener, F_UNLCK, ANSWERS, 0);
    set_lock(listener, F_RDLCK, ANSWERS + (off_t)request, 1);
}
