/* Calls that reach into a process's memory from the side: process_vm_writev and /proc/PID/mem. If
 * that process is recorded, the caller joins its group and tells it what changed. */
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/memory/objects.h"
#include "guest/recorder/syscalls/families.h"
#include "guest/recorder/syscalls/remote.h"

#define PROC_BLOCK_BYTES 1024

void perform_process_vm_writev(struct call *call) {
    uint32_t space = objects_prepare_remote_write((uint32_t)call->argument[0]);
    call_perform(call);
    struct iovec part;
    uint64_t vector = call->argument[3];
    for (int64_t left = call->result; left > 0 && user_read(&part, vector, sizeof part);
         vector += sizeof part) {
        uint64_t size = min_u64(part.iov_len, (uint64_t)left);
        objects_announce_remote_write(space, as_address(part.iov_base), size);
        left -= (int64_t)size;
    }
}

/* Writes the digits backwards from `end`, and returns where they start. */
static char *format_number(char *end, uint64_t number) {
    do {
        *--end = (char)('0' + number % 10);
        number /= 10;
    } while (number != 0);
    return end;
}

/* The thread in whose directory of /proc an empty file is, if its path ends like that; or 0. */
static uint32_t owner_of(uint64_t descriptor, const char *ending, long ending_bytes) {
    static const char directory[] = "/proc/thread-self/fd/";
    struct statfs system;
    if (sys(SYS_fstatfs, descriptor, &system) != 0 || system.f_type != PROC_SUPER_MAGIC) {
        return 0;
    }
    char link[64] = {0};
    char *start = format_number(link + sizeof link - 1, (uint32_t)descriptor) - (sizeof directory - 1);
    memcpy(start, directory, sizeof directory - 1);
    char path[128];
    long length = sys(SYS_readlink, start, path, sizeof path) - ending_bytes;
    if (length < 0 || memcmp(path + length, ending, (size_t)ending_bytes) != 0) {
        return 0;
    }
    uint32_t tid = 0;
    uint32_t scale = 1;
    for (long index = length - 1; index >= 0 && path[index] >= '0' && path[index] <= '9';
         index--, scale *= 10) {
        tid += (uint32_t)(path[index] - '0') * scale;
    }
    return tid;
}

uint32_t remote_owner_of_memory_file(uint64_t descriptor, const struct stat *status) {
    return status->st_mode == (S_IFREG | S_IRUSR | S_IWUSR) && status->st_size == 0
               ? owner_of(descriptor, "/mem", sizeof "/mem" - 1)
               : 0;
}

/* The size of a block spares the first write to every new file a syscall. */
uint32_t remote_owner_of_name_file(uint64_t descriptor, const struct stat *status) {
    return S_ISREG(status->st_mode) && status->st_size == 0 && status->st_blksize == PROC_BLOCK_BYTES
               ? owner_of(descriptor, "/comm", sizeof "/comm" - 1)
               : 0;
}
