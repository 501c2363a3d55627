#include "host/races/shadow.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* Pages come from large chunks, which the kernel can back with huge pages. */
#define PAGES_IN_FIRST_CHUNK 96UL
#define PAGES_IN_A_CHUNK 2048UL
#define KEY_IS_SHARED (1UL << 63)
#define PAGE_NUMBERS (1UL << PAGE_NUMBER_BITS)

/* A longer range is dealt with by going through the pages that exist. */
#define MOST_PAGES_SOUGHT 65536

static struct shadow_page *take_page(struct shadow *shadow) {
    if (shadow->spare.count > 0) {
        return shadow->spare.items[--shadow->spare.count];
    }
    if (shadow->left_in_chunk == 0) {
        shadow->left_in_chunk = shadow->chunks.count == 0 ? PAGES_IN_FIRST_CHUNK : PAGES_IN_A_CHUNK;
        const size_t size = shadow->left_in_chunk * sizeof(struct shadow_page);
        shadow->next_page = as_pointer(
            align_up(as_address(VECTOR_PUSH(&shadow->chunks, heap_allocate(size + PAGE_BYTES))), PAGE_BYTES));
        if (shadow->chunks.count > 1) {
            madvise(shadow->next_page, size, MADV_HUGEPAGE);
        }
    }
    shadow->left_in_chunk--;
    return shadow->next_page++;
}

static struct shadow_page *find_page(struct shadow *shadow, struct shadow_space *space, uint64_t address,
                                     bool may_add) {
    const struct mapping *mapping = address_map_find(space->map, address);
    const bool is_shared = mapping != NULL && mapping->kind == MAPPING_OBJECT;
    struct table *pages = is_shared ? &shadow->shared_pages : &space->pages;
    const uint64_t key = is_shared
                             ? KEY_IS_SHARED | (uint64_t)mapping->id << PAGE_NUMBER_BITS |
                                   (mapping->offset + address - mapping->start) / PAGE_BYTES % PAGE_NUMBERS
                             : shadow_key(space, address);
    struct shadow_page *page = table_find_number(pages, key);
    if (page == NULL && may_add) {
        page = take_page(shadow);
        page->key = key;
        page->is_watched =
            shadow->watched_pages != NULL && table_find_number(shadow->watched_pages, key) != NULL;
        table_put_numbered(pages, page);
    }
    return page;
}

static bool can_race(const struct shadow_space *space, uint64_t address) {
    const struct mapping *mapping = address_map_find(space->map, address);
    return mapping != NULL &&
           (mapping->kind == MAPPING_OBJECT ||
            (space->has_threads && (mapping->kind != MAPPING_FILE || (mapping->protection & PROT_WRITE))));
}

struct shadow_page *shadow_page_slowly(struct shadow *shadow, struct shadow_space *space, uint64_t address) {
    struct shadow_page *page = can_race(space, address) ? find_page(shadow, space, address, true) : NULL;
    *shadow_shortcut(shadow, address) = (struct shortcut){shadow_key(space, address), page};
    return page;
}

struct shadow_page *shadow_existing_page(struct shadow *shadow, struct shadow_space *space,
                                         uint64_t address) {
    const struct shortcut *shortcut = shadow_shortcut(shadow, address);
    return shortcut->key == shadow_key(space, address) && shortcut->page != NULL
               ? shortcut->page
               : find_page(shadow, space, address, false);
}

struct sync *shadow_sync(struct shadow *shadow, struct shadow_space *space, uint64_t address, uint64_t size) {
    struct shadow_page *page = shadow_page(shadow, space, address);
    page = page != NULL ? page : find_page(shadow, space, address, true);
    if (page->syncs == NULL) {
        page->syncs = heap_allocate(WORDS_IN_A_PAGE * sizeof(struct sync *));
    }
    struct sync **link = &page->syncs[shadow_word(address)];
    while (*link != NULL && (uint64_t)__builtin_ctz((*link)->bytes) != address % WORD_BYTES) {
        link = &(*link)->next;
    }
    *link = *link != NULL ? *link : heap_allocate(sizeof **link);
    (*link)->bytes |= shadow_bytes(address, size);
    page->is_used = true;
    return *link;
}

static void free_syncs(struct sync **link) {
    for (struct sync *sync; (sync = *link) != NULL; free(sync)) {
        *link = sync->next;
        clock_free(&sync->clock);
        clock_free(&sync->of_readers);
    }
}

static void clear_words(struct shadow_page *page, size_t first, size_t end) {
    if (!page->is_used) {
        return;
    }
    memset(page->cells[first], 0, (end - first) * sizeof *page->cells);
    for (size_t word = first; page->syncs != NULL && word < end; word++) {
        free_syncs(&page->syncs[word]);
    }
    page->is_used = end - first < WORDS_IN_A_PAGE;
}

static void clear_if_within(void *context, void *item) {
    const uint64_t *range = context;
    struct shadow_page *page = item;
    const uint64_t address = page->key % PAGE_NUMBERS * PAGE_BYTES;
    if (address + PAGE_BYTES > range[0] && address < range[1]) {
        clear_words(page, shadow_word(max_u64(address, range[0])),
                    shadow_word(min_u64(address + PAGE_BYTES, range[1]) - 1) + 1);
    }
}

static void clear(struct shadow *shadow, struct shadow_space *space, uint64_t start, uint64_t end,
                  bool spares_shared) {
    if (start < end && (end - start) / PAGE_BYTES > MOST_PAGES_SOUGHT) {
        table_each(&space->pages, clear_if_within, (uint64_t[]){start, end});
        return;
    }
    for (uint64_t next; start < end; start = next) {
        next = start + min_u64(PAGE_BYTES - start % PAGE_BYTES, end - start);
        struct shadow_page *page = shadow_existing_page(shadow, space, start);
        if (page != NULL && !(spares_shared && (page->key & KEY_IS_SHARED))) {
            clear_words(page, shadow_word(start), shadow_word(next - 1) + 1);
        }
    }
}

void shadow_clear(struct shadow *shadow, struct shadow_space *space, uint64_t start, uint64_t end) {
    clear(shadow, space, start, end, false);
}

void shadow_remap(struct shadow *shadow, struct shadow_space *space, uint64_t start, uint64_t end,
                  bool is_lost) {
    if (is_lost) {
        clear(shadow, space, start, end, true);
    }
    if ((end - start) / PAGE_BYTES > SHORTCUT_COUNT) {
        memset(shadow->shortcuts, 0, sizeof shadow->shortcuts);
        return;
    }
    for (; start < end; start += PAGE_BYTES) {
        shadow_shortcut(shadow, start)->key = 0;
    }
}

void shadow_add_threads(struct shadow *shadow, struct shadow_space *space) {
    if (!space->has_threads) {
        space->has_threads = true;
        memset(shadow->shortcuts, 0, sizeof shadow->shortcuts);
    }
}

static void close_page(void *context, void *item) {
    struct shadow *shadow = context;
    struct shadow_page *page = item;
    clear_words(page, 0, WORDS_IN_A_PAGE);
    free(page->syncs);
    page->syncs = NULL;
    VECTOR_PUSH(&shadow->spare, page);
}

/* No stream comes again, so its shortcuts can stay. */
void shadow_close_space(struct shadow *shadow, struct shadow_space *space) {
    table_each(&space->pages, close_page, shadow);
    table_free(&space->pages);
}

void shadow_close(struct shadow *shadow) {
    table_each(&shadow->shared_pages, close_page, shadow);
    table_free(&shadow->shared_pages);
    VECTOR_EACH(chunk, &shadow->chunks) {
        free(*chunk);
    }
    free(shadow->chunks.items);
    free(shadow->spare.items);
}
