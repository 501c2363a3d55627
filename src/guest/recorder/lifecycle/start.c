#include "guest/recorder/lifecycle/start.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include "guest/recorder/base/handover.h"
#include "guest/recorder/base/protection_keys.h"
#include "guest/recorder/base/ring.h"
#include "guest/recorder/base/thread_names.h"
#include "guest/recorder/base/threads.h"
#include "guest/recorder/base/timers.h"
#include "guest/recorder/code/clock.h"
#include "guest/recorder/code/instructions.h"
#include "guest/recorder/code/timestamp.h"
#include "guest/recorder/lifecycle/routing.h"
#include "guest/recorder/policy/policy.h"
#include "guest/recorder/signals/signals.h"
#include "guest/recorder/space/remapping.h"
#include "guest/recorder/syscalls/seccomp.h"
#include "guest/recorder/tracing/tracee.h"
#include "guest/recorder/turns/events.h"
#include "guest/recorder/turns/turn.h"

_Static_assert(RING_BYTES <= SCRATCH_BYTES, "a launch fits in scratch memory");

void start_space(uint32_t slot) {
    routing_connect();
    runtime_use_slot(slot);
    runtime_holds_program = true;
    ring_open();
    sys(SYS_madvise, RUNTIME_CODE, SEGMENTS_END - RUNTIME_CODE, MADV_DONTDUMP);
    runtime.first_key_rights = keys_read();
    runtime.program_break = (uint64_t)sys(SYS_brk, 0);
    mappings_make_room();
}

static bool attach(int32_t segment, uint64_t address) {
    return (uint64_t)sys(SYS_shmat, segment, address, 0) == address;
}

/* A process whose real user is the more privileged has that user's mailbox, and may have to be that user to
 * attach it. */
static bool attach_as_real_user(struct launch_segments segments) {
    long effective = sys(SYS_geteuid);
    long real = sys(SYS_getuid);
    bool is_attached = real != effective && sys(SYS_setresuid, -1, real, -1) == 0 &&
                       attach(segments.mailbox, MAILBOX_START) && attach(segments.arena, ARENA_START);
    sys(SYS_setresuid, -1, effective, -1);
    return is_attached;
}

/* The first events would be written over the original. */
static const struct launch *copy_launch(struct thread *thread) {
    const struct launch *launch = (const struct launch *)mailbox_ring_bytes(MAILBOX, runtime.slot);
    uint64_t count = min_u64(launch->mapping_count, MAX_LAUNCH_MAPPINGS);
    return memcpy(thread_scratch(thread), launch, sizeof *launch + count * sizeof *launch->mappings);
}

static _Noreturn void start_first_thread(void) {
    struct thread *thread = thread_current();
    const struct launch *launch = copy_launch(thread);
    seccomp_inherit(mailbox_ring_bytes(MAILBOX, runtime.slot) + LAUNCH_FILTERS_OFFSET,
                    launch->inherited.filters_size);
    *faults_on_rdtsc(thread) = launch->inherited.faults_on_rdtsc;
    policy_start_image(launch->executable);
    thread->registers = launch->registers;
    thread->outer_tid = thread->process->outer_pid = launch->inherited.outer_pid;
    thread->process->new_namespaces = launch->inherited.new_namespaces;
    memcpy(thread->process->output_tags, launch->inherited.output_tags, TAGGED_DESCRIPTORS);
    signals_start_process(&launch->inherited);
    threads_arm();
    timers_start();
    signals_unblock_owned();
    timestamp_set_traps(false);
    clock_start_image(&launch->clock_pages);

    turn_begin();
    thread->has_started = true;
    thread_names_report_own(NAME_FROM_EXEC);
    past_of(thread)->first_event = 1; /* the supervisor wrote it, and only its order matters */
    struct xstate state;
    events_capture_xstate(&state);
    event_begin(STOP_HERE, 0);
    event_add_xstate(RECORD_XSTATE, &state);
    remapping_adopt_launch(launch);
    event_commit();
    if (launch->inherited.is_traced) {
        tracee_start_image();
    }
    signals_apply_mask();
    entry_leave();
}

static bool attach_segments(struct launch_segments segments) {
    if (segments.mailbox == SEGMENT_BY_SOCKET) {
        return handover_map(segments.arena, ARENA_START, ARENA_BYTES) &&
               handover_map(segments.arena, MAILBOX_START, MAILBOX_BYTES) &&
               sys(SYS_close, segments.arena) == 0;
    }
    return attach(segments.mailbox, MAILBOX_START) ? attach(segments.arena, ARENA_START)
                                                   : attach_as_real_user(segments);
}

void start_image(uint32_t slot, struct launch_segments segments) {
    if (!attach_segments(segments)) {
        return;
    }
    runtime_reserve(RUNTIME_DATA + RUNTIME_DATA_BYTES, RUNTIME_CODE);
    /* Under a low address-space limit this fails, and the range is merely unlikely to be taken. */
    runtime_reserve(SEGMENTS_END, RESERVED_END);
    start_space(slot);
    threads_start_first(start_first_thread);
}
