#include <sys/stat.h>

#include "core/base/sys.h"
#include "host/base/progress.h"
#include "host/cli/commands.h"
#include "host/cli/describe.h"
#include "host/library/catalog.h"
#include "host/library/locations.h"
#include "host/trace/event_merge.h"
#include "host/trace/file_store.h"
#include "host/trace/gaps.h"
#include "host/trace/segments.h"
#include "host/trace/views.h"

#define LEAF_VENDOR 0
#define LEAF_SIGNATURE 1
#define LEAF_BRAND 0x80000002
#define BRAND_LEAVES 3

struct totals {
    json_int_t events;
    json_int_t syscalls;
    json_int_t signals;
    json_int_t threads;
    uint64_t first_event;
    uint64_t first_time;
    uint64_t last_time;
};

static void count_event(struct totals *totals, const struct event_record *event) {
    if (totals->events++ == 0) {
        totals->first_event = event->number;
        totals->first_time = event->time;
    }
    totals->last_time = max_u64(totals->last_time, event->time);
    totals->syscalls += event->stop == STOP_SYSCALL;
    totals->threads += event->stop == STOP_START && event->tid != event->pid;
    FOR_EACH_RECORD(record, event) {
        totals->signals += record->type == RECORD_SIGNAL;
    }
}

static bool count_events(struct trace *trace, struct totals *totals) {
    *totals = (struct totals){.threads = (json_int_t)trace->processes.count};
    struct event_merge merge = {.trace = trace};
    const struct event_record *event;
    bool is_read;
    while ((is_read = event_merge_next(&merge, &event)) && event != NULL) {
        count_event(totals, event);
        progress_show_share("Counting events", event->number, trace->last_event);
    }
    progress_finish();
    event_merge_close(&merge);
    return is_read;
}

struct cpuid_answer {
    uint32_t eax, ebx, ecx, edx;
};

static struct cpuid_answer ask(const struct cpuid_table *table, uint32_t leaf) {
    struct registers registers = {.value[RAX] = leaf};
    cpuid_table_answer(table, &registers);
    return (struct cpuid_answer){(uint32_t)registers.value[RAX], (uint32_t)registers.value[RBX],
                                 (uint32_t)registers.value[RCX], (uint32_t)registers.value[RDX]};
}

static json_t *describe_brand(const struct cpuid_table *table) {
    char brand[BRAND_LEAVES * sizeof(struct cpuid_answer) + 1] = {0};
    for (uint32_t index = 0; index < BRAND_LEAVES; index++) {
        struct cpuid_answer part = ask(table, LEAF_BRAND + index);
        memcpy(brand + index * sizeof part, &part, sizeof part);
    }
    for (size_t length = strlen(brand); length > 0 && brand[length - 1] == ' ';) {
        brand[--length] = '\0';
    }
    return json_text(brand + strspn(brand, " "));
}

/* The family and the model are as /proc/cpuinfo gives them. */
static json_t *describe_cpu(const struct header_record *header) {
    struct cpuid_answer maker = ask(&header->cpuid, LEAF_VENDOR);
    const uint32_t vendor[] = {maker.ebx, maker.edx, maker.ecx, 0};
    uint32_t signature = ask(&header->cpuid, LEAF_SIGNATURE).eax;
    uint32_t family = signature >> 8 & 0xf;
    family += family == 0xf ? signature >> 20 & 0xff : 0;
    uint32_t model = (signature >> 4 & 0xf) | (family >= 6 ? signature >> 12 & 0xf0 : 0);
    return json_pack("{so so si si so}", "vendor", json_text((const char *)vendor), "name",
                     describe_brand(&header->cpuid), "family", (int)family, "model", (int)model, "xcr0",
                     describe_hex(header->xstate.mask));
}

static json_t *describe_files(const struct trace *trace) {
    json_t *files = json_array();
    VECTOR_EACH(file, &trace->files) {
        char name[FILE_NAME_BYTES];
        file_name_of(file->record->hash, name);
        json_array_append_new(files, json_pack("{so sI ss}", "path", json_text(file->record->path), "bytes",
                                               (json_int_t)file->record->size, "copy", name));
    }
    return files;
}

static json_t *describe_sizes(const struct trace *trace) {
    uint64_t events = 0;
    VECTOR_EACH(segment, &trace->segments) {
        events += segment->whole_bytes;
    }
    struct stat pages = {0};
    fstatat(trace->directory, PAGES_FILE, &pages, 0);
    uint64_t uncompressed = 0;
    VECTOR_EACH(chunk, &trace->chunks) {
        uncompressed += chunk->size;
    }
    uint64_t files = 0;
    VECTOR_EACH(file, &trace->files) {
        files += file->record->size;
    }
    return json_pack("{sI sI sI sI}", "events", (json_int_t)events, "events_uncompressed",
                     (json_int_t)uncompressed, "files", (json_int_t)files, "snapshots",
                     (json_int_t)pages.st_size);
}

static json_t *describe_gaps(const struct trace *trace, bool are_standing) {
    if (!gaps_are_known(trace)) {
        return json_null();
    }
    json_t *gaps = json_array();
    VECTOR_EACH(gap, &trace->gaps) {
        if ((gap->record->class == GAP_STANDING) == are_standing) {
            json_array_append_new(gaps,
                                  are_standing ? json_text(gap->record->text) : describe_gap(gap->record));
        }
    }
    return gaps;
}

static json_int_t count_late_starts(const struct trace *trace) {
    const struct view_starts starts = trace_view_starts(trace);
    free(starts.items);
    return (json_int_t)starts.count;
}

static enum trace_state state_of(const struct trace *trace) {
    if (trace->is_complete) {
        return TRACE_COMPLETE;
    }
    return trace_is_being_recorded(trace->directory) ? TRACE_BEING_RECORDED : TRACE_CUT_SHORT;
}

static json_t *describe_trace(const struct trace *trace, const struct totals *totals) {
    const struct trace_process *root = describe_root(trace);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"path", json_text(trace->path)},
        {"format", json_integer(trace->format)},
        {"state", json_string(trace_state_name(state_of(trace)))},
        {"command", describe_arguments(root->first_image)},
        {"executable", describe_executable(trace, root->first_image)},
        {"exit", describe_exit(root)},
        {"start_time", describe_time(trace->header->start_time)},
        {"duration_ms", json_integer((json_int_t)((totals->last_time - totals->first_time) / MILLISECOND))},
        {"audited", json_boolean(trace->header->flags & HEADER_AUDITED)},
        {"chaos_seed", trace->has_seed ? json_sprintf("%lu", trace->seed) : json_null()},
        {"processes", json_integer((json_int_t)trace->processes.count)},
        {"threads", json_integer(totals->threads)},
        {"events", json_integer(totals->events)},
        {"first_event", json_integer((json_int_t)totals->first_event)},
        {"syscalls", json_integer(totals->syscalls)},
        {"signals", json_integer(totals->signals)},
        {"late_starts", json_integer(count_late_starts(trace))},
        {"gaps", describe_gaps(trace, false)},
        {"standing_changes", describe_gaps(trace, true)},
        {"bytes", describe_sizes(trace)},
        {"cpu", describe_cpu(trace->header)},
        {"files", describe_files(trace)},
    };
    json_t *object = json_object();
    for (size_t index = 0; index < COUNT_OF(fields); index++) {
        json_object_set_new(object, fields[index].key, fields[index].value);
    }
    return object;
}

static int run(int count, char **words, const struct global_options *global) {
    (void)global;
    bool is_json = true;
    if (!flags_read_switch(count, words, &is_json) || !flags_limit_operands(count, words, 1)) {
        return EXIT_USAGE;
    }
    struct trace *trace = locations_open_trace(words[optind]);
    if (trace == NULL) {
        return failure_report(EX_DATAERR);
    }
    struct totals totals;
    bool is_read = count_events(trace, &totals);
    if (is_read) {
        json_print_document(describe_trace(trace, &totals));
    }
    trace_close(trace);
    return is_read ? 0 : failure_report(EX_DATAERR);
}

static const struct flag flags[] = {
    {FIRST_LONG_FLAG, "json", NULL, "print JSON, as it does anyway"},
    {0},
};

static const struct example examples[] = {
    {"reprise traceinfo", "describe the latest trace"},
    {"reprise traceinfo make-0 | jq -r '.files[].path'",
     "list the programs and libraries that a trace holds"},
    {0},
};

COMMAND("traceinfo", .rank = 65, .operands = "[TRACE]", .summary = "describe a trace, in JSON",
        .description = "Prints what was recorded, when and on which processor, with the trace's counts, "
                       "gaps, sizes and files.",
        .flags = flags, .examples = examples, .run = run);
