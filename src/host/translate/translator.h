/* Translates x86-64 into x86-64 that counts its instructions and otherwise does exactly the same. One cache
 * serves every process of a replay.
 *
 * Code comes in regions. A stable region is a mapping that has never been written, and its blocks are shared
 * by all who have it. Everything else is the one volatile region, whose blocks check their own bytes each
 * time they run. */
#pragma once

#include "core/channel/cache.h"

#define VOLATILE_REGION 0

struct code_region {
    uint32_t id;
    uint64_t start;
    uint64_t end;         /* instructions that start before this are whole in `bytes` */
    const uint8_t *bytes; /* for `start`; they last as long as the translator */
};

/* The process that is about to run. */
struct code_source {
    /* The stable region that holds `pc`, or one with the id VOLATILE_REGION. */
    struct code_region (*region_at)(void *context, uint64_t pc);
    /* Reads volatile code, both as it is and as it is to be run. Returns how much there was. */
    size_t (*read)(void *context, uint64_t pc, uint8_t *present, uint8_t *original, size_t size);
    void *context;
};

/* Which memory accesses leave the cache if they might touch something watched. Each mode has its own blocks.
 */
enum watch_mode { WATCH_NOTHING, WATCH_WRITES, WATCH_EVERYTHING, WATCH_MODE_COUNT };

/* What the index knows a region by. */
static inline uint32_t region_key(uint32_t id, enum watch_mode mode) {
    return id * WATCH_MODE_COUNT + mode;
}

struct probe {
    uint64_t pc;
    enum exit_kind kind; /* EXIT_SEARCH or EXIT_BREAKPOINT */
};

/* Where a fault in the cache was, in the program's terms. */
struct fault_site {
    uint64_t pc;
    uint32_t host;
    uint16_t spilled; /* REGISTER_BITs of those whose values are in the context's spill slots */
    int8_t correction;
    bool is_self_check; /* so the code has gone, and nothing of the program's faulted */
};

struct translator;

/* `cache` and `index` are this process's views of the shared memory. */
struct translator *translator_open(uint8_t *cache, struct cache_index *index,
                                   const struct cache_routines *routines);
void translator_close(struct translator *translator);

/* Says whose code the following calls are about. Empties the cache if it is nearly full. */
void translator_select(struct translator *translator, const struct code_source *source, enum watch_mode mode);

/* Changes whenever the cache is emptied, after which no branch table may point into it. */
uint32_t translator_generation(const struct translator *translator);

/* These return the address at which to enter the cache, or 0 if there is no code at `pc`. */

/* With `is_branch_target`, the block is put in the index too. */
uint64_t translator_enter(struct translator *translator, uint64_t pc, bool is_branch_target);
/* Makes the branch that left by an EXIT_LINK go straight to its target. */
uint64_t translator_link(struct translator *translator, const struct exit_note *note);
/* After an EXIT_STALE. */
uint64_t translator_refresh(struct translator *translator, uint64_t pc);
/* A block that runs at most `limit` instructions and then leaves, without touching the counters. It lasts
 * until the next. */
uint64_t translator_enter_limited(struct translator *translator, uint64_t pc, unsigned limit);

/* From now on the cache is left before the instruction at each probe, with the count exact. A breakpoint on
 * an instruction that leaves the cache anyway has no exit of its own. */
void translator_set_probes(struct translator *translator, const struct probe *probes, size_t count);

const struct fault_site *translator_locate_fault(const struct translator *translator, uint64_t address);
