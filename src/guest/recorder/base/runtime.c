#include "guest/recorder/base/runtime.h"

#include <sys/mman.h>

#define RESERVED_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE)

struct runtime runtime;
__attribute__((used)) bool runtime_holds_program;

void runtime_use_slot(uint32_t slot) {
    static struct space_sharing nothing_shared;
    runtime.work = 0;
    runtime.is_orphan = slot == NO_SLOT;
    runtime.slot = runtime.is_orphan ? 0 : slot;
    runtime.sharing = runtime.is_orphan ? &nothing_shared : &ARENA->sharing[slot];
}

bool runtime_allocate(uint64_t address, uint64_t size) {
    /* MAP_STACK keeps huge pages away, which would cost far more to clear than we use. */
    return !sys_failed(sys(SYS_mmap, address, size, PROT_READ | PROT_WRITE, RESERVED_FLAGS | MAP_STACK, -1));
}

void runtime_reserve(uint64_t start, uint64_t end) {
    sys(SYS_mmap, start, end - start, PROT_NONE, RESERVED_FLAGS, -1);
}
