#include "guest/recorder/memory/page_digests.h"

#include "guest/recorder/base/arrays.h"
#include "guest/recorder/base/messages.h"
#include "guest/recorder/base/protection_keys.h"
#include "guest/recorder/memory/residency.h"
#include "guest/recorder/memory/tracking.h"
#include "guest/recorder/turns/events.h"

#define GONE_PER_HASH 4 /* take as long to record */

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

/* One pass through memory, against an earlier table. It reports each page that is new or changed while that
 * is still in the cache, and with PAGE_DIGEST_GONE each that has left. */
static struct {
    const struct table *old;
    size_t old_index;
    void (*report)(struct page_hash page);
    enum record_type type;
    struct tracking_tally tally;
    uint64_t gone;
} pass;

static void report_gone_before(uint64_t address) {
    for (; pass.old_index < pass.old->count && pass.old->pages[pass.old_index].address < address;
         pass.old_index++) {
        pass.report((struct page_hash){pass.old->pages[pass.old_index].address | PAGE_DIGEST_GONE, 0});
    }
}

/* Returns whether it has changed. */
static bool compare(struct page_hash page) {
    report_gone_before(page.address);
    const struct page_hash *old = pass.old->pages + pass.old_index;
    const bool is_known = pass.old_index < pass.old->count && old->address == page.address;
    const bool has_changed = !is_known || old->hash != page.hash;
    pass.old_index += is_known;
    if (has_changed) {
        pass.report(page);
    }
    return has_changed;
}

/* The processor's own prefetching stops at the end of each page. */
static void prefetch(const uint8_t *page) {
    for (size_t at = 0; at < PAGE_BYTES; at += CACHE_LINE_BYTES) {
        __asm__("prefetcht0 %0" : : "m"(page[at]));
    }
}

static void hash_pages(uint64_t start, uint64_t end) {
    const struct mapping *mapping = address_map_find(&mappings, start);
    const bool is_covered = mapping != NULL && tracking_covers(mapping);
    for (uint64_t page = start; page < end; page += PAGE_BYTES) {
        if (!entry_probe(page)) {
            continue;
        }
        if (!array_reserve(&current.storage, (current.count + 1) * sizeof *current.pages)) {
            messages_warn(WARNING_TOO_MANY_PAGES, 0);
            return;
        }
        if (page + PAGE_BYTES < end) {
            prefetch(as_pointer(page + PAGE_BYTES));
        }
        current.pages = current.storage.items;
        current.pages[current.count] = (struct page_hash){page, digest_page(as_pointer(page))};
        const bool has_changed = compare(current.pages[current.count++]);
        pass.tally.hashed += is_covered;
        pass.tally.changed += is_covered && has_changed;
    }
}

/* Brings a table up to date. */
static void hash_memory(struct table *table, enum residency_extent extent, void (*report)(struct page_hash)) {
    static struct xstate saved;
    xstate_save(&saved, TABLES->xstate.mask);
    pass = (__typeof__(pass)){.old = table, .report = report, .type = pass.type};
    current.count = 0;
    residency_visit_writable(extent, hash_pages);
    report_gone_before(UINT64_MAX);
    xstate_restore(&saved, TABLES->xstate.mask);
    const struct table old = *table;
    *table = current;
    current = old;
}

static void flush(void) {
    struct record record;
    event_add(pass.type, &record, sizeof record, pending, pending_count * sizeof *pending);
    pending_count = 0;
}

static void report_digest(struct page_hash page) {
    if (pending_count == COUNT_OF(pending)) {
        flush();
    }
    struct page_digest *digest = &pending[pending_count++];
    *digest = (struct page_digest){.address = page.address, .hash = page.hash};
    if (page.address & PAGE_DIGEST_GONE) {
        pass.gone++;
        return;
    }
    for (size_t line = 0; line < LINES_PER_PAGE; line++) {
        digest->lines[line] = digest_line(as_pointer(page.address + line * LINE_BYTES));
    }
}

static void record_digests(enum record_type type, enum residency_extent extent) {
    uint32_t rights = keys_exchange(0);
    pass.type = type;
    hash_memory(&recorded, extent, report_digest);
    keys_exchange(rights);
    flush();
}

void page_digests_record_audit(void) {
    residency_open();
    record_digests(RECORD_AUDIT_PAGES, WRITTEN_EVER);
    residency_close();
}

uint64_t page_digests_record_fingerprint(void) {
    const uint64_t start = sys_clock(CLOCK_THREAD_CPUTIME_ID);
    const long pagemap = residency_open();
    record_digests(RECORD_STOP_PAGES, WRITTEN_LATELY);
    const uint64_t new_pages = tracking_review(pagemap, pass.tally);
    residency_close();
    const uint64_t cost = sys_clock(CLOCK_THREAD_CPUTIME_ID) - start;
    const uint64_t work = recorded.count + pass.gone / GONE_PER_HASH + 1;
    return cost - cost / work * (new_pages + pass.gone / GONE_PER_HASH);
}

void page_digests_reset(void) {
    recorded.count = 0;
    tracking_reset();
}

void page_digests_restate_next(void) {
    for (size_t index = 0; index < recorded.count; index++) {
        recorded.pages[index].hash = 0;
    }
}

static void report_nothing(struct page_hash page) {
    (void)page;
}

void page_digests_remember(void) {
    residency_open();
    hash_memory(&remembered, WRITTEN_EVER, report_nothing);
    residency_close();
}

static void report_contents(struct page_hash page) {
    if (!(page.address & PAGE_DIGEST_GONE)) {
        event_add_write(page.address, PAGE_BYTES);
    }
}

void page_digests_record_writes(void) {
    residency_open();
    hash_memory(&remembered, WRITTEN_EVER, report_contents);
    residency_close();
}
