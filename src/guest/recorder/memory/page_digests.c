#include "guest/recorder/memory/page_digests.h"

#include "guest/recorder/base/arrays.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/protection_keys.h"
#include "guest/recorder/memory/residency.h"
#include "guest/recorder/turns/events.h"

struct page_hash {
    uint64_t address;
    uint64_t hash;
};

/* Sorted by address. */
struct table {
    struct page_hash *pages;
    size_t count;
    struct array storage;
};

static struct table recorded;
static struct table remembered;
static struct table current;

static struct page_digest pending[256];
static size_t pending_count;

static void hash_pages(uint64_t start, uint64_t end) {
    for (uint64_t page = start; page < end; page += PAGE_BYTES) {
        if (!entry_probe(page)) {
            continue;
        }
        if (!array_reserve(&current.storage, (current.count + 1) * sizeof *current.pages)) {
            messages_warn(WARNING_TOO_MANY_PAGES, 0);
            return;
        }
        current.pages = current.storage.items;
        current.pages[current.count++] = (struct page_hash){page, digest_page(as_pointer(page))};
    }
}

static void hash_memory(void) {
    static struct xstate saved;
    xstate_save(&saved, TABLES->xstate.mask);
    current.count = 0;
    residency_visit_writable(hash_pages);
    xstate_restore(&saved, TABLES->xstate.mask);
}

static void keep_current_as(struct table *table) {
    struct table old = *table;
    *table = current;
    current = old;
}

/* Reports each page of `current` that is new or changed, and with PAGE_DIGEST_GONE each that has left. */
static void compare(const struct table *old, void (*report)(struct page_hash, enum record_type),
                    enum record_type type) {
    size_t old_index = 0;
    for (size_t index = 0; index <= current.count; index++) {
        uint64_t address = index < current.count ? current.pages[index].address : UINT64_MAX;
        for (; old_index < old->count && old->pages[old_index].address < address; old_index++) {
            report((struct page_hash){old->pages[old_index].address | PAGE_DIGEST_GONE, 0}, type);
        }
        bool is_known = old_index < old->count && old->pages[old_index].address == address;
        if (index < current.count && (!is_known || old->pages[old_index].hash != current.pages[index].hash)) {
            report(current.pages[index], type);
        }
        old_index += is_known;
    }
}

static void flush(enum record_type type) {
    struct record record;
    event_add(type, &record, sizeof record, pending, pending_count * sizeof *pending);
    pending_count = 0;
}

static void report_digest(struct page_hash page, enum record_type type) {
    if (pending_count == COUNT_OF(pending)) {
        flush(type);
    }
    struct page_digest *digest = &pending[pending_count++];
    *digest = (struct page_digest){.address = page.address, .hash = page.hash};
    if (!(page.address & PAGE_DIGEST_GONE)) {
        digest_lines(as_pointer(page.address), digest->lines);
    }
}

void page_digests_record(enum record_type type) {
    uint32_t rights = keys_exchange(0);
    hash_memory();
    compare(&recorded, report_digest, type);
    keys_exchange(rights);
    flush(type);
    keep_current_as(&recorded);
}

void page_digests_reset(void) {
    recorded.count = 0;
}

void page_digests_restate_next(void) {
    for (size_t index = 0; index < recorded.count; index++) {
        recorded.pages[index].hash = 0;
    }
}

void page_digests_remember(void) {
    hash_memory();
    keep_current_as(&remembered);
}

static void report_contents(struct page_hash page, enum record_type type) {
    if (!(page.address & PAGE_DIGEST_GONE)) {
        event_add_memory(type, page.address, PAGE_BYTES);
    }
}

void page_digests_record_writes(void) {
    hash_memory();
    compare(&remembered, report_contents, RECORD_WRITE);
}
