/* As much of io_uring's interface as can be recorded, which is that of Linux 6.12 less a few features. It is
 * declared here, as the headers that we build with may be older. The names are the kernel's, shortened. */
#pragma once

#include <stdint.h>

enum uring_opcode {
    OP_NOP,
    OP_READV,
    OP_WRITEV,
    OP_FSYNC,
    OP_READ_FIXED,
    OP_WRITE_FIXED,
    OP_POLL_ADD,
    OP_POLL_REMOVE,
    OP_SYNC_FILE_RANGE,
    OP_SENDMSG,
    OP_RECVMSG,
    OP_TIMEOUT,
    OP_TIMEOUT_REMOVE,
    OP_ACCEPT,
    OP_ASYNC_CANCEL,
    OP_LINK_TIMEOUT,
    OP_CONNECT,
    OP_FALLOCATE,
    OP_OPENAT,
    OP_CLOSE,
    OP_FILES_UPDATE,
    OP_STATX,
    OP_READ,
    OP_WRITE,
    OP_FADVISE,
    OP_MADVISE,
    OP_SEND,
    OP_RECV,
    OP_OPENAT2,
    OP_EPOLL_CTL,
    OP_SPLICE,
    OP_PROVIDE_BUFFERS,
    OP_REMOVE_BUFFERS,
    OP_TEE,
    OP_SHUTDOWN,
    OP_RENAMEAT,
    OP_UNLINKAT,
    OP_MKDIRAT,
    OP_SYMLINKAT,
    OP_LINKAT,
    OP_MSG_RING,
    OP_FSETXATTR,
    OP_SETXATTR,
    OP_FGETXATTR,
    OP_GETXATTR,
    OP_SOCKET,
    OP_URING_CMD,
    OP_SEND_ZC,
    OP_SENDMSG_ZC,
    OP_READ_MULTISHOT,
    OP_WAITID,
    OP_FUTEX_WAIT,
    OP_FUTEX_WAKE,
    OP_FUTEX_WAITV,
    OP_FIXED_FD_INSTALL,
    OP_FTRUNCATE,
    OP_BIND,
    OP_LISTEN,
    OP_COUNT,
    OP_INVALID = UINT8_MAX,
};

/* A submission. Of the names that the kernel has for a field, this is the first. */
struct sqe {
    uint8_t opcode;
    uint8_t flags;
    uint16_t ioprio; /* or the flags of an operation on a socket */
    int32_t fd;
    uint64_t off; /* or addr2 */
    uint64_t addr;
    uint32_t len;
    uint32_t op_flags;
    uint64_t user_data;
    uint16_t buf_index; /* or buf_group */
    uint16_t personality;
    uint32_t file_index;
    uint64_t addr3;
    uint64_t attributes;
};

enum {
    SQE_FIXED_FILE = 1,
    SQE_IO_DRAIN = 2,
    SQE_IO_LINK = 4,
    SQE_IO_HARDLINK = 8,
    SQE_BUFFER_SELECT = 32,
    SQE_SKIP_SUCCESS = 64,
    SQE_ANY_LINK = SQE_IO_LINK | SQE_IO_HARDLINK,
};

enum { RECV_MULTISHOT = 2, RECVSEND_FIXED_BUF = 4, RECVSEND_KNOWN = 0xf };
enum { SOCKET_GET_OPTION = 2, SOCKET_SET_OPTION = 3 }; /* the last of a socket's commands */
enum { CANCEL_ALL = 1, CANCEL_FD = 2, CANCEL_ANY = 4, CANCEL_USERDATA = 16, CANCEL_OP = 32 };

#define FILE_INDEX_ALLOC UINT32_MAX
#define FILES_SKIP (-2)

/* A completion. */
struct cqe {
    uint64_t user_data;
    int32_t res;
    uint32_t flags;
};

enum { CQE_BUFFER = 1, CQE_MORE = 2, CQE_NOTIF = 8, CQE_BUFFER_SHIFT = 16 };

struct uring_params {
    uint32_t sq_entries, cq_entries, flags, sq_thread_cpu, sq_thread_idle, features, wq_fd, reserved[3];
    struct {
        uint32_t head, tail, ring_mask, ring_entries, flags, dropped, array, reserved;
        uint64_t user_addr;
    } sq_off;
    struct {
        uint32_t head, tail, ring_mask, ring_entries, overflow, cqes, flags, reserved;
        uint64_t user_addr;
    } cq_off;
};

enum {
    SETUP_SQPOLL = 1 << 1,
    SETUP_SQE128 = 1 << 10,
    SETUP_CQE32 = 1 << 11,
    SETUP_NO_SQARRAY = 1 << 16,
    SETUP_KNOWN = 0x33fff, /* leaves out queues in the program's own memory, and entries of mixed sizes */
};

/* What is known leaves out bundles of buffers, and attributes of reads and writes. */
enum { FEAT_CQE_SKIP = 1 << 11, FEAT_KNOWN = 0x2bfff };
enum { SQ_NEED_WAKEUP = 1 };

enum {
    ENTER_GETEVENTS = 1,
    ENTER_SQ_WAKEUP = 2,
    ENTER_SQ_WAIT = 4,
    ENTER_EXT_ARG = 8,
    ENTER_REGISTERED_RING = 16,
    ENTER_KNOWN = 0xbf,
};

struct getevents_arg {
    uint64_t sigmask;
    uint32_t sigmask_size;
    uint32_t min_wait;
    uint64_t timeout;
};

/* Offsets for mmap. */
#define OFF_SQ_RING 0UL
#define OFF_CQ_RING 0x8000000UL
#define OFF_SQES 0x10000000UL
#define OFF_PBUF_RING 0x80000000UL
#define OFF_PBUF_SHIFT 16
#define OFF_MMAP_MASK 0xf8000000UL

enum uring_registration {
    REGISTER_BUFFERS,
    UNREGISTER_BUFFERS,
    REGISTER_FILES,
    UNREGISTER_FILES,
    REGISTER_EVENTFD,
    UNREGISTER_EVENTFD,
    REGISTER_FILES_UPDATE,
    REGISTER_EVENTFD_ASYNC,
    REGISTER_PROBE,
    REGISTER_PERSONALITY,
    UNREGISTER_PERSONALITY,
    REGISTER_RESTRICTIONS,
    REGISTER_ENABLE_RINGS,
    REGISTER_FILES2,
    REGISTER_FILES_UPDATE2,
    REGISTER_BUFFERS2,
    REGISTER_BUFFERS_UPDATE,
    REGISTER_IOWQ_AFF,
    UNREGISTER_IOWQ_AFF,
    REGISTER_IOWQ_MAX_WORKERS,
    REGISTER_RING_FDS,
    UNREGISTER_RING_FDS,
    REGISTER_PBUF_RING,
    UNREGISTER_PBUF_RING,
    REGISTER_SYNC_CANCEL,
    REGISTER_FILE_ALLOC_RANGE,
    REGISTER_PBUF_STATUS,
    REGISTER_NAPI,
    UNREGISTER_NAPI,
    REGISTER_CLOCK,
    REGISTRATION_COUNT,
};

#define REGISTER_USE_REGISTERED_RING (1U << 31)
#define REGISTERED_RINGS 16
#define MAX_REGISTERED_FILES (1U << 20)
#define MAX_PROVIDED_BUFFERS (1U << 16)

struct rsrc_register {
    uint32_t count, flags;
    uint64_t reserved, data, tags;
};

struct rsrc_update {
    uint32_t offset, reserved;
    uint64_t data;
    uint64_t tags; /* these are only in the longer form */
    uint32_t count, reserved_too;
};

#define SHORT_UPDATE_BYTES 16

struct probe_head {
    uint8_t last_op, count, reserved[14];
};

struct probe_entry {
    uint8_t op, reserved;
    uint16_t flags;
    uint32_t padding;
};

/* An entry in a ring of provided buffers. Only the first entry's `tail` is used. */
struct provided_entry {
    uint64_t addr;
    uint32_t len;
    uint16_t bid;
    uint16_t tail;
};

struct buf_reg {
    uint64_t ring_addr;
    uint32_t ring_entries;
    uint16_t bgid;
    uint16_t flags;
    uint64_t reserved[3];
};

enum { PBUF_RING_MMAP = 1, PBUF_STATUS_BYTES = 40, NAPI_BYTES = 16 };

struct sync_cancel {
    uint64_t addr;
    int32_t fd;
    uint32_t flags;
    int64_t timeout[2];
    uint8_t opcode;
    uint8_t padding[31];
};

_Static_assert(sizeof(struct sqe) == 64 && sizeof(struct uring_params) == 120 &&
                   sizeof(struct buf_reg) == 40 && sizeof(struct sync_cancel) == 64 && OP_LISTEN == 57 &&
                   REGISTER_CLOCK == 29,
               "these are the kernel's");
