/* One recorded address space, as it is at some point of a replay: its memory, its threads and its place in
 * its stream. */
#pragma once

#include "host/replay/engine/objects.h"
#include "host/replay/engine/runner.h"
#include "host/trace/stream_reader.h"

/* A mapping of a file, whose translations serve every replica that has it. */
struct stable_region {
    struct file_hash file;
    uint64_t start;
    uint64_t end;
    uint64_t offset;
};

/* What all the replicas of a replay use. */
struct replica_common {
    struct trace *trace;
    struct engine engine;
    struct objects *objects;
    VECTOR(struct stable_region) regions; /* by id, from 1 */
};

enum replica_mapping_flag {
    MAPPING_IS_DIRTY = 1, /* it may differ from its file other than by patches */
};

/* What a snapshot has said of a thread that it added; otherwise zeros. */
struct task_past {
    uint64_t first_event;
    uint64_t last_event; /* its process's */
    uint64_t last_time;
};

struct task {
    struct thread_state state;
    uint32_t pid;
    uint32_t tid;
    uint64_t ticks;
    struct task_past past;
    uint64_t ticks_at_event; /* as of its last one */
    uint64_t time_at_event;
    uint64_t reached_event;        /* the number of an event that it is known to stand at */
    uint64_t entered_tick;         /* ticks + 1 while it is inside a syscall */
    uint64_t previous_instruction; /* a time, for a debugger */
    siginfo_t signal;
};

struct patched_byte {
    uint64_t address;
    uint8_t patched;
    uint8_t original;
};

/* What the trace last said of a page. */
struct known_page {
    struct page_digest digest;
    uint64_t event; /* that said so */
};

/* Each member has a line in states/state.c. */
struct replica {
    struct replica_common *common;
    struct stub_process process;
    struct stream_reader reader;
    struct address_map map;
    bool may_share_memory;
    VECTOR(struct task *) tasks; /* in the order of their starts */
    VECTOR(struct patched_byte) patches;
    VECTOR(struct known_page) pages; /* by address */
    struct cpuid_table *cpuid;       /* the answers for a cpuid that is not patched, or NULL */
    VECTOR(struct segment_record) segments;
    const struct image_record *image;
    struct byte_buffer auxiliary_vector;
};

/* A blank one, for a stream that begins with a snapshot. */
struct replica *replica_create(struct replica_common *common, const struct trace_stream *stream);

/* The child of a fork: the same memory, no threads, and a stream of its own. */
struct replica *replica_fork(const struct replica *parent, const struct trace_stream *stream);

void replica_destroy(struct replica *replica);

/* Sets an entry of its local descriptor table. The second gives a new process all that have been set. */
bool replica_set_segment(struct replica *replica, const struct segment_record *segment);
bool replica_install_segments(struct replica *replica);

struct task *replica_find_task(const struct replica *replica, uint32_t tid);
struct task *replica_add_task(struct replica *replica, uint32_t pid, uint32_t tid);

/* For a thread that a snapshot has just added, which it puts in its place among the others. */
void replica_recall_past(struct replica *replica, struct task *task, const struct past_record *past);

/* Removes one thread of a process, or with a tid of 0 all of them. */
void replica_remove_tasks(struct replica *replica, uint32_t pid, uint32_t tid);
