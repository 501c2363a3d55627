/* How the past is kept. Only the files of host/why/past include this. */
#pragma once

#include "host/why/past/past.h"

enum entry_kind { ENTRY_BLOCK, ENTRY_EVENT, ENTRY_ACCESS, ENTRY_SPAN };
enum block_ending { ENDS_PLAINLY, ENDS_IN_CALL, ENDS_IN_RETURN };

#define BLOCK_ID_BITS 21
#define ADDRESS_BITS 47
#define LARGEST_ACCESS 127U

/* A block or an event is followed by its accesses. */
union entry {
    uint64_t word;
    struct {
        uint64_t stack_pointer : 32; /* its low half; or the index of an event */
        uint64_t id : BLOCK_ID_BITS;
        uint64_t count : 6; /* of the instructions that ran; 1 for an event */
        uint64_t ending : 2;
        uint64_t is_in_allocator : 1;
        uint64_t kind : 2;
    } block;
    struct {
        uint64_t address : ADDRESS_BITS; /* or the index of a span */
        uint64_t size : 7;
        uint64_t instruction : 6;
        uint64_t reads : 1;
        uint64_t writes : 1;
        uint64_t kind : 2;
    } access;
};

static inline bool entry_is_access(union entry entry) {
    return entry.block.kind >= ENTRY_ACCESS;
}

struct span {
    uint64_t address;
    uint64_t size;
};

struct past_block {
    uint64_t pc;
    struct placed_module code;
    const uint8_t *bytes;
    uint16_t size;
    uint8_t count;
    struct machine_operation *operations; /* NULL until they are wanted */
    uint64_t written;                     /* by any of them */
};

#define FILTER_WORDS 64

/* What one thread did with no other in between, up to a limit. */
struct stretch {
    union entry *entries; /* NULL if they were not kept */
    uint32_t count;
    uint32_t tid;
    uint32_t stream;
    bool is_pinned;
    struct moment_name start;
    uint64_t next_event;
    uint64_t clock;                 /* how many instants came before it */
    const struct activation *stack; /* as it begins */
    struct stack_mark *marks;       /* of later stacks, once any has been wanted */
    uint64_t filter[FILTER_WORDS];  /* a bit, chosen by a hash, for each line that it wrote to */
};

struct past_space {
    uint64_t stream;
    uint32_t parent; /* the stream that it is a fork of, or 0 */
    instant forked_at;
    const struct activation *stack; /* of the thread that did that */
    VECTOR(struct mapping) shared;  /* every shared mapping that it has had */
};

struct clock_range {
    uint64_t start;
    uint64_t end;
};

struct past {
    struct thread_view thread; /* at the end */
    struct visit *visit;
    struct modules *modules;
    /* These last from one gathering to the next. */
    struct moment_name until;

    uint8_t last_code[LONGEST_INSTRUCTION];
    size_t last_code_size;
    struct address_map mappings;
    VECTOR(struct clock_range) wanted;
    uint64_t allowance;
    size_t misses;
    size_t wanted_before; /* how many of those this gathering knew of */

    struct past_contents {
        struct pool pool;
        VECTOR(struct stretch) stretches; /* the first is empty, so that no instant is NEVER */
        VECTOR(struct past_block) blocks;
        VECTOR(struct past_event) events;
        VECTOR(struct span) spans;
        VECTOR(struct placed_module) modules;
        VECTOR(struct past_space *) spaces;
        struct table spaces_by_stream;
        struct table threads;
        struct table notes;
        struct table pointers;        /* that have been followed */
        struct table forgotten_pages; /* see forgetting.c */
        VECTOR(struct heap_call *) heap_calls;
        struct table heap_calls_by_address;
        VECTOR(struct probe_answer) answers;
        unsigned changes_sought;
        instant end;
        instant first_stack_switch; /* or NEVER */

    } has;
};

/* An instant is a stretch, the entry of a block in it, and an instruction of that. */
static inline instant instant_at(size_t stretch, size_t entry, unsigned instruction) {
    return stretch << 32 | entry << 8 | instruction;
}

static inline size_t instant_stretch(instant at) {
    return at >> 32;
}

static inline size_t instant_entry(instant at) {
    return (uint32_t)at >> 8;
}

static inline unsigned instant_instruction(instant at) {
    return (uint8_t)at;
}

static inline struct stretch *stretch_of(const struct past *past, instant at) {
    return &past->has.stretches.items[instant_stretch(at)];
}

static inline union entry entry_of(const struct past *past, instant at) {
    return stretch_of(past, at)->entries[instant_entry(at)];
}

static inline struct spot entry_bytes(const struct past *past, union entry entry) {
    if (entry.access.kind == ENTRY_SPAN) {
        const struct span *span = &past->has.spans.items[entry.access.address];
        return spot_in_memory(span->address, span->size);
    }
    return spot_in_memory(entry.access.address, entry.access.size);
}

#define FILTER_LINE_BYTES 32
#define FILTER_BITS (FILTER_WORDS * 64UL)

static inline unsigned filter_bit(uint64_t line) {
    return (unsigned)((line * 0x9e3779b97f4a7c15UL >> 40) % FILTER_BITS);
}

struct past_space *past_space(struct past *past, uint32_t stream);
const struct past_block *past_decoded_block(struct past *past, size_t id);

/* Notes that a stretch which was not kept is needed. */
void past_want(struct past *past, size_t stretch);
