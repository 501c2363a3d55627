/* How the runtime and the supervisor tell one file from another, and a file from what it was before. */
#pragma once

#include <sys/stat.h>

#include "core/base/sys.h"

/* Devices that no file system has. */
#define DEVICE_ANONYMOUS UINT64_MAX
#define DEVICE_SYSTEM_V (UINT64_MAX - 1)

/* A file could change again within one tick of its file system's clock, and keep its identity. */
#define SETTLING_TIME_OF_FILES (20 * MILLISECOND)
#define SETTLING_TIME_OF_COARSE_FILES (2 * SECOND)

struct inode_key {
    uint64_t device;
    uint64_t inode;
};

/* Equal identities mean equal contents. */
struct file_identity {
    struct inode_key key;
    uint64_t size;
    uint64_t modified;
    uint64_t changed;
};

static inline struct inode_key inode_key_of(const struct stat *status) {
    return (struct inode_key){status->st_dev, status->st_ino};
}

/* Each IPC namespace numbers its own segments. The supervisor's is 0. */
static inline struct inode_key inode_key_of_segment(uint32_t ipc_namespace, uint32_t id) {
    return (struct inode_key){DEVICE_SYSTEM_V, (uint64_t)ipc_namespace << 32 | id};
}

static inline bool inode_keys_equal(struct inode_key a, struct inode_key b) {
    return a.device == b.device && a.inode == b.inode;
}

static inline struct file_identity file_identity_of(const struct stat *status) {
    return (struct file_identity){
        .key = inode_key_of(status),
        .size = (uint64_t)status->st_size,
        .modified = sys_nanoseconds(status->st_mtim),
        .changed = sys_nanoseconds(status->st_ctim),
    };
}

/* Whether the file's next change, after this time on the real-time clock, will give it another identity. */
static inline bool file_identity_has_settled(const struct file_identity *identity, uint64_t now) {
    bool is_coarse = identity->changed % SECOND == 0;
    return now > identity->changed + (is_coarse ? SETTLING_TIME_OF_COARSE_FILES : SETTLING_TIME_OF_FILES);
}
