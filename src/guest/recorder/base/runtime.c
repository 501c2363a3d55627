#include "guest/recorder/base/runtime.h"
#include "guest/recorder/base/thread.h"

#include <signal.h>
#include <sys/mman.h>

#define RESERVED_FLAGS (MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE)

struct runtime runtime;
__attribute__((used)) bool runtime_holds_program;

void runtime_use_slot(uint32_t slot) {
    static struct space_sharing nothing_shared;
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

static void complain(const char *text) {
    for (const volatile char *end = text;; end++) {
        if (*end == '\0') {
            sys(SYS_write, 2, text, end - text);
            return;
        }
    }
}

static void leave_last_words(const char *reason) {
    struct last_words *words = &MAILBOX->last_words;
    if (runtime_is_recording() && !atomic_exchange(&words->is_taken, true)) {
        for (size_t index = 0; index < sizeof words->reason; index++) {
            words->reason[index] = *reason;
            reason += *reason != '\0';
        }
        bool is_in_thread = as_address(thread_current()) - THREADS_START < RESERVED_END - THREADS_START;
        words->pid = is_in_thread ? thread_current()->process->outer_pid : (uint32_t)sys(SYS_getpid);
    }
}

void runtime_fail(const char *reason) {
    complain("reprise: cannot go on recording a process: ");
    complain(reason);
    complain("\n");
    leave_last_words(reason);
    for (;;) {
        sys(SYS_kill, sys(SYS_getpid), SIGKILL);
    }
}
