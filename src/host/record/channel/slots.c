#include "host/record/channel/slots.h"

#define TICKET_SHIFT 32

static void raise_limit(struct tables *tables, uint32_t index) {
    for (; tables->space_limit <= index; tables->space_limit++) {
        tables->spaces[tables->space_limit].group = NO_SLOT;
    }
}

/* The caller sets its use last, as the drain then begins to look at it. */
static uint32_t prepare_slot(struct slots *slots, struct user_mailbox *mailbox, uint32_t epoch,
                             uint32_t owner) {
    for (uint32_t index = 0; index < MAX_SPACES; index++) {
        if (slots->all[index].use == SLOT_FREE) {
            raise_limit(slots->segments->tables, index);
            slots->all[index] =
                (struct slot){.mailbox = mailbox, .owner = owner, .tracker = -1, .drained_epoch = epoch};
            struct ring *ring = slots_ring(slots, index);
            memset(ring, 0, offsetof(struct ring, page_addresses));
            ring->drained_epoch = ring->epoch = epoch;
            return index;
        }
    }
    return NO_SLOT;
}

/* One that has just moved a group into another holds the old token a little longer, or for ever if it is
 * stopped. There is always a group with no members, as there is a free slot. */
static uint32_t add_group(struct segments *segments) {
    uint32_t index = NO_SLOT;
    for (uint32_t other = 0; other < MAX_SPACES; other++) {
        index = segments->tables->group_members[other] == 0 ? other : index;
        if (index == other && (segments->arena->groups[other].token & HOLDER_MASK) == 0) {
            break;
        }
    }
    raise_limit(segments->tables, index);
    struct group *group = &segments->arena->groups[index];
    group->fingerprint_time = sys_clock(CLOCK_MONOTONIC);
    group->fingerprint_cost = group->overrun = 0;
    group->favour_until = 0;
    group->urgent_waiters = 0;
    return index;
}

static void set_mapped_objects(struct space_sharing *sharing, const struct space_sharing *from) {
    for (size_t word = 0; word < COUNT_OF(sharing->mapped_objects); word++) {
        uint64_t bits = from == NULL ? 0 : from->mapped_objects[word];
        atomic_store_explicit(&sharing->mapped_objects[word], bits, memory_order_relaxed);
    }
}

static void begin_space(struct slots *slots, uint32_t index, uint32_t group,
                        const struct space_sharing *parent) {
    struct tables *tables = slots->segments->tables;
    struct space_sharing *sharing = &slots->segments->arena->sharing[index];
    sharing->shared_memory_unknown = sharing->change_count = sharing->has_lost_changes = 0;
    set_mapped_objects(sharing, parent);
    slots->all[index].stream = tables->spaces[index].stream = ++slots->last_stream;
    slots->all[index].first_event = slots->segments->arena->last_event;
    tables->group_members[group]++;
    tables->spaces[index].group = group;
    slots->all[index].use = SLOT_SPACE;
}

uint32_t slots_add_image(struct slots *slots, struct user_mailbox *mailbox, uint32_t epoch, uint32_t owner) {
    uint32_t index = prepare_slot(slots, mailbox, epoch, owner);
    if (index != NO_SLOT) {
        begin_space(slots, index, add_group(slots->segments), NULL);
    }
    return index;
}

uint32_t slots_add_fork(struct slots *slots, uint32_t parent, bool shares_memory, uint32_t owner) {
    struct segments *segments = slots->segments;
    uint32_t index = prepare_slot(slots, slots->all[parent].mailbox, slots_ring(slots, parent)->epoch, owner);
    if (index != NO_SLOT) {
        slots->all[index].forked_from = slots->all[parent].stream;
        begin_space(slots, index,
                    shares_memory ? segments->tables->spaces[parent].group : add_group(segments),
                    &segments->arena->sharing[parent]);
    }
    return index;
}

uint32_t slots_add_pages(struct slots *slots, struct user_mailbox *mailbox, uint32_t owner) {
    uint32_t index = prepare_slot(slots, mailbox, 0, owner);
    if (index != NO_SLOT) {
        slots_ring(slots, index)->sender = (uint64_t)++slots->last_ticket << TICKET_SHIFT;
        slots->all[index].use = SLOT_PAGES;
    }
    return index;
}

static void retire_space(struct slots *slots, uint32_t space) {
    struct tables *tables = slots->segments->tables;
    tables->group_members[atomic_exchange(&tables->spaces[space].group, NO_SLOT)]--;
    sys(SYS_close, slots->all[space].tracker);
    slots->all[space].is_retired = true;
}

void slots_enter(struct slots *slots, uint32_t space, uint32_t pid) {
    slots->all[space].owner = 0;
    if (slots->all[space].process_count++ == 0) {
        slots->all[space].first_pid = pid;
    }
}

void slots_leave(struct slots *slots, uint32_t space) {
    if (--slots->all[space].process_count == 0) {
        retire_space(slots, space);
    }
}

void slots_disown(struct slots *slots, uint32_t slot) {
    uint32_t owner = slots->all[slot].owner;
    slots->all[slot].owner = 0;
    if (slots->all[slot].use == SLOT_SPACE) {
        retire_space(slots, slot);
        return;
    }
    _Atomic uint64_t *sender = &slots_ring(slots, slot)->sender;
    uint64_t seen = *sender >> TICKET_SHIFT << TICKET_SHIFT;
    if (!atomic_compare_exchange_strong(sender, &seen, 0) && (uint32_t)seen != owner) {
        slots->all[slot].owner = (uint32_t)seen;
    }
}

void slots_join(struct slots *slots, uint32_t from, uint32_t to) {
    struct tables *tables = slots->segments->tables;
    uint32_t old_group = tables->spaces[from].group;
    uint32_t new_group = tables->spaces[to].group;
    for (uint32_t slot = 0; slot < tables->space_limit && old_group != new_group; slot++) {
        if (tables->spaces[slot].group == old_group) {
            tables->group_members[new_group]++;
            tables->spaces[slot].group = new_group;
            tables->group_members[old_group]--;
        }
    }
}

void slots_change_mailbox(struct slots *slots, uint32_t space, struct user_mailbox *mailbox) {
    memcpy(&mailbox->memory->rings[space], slots_ring(slots, space), offsetof(struct ring, page_addresses));
    slots->all[space].mailbox = mailbox;
}
