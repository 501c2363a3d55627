#include "core/format/records.h"

#define MAX_BACKING_OFFSET (1UL << 62)

/* A record is `fixed` bytes and then any number of `unit`s. */
struct record_shape {
    uint32_t fixed;
    uint32_t unit;
};

#define FIXED(type)                                                                                          \
    { sizeof(struct type), 0 }
#define WITH_TAIL(type, unit)                                                                                \
    { sizeof(struct type), unit }

static const struct record_shape shapes[RECORD_TYPE_LIMIT] = {
    [RECORD_EVENT] = FIXED(event_record),
    [RECORD_END] = FIXED(record),
    [RECORD_STOP_REGISTERS] = WITH_TAIL(registers_record, 8),
    [RECORD_STOP_XSTATE] = WITH_TAIL(record, 1),
    [RECORD_STOP_STACK] = WITH_TAIL(bytes_record, 8),
    [RECORD_STOP_FAULT] = FIXED(signal_record),
    [RECORD_STOP_PAGES] = WITH_TAIL(record, sizeof(struct page_digest)),
    [RECORD_REGISTERS] = WITH_TAIL(registers_record, 8),
    [RECORD_XSTATE] = WITH_TAIL(record, 1),
    [RECORD_WRITE] = WITH_TAIL(bytes_record, 1),
    [RECORD_PATCH] = FIXED(patch_record),
    [RECORD_MAP] = FIXED(map_record),
    [RECORD_UNMAP] = FIXED(range_record),
    [RECORD_PROTECT] = FIXED(range_record),
    [RECORD_DISCARD] = FIXED(range_record),
    [RECORD_MOVE] = FIXED(range_record),
    [RECORD_OUTPUT] = FIXED(range_record),
    [RECORD_OUTPUT_BYTES] = WITH_TAIL(bytes_record, 1),
    [RECORD_FORK] = FIXED(value_record),
    [RECORD_SIGNAL] = FIXED(signal_record),
    [RECORD_THREAD_EXIT] = FIXED(record),
    [RECORD_PROCESS_EXIT] = FIXED(value_record),
    [RECORD_CPUID] = FIXED(cpuid_record),
    [RECORD_CLONED_WRITE] = FIXED(cloned_write_record),
    [RECORD_SNAPSHOT_PAGES] = FIXED(record),
    [RECORD_PAST] = FIXED(past_record),
    [RECORD_SEGMENT] = FIXED(segment_record),
    [RECORD_AUDIT_PAGES] = WITH_TAIL(record, sizeof(struct page_digest)),
    [RECORD_AUDIT_REGISTERS] = WITH_TAIL(registers_record, 8),
    [RECORD_HEADER] = FIXED(header_record),
    [RECORD_FILE] = WITH_TAIL(file_record, 1),
    [RECORD_PROCESS] = FIXED(process_record),
    [RECORD_IMAGE] = WITH_TAIL(image_record, 1),
    [RECORD_STATUS] = FIXED(status_record),
    [RECORD_COMPLETE] = FIXED(value_record),
    [RECORD_PROGRESS] = FIXED(value_record),
    [RECORD_SEED] = FIXED(value_record),
    [RECORD_SURVIVOR] = WITH_TAIL(image_record, 1),
    [RECORD_STORED_PAGES] = WITH_TAIL(record, sizeof(struct stored_page)),
    [RECORD_AUXILIARY] = WITH_TAIL(record, 8),
    [RECORD_SNAPSHOT] = WITH_TAIL(image_record, 1),
    [RECORD_NAME] = FIXED(name_record),
    [RECORD_DESCRIPTOR] = WITH_TAIL(descriptor_record, 1),
    [RECORD_GAP] = WITH_TAIL(gap_record, 1),
    [RECORD_INNER_PIDS] = WITH_TAIL(inner_pids_record, sizeof(uint32_t)),
};

bool record_type_is_known(uint32_t type) {
    return type < RECORD_TYPE_LIMIT && shapes[type].fixed != 0;
}

static bool has_valid_shape(const struct record *record) {
    if (!record_type_is_known(record->type) || record->size > RECORD_MAX_BYTES) {
        return false;
    }
    struct record_shape shape = shapes[record->type];
    if (record->size < shape.fixed) {
        return false;
    }
    return shape.unit == 0 ? record->size == shape.fixed : (record->size - shape.fixed) % shape.unit == 0;
}

static bool are_user_bytes(uint64_t start, uint64_t size) {
    return start <= USER_ADDRESS_END && size <= USER_ADDRESS_END - start;
}

static bool are_user_pages(uint64_t start, uint64_t end) {
    return start < end && end <= USER_ADDRESS_END && (start | end) % PAGE_BYTES == 0;
}

static bool is_output_stream(uint64_t number) {
    return number >= 1 && number <= OUTPUT_STREAMS;
}

static bool are_valid_registers(const struct registers_record *record) {
    return record->mask <= ALL_REGISTERS &&
           RECORD_TAIL_BYTES(record) == 8UL * (unsigned)__builtin_popcountl(record->mask);
}

/* Each item starts with the address of its page. */
static bool are_valid_pages(const struct record *record, uint64_t flags) {
    for (size_t at = sizeof *record; at < record->size; at += shapes[record->type].unit) {
        uint64_t address = load_u64((const uint8_t *)record + at) & ~flags;
        if (!are_user_pages(address, address + PAGE_BYTES)) {
            return false;
        }
    }
    return true;
}

static bool is_valid_map(const struct map_record *map) {
    return are_user_pages(map->start, map->end) && map->kind <= MAPPING_OBJECT_COPY &&
           map->protection <= ANY_PROTECTION && map->offset % PAGE_BYTES == 0 &&
           map->offset < MAX_BACKING_OFFSET;
}

static bool is_valid_segment(const struct segment_record *segment) {
    return (segment->function == SEGMENT_WRITE_OLD || segment->function == SEGMENT_WRITE) &&
           segment->descriptor.entry_number < LDT_ENTRIES;
}

static bool is_valid_header(const struct header_record *header) {
    const struct xstate_layout *layout = &header->xstate;
    for (unsigned component = 0; component < XSTATE_COMPONENTS; component++) {
        if ((uint64_t)layout->offset[component] + layout->length[component] > layout->size) {
            return false;
        }
    }
    return layout->size <= XSTATE_MAX_BYTES && (layout->mask & ~XSTATE_SUPPORTED) == 0 &&
           header->cpuid.count <= CPUID_TABLE_CAPACITY;
}

static bool is_valid_cloned_write(const struct cloned_write_record *write) {
    return write->size <= RECORD_MAX_PAYLOAD && are_user_bytes(write->address, write->size) &&
           write->offset < MAX_BACKING_OFFSET;
}

static bool ends_with_text(const struct record *record) {
    return record->size > shapes[record->type].fixed && ((const char *)record)[record->size - 1] == '\0';
}

static bool is_valid_gap(const struct gap_record *gap) {
    return gap->class < GAP_CLASS_LIMIT && gap->kind[GAP_KIND_BYTES - 1] == '\0' &&
           RECORD_TAIL_BYTES(gap) <= GAP_TEXT_BYTES && ends_with_text(&gap->header);
}

bool record_is_valid(const struct record *record) {
    if (!has_valid_shape(record)) {
        return false;
    }
    const void *any = record;
    const struct range_record *range = any;
    const struct bytes_record *bytes = any;
    const struct patch_record *patch = any;
    switch (record->type) {
    case RECORD_EVENT:
        return ((const struct event_record *)any)->stop < STOP_LIMIT;
    case RECORD_STOP_REGISTERS:
    case RECORD_REGISTERS:
    case RECORD_AUDIT_REGISTERS:
        return are_valid_registers(any);
    case RECORD_STOP_XSTATE:
    case RECORD_XSTATE:
        return record->size - sizeof *record <= XSTATE_MAX_BYTES;
    case RECORD_STOP_STACK:
    case RECORD_WRITE:
        return are_user_bytes(bytes->address, RECORD_TAIL_BYTES(bytes));
    case RECORD_STOP_PAGES:
    case RECORD_AUDIT_PAGES:
        return are_valid_pages(record, PAGE_DIGEST_GONE);
    case RECORD_STORED_PAGES:
        return are_valid_pages(record, 0);
    case RECORD_PATCH:
        return patch->size <= PATCH_MAX_BYTES && are_user_bytes(patch->address, patch->size);
    case RECORD_CLONED_WRITE:
        return is_valid_cloned_write(any);
    case RECORD_MAP:
        return is_valid_map(any);
    case RECORD_UNMAP:
    case RECORD_DISCARD:
        return are_user_pages(range->start, range->end);
    case RECORD_PROTECT:
        return are_user_pages(range->start, range->end) && range->argument <= ANY_PROTECTION;
    case RECORD_MOVE:
        return are_user_pages(range->start, range->end) &&
               are_user_pages(range->argument, range->argument + (range->end - range->start));
    case RECORD_OUTPUT:
        return are_user_bytes(range->start, range->end - range->start) && is_output_stream(range->argument);
    case RECORD_OUTPUT_BYTES:
        return is_output_stream(bytes->address);
    case RECORD_CPUID:
        return ((const struct cpuid_record *)any)->table.count <= CPUID_TABLE_CAPACITY;
    case RECORD_HEADER:
        return is_valid_header(any);
    case RECORD_SEGMENT:
        return is_valid_segment(any);
    case RECORD_FILE:
    case RECORD_IMAGE:
    case RECORD_SURVIVOR:
    case RECORD_SNAPSHOT:
    case RECORD_DESCRIPTOR:
        return ends_with_text(record);
    case RECORD_INNER_PIDS:
        return RECORD_TAIL_BYTES((const struct inner_pids_record *)any) - 1 <
               MAX_INNER_PIDS * sizeof(uint32_t);
    case RECORD_NAME:
        return ((const struct name_record *)any)->name[THREAD_NAME_BYTES - 1] == '\0';
    case RECORD_GAP:
        return is_valid_gap(any);
    default:
        return true;
    }
}

const void *event_find(const struct event_record *event, enum record_type type) {
    FOR_EACH_RECORD(record, event) {
        if (record->type == type) {
            return record;
        }
    }
    return NULL;
}

void event_describe_registers(struct event_record *event, const struct registers *registers) {
    event->pc = registers->value[RIP];
    event->flags = (uint16_t)(registers->value[RFLAGS] & FLAGS_OF_EVENTS);
    /* They are stored as words, since they are about to be copied as words. */
    uint64_t words[GENERAL_REGISTER_COUNT / sizeof(uint64_t)] = {0};
#pragma GCC unroll 16
    for (unsigned index = 0; index < GENERAL_REGISTER_COUNT; index++) {
        words[index / 8] |= (uint64_t)digest_register(registers->value[index]) << index % 8 * 8;
    }
    memcpy(event->digests, words, sizeof words);
}

uint32_t event_check_registers(const struct event_record *event, const struct registers *registers) {
    uint32_t wrong = 0;
#pragma GCC unroll 16
    for (unsigned index = 0; index < GENERAL_REGISTER_COUNT; index++) {
        if (__builtin_expect(event->digests[index] != digest_register(registers->value[index]), 0)) {
            wrong |= REGISTER_BIT(index);
        }
    }
    if (event->pc != registers->value[RIP]) {
        wrong |= REGISTER_BIT(RIP);
    }
    if (event->flags != (registers->value[RFLAGS] & FLAGS_OF_EVENTS)) {
        wrong |= REGISTER_BIT(RFLAGS);
    }
    return wrong;
}

void record_apply_registers(const struct registers_record *record, struct registers *registers) {
    const uint64_t *value = record->values;
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        if (record->mask & REGISTER_BIT(index)) {
            registers->value[index] = *value++;
        }
    }
}
