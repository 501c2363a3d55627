/* The recorded processes that are alive, and the ledger's entries for them. Most are not our children, so
 * their ends are seen through pidfds. */
#pragma once

#include "host/record/drain.h"
#include "host/record/planting.h"

struct processes;

/* What a process is running. */
struct process_description {
    uint32_t pid;
    uint32_t executable;
    struct byte_buffer arguments; /* each ends with a NUL */
    struct byte_buffer auxiliary_vector;
};

struct processes *processes_open(struct session *session);
void processes_close(struct processes *processes);

/* The root has no parent, and no space until its exec. */
void processes_add(struct processes *processes, uint32_t pid, uint32_t parent, uint32_t space,
                   uint64_t born_after);

/* `planted` is NULL if the new program runs unrecorded. */
void processes_note_exec(struct processes *processes, uint32_t pid, const struct planted *planted);
void processes_note_leaving(struct processes *processes, uint32_t pid, bool is_leaving);
void processes_note_status(struct processes *processes, uint32_t pid, int32_t status);

bool processes_is_live(const struct processes *processes, uint32_t pid);
size_t processes_count(const struct processes *processes);
void processes_visit(const struct processes *processes, void (*visit)(uint32_t pid));

/* These two are for a recording that takes snapshots. The second lists the living in a new segment's ledger.
 */
struct process_description processes_describe(const struct processes *processes, uint32_t pid);
void processes_restate(const struct processes *processes);
void process_description_free(struct process_description *description);

/* An end is dealt with in two steps, with the reading of the process's last messages in between. */
void processes_find_ended(struct processes *processes);
void processes_bury_ended(struct processes *processes);
