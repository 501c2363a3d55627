#include "guest/recorder/async/provided.h"

#include "guest/recorder/base/user_memory.h"
#include "guest/recorder/turns/events.h"

struct offer {
    struct offer *next;
    struct block *block;
    uint64_t address;
    uint32_t size;
    uint16_t id;
};

struct buffer_group *provided_find(struct buffer_group *groups, uint16_t id) {
    while (groups != NULL && groups->id != id) {
        groups = groups->next;
    }
    return groups;
}

struct buffer_group *provided_find_or_add(struct buffer_group **groups, uint16_t id) {
    struct buffer_group *group = provided_find(*groups, id);
    if (group == NULL && (group = heap_take(sizeof *group)) != NULL) {
        *group = (struct buffer_group){.next = *groups, .id = id, .last_offer = &group->offers};
        *groups = group;
    }
    return group;
}

static struct offer *unlink_offer(struct buffer_group *group, struct offer **link) {
    struct offer *offer = *link;
    *link = offer->next;
    if (group->last_offer == &offer->next) {
        group->last_offer = link;
    }
    return offer;
}

static void drop(struct buffer_group *group, struct offer **link) {
    struct offer *offer = unlink_offer(group, link);
    block_release(offer->block);
    heap_give(offer, sizeof *offer);
}

static void drop_all(struct buffer_group *group, struct offer **list, bool is_busy) {
    while (*list != NULL) {
        (*list)->block->is_abandoned |= is_busy;
        drop(group, list);
    }
}

void provided_remove(struct buffer_group **groups, struct buffer_group *group, bool is_busy) {
    while (*groups != group) {
        groups = &(*groups)->next;
    }
    *groups = group->next;
    drop_all(group, &group->offers, is_busy);
    drop_all(group, &group->withdrawn, is_busy);
    if (!is_busy) {
        heap_give(group->kernel_entries, provided_ring_bytes(group->entry_count));
    }
    heap_give(group, sizeof *group);
}

bool provided_offer(struct buffer_group *group, struct block *block, uint32_t size, uint16_t first_id) {
    uint64_t done = 0;
    do {
        struct offer *offer = heap_take(sizeof *offer);
        if (offer == NULL) {
            provided_retract(group, block);
            return false;
        }
        *offer = (struct offer){NULL, block_share(block), block->address + done, size, first_id++};
        *group->last_offer = offer;
        group->last_offer = &offer->next;
        done += size;
    } while (done < block->size);
    return true;
}

void provided_retract(struct buffer_group *group, const struct block *block) {
    for (struct offer **link = &group->offers; *link != NULL;) {
        if ((*link)->block == block) {
            drop(group, link);
        } else {
            link = &(*link)->next;
        }
    }
}

void provided_withdraw(struct buffer_group *group, uint32_t count) {
    drop_all(group, &group->withdrawn, false);
    for (; count > 0 && group->offers != NULL; count--) {
        struct offer *offer = unlink_offer(group, &group->offers);
        offer->next = group->withdrawn;
        group->withdrawn = offer;
    }
}

/* A buffer for which there is no memory waits, with those after it, until there is. */
static bool forward_next(struct buffer_group *group) {
    uint32_t index = group->tail & (group->entry_count - 1);
    struct provided_entry entry;
    if (!user_read(&entry, group->view + index * sizeof entry, sizeof entry)) {
        return false;
    }
    struct block *block = block_make(entry.addr, entry.len);
    bool is_offered = block != NULL && provided_offer(group, block, entry.len, entry.bid);
    if (is_offered) {
        group->kernel_entries[index].addr = as_address(block->bytes);
        group->kernel_entries[index].len = entry.len;
        group->kernel_entries[index].bid = entry.bid;
        __atomic_store_n(&group->kernel_entries->tail, ++group->tail, __ATOMIC_RELEASE);
    }
    block_release(block);
    return is_offered;
}

void provided_forward(struct buffer_group *group) {
    uint16_t tail;
    if (group->view != 0 &&
        user_read(&tail, group->view + offsetof(struct provided_entry, tail), sizeof tail)) {
        while (group->tail != tail && forward_next(group)) {
        }
    }
}

static struct offer **find_offer(struct offer **link, uint16_t id) {
    while (*link != NULL && (*link)->id != id) {
        link = &(*link)->next;
    }
    return *link != NULL ? link : NULL;
}

bool provided_deliver(struct buffer_group *group, uint16_t id, uint32_t size) {
    struct offer **link = find_offer(&group->offers, id);
    link = link != NULL ? link : find_offer(&group->withdrawn, id);
    if (link == NULL) {
        return false;
    }
    const struct offer *offer = *link;
    bool is_stored = event_store(offer->address, block_bytes_for(offer->block, offer->address),
                                 min_u64(size, offer->size));
    drop(group, link);
    return is_stored;
}
