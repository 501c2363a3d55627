/* An io_uring. The kernel's queues are mapped for the runtime alone. What the program maps are views: plain
 * memory with the same layout, which the runtime keeps in step while it holds the token.
 *
 * The kernel is told that as many completions are unread as the program has yet to read. So it waits, polls
 * and overflows as it would have. */
#pragma once

#include <sys/uio.h>

#include "guest/recorder/async/provided.h"
#include "guest/recorder/async/requests.h"

struct area {
    uint64_t start;
    uint64_t size;
};

enum uring_view { VIEW_SQ, VIEW_CQ, VIEW_SQES, VIEW_COUNT };

/* The words in a view that only the kernel would write, apart from the tail of the completions. */
struct uring_status {
    uint32_t head, flags, dropped, overflow;
};

struct uring {
    struct uring *next;
    struct inode_key key;
    int32_t descriptor; /* one that is known to lead to it, or -1 */
    uint32_t callers;   /* threads that are in a syscall on it */
    bool is_submitting;
    bool is_inherited; /* through fork, and not used since */
    bool is_lost; /* another process has taken it over, or the program has unmapped the kernel's queues */
    struct uring_params layout;
    struct area queues; /* the kernel's */
    struct area sqes;
    struct area views[VIEW_COUNT];
    uint32_t submitted; /* the kernel's tail of submissions, which are numbered as the program's are */
    uint32_t reaped;    /* of the kernel's completions */
    uint32_t published; /* the program's tail of completions */
    uint32_t skipped;   /* completions that the program had asked not to get */
    struct uring_status shown;
    struct request_list requests;
    struct buffer_group *groups;
    /* What is registered. Each array may be shorter or longer than the kernel's. */
    struct written_file *files;
    struct iovec *buffers;
    uint32_t file_count;
    uint32_t buffer_count;
};

extern struct uring *urings __attribute__((visibility("hidden")));

#define FOR_EACH_URING(item)                                                                                 \
    for (struct uring *item /* NOLINT(bugprone-macro-parentheses) */ = urings; (item) != NULL;               \
         (item) = (item)->next)

/* For a ring that the kernel has just made. Returns false without memory. */
bool uring_add(int descriptor, const struct uring_params *layout);

/* These return NULL for what is no ring of this address space. */
struct uring *uring_of_descriptor(uint64_t descriptor);
struct uring *uring_of_inode(uint64_t inode);

/* Frees the rings that the program has closed and unmapped. The kernel then ends them. */
void uring_collect(void);

/* Whether this process can go on with the ring. An inherited one becomes its own. */
bool uring_claim(struct uring *ring);

/* Fills in a view that has just been mapped, in the open event. */
void uring_add_view(struct uring *ring, enum uring_view view, struct area area);
void uring_forget_range(struct uring *ring, uint64_t start, uint64_t end);

/* Reads from a view. Returns false, and leaves zeros, if the program has not mapped that part. */
bool uring_read_view(const struct uring *ring, enum uring_view view, uint64_t offset, void *bytes,
                     size_t size);

static inline uint32_t uring_view_word(const struct uring *ring, enum uring_view view, uint64_t offset) {
    uint32_t word;
    uring_read_view(ring, view, offset, &word, sizeof word);
    return word;
}

static inline _Atomic uint32_t *uring_kernel_word(const struct uring *ring, uint64_t offset) {
    return as_pointer(ring->queues.start + offset);
}

static inline uint64_t uring_sqe_bytes(const struct uring *ring) {
    return sizeof(struct sqe) << ((ring->layout.flags & SETUP_SQE128) != 0);
}

static inline uint64_t uring_cqe_bytes(const struct uring *ring) {
    return sizeof(struct cqe) << ((ring->layout.flags & SETUP_CQE32) != 0);
}

/* Whether the kernel is to be kept in step with the views. */
bool uring_is_active(struct uring *ring);

/* Tells the kernel which completions have been read, and of new buffers. */
void uring_forward(struct uring *ring);

/* Writes to a view, in the open event. */
void uring_write_view(const struct uring *ring, enum uring_view view, uint64_t offset, const void *bytes,
                      size_t size);

struct uring_status uring_kernel_status(const struct uring *ring);

/* Notes what a slot of the registered files holds. */
void uring_set_file(struct uring *ring, uint32_t slot, const struct written_file *file);
void uring_note_opening(struct uring *ring, uint32_t slot, const struct opening *opening);

/* Whether a request may have picked a buffer of the group. */
bool uring_uses_group(const struct uring *ring, uint16_t id);
