#include "guest/recorder/code/patching.h"

#include <sys/mman.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"

bool patching_accepts(const struct mapping *mapping) {
    return mapping->kind == MAPPING_FILE && !(mapping->flags & (MAPPING_IS_SHARED | MAPPING_WAS_WRITABLE));
}

/* The whole mapping changes, since the kernel will not split the vDSO. */
bool patching_set_writable(const struct mapping *mapping, bool is_writable) {
    int protection = mapping->protection | (is_writable ? PROT_READ | PROT_WRITE : 0);
    return sys(SYS_mprotect, mapping->start, mapping->end - mapping->start, protection) == 0;
}

void patching_write_code(uint64_t address, const uint8_t *bytes, size_t size) {
    struct patch_record record = {.address = address, .size = size};
    memcpy(record.patched, bytes, size);
    if (user_read(record.original, address, size) && user_write(address, bytes, size)) {
        EVENT_ADD(RECORD_PATCH, &record);
    }
}

void patching_restate(uint64_t address, const uint8_t *original, size_t size) {
    struct patch_record record = {.address = address, .size = size};
    memcpy(record.original, original, size);
    if (user_read(record.patched, address, size) && memcmp(record.patched, original, size) != 0) {
        EVENT_ADD(RECORD_PATCH, &record);
    }
}
