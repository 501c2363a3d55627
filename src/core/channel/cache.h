/* What translated code expects around it: the context at CHANNEL_START, a few routines in the stub, and notes
 * that say why it left the cache. Also included by assembly. */
#pragma once

#include "core/channel/layout.h"

/* Offsets in struct cache_context. */
#define CONTEXT_SPILL 160
#define CONTEXT_EXIT 352
#define CONTEXT_TARGET 360
#define CONTEXT_LINE_ADDRESS 392
#define CONTEXT_LINE_HASH 400
#define CONTEXT_VECTOR_READER 408
#define CONTEXT_VECTOR_KEY 416

#define VECTOR_READER_BYTES 16

/* Values of `exit` that are no note. */
#define NO_NOTE_MISS 1
#define NO_NOTE_FAULT 2

#ifndef __ASSEMBLER__
#include "core/base/registers.h"

/* Blocks take turns among the counters, so that one does not wait for another's store. */
#define COUNTER_COUNT 8
#define BLOCK_MAX_INSTRUCTIONS 48

struct cache_context {
    struct registers registers;
    uint64_t spill[GENERAL_REGISTER_COUNT];
    /* Each is negative, and rises by the instructions of a block. The block that makes one positive leaves.
     */
    int64_t counters[COUNTER_COUNT];
    uint64_t exit;    /* the note's offset in the cache */
    uint64_t target;  /* where the stub enters the cache */
    uint64_t operand; /* an address that goes with the exit */

    /* A search probe goes on only if search_sum of the registers and this word equals minus `search_key`, and
     * then only if this line, unless its address is 0, has this hash. */
    uint64_t word_address;
    uint64_t search_key;
    uint64_t line_address;
    uint64_t line_hash;
    /* And only if the half of an xmm register that this routine reads, unless it is 0, equals minus the key.
     */
    uint64_t vector_reader;
    uint64_t vector_key;

    /* The components that xsave could store while recording: where it was patched, and in generated code. */
    uint64_t xsave_masks[2];
    uint64_t zero;
    uint64_t log_cursor; /* an address */
};

_Static_assert(offsetof(struct cache_context, spill) == CONTEXT_SPILL &&
                   offsetof(struct cache_context, exit) == CONTEXT_EXIT &&
                   offsetof(struct cache_context, target) == CONTEXT_TARGET &&
                   offsetof(struct cache_context, line_address) == CONTEXT_LINE_ADDRESS &&
                   offsetof(struct cache_context, line_hash) == CONTEXT_LINE_HASH &&
                   offsetof(struct cache_context, vector_reader) == CONTEXT_VECTOR_READER &&
                   offsetof(struct cache_context, vector_key) == CONTEXT_VECTOR_KEY,
               "the offsets describe struct cache_context");

/* What a chain of lea instructions can work out without touching the flags. */
static inline uint64_t search_sum(const struct registers *registers, uint64_t word) {
    uint64_t sum = registers->value[RCX];
    for (unsigned index = 0; index < GENERAL_REGISTER_COUNT; index++) {
        sum = index == RCX ? sum : registers->value[index] + 2 * sum;
    }
    return word + 2 * sum;
}

/* An indirect branch spills rax and rcx, puts its target in rcx, and jumps through the branch table by the
 * low 16 bits. What it finds there is `miss`, or a block's header, which subtracts the block's address from
 * rcx by way of rax and goes to `mismatch` unless that leaves 0. */
struct cache_routines {
    uint64_t exit;
    uint64_t miss;
    uint64_t mismatch;
    uint64_t check_line; /* rax and rcx are spilled, `exit` is set, and rax is where to go back to */
};

enum exit_kind {
    EXIT_LINK,       /* a direct branch to `pc`; `host` is its displacement */
    EXIT_BUDGET,     /* the flags are lost until the next instruction has run */
    EXIT_STEPPED,    /* the end of a limited block */
    EXIT_STEPPED_TO, /* the same, with the new pc in `operand` */
    EXIT_STALE,      /* the code at `pc` has changed */
    EXIT_SYSCALL,
    EXIT_CPUID,
    EXIT_INPUT, /* another instruction whose result only the trace can give */
    EXIT_TRAP,
    EXIT_UNSUPPORTED,
    EXIT_XSAVE, /* after these four, `operand` is what to normalise, and `detail` has STORE flags */
    EXIT_XSAVEC,
    EXIT_FXSAVE,
    EXIT_FNSTENV, /* or fnsave */
    EXIT_XGETBV,  /* after it, to give the recorded answer */
    EXIT_SEARCH,  /* for a rep instruction, `detail` is its element size and a callable copy follows the note
                   */
    EXIT_BREAKPOINT,
    EXIT_HOOK,  /* `operand` is its id */
    EXIT_WATCH, /* before an access at `operand`; `detail` has its size and ACCESS flags */
};

#define LINK_IS_VOLATILE 1
#define REPEAT_SIZE_MASK 0xf
#define REPEAT_WHILE_EQUAL 0x10
#define REPEAT_WHILE_UNEQUAL 0x20

#define ACCESS_SIZE_MASK 0xff /* 0 if the extent is unknown */
#define ACCESS_READS 0x100
#define ACCESS_WRITES 0x200
#define ACCESS_REPEATS 0x400
#define ACCESS_THROUGH_FS 0x800
#define ACCESS_THROUGH_GS 0x1000
#define ACCESS_MAY_SKIP 0x2000 /* a store under a mask, which leaves some of its bytes alone */

/* These go with ACCESS_THROUGH_FS and ACCESS_THROUGH_GS. */
#define STORE_FIRST_BYTE_MASK 0xff /* of the instruction, without any patch */
#define STORE_IS_SHORT 0x100
#define STORE_IS_GENERATED 0x200

/* The processor remembers where the last x87 instruction was. So each has a nop before it, whose displacement
 * is the offset in the cache of one of these. */
struct x87_origin {
    uint64_t pc;
    bool is_rip_relative; /* so its copy has another ModRM byte */
};

static const uint8_t x87_marker[] = {0x0f, 0x1f, 0x80};

struct exit_note {
    uint64_t pc;
    uint32_t host; /* the offset at which to go on, unless the kind says otherwise */
    uint16_t detail;
    int8_t correction; /* instructions run, less those counted */
    uint8_t kind;
};

/* There is a watch table for each class of access size. An entry is nonzero if an access that
 * starts at an address with those low 16 bits might touch something watched. */
#define WATCH_CLASS_COUNT 3
#define WATCH_TABLE_BYTES 0x10000UL
#define WATCH_TABLES_START (BRANCH_TABLE_START - WATCH_CLASS_COUNT * WATCH_TABLE_BYTES)
static const uint8_t watch_class_sizes[WATCH_CLASS_COUNT] = {4, 8, 64};

/* The blocks that an indirect branch can reach, in an open-addressed table that the stub searches on a miss.
 * A block belongs to a region, and is valid in any process that has that region. */
#define INDEX_MAX_ENTRIES (1U << 22)
#define MAX_REGIONS (1U << 18)

struct index_entry {
    uint64_t pc;
    uint32_t region;
    uint32_t header; /* 0 if the entry is empty */
    uint32_t body;
};

struct cache_index {
    uint32_t mask;
    bool has_region[MAX_REGIONS]; /* in the process that runs */
    struct index_entry entries[INDEX_MAX_ENTRIES];
};

/* Blocks that are near each other are looked up together, so they are kept near each other. */
static inline uint32_t cache_hash(uint64_t pc) {
    return (uint32_t)(((pc >> 9) * 0x9e3779b97f4a7c15UL >> 36) + pc % 512 / 4);
}
#endif
