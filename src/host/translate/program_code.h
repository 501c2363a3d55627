/* The terms in which the translator and its user speak of the program's code.
 *
 * Code comes in regions. A stable region is a mapping that has never been written, and its blocks are shared
 * by all who have it. Everything else is the one volatile region, whose blocks check their own bytes each
 * time they run. */
#pragma once

#include "core/channel/cache.h"
#include "core/channel/hook_log.h"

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

/* What translated code notes in the log as it runs. */
enum trail {
    TRAIL_NONE,
    TRAIL_BLOCKS,
    TRAIL_ACCESSES,      /* and blocks */
    TRAIL_BARE_ACCESSES, /* without blocks, which is quicker but tells no moments */
};

enum site_kind {
    SITE_ACCESS,
    SITE_REGISTERS, /* some registers, as they are before an instruction */
    /* Blocks, by how they end. */
    SITE_BLOCK,
    SITE_CALLING_BLOCK,
    SITE_RETURNING_BLOCK,
    SITE_JUMPING_BLOCK, /* indirectly */
};

/* A block, or one operand in memory of one of its instructions. */
struct trail_site {
    uint64_t pc;
    uint8_t kind;
    uint8_t instructions; /* of a block, without any syscall that ends it; or those before an access, in its
                             block */
    uint16_t bytes;       /* of the block's code, or of the instruction's */
    uint16_t access;      /* its size and ACCESS flags */
    bool is_atomic;       /* it has a lock prefix, or is an xchg */
    bool is_push_or_pop;  /* or the same by a call or a return */
    bool is_call;
};

struct hook_place {
    uint64_t pc; /* UINT64_MAX if there is none */
    uint32_t id;
    struct hook_key sieved_by; /* if this has a kind, the hook is left only when the sieve has its key */
};

struct instruction;

/* What goes into every translation, beside the program's own work. */
struct instrumentation {
    /* The region's first hook at or after `pc`. */
    struct hook_place (*next_hook)(void *context, uint32_t region, uint64_t pc);
    enum trail trail;
    /* Returns the site's tag; or, to leave an access out, 0. */
    uint32_t (*add_site)(void *context, uint32_t region, const struct trail_site *site);
    /* In a trail of accesses: the general registers to note in place of an instruction's accesses. It returns
     * how many, up to LOGGED_REGISTERS. May be NULL. */
    unsigned (*choose_registers)(void *context, uint32_t region, const struct instruction *instruction,
                                 uint8_t *registers);
    void *context;
};
