/* Buffers that a program provides ahead of time, for the kernel to pick from. The kernel is offered scratch
 * memory under the same ids. */
#pragma once

#include "guest/recorder/async/heap.h"
#include "guest/recorder/async/uring_abi.h"

struct offer;

struct buffer_group {
    struct buffer_group *next;
    uint16_t id;
    struct offer *offers; /* in the order in which the kernel takes them */
    struct offer **last_offer;
    struct offer *withdrawn; /* by the last removal, though a read may have picked one already */

    /* If they come through a ring. */
    struct provided_entry *kernel_entries;
    uint64_t view; /* the program's ring, once it has one */
    bool is_mapped_by_program;
    uint32_t entry_count;
    uint16_t tail;
};

/* The first returns NULL if there is no such group, and the second without memory. */
struct buffer_group *provided_find(struct buffer_group *groups, uint16_t id);
struct buffer_group *provided_find_or_add(struct buffer_group **groups, uint16_t id);

/* Forgets a group, whose buffers the kernel may still be writing if `is_busy`. */
void provided_remove(struct buffer_group **groups, struct buffer_group *group, bool is_busy);

/* Notes that the kernel is being offered a block, as buffers of `size` bytes. Returns false without memory.
 */
bool provided_offer(struct buffer_group *group, struct block *block, uint32_t size, uint16_t first_id);

/* Takes that back, as the kernel has not had it. */
void provided_retract(struct buffer_group *group, const struct block *block);

/* The kernel has removed so many buffers. */
void provided_withdraw(struct buffer_group *group, uint32_t count);

static inline uint64_t provided_ring_bytes(uint32_t entry_count) {
    return page_up(entry_count * sizeof(struct provided_entry));
}

/* Offers the kernel what the program has added to the group's ring. */
void provided_forward(struct buffer_group *group);

/* The kernel has used a buffer. Adds what it holds to the open event, and returns false if that faults. */
bool provided_deliver(struct buffer_group *group, uint16_t id, uint32_t size);
