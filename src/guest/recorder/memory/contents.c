#include "guest/recorder/memory/contents.h"

#include <sys/mman.h>

#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/protection_keys.h"
#include "guest/recorder/memory/growth.h"
#include "guest/recorder/memory/residency.h"
#include "guest/recorder/turns/events.h"

static void record_nonzero_pages(uint64_t start, uint64_t end) {
    uint64_t run = start;
    uint64_t page = start;
    for (; page < end && entry_probe(page); page += PAGE_BYTES) {
        if (bytes_are_zero(as_pointer(page), PAGE_BYTES)) {
            event_add_write(run, page - run);
            run = page + PAGE_BYTES;
        }
    }
    event_add_write(run, page - run);
}

/* Reading this much takes about as long as asking where the next data is. */
#define DATA_STEP (256 * KIB)

/* Reading a hole would take a page of the cache. It is the supervisor that seeks, as here that would move the
 * program's offset, and closing a second descriptor would drop its locks. */
static void record_file_data(const struct mapping *part, uint32_t descriptor) {
    for (uint64_t end = part->start; end < part->end;) {
        const uint64_t offset = part->offset + (end - part->start);
        const int64_t hole = MESSAGES_ASK(MESSAGE_MEASURE_HOLE, .value = descriptor, .detail = offset);
        const uint64_t start = hole < 0 ? end : end + min_u64(page_down((uint64_t)hole), part->end - end);
        end = hole < 0 ? part->end : min_u64(start + DATA_STEP, part->end);
        record_nonzero_pages(start, end);
    }
}

static void record_pages(uint64_t start, uint64_t end) {
    for (; start < end; start += PAGE_BYTES) {
        event_add_write(start, PAGE_BYTES);
    }
}

static uint64_t object_recorded_until;

static void record_object_before(uint64_t own_start, uint64_t own_end) {
    const uint64_t start = object_recorded_until;
    const uint64_t end = own_start;
    event_add_range(RECORD_DISCARD, start, end, 0);
    record_nonzero_pages(start, end);
    object_recorded_until = own_end;
}

/* The pages that the program has not written to are the object's, and reach it through a shared view that is
 * there for the purpose. */
static void record_object_copy(const struct mapping *part) {
    struct mapping shared = *part;
    shared.kind = MAPPING_OBJECT;
    mapping_describe(&shared);
    object_recorded_until = part->start;
    residency_open();
    residency_visit_private(part, record_object_before);
    record_object_before(part->end, part->end);
    mapping_describe(part);
    residency_visit_private(part, record_pages);
    residency_close();
}

static void record_contents(const struct mapping *part, int sparse_file) {
    if (part->protection == PROT_NONE) {
        return; /* remapping_protect will */
    }
    if (part->kind == MAPPING_FILE) {
        event_add_write(part->start, part->end - part->start);
        return;
    }
    if (part->kind == MAPPING_OBJECT_COPY) {
        record_object_copy(part);
        return;
    }
    event_add_range(RECORD_DISCARD, part->start, part->end, 0);
    /* Of huge pages, mincore knows only those that this process has touched. */
    if ((part->flags & MAPPING_IS_SPARSE) && (part->flags & MAPPING_IS_SHARED) &&
        part->huge_page_shift == 0) {
        residency_visit_shared(part, record_nonzero_pages);
    } else if (sparse_file != NO_SPARSE_FILE) {
        record_file_data(part, (uint32_t)sparse_file);
    } else {
        record_nonzero_pages(part->start, part->end);
    }
}

void contents_record_new(const struct mapping *part, int sparse_file) {
    uint32_t rights = keys_exchange(0);
    record_contents(part, sparse_file);
    keys_exchange(rights);
}

void contents_record(const struct mapping *part) {
    contents_record_new(part, NO_SPARSE_FILE);
}

void contents_visit_own(const struct mapping *entry, range_visitor *visit) {
    if ((entry->flags & MAPPING_IS_GUARD) ||
        (entry->kind == MAPPING_FILE && !(entry->flags & MAPPING_WAS_WRITABLE))) {
        return;
    }
    if (entry->protection != PROT_NONE) {
        residency_visit_private(entry, visit);
        return;
    }
    /* If it is sealed, the program will never see it again either. */
    uint64_t start = growth_real_start(entry);
    if (sys(SYS_mprotect, start, entry->end - start, PROT_READ) == 0) {
        residency_visit_private(entry, visit);
    }
    sys(SYS_mprotect, start, entry->end - start, PROT_NONE);
}

void contents_record_own(const struct mapping *entry) {
    uint32_t rights = keys_exchange(0);
    residency_open();
    contents_visit_own(entry, record_pages);
    residency_close();
    keys_exchange(rights);
}

void contents_record_filled(uint64_t start, uint64_t end) {
    for (struct mapping part; mappings_next_part(start, end, &part); start = part.end) {
        if (part.kind == MAPPING_OBJECT_COPY && (part.protection & PROT_WRITE)) {
            contents_record(&part);
        }
    }
}
