/* Calls that give a program more of the processor than its instructions. */
#include <linux/perf_event.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

/* Counts are read by syscalls. But an event's SIGTRAP would pass for a fault, which replay would not meet. */
void perform_perf_event_open(struct call *call) {
    struct perf_event_attr attributes;
    if (user_read(&attributes, call->argument[0], PERF_ATTR_SIZE_VER0) && attributes.sigtrap) {
        call_refuse(call, EINVAL);
        return;
    }
    call_perform(call);
    if (call->result == -E2BIG) {
        buffers_note_write(call, call->argument[0] + offsetof(struct perf_event_attr, size),
                           sizeof attributes.size);
    }
}

/* What `in` reads from a port could not be replayed, so iopl and ioperm may do anything but grant that. */
void perform_port_access(struct call *call) {
    unsigned grant = call->number == SYS_iopl ? 0 : 2;
    call_perform(call);
    if (call_succeeded(call) && (uint32_t)call->argument[grant] != 0) {
        call->argument[grant] = 0;
        sys(call->number, call->argument[0], call->argument[1], call->argument[2]);
        call_refuse(call, EPERM);
    }
}
