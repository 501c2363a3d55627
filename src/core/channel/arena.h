/* The memory that the supervisor shares with every recorded process. Any of them may be killed at any
 * instruction, so nothing here waits for ever on another's progress without a way to find that out. */
#pragma once

#include <sys/stat.h>

#include "core/base/sys.h"
#include "core/channel/chaos_board.h"
#include "core/channel/layout.h"
#include "core/channel/sites.h"
#include "core/format/records.h"

#define MAX_OBJECTS 16384
#define MAX_FILES 65536
#define MAX_SITES (1024 * 1024)
#define MAX_MESSAGES 128
#define MAX_CHANGES 64
#define MAX_LAUNCH_MAPPINGS 64
#define TAGGED_DESCRIPTORS 256
#define NO_SLOT UINT32_MAX
#define NO_EPOCH UINT32_MAX
#define ANY_WRITTEN_OBJECT UINT32_MAX
#define OWN_MEMORY (UINT32_MAX - 1)

enum record_option {
    OPTION_AUDIT = 1,
    OPTION_NO_PATCHING = 2,
    OPTION_NO_PAGEMAP_SCAN = 4,
    OPTION_NO_AVX_512 = 8,
    OPTION_CHAOS = 16,
    OPTION_NO_BREAKPOINTS = 32,
    OPTION_CLONE_READS = 64,
    OPTION_ATTACHED = 128,
};

/* Devices that no file system has. */
#define DEVICE_ANONYMOUS UINT64_MAX
#define DEVICE_SYSTEM_V (UINT64_MAX - 1)

struct inode_key {
    uint64_t device;
    uint64_t inode;
};

/* Equal identities mean equal contents. */
struct file_identity {
    struct inode_key key;
    uint64_t size;
    uint64_t modified;
    uint64_t changed;
};

/* A file that the supervisor has copied into the trace. Its index is its id there; 0 is none. */
struct stored_file {
    struct file_identity identity;
    struct file_hash hash;
    uint32_t first_site;
    uint32_t site_count; /* sorted by offset */
    bool may_hide_cpuid; /* the scan could not account for every match */
};

/* Something that is mapped, and that another process could map or write too. */
struct object {
    struct inode_key key;
    uint32_t mappers; /* how many spaces */
    uint32_t id;      /* its id in the trace once somebody can write through a mapping; until then 0 */
    bool was_written; /* so a stored copy may be out of date */
};

/* Bytes of an object that changed other than through a mapping. */
struct object_change {
    uint32_t object; /* its index plus one, ANY_WRITTEN_OBJECT, or OWN_MEMORY for a range of addresses */
    uint64_t start;
    uint64_t end;
};

/* What the runtime holds for a process in the kernel's stead, and exec keeps. */
struct inheritance {
    uint64_t blocked_signals;
    uint64_t ignored_signals;
    uint8_t output_tags[TAGGED_DESCRIPTORS]; /* 1 or 2 for a copy of the recording's stdout or stderr */
};

struct launch_mapping {
    struct mapping mapping;
    struct inode_key key;
};

/* What the runtime is told about a new program image. */
struct launch {
    struct inheritance inherited;
    struct registers registers;
    uint64_t stack_end;
    uint32_t executable; /* a file id */
    uint32_t mapping_count;
    struct launch_mapping mappings[MAX_LAUNCH_MAPPINGS];
};

/* One address space, which writes one stream through one ring. */
struct space {
    _Alignas(64) _Atomic uint64_t written;
    _Alignas(64) _Atomic uint64_t drained;
    _Atomic uint32_t writer_waiting;
    /* What is written from `epoch_start` on belongs to `epoch`, and what is before to `drained_epoch`. A new
     * one begins only once those are equal. */
    _Atomic uint32_t drained_epoch;
    _Atomic uint32_t epoch;
    uint64_t epoch_start;

    _Alignas(64) _Atomic uint32_t group;
    uint32_t stream;
    uint32_t forked_from;
    _Atomic uint32_t pid; /* of the process that began it */
    uint64_t first_event; /* a lower bound */
    _Atomic uint32_t started;
    /* Shared memory may have changed in ways that no event describes. */
    _Atomic uint32_t shared_memory_unknown;
    uint32_t change_count; /* the changes are guarded by the group's token */
    bool has_lost_changes;
    struct object_change changes[MAX_CHANGES];
    uint64_t mapped_objects[MAX_OBJECTS / 64];

    /* A carrier has no memory, group or stream. Its ring holds the pages of another's snapshot. */
    bool is_carrier;
    _Atomic bool has_sent_all;
    union {
        struct launch launch;
        uint64_t page_addresses[RING_BYTES / PAGE_BYTES];
    };
};

/* The token holds the pid of the process that may run, or one of these. */
#define TOKEN_FREE 0U
#define TOKEN_OFFERED 0x40000000U /* free, and its last holder would rather another took it */
#define TOKEN_WANTED 0x80000000U  /* added to a pid */
#define TOKEN_PID_MASK 0x3fffffffU

/* The spaces that share memory, of whose threads one runs at a time. */
struct group {
    _Alignas(64) _Atomic uint32_t token;
    uint32_t members;
    uint32_t last_holder; /* a thread id */
    /* The last fingerprint: when it ended, or else when the group began, and how long it took. */
    uint64_t fingerprint_time;
    uint64_t fingerprint_cost;
    /* The last thread to keep others waiting well past its slice, and for how long. */
    uint32_t overrunner;
    uint64_t overrun;
};

enum message_kind {
    MESSAGE_FORKED,  /* `value` is the parent, and `detail` the last event before the fork */
    MESSAGE_EXITING, /* `value` is the status */
    MESSAGE_LEAVING, /* for a program that runs unrecorded */
    MESSAGE_SHARING, /* `value` and `detail` are the device and inode of an object that can now be written */
    MESSAGE_WARNING, /* `value` is an enum warning */
    MESSAGE_STORE_FILE,  /* `value` is a descriptor; the reply is a file id */
    MESSAGE_CLONE_FILE,  /* the same, from `detail` to `end`; the reply is its place in the trace's reads */
    MESSAGE_SNAPSHOT,    /* the reply is the space of its carrier, or -1 */
    MESSAGE_EXEC,        /* the reply is 0 once the supervisor traces the thread */
    MESSAGE_EXEC_FAILED, /* the reply comes once it no longer does */
    MESSAGE_SURVEY,      /* `value` has a file id above a stretch; the reply is a survey's index, or -1 */
};

enum warning {
    WARNING_SET_ID,
    WARNING_PID_NAMESPACE,
    WARNING_TOO_MANY_PROCESSES,
    WARNING_UNTRACEABLE,
    WARNING_UNKNOWN_SYSCALL,
    WARNING_UNKNOWN_IOCTL,
    WARNING_REFUSED_SYSCALL,
    WARNING_LEGACY_SYSCALL,
    WARNING_REFUSED_DEVICE,
    WARNING_REFUSED_SHARING,
    WARNING_DEVICE_MAPPING,
    WARNING_TOO_MANY_OBJECTS,
};

enum message_state { SLOT_FREE, SLOT_CLAIMED, SLOT_POSTED, SLOT_ANSWERED };

struct message {
    uint32_t kind;
    uint32_t pid;
    uint32_t tid;
    uint32_t space;
    int64_t value;
    uint64_t detail;
    uint64_t end;
    struct inheritance inherited;
};

struct message_slot {
    uint64_t sequence;
    int64_t reply;
    struct message message;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): what is written often has a line to itself */
struct arena {
    _Alignas(64) _Atomic uint64_t last_event;
    _Atomic uint64_t last_timestamp;

    _Alignas(64) _Atomic uint64_t now;
    _Atomic uint32_t closed; /* nobody is listening; programs carry on unrecorded */
    uint32_t epoch;          /* stays 0 in a recording that takes no snapshots */
    uint32_t options;
    uint32_t supervisor;
    uint32_t shown_cores; /* how many the program is told that it may use, or 0 for the truth */
    uint64_t time_slice;
    uint64_t start_time; /* on the monotonic clock; `now` counts from it */
    struct inode_key outputs[2];
    struct xstate_layout xstate;
    uint64_t xsave_mask;                 /* what the program's own xsave may store */
    uint64_t address_limit_at_attach[2]; /* soft and hard */

    _Alignas(64) _Atomic uint32_t message_bell;
    _Atomic uint32_t drain_bell;
    _Atomic uint32_t output_locks[2];
    _Atomic uint64_t last_message;
    _Atomic uint32_t message_states[MAX_MESSAGES];

    /* The lock guards allocation, group membership and objects. */
    _Alignas(64) _Atomic uint32_t lock;
    uint32_t last_stream;
    uint32_t last_object_id;
    _Atomic uint32_t space_limit; /* above every slot that was ever used */
    _Atomic bool space_in_use[MAX_SPACES];

    struct cpuid_table cpuid;
    struct message_slot messages[MAX_MESSAGES];
    struct group groups[MAX_SPACES];
    struct space spaces[MAX_SPACES];
    struct object objects[MAX_OBJECTS];
    struct chaos_board chaos;

    /* Only the supervisor writes these, and only by adding. */
    _Atomic uint32_t file_index[2 * MAX_FILES];
    struct stored_file files[MAX_FILES];
    struct site sites[MAX_SITES];
};

_Static_assert(sizeof(struct arena) <= RINGS_START - ARENA_START, "the arena fits before the rings");
_Static_assert(SEGMENT_END - RINGS_START == (uint64_t)MAX_SPACES * RING_BYTES, "a ring for each space");

static inline uint8_t *arena_ring(struct arena *arena, uint32_t space) {
    return (uint8_t *)arena + (RINGS_START - ARENA_START) + (size_t)space * RING_BYTES;
}

static inline void arena_ring_bell(_Atomic uint32_t *bell) {
    atomic_fetch_add(bell, 1);
    futex_wake(bell, 1);
}

static inline struct inode_key inode_key_of(const struct stat *status) {
    return (struct inode_key){status->st_dev, status->st_ino};
}

static inline bool inode_keys_equal(struct inode_key a, struct inode_key b) {
    return a.device == b.device && a.inode == b.inode;
}

static inline bool space_maps_object(const struct space *space, uint32_t object) {
    return space->mapped_objects[object / 64] >> (object % 64) & 1;
}

/* A lock that is taken by force once `patience` runs out, since its holder may be dead or stopped. */
void arena_lock_word(_Atomic uint32_t *word, uint64_t patience);
void arena_unlock_word(_Atomic uint32_t *word);

void arena_lock(struct arena *arena);
void arena_unlock(struct arena *arena);

/* Makes a space with a new stream. It maps the objects of `parent`, if there is one, and is in its group if
 * `shares_memory`. Returns NO_SLOT if there is no room. */
uint32_t arena_add_space(struct arena *arena, const struct space *parent, bool shares_memory);

/* The same for a carrier, which is lost if process `pid` ends before it has finished or taken another pid. */
uint32_t arena_add_carrier(struct arena *arena, uint32_t pid);

/* Takes a space out of its group and its objects. Its slot stays in use until its ring is drained. */
void arena_retire_space(struct arena *arena, uint32_t space);

/* If process `pid`, which is gone, held the token of the space's group: frees the token, and tells the group
 * that its shared memory may have changed. */
void arena_recover_token(struct arena *arena, uint32_t space, uint32_t pid);

struct file_identity file_identity_of(const struct stat *status);

/* Whether the file's next change, after this time on the real-time clock, will give it another identity. */
bool file_identity_has_settled(const struct file_identity *identity, uint64_t now);

/* The id of the stored file with this identity, or 0. */
uint32_t arena_find_file(const struct arena *arena, const struct file_identity *identity);
void arena_publish_file(struct arena *arena, uint32_t id);
