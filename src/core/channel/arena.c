#include "core/channel/arena.h"

enum { UNLOCKED, LOCKED, CONTENDED };

#define ARENA_LOCK_PATIENCE (2 * SECOND)
/* A file could change again within one tick of its file system's clock, and keep its identity. */
#define SETTLING_TIME (20 * MILLISECOND)
#define COARSE_SETTLING_TIME (2 * SECOND)

void arena_lock_word(_Atomic uint32_t *word, uint64_t patience) {
    uint32_t expected = UNLOCKED;
    if (atomic_compare_exchange_strong(word, &expected, LOCKED)) {
        return;
    }
    /* Measured by the clock, because a stream of signals would keep any one wait from timing out. */
    uint64_t deadline = sys_clock(CLOCK_MONOTONIC) + patience;
    while (atomic_exchange(word, CONTENDED) != UNLOCKED && sys_clock(CLOCK_MONOTONIC) < deadline) {
        futex_wait(word, CONTENDED, patience);
    }
}

void arena_unlock_word(_Atomic uint32_t *word) {
    if (atomic_exchange(word, UNLOCKED) == CONTENDED) {
        futex_wake(word, 1);
    }
}

void arena_lock(struct arena *arena) {
    arena_lock_word(&arena->lock, ARENA_LOCK_PATIENCE);
}

void arena_unlock(struct arena *arena) {
    arena_unlock_word(&arena->lock);
}

static void count_mappers(struct arena *arena, const struct space *space, int change) {
    for (uint32_t word = 0; word < COUNT_OF(space->mapped_objects); word++) {
        for (uint64_t bits = space->mapped_objects[word]; bits != 0; bits &= bits - 1) {
            arena->objects[word * 64 + (uint32_t)__builtin_ctzl(bits)].mappers += (uint32_t)change;
        }
    }
}

static uint32_t unused_group(const struct arena *arena) {
    uint32_t group = 0;
    while (group < MAX_SPACES - 1 && arena->groups[group].members != 0) {
        group++;
    }
    return group;
}

static void set_up_space(struct arena *arena, struct space *space, const struct space *parent,
                         bool shares_memory) {
    space->drained_epoch = space->epoch = parent != NULL ? parent->epoch : arena->epoch;
    space->stream = ++arena->last_stream;
    space->first_event = arena->last_event;
    space->group = parent != NULL && shares_memory ? parent->group : unused_group(arena);
    if (arena->groups[space->group].members++ == 0) {
        arena->groups[space->group].fingerprint_time = arena->start_time + arena->now;
        arena->groups[space->group].fingerprint_cost = 0;
        arena->groups[space->group].overrun = 0;
    }
    if (parent != NULL) {
        space->forked_from = parent->stream;
        memcpy(space->mapped_objects, parent->mapped_objects, sizeof space->mapped_objects);
        count_mappers(arena, space, 1);
    }
}

/* Returns with the arena locked, and the slot cleared. */
static uint32_t find_slot(struct arena *arena) {
    arena_lock(arena);
    for (uint32_t slot = 0; slot < MAX_SPACES; slot++) {
        if (!arena->space_in_use[slot]) {
            memset(&arena->spaces[slot], 0, offsetof(struct space, launch));
            return slot;
        }
    }
    return NO_SLOT;
}

static uint32_t publish_slot(struct arena *arena, uint32_t slot) {
    if (slot != NO_SLOT) {
        arena->space_in_use[slot] = true;
        arena->space_limit = (uint32_t)max_u64(arena->space_limit, slot + 1);
    }
    arena_unlock(arena);
    return slot;
}

uint32_t arena_add_space(struct arena *arena, const struct space *parent, bool shares_memory) {
    uint32_t slot = find_slot(arena);
    if (slot != NO_SLOT) {
        set_up_space(arena, &arena->spaces[slot], parent, shares_memory);
    }
    return publish_slot(arena, slot);
}

uint32_t arena_add_carrier(struct arena *arena, uint32_t pid) {
    uint32_t slot = find_slot(arena);
    if (slot != NO_SLOT) {
        arena->spaces[slot].is_carrier = true;
        arena->spaces[slot].group = NO_SLOT;
        arena->spaces[slot].pid = pid;
    }
    return publish_slot(arena, slot);
}

void arena_retire_space(struct arena *arena, uint32_t space) {
    struct space *retired = &arena->spaces[space];
    arena_lock(arena);
    count_mappers(arena, retired, -1);
    memset(retired->mapped_objects, 0, sizeof retired->mapped_objects);
    arena->groups[retired->group].members--;
    retired->group = NO_SLOT;
    arena_unlock(arena);
}

void arena_recover_token(struct arena *arena, uint32_t space, uint32_t pid) {
    arena_lock(arena);
    uint32_t group = arena->spaces[space].group;
    if (group < MAX_SPACES) {
        _Atomic uint32_t *token = &arena->groups[group].token;
        if ((*token & TOKEN_PID_MASK) == pid) {
            for (uint32_t other = 0; other < arena->space_limit; other++) {
                if (arena->space_in_use[other] && arena->spaces[other].group == group) {
                    arena->spaces[other].shared_memory_unknown = true;
                }
            }
            *token = TOKEN_FREE;
        }
        /* Even if it did not hold the token, it may have swallowed the wake-up that passed it on. */
        futex_wake(token, 1);
    }
    arena_unlock(arena);
}

struct file_identity file_identity_of(const struct stat *status) {
    return (struct file_identity){
        .key = inode_key_of(status),
        .size = (uint64_t)status->st_size,
        .modified = sys_nanoseconds(status->st_mtim),
        .changed = sys_nanoseconds(status->st_ctim),
    };
}

bool file_identity_has_settled(const struct file_identity *identity, uint64_t now) {
    return now > identity->changed + (identity->changed % SECOND == 0 ? COARSE_SETTLING_TIME : SETTLING_TIME);
}

/* The index slot that holds the identity, or the empty one where it belongs. */
static size_t file_slot(const struct arena *arena, const struct file_identity *identity) {
    size_t slot = digest_crc(identity->key.inode, identity->changed);
    for (;; slot++) {
        slot %= COUNT_OF(arena->file_index);
        uint32_t id = arena->file_index[slot];
        if (id == 0 || memcmp(&arena->files[id].identity, identity, sizeof *identity) == 0) {
            return slot;
        }
    }
}

uint32_t arena_find_file(const struct arena *arena, const struct file_identity *identity) {
    uint32_t id = arena->file_index[file_slot(arena, identity)];
    /* An empty slot may have been filled, with another file, since the search passed it. */
    return memcmp(&arena->files[id].identity, identity, sizeof *identity) == 0 ? id : 0;
}

void arena_publish_file(struct arena *arena, uint32_t id) {
    arena->file_index[file_slot(arena, &arena->files[id].identity)] = id;
}
