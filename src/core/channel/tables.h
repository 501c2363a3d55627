/* What the supervisor tells every recorded process. Only it can write here, so both sides trust all of it.
 * Readers take no lock: an entry is complete before anything leads to it. */
#pragma once

#include "core/channel/aims.h"
#include "core/channel/file_identity.h"
#include "core/channel/layout.h"
#include "core/channel/sites.h"
#include "core/channel/terminals.h"
#include "core/format/records.h"

#define MAX_OBJECTS 16384
#define MAX_FILES 65536
#define MAX_SITES (1024 * 1024)
#define MAX_STRETCHES 1024
#define STRETCH_BYTES (16 * KIB)
#define NO_SLOT UINT32_MAX

/* An object is in one of this many places from its hash. */
#define OBJECT_PLACES 16

enum record_option {
    OPTION_AUDIT = 1,
    OPTION_NO_PATCHING = 2,
    OPTION_NO_PAGEMAP_SCAN = 4,
    OPTION_NO_AVX_512 = 8,
    OPTION_CHAOS = 16,
    OPTION_NO_BREAKPOINTS = 32,
    OPTION_CLONE_READS = 64,
    OPTION_ATTACHED = 128,
    OPTION_NO_CPUID_FAULTING = 256,
    OPTION_SYSTEM_V = 512, /* the segments are of that kind, and not files */
    OPTION_NO_USERFAULTFD = 1024,
};

/* A file that the supervisor has copied into the trace. Its index is its id there; 0 is none. */
struct stored_file {
    struct file_identity identity;
    uint32_t first_site;
    uint32_t site_count; /* sorted by offset */
    bool may_hide_cpuid; /* the scan could not account for every match */
    bool may_hide_rdtsc;
    bool may_use_vsyscall;
    bool is_vdso;
};

/* Something that has been mapped, and that another process could map or write too. Its tag is its index plus
 * one, and 0 is the tag of nothing.
 *
 * A process marks itself as a mapper in the arena, and then checks that the object is still listed. The
 * supervisor unlists an object, and then checks that it has no mapper. So it never reuses one that is in use.
 */
struct object {
    struct inode_key key;
    _Atomic uint32_t id; /* its id in the trace once somebody can write through a mapping; until then 0 */
    _Atomic bool is_listed;
    _Atomic bool was_written; /* so a stored copy may be out of date */
};

enum object_use {
    OBJECT_PRIVATE,
    OBJECT_SHARED_READ_ONLY,
    OBJECT_SHARED_WRITABLE,
};

/* One address space. Its index, or slot, is also that of its ring and of its part of the arena. */
struct space {
    _Atomic uint32_t group; /* NO_SLOT while the slot holds no address space */
    uint32_t stream;
};

/* A piece of a file's code, with the instructions at which a switch of threads could matter. */
struct code_stretch {
    uint32_t file;
    uint32_t number;                            /* its offset over STRETCH_BYTES */
    uint64_t switch_points[STRETCH_BYTES / 64]; /* a bit for each byte */
};

struct tables {
    /* Its pid. The kernel adds FUTEX_OWNER_DIED when it ends. */
    _Atomic uint32_t supervisor;
    _Atomic uint32_t is_closed; /* nobody is listening; programs carry on unrecorded */
    _Atomic uint32_t epoch;     /* 0 until there are snapshots */
    _Atomic uint32_t tracee_count;
    _Atomic uint32_t tracing_news; /* it changes before a tracer is woken from a wait */
    uint32_t options;
    uint32_t shown_cores; /* how many the program is told that it may use, or 0 for the truth */
    /* The recording has timed out. Each thread records where it is, and runs no more. */
    _Atomic bool is_halting;
    uint64_t time_slice;
    /* A process asks for a snapshot of its end if it has done this much work since its last. */
    uint64_t work_for_last_snapshot;
    uint64_t start_time; /* on the monotonic clock; events' times count from it */
    uint64_t seed;
    struct inode_key outputs[2];
    struct terminals terminals;
    struct xstate_layout xstate;
    uint64_t xsave_mask;                 /* what the program's own xsave may store */
    uint64_t address_limit_at_attach[2]; /* soft and hard */
    struct cpuid_table cpuid;

    _Atomic uint32_t space_limit; /* above every slot and group that was ever used */
    _Atomic uint32_t group_members[MAX_SPACES];
    struct space spaces[MAX_SPACES];
    struct object objects[MAX_OBJECTS];

    _Atomic uint32_t file_index[2 * MAX_FILES];
    struct stored_file files[MAX_FILES];
    struct site sites[MAX_SITES];
    _Atomic uint32_t stretch_count;
    struct code_stretch stretches[MAX_STRETCHES];
    struct aim_plan plan;
    _Atomic uint32_t aimed_files[MAX_AIMS]; /* the id of each aim's, once it is stored */
};

_Static_assert(sizeof(struct tables) <= ARENA_START - TABLES_START, "the tables fit before the arena");

static inline bool stretch_has_switch_point(const struct code_stretch *stretch, uint64_t offset) {
    return stretch->switch_points[offset / 64] >> (offset % 64) & 1;
}

/* The id of the stored file with this identity, or 0. */
uint32_t tables_find_file(const struct tables *tables, const struct file_identity *identity);
void tables_publish_file(struct tables *tables, uint32_t id);

/* The tag of one of the places where an object may be. */
uint32_t tables_object_place(struct inode_key key, uint32_t step);

/* The tag of the object that has or last had this key, or 0. */
uint32_t tables_find_object(const struct tables *tables, struct inode_key key);
