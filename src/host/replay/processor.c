#include "host/replay/processor.h"

#include "core/base/cpu_levels.h"
#include "host/replay/engine/engine.h"

#define REMEDY                                                                                               \
    "replay it on a processor like the one that recorded it, or record with --cpu x86-64-v2 or x86-64-v3"

/* libc picks its routines by level, so a program that was offered one has used it. */
static void list_missing(const struct cpuid_table *recorded, const struct cpuid_table *table, bool of_levels,
                         struct byte_buffer *list) {
    const struct cpu_feature *feature;
    for (size_t left = cpu_features(&feature); left > 0; left--, feature++) {
        if ((feature->level != LEVEL_NONE) == of_levels && cpu_has_feature(recorded, feature) &&
            !cpu_has_feature(table, feature)) {
            byte_buffer_append(list, ", ", list->count == 0 ? 0 : 2);
            byte_buffer_append(list, feature->name, strlen(feature->name));
        }
    }
}

static bool have_same_maker(const struct cpuid_table *recorded, const struct cpuid_table *table) {
    return cpuid_table_ask(recorded, 0, 0).ebx == cpuid_table_ask(table, 0, 0).ebx;
}

static bool check_registers(const struct trace *trace, struct xstate_layout layout) {
    const struct header_record *header = trace->header;
    engine_fit_layout(&header->xstate, &layout);
    uint64_t missing = header->xstate.mask & cpu_xsave_components(&header->cpuid) & ~layout.mask;
    /* Nothing saves the rights to protection keys but a signal frame, which is in the trace. */
    return (missing & ~XSTATE_PKRU) == 0 || failure("%s needs vector registers (XSAVE components %#lx) that "
                                                    "this processor lacks or stores elsewhere; " REMEDY,
                                                    trace->path, missing);
}

bool processor_check(const struct trace *trace, const struct cpuid_table *table,
                     struct xstate_layout layout) {
    const struct cpuid_table *recorded = &trace->header->cpuid;
    struct byte_buffer list = {0};
    list_missing(recorded, table, true, &list);
    bool is_able = list.count == 0 ? check_registers(trace, layout)
                                   : failure("%s needs %.*s, which this processor lacks; " REMEDY,
                                             trace->path, (int)list.count, list.items);
    list_missing(recorded, table, false, &list);
    if (is_able && list.count > 0) {
        report("this processor lacks %.*s, so the replay will stop if the program used that; if it "
               "does, " REMEDY,
               (int)list.count, list.items);
    }
    if (is_able && !have_same_maker(recorded, table)) {
        report("%s was recorded on another maker's processor, where some flags and estimates differ, so the "
               "replay may stop early",
               trace->path);
    }
    free(list.items);
    return is_able;
}

bool processor_check_this(const struct trace *trace) {
    static struct cpuid_table table;
    struct xstate_layout layout;
    cpuid_table_capture_features(&table);
    xstate_layout_of_this_cpu(&layout);
    return processor_check(trace, &table, layout);
}
