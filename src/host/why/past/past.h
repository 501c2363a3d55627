/* The past of a moment: every instruction that led to it, with the addresses that each touched, in a form
 * that can be searched backwards. It takes one replay to gather, and holds no values; probe.h asks a session
 * for the few that are needed. Of a long run only parts are kept, and a search that needs another is LOST. */
#pragma once

#include "host/ask/engine/visit.h"
#include "host/symbols/tables.h"
#include "host/why/past/operation.h"

/* One instruction or event of the past. Later ones are greater, whichever their processes. */
typedef uint64_t instant;
#define NEVER ((instant)0)
#define LOST ((instant)1)

static inline bool instant_is_known(instant at) {
    return at > LOST;
}

struct past;

/* Some bytes of a register, or of memory. */
struct spot {
    uint8_t holder;
    uint64_t address; /* in a register, of its first byte */
    uint64_t size;
};

static inline struct spot spot_in_register(uint8_t holder, uint64_t size) {
    return (struct spot){holder, 0, size};
}

static inline struct spot spot_in_memory(uint64_t address, uint64_t size) {
    return (struct spot){IN_MEMORY, address, size};
}

/* Its size is 0 if they have no byte in common. */
static inline struct spot spot_overlap(struct spot first, struct spot second) {
    const uint64_t start = max_u64(first.address, second.address);
    const uint64_t end = min_u64(first.address + first.size, second.address + second.size);
    return (struct spot){first.holder, start, end > start ? end - start : 0};
}

struct past_event {
    instant at;
    uint64_t number;
    int64_t result;
    uint64_t written;       /* a bit for each register */
    uint64_t handler_stack; /* the stack pointer of a signal handler that it enters, or 0 */
    uint64_t moved_by;      /* what it wrote was that much lower before */
    uint32_t syscall;
    uint8_t stop;
    bool maps; /* what it wrote has only just been mapped */
};

static inline bool past_event_is_syscall(const struct past_event *event) {
    return event->stop == STOP_SYSCALL;
}

/* Who ran an instant, and when. */
struct past_time {
    struct moment_name moment; /* just before it */
    uint64_t next_event;
    uint32_t tid;
};

/* Gathers all that led to the visit's thread, whose next instruction is the past's end although it has not
 * run. It leaves the session. Returns NULL once the inquiry has failed. */
struct past *past_gather(struct visit *visit);

/* Goes up whenever a search needs a part that was not kept. */
size_t past_misses(const struct past *past);

/* If searches have been LOST, gathers it again with the parts that they wanted, and returns true. Instants
 * then mean something else. */
bool past_gather_again(struct past *past);
void past_free(struct past *past);

instant past_end(const struct past *past);

struct modules *past_modules(const struct past *past);

/* As they are at the end, in its process. */
const struct address_map *past_mappings(const struct past *past);

/* The variable that has a symbol round an address, whose `offset` is made an address too. */
bool past_global_at(const struct past *past, uint64_t address, struct symbol *symbol);

struct past_time past_time_of(const struct past *past, instant at);
uint32_t past_thread_of(const struct past *past, instant at);
uint32_t past_process_of(const struct past *past, instant at);

/* Whether the memory at one instant descends from that at an earlier, as it does across a fork. */
bool past_descends(const struct past *past, instant later, instant earlier);

/* False for an instant in a part that was not kept, of which only the time and the thread may be asked. */
bool past_holds(struct past *past, instant at);

/* Exactly one of these two is not NULL. */
const struct machine_operation *past_operation(struct past *past, instant at);
const struct past_event *past_event(const struct past *past, instant at);

struct placed_module past_code(const struct past *past, instant at);
bool past_is_in_system(const struct past *past, instant at); /* in one of its libraries */
bool past_is_in_allocator(const struct past *past, instant at);

/* The memory that an instant wrote, or else read; the size is 0 if there is none. */
struct spot past_access(const struct past *past, instant at, bool is_write);

/* The thread's instant before this one, or NEVER. */
instant past_previous(struct past *past, instant at);

/* The last instant before `at` that wrote to a register of its thread. */
instant past_last_register_write(struct past *past, instant at, uint8_t holder);

struct past_write {
    instant at;
    struct spot bytes; /* those that were asked about and that it wrote, as its own process addresses them */
    uint64_t skipped;  /* of those asked about, before these */
};

/* The last instant before `at` that wrote to any of these bytes, in any thread or process. */
struct past_write past_last_write(struct past *past, instant at, struct spot bytes);

/* The last instant before `before` at which the thread of `thread` touched any of them. It looks through only
 * so many blocks. */
instant past_last_touch(struct past *past, instant thread, instant before, struct spot bytes, size_t blocks);

/* Shows the last few accesses of each instruction at each depth of the stack, the latest first, until the
 * visitor returns false. It leaves out the allocator's, and those of other processes. */
typedef bool access_visitor(void *context, instant at, bool is_write, struct spot bytes);
void past_sample_accesses(struct past *past, access_visitor *visit, void *context);

/* The first instant of the unbroken turn, or the part of one, that holds `at`. */
instant past_start_of_turn(instant at);

/* Memory that lasts as long as the instants do, and begins with its key. It is zeroed if it is new. */
void *past_note(struct past *past, uint64_t key, size_t size, bool *is_new);

/* Counts units of work, and returns false once the allowance is spent. */
bool past_spend(struct past *past, uint64_t work);

/* A unit is about a quarter of what it takes to follow a value through one instruction. */
enum allowance { ALLOWANCE_SMALL = 400000, ALLOWANCE_FULL = 6000000 };
void past_renew_allowance(struct past *past, enum allowance allowance);
uint64_t past_allowance(const struct past *past);
