/* What the supervisor tells the runtime about a new program image. It lies in the image's ring, which is
 * still empty. */
#pragma once

#include "core/base/address_map.h"
#include "core/base/registers.h"
#include "core/channel/file_identity.h"
#include "core/channel/layout.h"

#define TAGGED_DESCRIPTORS 256

/* The ids of the two segments that the runtime attaches for itself. They are passed in one register. */
struct launch_segments {
    int32_t arena;
    int32_t mailbox;
};

/* Where segments are files, this stands for the id of the code's and the mailbox's. The arena's is then a
 * socket, on which the files arrive. */
#define SEGMENT_BY_SOCKET (-1)

/* What the runtime holds for a process in the kernel's stead, and exec keeps. */
struct inheritance {
    uint64_t blocked_signals;
    uint64_t ignored_signals;
    uint64_t filters_address; /* of the thread's seccomp filters, in the image that it leaves */
    uint32_t filters_size;
    uint32_t new_namespaces; /* CLONE_NEW flags for those that it may not share with the supervisor */
    uint32_t outer_pid;      /* the supervisor sets it */
    bool faults_on_rdtsc;
    bool is_traced;                          /* by a recorded process; the supervisor sets it */
    uint8_t output_tags[TAGGED_DESCRIPTORS]; /* 1 or 2 for a copy of the recording's stdout or stderr */
};

struct launch_mapping {
    struct mapping mapping;
    struct inode_key key;
};

/* The mappings from which the kernel's vDSO reads the time. They lie below it. */
struct clock_pages {
    uint64_t vdso;
    uint32_t vdso_size;
    uint32_t count;
    struct {
        uint64_t start, end;
    } ranges[2];
};

struct launch {
    struct inheritance inherited;
    struct registers registers;
    struct clock_pages clock_pages;
    uint64_t stack_end;
    uint32_t executable; /* a file id */
    uint32_t mapping_count;
    struct launch_mapping mappings[];
};

/* The second half of the ring has a copy of the filters. The kernel allows a thread about half as much. */
#define LAUNCH_FILTERS_OFFSET (RING_BYTES / 2)
#define MAX_FILTERS_BYTES (RING_BYTES - LAUNCH_FILTERS_OFFSET)

/* The kernel takes at most 1,170 segments each from a program and its loader, so no image comes near this. */
#define MAX_LAUNCH_MAPPINGS ((LAUNCH_FILTERS_OFFSET - sizeof(struct launch)) / sizeof(struct launch_mapping))
