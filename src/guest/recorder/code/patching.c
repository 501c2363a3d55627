#include "guest/recorder/code/patching.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "guest/recorder/base/own_files.h"
#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"

static bool has_memory_file;
static long memory_file;

bool patching_accepts(const struct mapping *mapping) {
    return mapping->kind == MAPPING_FILE && !(mapping->flags & (MAPPING_IS_SHARED | MAPPING_WAS_WRITABLE));
}

/* The whole mapping changes, since the kernel will not split the vDSO. If it is sealed, or the process may
 * not have code that is writable, the runtime writes as a debugger would. */
bool patching_set_writable(const struct mapping *mapping, bool is_writable) {
    if (has_memory_file) {
        has_memory_file = false;
        return sys(SYS_close, memory_file) == 0;
    }
    int protection = mapping->protection | (is_writable ? PROT_READ | PROT_WRITE : 0);
    bool is_set = sys(SYS_mprotect, mapping->start, mapping->end - mapping->start, protection) == 0;
    if (!is_set && is_writable) {
        memory_file = own_files_open("/proc/thread-self/mem", O_WRONLY);
        has_memory_file = memory_file >= 0;
    }
    return is_set || has_memory_file;
}

bool patching_write_unrecorded(uint64_t address, const uint8_t *bytes, size_t size) {
    return has_memory_file ? sys(SYS_pwrite64, memory_file, bytes, size, address) == (long)size
                           : user_write(address, bytes, size);
}

bool patching_write_code(uint64_t address, const uint8_t *bytes, size_t size) {
    struct patch_record record = {.address = address, .size = size};
    memcpy(record.patched, bytes, size);
    bool is_written =
        user_read(record.original, address, size) && patching_write_unrecorded(address, bytes, size);
    if (is_written) {
        EVENT_ADD(RECORD_PATCH, &record);
    }
    return is_written;
}

void patching_restate(uint64_t address, const uint8_t *original, size_t size) {
    struct patch_record record = {.address = address, .size = size};
    memcpy(record.original, original, size);
    if (user_read(record.patched, address, size) && memcmp(record.patched, original, size) != 0) {
        EVENT_ADD(RECORD_PATCH, &record);
    }
}
