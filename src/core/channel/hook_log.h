/* What a replay process notes for the controller as it runs, so that being observed costs no round trip.
 *
 * The log has two halves. The process fills one while the controller reads the other. Every entry begins with
 * a 32-bit tag, and is a multiple of eight bytes. Translated code writes the trail's entries itself, and the
 * stub writes the rest. */
#pragma once

#include "core/base/bytes.h"
#include "core/base/registers.h"
#include "core/base/xstate.h"

#define LOG_HALF_BYTES (2 * MIB)

/* Translated code never checks for room. With a trail, each counter's share of a run is this small, so that
 * the stub gets to look in time. */
#define TRAIL_SHARE 1024UL
#define LOG_MARGIN_BYTES (768 * KIB)

#define MAX_HOOKS (1U << 20)
#define HOOK_CODE_BYTES (32 * MIB)
#define MOST_COLLECTED_BYTES (128 * KIB)
#define MOST_LOGGED_FRAMES 256

enum log_tag {
    LOG_HIT = 1,
    LOG_EVENT,
    LOG_RESUMPTION,
    LOG_SYSCALL,    /* a logged_hit with no hook, just before the stub applies that call's events */
    LOG_FIRST_SITE, /* this and greater tags name the sites of a trail */
};

struct logged_block {
    uint32_t site;
    uint32_t stack_pointer; /* its low half */
};

struct logged_access {
    uint32_t site;
    uint32_t repetitions; /* of a rep instruction */
    uint64_t address;     /* without any segment's base */
};

#define LOGGED_REGISTERS 3

struct logged_registers {
    uint32_t site;
    uint32_t stack_pointer; /* its low half */
    uint64_t values[LOGGED_REGISTERS];
};

/* Steps are counted from the start of the run. */

/* The stub has applied an event. Or the controller has entered the code afresh, perhaps leaving a block
 * unfinished.
 */
struct logged_mark {
    uint32_t tag;
    uint32_t event_steps; /* how many of the steps were the event's */
    uint64_t steps;
    uint64_t pc;
    uint64_t event;
    uint64_t next_event;
};

/* After it come the xmm registers if the hook wants them, its code addresses, and its collected pieces. */
struct logged_hit {
    uint32_t tag;
    uint32_t size; /* of it all */
    uint32_t hook;
    uint16_t frame_count;
    uint16_t has_vectors;
    uint64_t steps;
    uint64_t cfa; /* 0 unless the hook wants frames */
    uint64_t return_address;
    struct registers registers;
};

#define LOGGED_VECTOR_BYTES (XSTATE_XMM_END - XSTATE_XMM_REGISTERS)

/* Its bytes follow, padded. */
struct logged_piece {
    uint64_t address;
    uint64_t size;
};

/* A *layout* stands for one arrangement of code in one address space. What the stub has been taught under
 * another does not count, and it asks the controller instead. */

/* This one is hit before each write to a watchpoint. */
#define WATCH_HOOK 0

/* A hook in an interpreter is hit far too often to log. It has a *key*, such as the address of the bytecode
 * that is about to run, and matters only where that key is *marked*. Marks are shared by all processes and
 * are never taken back, so some hits are not wanted. The controller sees each key once in each layout, until
 * it has made that key known. */
enum key_kind { KEY_NONE, KEY_IS_SUM, KEY_IS_IN_MEMORY };
enum key_mark {
    MARK_NONE,
    MARK_LOGGED,
    MARK_COLLECTED, /* logged with what its recipe asks for, or else live; see python_lessons.h */
    MARK_LIVE,
};

struct hook_key {
    uint8_t kind;
    uint8_t base; /* a register_index */
    int16_t offset;
};

#define MARK_SLOTS (1U << 25)
#define SIEVE_SLOTS (1U << 16)

/* Known keys are kept among the known returns, under this hook. */
#define KEYS_HOOK WATCH_HOOK

struct channel_hook {
    struct hook_key key;
    struct hook_key frame; /* the interpreter's, for MARK_COLLECTED */
    uint8_t frame_code;    /* the offset in that of its code */
    bool meets_keys;       /* the controller must see each new key, even without a mark */
    uint32_t layout;
    uint32_t code; /* the offset of its conditions, and after them of what it collects */
    uint32_t conditions_size;
    uint32_t collection_size;
    uint16_t frame_count;
    bool wants_vectors;
    bool wants_known_return; /* the controller must see each new return address */
    bool is_live;            /* it must see every hit at which the conditions hold */
    bool is_off;
};

/* How to get from a code address to its caller. */
struct stack_rule {
    uint64_t pc;
    uint32_t layout;
    int32_t cfa_offset;
    int32_t rbp_offset; /* from the cfa; 0 if rbp is unchanged */
    uint8_t base;       /* RSP or RBP; or neither, if there is no caller */
    bool is_last;       /* its caller is not of interest */
};

struct known_return {
    uint64_t address;
    uint32_t hook;
    uint32_t layout;
};

#define LESSON_BYTES (4 * MIB)

struct taught_lesson {
    uint64_t key;
    uint32_t layout;
    uint32_t offset; /* in `lesson_bytes` */
};

#define CAPTURED_SYSCALLS 512
#define CAPTURED_PARTS 16
#define CAPTURED_PART_BYTES 32

enum capture_kind {
    CAPTURE_NOTHING,
    CAPTURE_BYTES,
    CAPTURE_STRING,
    CAPTURE_VECTOR,  /* the first iovecs, which the next argument counts, and the start of each one's bytes */
    CAPTURE_MESSAGE, /* a msghdr, with its address and its vector */
};

/* What to collect of the memory that an argument points to. */
struct argument_capture {
    uint16_t kind;
    uint16_t size;
};

struct syscall_capture {
    bool is_logged;
    struct argument_capture arguments[6];
};

/* The tables of rules, returns and lessons are caches, with a few places for each key. */
#define TAUGHT_SLOTS (1U << 17)
#define TAUGHT_WAYS 4

static inline uint32_t taught_slot(uint64_t address, uint32_t more, unsigned way) {
    return (uint32_t)(((address + more) * 0x9e3779b97f4a7c15UL >> 40) + way) % TAUGHT_SLOTS;
}

struct hook_tables {
    uint32_t layout; /* of the process that runs; 0 if its hooks are to be passed by */
    bool has_log;
    bool has_trail;
    uint64_t log_limit; /* an address, past which the run pauses */
    struct syscall_capture syscalls[CAPTURED_SYSCALLS];
    struct channel_hook hooks[MAX_HOOKS];
    uint8_t code[HOOK_CODE_BYTES];
    struct stack_rule rules[TAUGHT_SLOTS];
    struct known_return returns[TAUGHT_SLOTS];
    struct taught_lesson lessons[TAUGHT_SLOTS];
    uint8_t lesson_bytes[LESSON_BYTES];
    uint64_t wanted_lesson; /* the key of one for whose lack a hit is live */
    _Alignas(SIEVE_SLOTS) uint8_t
        sieve[SIEVE_SLOTS]; /* translated code passes a sieved hook by if this is 0 for its key's low bits */
    uint8_t marks[MARK_SLOTS];
    _Alignas(CACHE_LINE_BYTES) uint8_t log[2][LOG_HALF_BYTES];
};
