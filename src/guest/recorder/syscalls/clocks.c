#include "guest/recorder/syscalls/clocks.h"

#include <sys/time.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/code/clock.h"
#include "guest/recorder/turns/events.h"

_Static_assert(sizeof(struct timeval) == sizeof(struct timespec), "one stands in for the other");

static bool read_time(const uint64_t *registers, struct timespec *time, uint64_t *address, int64_t *result) {
    *address = registers[RDI];
    switch (registers[RAX]) {
    case SYS_clock_gettime:
        *address = registers[RSI];
        return *address != 0 && clock_read((clockid_t)registers[RDI], time);
    case SYS_gettimeofday:
        if (registers[RSI] != 0 || !clock_read(CLOCK_REALTIME, time)) {
            return false;
        }
        time->tv_nsec /= (long)MICROSECOND;
        return true;
    case SYS_time:
        if (*address != 0 || !clock_read(CLOCK_REALTIME_COARSE, time)) {
            return false;
        }
        *result = time->tv_sec;
        return true;
    default:
        return false;
    }
}

bool clocks_serve(void) {
    struct registers *registers = &thread_current()->registers;
    struct {
        struct record header;
        uint64_t address;
        struct timespec time;
    } write;
    int64_t result = 0;
    if (!read_time(registers->value, &write.time, &write.address, &result) ||
        (write.address != 0 && !user_write(write.address, &write.time, sizeof write.time))) {
        return false;
    }
    event_begin(STOP_SYSCALL, result);
    if (write.address != 0) {
        EVENT_ADD(RECORD_WRITE, &write);
    }
    registers_complete_syscall(registers, result);
    event_commit();
    return true;
}
