#include "host/record/supervisor/recorder.h"

#include <fcntl.h>
#include <unistd.h>

#include "host/record/supervisor/outputs.h"
#include "host/record/supervisor/warnings.h"

#define LEAST_ROOM_FOR_FILES (1 * GIB)

static void describe_machine(struct recorder *recorder, enum cpu_level level) {
    struct tables *tables = recorder->segments.tables;
    xstate_layout_of_this_cpu(&tables->xstate);
    cpuid_table_capture_known(&tables->cpuid);
    struct xstate state = {0};
    xstate_save(&state, XSTATE_SSE);
    tables->cpuid.mxcsr_mask = load_u32(state.bytes + XSTATE_MXCSR_MASK);
    cpu_level_impose(&tables->cpuid, level, !(tables->options & OPTION_NO_AVX_512));
    tables->xsave_mask = tables->xstate.mask & cpu_xsave_components(&tables->cpuid);
    struct header_record header = {.flags = tables->options & OPTION_AUDIT ? HEADER_AUDITED : 0,
                                   .start_time = sys_clock(CLOCK_REALTIME),
                                   .reserved_start = RESERVED_START,
                                   .reserved_end = RESERVED_END,
                                   .xstate = tables->xstate,
                                   .cpuid = tables->cpuid};
    trace_writer_note(recorder->writer, RECORD_HEADER, &header, sizeof header, NULL, 0);
}

bool recorder_open(struct recorder *recorder, int directory, const struct recording_options *options) {
    recorder->slots.segments = recorder->objects.segments = &recorder->segments;
    recorder->directory = directory;
    bool may_use_files = options->attach_to == 0 && !(options->runtime_options & OPTION_SYSTEM_V);
    if (!segments_open(&recorder->segments, may_use_files) ||
        (recorder->writer = trace_writer_open(directory)) == NULL) {
        return false;
    }
    file_store_open(&recorder->store, directory);
    struct tables *tables = recorder->segments.tables;
    recorder->store.may_clone = !options->copies_files;
    tables->options = options->runtime_options | (recorder->segments.are_files ? 0 : OPTION_SYSTEM_V);
    bool drops = keep_is_limited(options->keep);
    if (cloned_reads_open(&recorder->reads, directory) && !options->copies_reads && !drops) {
        tables->options |= OPTION_CLONE_READS;
    }
    tables->time_slice = options->time_slice;
    tables->shown_cores = options->shown_cores;
    tables->supervisor = (uint32_t)getpid();
    tables->start_time = sys_clock(CLOCK_MONOTONIC);
    int self = open("/proc/self", O_PATH | O_CLOEXEC);
    outputs_describe(tables, self);
    sys(SYS_close, self);
    describe_machine(recorder, options->cpu_level);
    warnings_open(recorder->writer, recorder->segments.arena);
    if (tables->options & OPTION_CHAOS) {
        struct value_record record = {.value = (int64_t)(tables->seed = options->seed)};
        trace_writer_note(recorder->writer, RECORD_SEED, &record, sizeof record, NULL, 0);
    }
    if (options->aims != NULL) {
        tables->plan = *options->aims;
    }
    recorder->room_for_files = max_u64(options->keep.bytes, LEAST_ROOM_FOR_FILES);
    tables->options |= options->attach_to != 0 ? OPTION_ATTACHED : 0;
    recorder->drops_epochs = drops;
    recorder->takes_snapshots =
        drops || options->attach_to != 0 || !(options->avoids_snapshots || (tables->options & OPTION_CHAOS));
    tables->work_for_last_snapshot = UINT64_MAX;
    return true;
}

void recorder_stop(struct recorder *recorder) {
    if (!recorder->segments.tables->is_closed) {
        recorder->last_event = recorder->segments.arena->last_event;
    }
    recorder->segments.tables->is_closed = true;
}

void recorder_abandon(struct recorder *recorder) {
    if (!atomic_exchange(&recorder->has_failed, true)) {
        report("%s; the program carries on unrecorded", failure_text());
    }
    recorder_stop(recorder);
}

bool recorder_close(struct recorder *recorder) {
    file_store_close(&recorder->store);
    cloned_reads_close(&recorder->reads);
    free(recorder->file_hashes.items);
    if (!recorder->has_failed) {
        struct value_record complete = {.value = (int64_t)recorder->last_event};
        trace_writer_note(recorder->writer, RECORD_COMPLETE, &complete, sizeof complete, NULL, 0);
    }
    bool is_closed = trace_writer_close(recorder->writer);
    if (!is_closed && !recorder->has_failed) {
        failure_report(0);
    }
    return is_closed && !recorder->has_failed;
}
