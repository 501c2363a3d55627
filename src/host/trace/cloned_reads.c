#include "host/trace/cloned_reads.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "host/base/io.h"
#include "host/trace/chunk.h"

#define BCACHEFS_MAGIC 0xca451a4e

bool cloned_reads_open(struct cloned_reads *reads, int directory) {
    *reads = (struct cloned_reads){directory, -1, 0};
    struct statfs system = {0};
    fstatfs(directory, &system);
    return system.f_type == BTRFS_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
           system.f_type == BCACHEFS_MAGIC;
}

void cloned_reads_close(struct cloned_reads *reads) {
    if (reads->descriptor >= 0) {
        close(reads->descriptor);
    }
    if (reads->descriptor >= 0 && reads->end == 0) {
        unlinkat(reads->directory, READS_FILE, 0);
    }
}

int64_t cloned_reads_add(struct cloned_reads *reads, int source, uint64_t start, uint64_t end) {
    if (reads->descriptor < 0) {
        reads->descriptor =
            openat(reads->directory, READS_FILE, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    }
    const struct file_clone_range range = {source, start, end - start, reads->end};
    if (reads->descriptor < 0 || start >= end || ioctl(reads->descriptor, FICLONERANGE, &range) != 0) {
        return -1;
    }
    reads->end += align_up(range.src_length, CLONE_ALIGNMENT);
    return (int64_t)range.dest_offset;
}

const uint8_t *cloned_reads_fetch(struct trace *trace, const struct cloned_write_record *record) {
    static uint8_t bytes[RECORD_MAX_PAYLOAD];
    if (trace->reads < 0) {
        trace->reads = openat(trace->directory, READS_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    const char *fault = NULL;
    if (trace->reads < 0) {
        fault = "its " READS_FILE " file is missing";
    } else if (!io_read_at(trace->reads, bytes, record->size, record->offset)) {
        fault = "its " READS_FILE " file is too short";
    } else if (digest_bytes(bytes, record->size) != record->hash) {
        fault = "its " READS_FILE " file has changed and fails its checksum";
    }
    return fault == NULL || trace_damaged(trace, fault) ? bytes : NULL;
}
