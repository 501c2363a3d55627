#include "host/record/session.h"

#include <errno.h>
#include <sys/shm.h>
#include <unistd.h>

#include "host/process/images.h"
#include "host/record/chaos.h"
#include "host/record/keeper.h"
#include "host/trace/hold.h"

#define LEAST_ROOM_FOR_FILES (1 * GIB)

static bool create_segment(struct session *session) {
    session->segment = shmget(IPC_PRIVATE, SEGMENT_END - RUNTIME_CODE, IPC_CREAT | SHM_NORESERVE | S_IRWXU);
    uint8_t *base = session->segment < 0 ? MAP_FAILED : shmat(session->segment, NULL, 0);
    int error = errno;
    /* Linux lets processes attach it until the last one has gone, and then nothing is left behind. */
    shmctl(session->segment, IPC_RMID, NULL);
    if (base == MAP_FAILED) {
        return failure(
            "cannot get System V shared memory: %s; check kernel.shmmax, kernel.shmall and ulimit -v",
            strerror(error));
    }
    memcpy(base, recorder_image, IMAGE_BYTES(recorder_image));
    session->arena = (struct arena *)(base + (ARENA_START - RUNTIME_CODE));
    session->segment_owner = geteuid();
    return true;
}

static void describe_machine(struct session *session, enum cpu_level level) {
    struct arena *arena = session->arena;
    xstate_layout_of_this_cpu(&arena->xstate);
    cpuid_table_capture(&arena->cpuid);
    struct xstate state = {0};
    xstate_save(&state, XSTATE_SSE);
    arena->cpuid.mxcsr_mask = load_u32(state.bytes + XSTATE_MXCSR_MASK);
    cpuid_table_hide_features(&arena->cpuid);
    if (arena->options & OPTION_NO_AVX_512) {
        cpuid_table_hide_avx_512(&arena->cpuid);
    }
    if (level != LEVEL_OF_THIS_CPU) {
        cpu_level_impose(&arena->cpuid, level);
    }
    arena->xsave_mask = arena->xstate.mask & cpu_xsave_components(&arena->cpuid);
    struct header_record header = {.flags = arena->options & OPTION_AUDIT ? HEADER_AUDITED : 0,
                                   .start_time = sys_clock(CLOCK_REALTIME),
                                   .reserved_start = RESERVED_START,
                                   .reserved_end = RESERVED_END,
                                   .xstate = arena->xstate,
                                   .cpuid = arena->cpuid};
    trace_writer_note(session->writer, RECORD_HEADER, &header, sizeof header, NULL, 0);
}

bool session_open(struct session *session, int directory, const struct recording_options *options) {
    *session = (struct session){0};
    if (!create_segment(session) || (session->writer = trace_writer_open(directory)) == NULL) {
        return false;
    }
    file_store_open(&session->store, directory);
    struct arena *arena = session->arena;
    session->store.may_clone = !options->copies_files;
    arena->options = options->runtime_options;
    bool drops = window_is_limited(options->window);
    if (cloned_reads_open(&session->reads, directory) && !options->copies_reads && !drops) {
        arena->options |= OPTION_CLONE_READS;
    }
    arena->time_slice = options->time_slice;
    arena->shown_cores = options->shown_cores;
    arena->supervisor = (uint32_t)getpid();
    arena->start_time = sys_clock(CLOCK_MONOTONIC);
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        struct stat status;
        if (fstat(stream, &status) == 0) {
            arena->outputs[stream - 1] = inode_key_of(&status);
        }
    }
    describe_machine(session, options->cpu_level);
    if (arena->options & OPTION_CHAOS) {
        chaos_begin(session, options->seed);
    }
    session->room_for_files = max_u64(options->window.bytes, LEAST_ROOM_FOR_FILES);
    session->hold_listener = hold_listen(directory);
    arena->options |= options->attach_to != 0 ? OPTION_ATTACHED : 0;
    return !(drops || options->attach_to != 0) ||
           (session->keeper = keeper_open(session, directory, options->window)) != NULL;
}

void session_admit(struct session *session, uid_t user) {
    struct shmid_ds segment;
    if (user != session->segment_owner && user != geteuid() &&
        shmctl(session->segment, IPC_STAT, &segment) == 0) {
        segment.shm_perm.uid = session->segment_owner = user;
        shmctl(session->segment, IPC_SET, &segment);
    }
}

void session_stop(struct session *session) {
    struct arena *arena = session->arena;
    if (!arena->closed) {
        session->last_event = arena->last_event;
    }
    arena->closed = true;
    for (uint32_t slot = 0; slot < MAX_MESSAGES; slot++) {
        if (arena->message_states[slot] != SLOT_FREE) {
            futex_wake(&arena->message_states[slot], INT32_MAX);
        }
    }
}

void session_abandon(struct session *session) {
    if (!atomic_exchange(&session->has_failed, true)) {
        report("%s; the program carries on unrecorded", failure_text());
    }
    session_stop(session);
}

bool session_close(struct session *session) {
    file_store_close(&session->store);
    cloned_reads_close(&session->reads);
    if (session->keeper != NULL) {
        keeper_close(session->keeper);
    }
    if (!session->has_failed) {
        struct value_record complete = {.value = (int64_t)session->last_event};
        trace_writer_note(session->writer, RECORD_COMPLETE, &complete, sizeof complete, NULL, 0);
    }
    bool is_closed = trace_writer_close(session->writer);
    if (!is_closed && !session->has_failed) {
        failure_report(0);
    }
    return is_closed && !session->has_failed;
}
