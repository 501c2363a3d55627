/* The records that make up a trace; docs/trace-format.md describes them. Released values and layouts never
 * change. Every record starts with a struct record, and is padded to a multiple of eight bytes. */
#pragma once

#include <asm/ldt.h>

#include "core/base/address_map.h"
#include "core/base/cpuid_table.h"
#include "core/base/digest.h"
#include "core/base/xstate.h"

#define TRACE_FORMAT_VERSION 2
#define RECORD_MAX_PAYLOAD (1 * MIB)
#define RECORD_MAX_BYTES (RECORD_MAX_PAYLOAD + 256)
#define LEDGER_STREAM 0
#define USER_ADDRESS_END 0x7ffffffff000UL

/* Streams 1 and 2 are stdout and stderr. Since format 2 there is a third: the controlling terminal, if it was
 * neither. */
#define OUTPUT_TERMINAL 3
#define OUTPUT_STREAMS 3

enum record_type {
    /* An event is an EVENT, what describes its stop, its effects in order, and an END. */
    RECORD_EVENT = 1,
    RECORD_END = 2,

    /* The state at a fault or fingerprint. */
    RECORD_STOP_REGISTERS = 10, /* registers_record */
    RECORD_STOP_XSTATE = 11,    /* record, then an xsave area */
    RECORD_STOP_STACK = 12,     /* bytes_record */
    RECORD_STOP_FAULT = 13,     /* signal_record */
    RECORD_STOP_PAGES = 14,     /* record, then page digests */

    /* Effects. */
    RECORD_REGISTERS = 20,      /* registers_record */
    RECORD_XSTATE = 21,         /* record, then an xsave area */
    RECORD_WRITE = 22,          /* bytes_record */
    RECORD_PATCH = 23,          /* patch_record */
    RECORD_MAP = 24,            /* map_record */
    RECORD_UNMAP = 25,          /* range_record */
    RECORD_PROTECT = 26,        /* range_record; the argument is the protection */
    RECORD_DISCARD = 27,        /* range_record */
    RECORD_MOVE = 28,           /* range_record; the argument is the destination */
    RECORD_OUTPUT = 29,         /* range_record; the argument is an output stream */
    RECORD_OUTPUT_BYTES = 30,   /* bytes_record; the address is an output stream */
    RECORD_FORK = 31,           /* value_record: the new stream */
    RECORD_SIGNAL = 32,         /* signal_record */
    RECORD_THREAD_EXIT = 33,    /* record */
    RECORD_PROCESS_EXIT = 34,   /* value_record: the exit code, or minus the signal */
    RECORD_CPUID = 35,          /* cpuid_record */
    RECORD_CLONED_WRITE = 36,   /* cloned_write_record */
    RECORD_SNAPSHOT_PAGES = 37, /* record: the pages that the ledger has for this snapshot */
    RECORD_PAST = 38,           /* since format 2 */
    RECORD_SEGMENT = 39,        /* segment_record */

    /* The state after the effects, in an audited trace. */
    RECORD_AUDIT_PAGES = 40,     /* record, then page digests */
    RECORD_AUDIT_REGISTERS = 41, /* registers_record */

    /* The ledger. */
    RECORD_HEADER = 50,
    RECORD_FILE = 51,
    RECORD_PROCESS = 52,
    RECORD_IMAGE = 53,
    RECORD_STATUS = 54,
    RECORD_COMPLETE = 55, /* value_record: the number of the last event that counts */
    RECORD_PROGRESS = 56, /* value_record: the same, should the trace be cut short */
    RECORD_SEED = 57,     /* value_record: the seed of a chaos recording */
    RECORD_SURVIVOR = 58, /* image_record: a process that was alive as the segment began */
    /* A snapshot is any number of the first, and then the other two. */
    RECORD_STORED_PAGES = 59, /* record, then stored pages */
    RECORD_AUXILIARY = 60,    /* record, then the auxiliary vector */
    RECORD_SNAPSHOT = 61,     /* image_record */
    RECORD_GAP = 62,          /* since format 2 */

    RECORD_INNER_PIDS = 63, /* since format 2 */
    RECORD_NAME = 64,       /* since format 2 */
    RECORD_DESCRIPTOR = 65, /* since format 2 */
    RECORD_TYPE_LIMIT
};

struct record {
    uint32_t type;
    uint32_t size; /* with this header, without padding */
};

/* How the thread gets to its event. */
enum event_stop {
    STOP_HERE = 0,  /* it has not moved since its last event */
    STOP_START = 1, /* it is new; or, if `result` is not 0, is restated by a snapshot in that segment */
    STOP_SYSCALL_ENTRY = 2, /* it runs to a syscall instruction, and stays before it */
    STOP_SYSCALL = 3,       /* the same, and the call returns `result` */
    STOP_INSTRUCTION = 4,   /* it runs to cpuid or the like; effects stand in for the instruction */
    STOP_FAULT = 5,         /* it runs until an instruction faults or traps */
    STOP_FINGERPRINT = 6,   /* it runs until its state matches; `result` is how long that took */
    STOP_LIMIT
};

/* In the number of a 32-bit syscall that was not served as a 64-bit one. */
#define LEGACY_SYSCALL_BIT 0x80000000U

struct event_record {
    struct record header;
    uint64_t number;
    uint64_t time; /* nanoseconds since recording began */
    uint64_t pc;
    int64_t result;
    uint32_t pid;
    uint32_t tid;
    uint32_t syscall;
    uint16_t flags;
    uint8_t stop;
    uint8_t is_legacy; /* the syscall is made by int 0x80 */
    uint8_t digests[GENERAL_REGISTER_COUNT];
};

struct registers_record {
    struct record header;
    uint64_t mask;
    uint64_t values[]; /* one for each bit of the mask */
};

struct bytes_record {
    struct record header;
    uint64_t address;
    uint8_t bytes[];
};

/* No file system that shares blocks has larger ones. */
#define CLONE_ALIGNMENT (64 * KIB)

/* A write whose bytes are in the trace's `reads` file. */
struct cloned_write_record {
    struct record header;
    uint64_t address;
    uint64_t size;
    uint64_t offset;
    uint64_t hash; /* digest_bytes */
};

#define PATCH_MAX_BYTES 8

struct patch_record {
    struct record header;
    uint64_t address;
    uint64_t size;
    uint8_t patched[PATCH_MAX_BYTES];
    uint8_t original[PATCH_MAX_BYTES];
};

struct range_record {
    struct record header;
    uint64_t start;
    uint64_t end;
    uint64_t argument;
};

struct map_record {
    struct record header;
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint32_t id;
    uint16_t kind;
    uint16_t protection;
};

struct value_record {
    struct record header;
    int64_t value;
};

#define SIGINFO_BYTES 128

struct signal_record {
    struct record header;
    uint8_t info[SIGINFO_BYTES];
};

/* What a replay of all that comes before a snapshot would know about one of its threads. */
struct past_record {
    struct record header;
    uint64_t first_event; /* the thread's */
    uint64_t last_event;  /* its process's */
    uint64_t last_time;
    uint8_t signal[SIGINFO_BYTES]; /* the last that the thread was given, or zeros */
};

struct cpuid_record {
    struct record header;
    struct cpuid_table table;
};

/* A call of modify_ldt that set an entry of the local descriptor table. */
struct segment_record {
    struct record header;
    uint64_t function; /* one of these */
    struct user_desc descriptor;
};

enum { SEGMENT_WRITE_OLD = 1, SEGMENT_WRITE = 0x11 };

/* Set in the address of a page digest: the page has left the set. */
#define PAGE_DIGEST_GONE 1UL

#define PAGE_CELL_BYTES 128UL

/* A page of memory, and its place in a file of pages. */
struct stored_page {
    uint64_t address;
    uint64_t hash; /* the low half of its 128-bit XXH3 */
    uint32_t cell; /* its offset, in units of PAGE_CELL_BYTES */
    uint32_t size; /* of its zstd frame; or PAGE_BYTES if it is not compressed */
};

#define HEADER_AUDITED 1UL

struct header_record {
    struct record header;
    uint64_t flags;
    uint64_t start_time; /* nanoseconds since 1970 */
    uint64_t reserved_start;
    uint64_t reserved_end;
    struct xstate_layout xstate;
    struct cpuid_table cpuid;
};

struct file_hash {
    uint64_t high;
    uint64_t low;
};

struct file_record {
    struct record header;
    uint64_t id;
    uint64_t size;
    struct file_hash hash;
    char path[]; /* ends with a NUL */
};

struct process_record {
    struct record header;
    uint32_t pid;
    uint32_t parent;      /* 0 for the root */
    uint32_t stream;      /* where it began; 0 for the root */
    uint32_t forked_from; /* the stream that that one is a copy of, or 0 */
    uint64_t born_after;  /* the number of the last event as its parent set about making it */
};

struct image_record {
    struct record header;
    uint32_t pid;
    uint32_t stream;
    uint32_t executable; /* a file id */
    uint32_t parent;     /* of a survivor */
    char arguments[];    /* each ends with a NUL */
};

/* It follows the PROCESS or SURVIVOR of one that is in another pid namespace. */
struct inner_pids_record {
    struct record header;
    uint32_t pid;
    uint32_t unused;
    uint32_t inner[]; /* in each namespace below the recorder's, with its own last */
};

#define MAX_INNER_PIDS 32

#define THREAD_NAME_BYTES 16
#define MAX_NAMES (1U << 22)

/* What a thread is called, from an event on. */
struct name_record {
    struct record header;
    uint64_t first_event;
    uint32_t pid;
    uint32_t tid;
    uint32_t is_chosen; /* it is not merely what an exec or its creator gave it */
    uint32_t unused;
    char name[THREAD_NAME_BYTES]; /* padded with NULs */
};

#define MAX_INHERITED_DESCRIPTORS 65536

/* What the first process had open as the recording began. */
struct descriptor_record {
    struct record header;
    int32_t descriptor; /* AT_FDCWD for its working directory */
    uint32_t closes_on_exec;
    char path[]; /* as /proc gives it; ends with a NUL */
};

struct status_record {
    struct record header;
    uint32_t pid;
    int32_t status; /* the exit code, or minus the signal */
};

enum gap_class {
    GAP_UNRECORDED = 0, /* something happened that the trace lacks */
    GAP_REFUSED = 1,    /* the program was denied something */
    GAP_ALTERED = 2,    /* it was treated otherwise than it would be unrecorded */
    GAP_NOTE = 3,       /* the program ran as it would have, and what the trace holds is exact */
    GAP_STANDING = 4,   /* a change that every program meets */
    GAP_CLASS_LIMIT
};

#define MAX_GAPS 16384
#define GAP_KIND_BYTES 24
#define GAP_TEXT_BYTES 4096

/* It describes itself, so that a new kind needs no new format. */
struct gap_record {
    struct record header;
    uint64_t after_event; /* the number of the last event, in any process, as it was noticed */
    uint32_t pid;         /* or 0 */
    uint32_t class;
    char kind[GAP_KIND_BYTES]; /* a name for scripts; padded with NULs */
    char text[];               /* ends with a NUL */
};

static inline size_t record_span(const struct record *record) {
    return align_up(record->size, 8);
}

static inline const struct record *record_next(const struct record *record) {
    return (const struct record *)((const uint8_t *)record + record_span(record));
}

/* The size of what follows a record's fixed part. */
#define RECORD_TAIL_BYTES(record) ((record)->header.size - sizeof *(record))

/* Visits what lies between an event's first record and its END. */
#define FOR_EACH_RECORD(item, event)                                                                         \
    for (const struct record *item /* NOLINT(bugprone-macro-parentheses) */ = record_next(&(event)->header); \
         (item)->type != RECORD_END; (item) = record_next(item))

bool record_type_is_known(uint32_t type);

/* Whether a record, all of whose `size` bytes are readable, is one that this version understands and has
 * fields that are in range. */
bool record_is_valid(const struct record *record);

/* Whether it is part of a snapshot of a running program. */
static inline bool event_restates(const struct event_record *event) {
    return event->stop == STOP_START && event->result != 0;
}

/* The first record of a type in an event, or NULL. */
const void *event_find(const struct event_record *event, enum record_type type);

/* Whether it only marks how far a thread had got. It is of use only if nothing follows it. */
static inline bool event_is_milestone(const struct event_record *event) {
    return event->stop == STOP_FINGERPRINT && event_find(event, RECORD_STOP_PAGES) == NULL;
}

/* Fills in the pc, flags and digests. */
void event_describe_registers(struct event_record *event, const struct registers *registers);

/* Many instructions leave some arithmetic flags undefined, and two cores of one processor may then set them
 * differently. So replay does not compare those flags, but takes the recorded ones at every event. */
static inline void event_impose_flags(const struct event_record *event, struct registers *registers) {
    registers->value[RFLAGS] ^= (registers->value[RFLAGS] ^ event->flags) & FLAGS_ARITHMETIC;
}

/* The REGISTER_BITs of the registers that contradict the event's description. */
uint32_t event_check_registers(const struct event_record *event, const struct registers *registers);

void record_apply_registers(const struct registers_record *record, struct registers *registers);
