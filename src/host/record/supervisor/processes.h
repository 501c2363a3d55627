/* The recorded processes that are alive, and the ledger's entries for them. Most are not our children, so
 * their ends are seen through pidfds. */
#pragma once

#include "host/process/pid_view.h"
#include "host/record/supervisor/launching.h"

struct processes;

/* What a process is running. */
struct process_description {
    uint32_t pid;
    uint32_t executable;
    struct byte_buffer arguments; /* each ends with a NUL */
    struct byte_buffer auxiliary_vector;
};

struct processes *processes_open(struct recorder *recorder);
void processes_close(struct processes *processes);

/* The root has no parent, and no space until its exec. Returns false if a live process has that pid. */
bool processes_add(struct processes *processes, uint32_t pid, uint32_t parent, uint32_t space,
                   uint64_t born_after);

/* For one that has just been added, and may be in another pid namespace. */
void processes_note_nesting(struct processes *processes, uint32_t pid, const struct pid_view *parent);

/* It is valid until the process is buried. */
struct pid_view processes_view_of(const struct processes *processes, uint32_t pid);

/* At an exec, once its last messages have been read: frees all that the old image held. */
void processes_leave_space(struct processes *processes, uint32_t pid);

/* `launched` is NULL if the new program runs unrecorded. */
void processes_note_exec(struct processes *processes, uint32_t pid, const struct launched *launched);
void processes_note_leaving(struct processes *processes, uint32_t pid, bool is_leaving);
void processes_note_name(struct processes *processes, uint32_t pid, const struct message *message);
void processes_note_status(struct processes *processes, uint32_t pid, int32_t status);

/* NO_SLOT if it is not alive, or not recorded. */
uint32_t processes_space_of(const struct processes *processes, uint32_t pid);
bool processes_is_leaving(const struct processes *processes, uint32_t pid);

/* The exit code of the first process that was added, or minus its signal. It has been buried. */
int32_t processes_first_status(const struct processes *processes);

bool processes_is_live(const struct processes *processes, uint32_t pid);
bool processes_is_first(const struct processes *processes, uint32_t pid);
uint64_t processes_resident_bytes(const struct processes *processes);
size_t processes_count(const struct processes *processes);
uint32_t processes_pid_at(const struct processes *processes, size_t index);
void processes_visit(const struct processes *processes, void (*visit)(uint32_t pid));

/* These two are for a recording that takes snapshots. The second lists the living in a new segment's ledger.
 */
struct process_description processes_describe(const struct processes *processes, uint32_t pid);
void processes_restate(const struct processes *processes);
void process_description_free(struct process_description *description);

/* An end is dealt with in two steps, with the reading of the process's last messages in between. */
void processes_find_ended(struct processes *processes);
void processes_bury_ended(struct processes *processes);
