#include "guest/recorder/syscalls/local_segments.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/syscalls/buffers.h"
#include "guest/recorder/syscalls/families.h"

static struct segment_record entries[LDT_ENTRIES];
static uint32_t entry_limit;

static bool is_write(const struct call *call) {
    return (int)call->argument[0] == SEGMENT_WRITE_OLD || (int)call->argument[0] == SEGMENT_WRITE;
}

void perform_modify_ldt(struct call *call) {
    if (!is_write(call)) {
        buffers_declare(call, &call->argument[1],
                        min_u64(call->argument[2], (uint64_t)LDT_ENTRIES * LDT_ENTRY_SIZE), EXTENT_WHOLE);
    }
    call_perform(call);
}

void record_modify_ldt(struct call *call) {
    struct segment_record record = {.function = (uint32_t)call->argument[0]};
    if (is_write(call) && call->result == 0 &&
        user_read(&record.descriptor, call->argument[1], sizeof record.descriptor) &&
        record.descriptor.entry_number < LDT_ENTRIES) {
        EVENT_ADD(RECORD_SEGMENT, &record);
        entries[record.descriptor.entry_number] = record;
        entry_limit = (uint32_t)max_u64(entry_limit, record.descriptor.entry_number + 1);
    }
}

void local_segments_restate(void) {
    for (struct segment_record *entry = entries; entry < entries + entry_limit; entry++) {
        if (entry->function != 0) {
            EVENT_ADD(RECORD_SEGMENT, entry);
        }
    }
}
