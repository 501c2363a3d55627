#include "host/replay/engine/stub_process.h"

#include <sys/uio.h>

size_t stub_process_read(const struct stub_process *process, uint64_t address, void *bytes, size_t size) {
    ssize_t done = process_vm_readv(process->pid, &(struct iovec){bytes, size}, 1,
                                    &(struct iovec){as_pointer(address), size}, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

size_t stub_process_write(const struct stub_process *process, uint64_t address, const void *bytes,
                          size_t size) {
    ssize_t done = process_vm_writev(process->pid, &(struct iovec){(void *)bytes, size}, 1,
                                     &(struct iovec){as_pointer(address), size}, 1, 0);
    return done < 0 ? 0 : (size_t)done;
}

bool stub_process_misbehaved(void) {
    return failure(
        "the replayed code has interfered with Reprise's own memory, so the trace is damaged or doctored");
}
