#include "host/why/past/forgetting.h"

#include "host/why/past/store.h"

#define WORD_BYTES 8
#define RECENT_PAGES 256
/* A larger write is a mapping, most of which may never be used. Its stretch is kept instead. */
#define LARGEST_NOTED_WRITE (64 * MIB)

/* For each word, the last stretch that wrote to it, of those that have been dropped. */
struct forgotten_page {
    uint64_t number;
    uint32_t writers[PAGE_BYTES / WORD_BYTES];
};

static struct forgotten_page *page_of(struct past *past, uint64_t number) {
    struct forgotten_page *page = table_find_number(&past->has.forgotten_pages, number);
    if (page == NULL) {
        page = pool_allocate(&past->has.pool, sizeof *page);
        page->number = number;
        table_put_numbered(&past->has.forgotten_pages, page);
    }
    return page;
}

void *forget_stretch(struct past *past, size_t number) {
    struct stretch *stretch = &past->has.stretches.items[number];
    struct forgotten_page *recent[RECENT_PAGES] = {0};
    union entry *entries = stretch->entries;
    for (const union entry *entry = entries; entry < entries + stretch->count; entry++) {
        if (!entry_is_access(*entry) || !entry->access.writes) {
            continue;
        }
        const struct spot bytes = entry_bytes(past, *entry);
        if (bytes.size > LARGEST_NOTED_WRITE) {
            return NULL;
        }
        for (uint64_t word = align_down(bytes.address, WORD_BYTES); word < bytes.address + bytes.size;
             word += WORD_BYTES) {
            struct forgotten_page **page = &recent[word / PAGE_BYTES % RECENT_PAGES];
            if (*page == NULL || (*page)->number != word / PAGE_BYTES) {
                *page = page_of(past, word / PAGE_BYTES);
            }
            (*page)->writers[word % PAGE_BYTES / WORD_BYTES] = (uint32_t)number;
        }
    }
    stretch->entries = NULL;
    return entries;
}

bool forgotten_may_have_written(const struct past *past, size_t number, struct spot bytes) {
    for (uint64_t word = align_down(bytes.address, WORD_BYTES); word < bytes.address + bytes.size;
         word += WORD_BYTES) {
        const struct forgotten_page *page = table_find_number(&past->has.forgotten_pages, word / PAGE_BYTES);
        if (page != NULL && page->writers[word % PAGE_BYTES / WORD_BYTES] >= number) {
            return true;
        }
    }
    return false;
}
