#include "host/races/findings.h"

#include <stdlib.h>

uint64_t findings_key(uint32_t first_racer, uint32_t second_racer) {
    return max_u64(first_racer, second_racer) * MOST_INSTRUCTIONS + min_u64(first_racer, second_racer);
}

struct race *findings_add(struct findings *findings, const struct race *race) {
    struct race *kept = pool_allocate(&findings->pool, sizeof *kept);
    *kept = *race;
    table_put_numbered(&findings->by_key, VECTOR_PUSH(&findings->races, kept));
    findings->awaited -= table_find_number(&findings->awaited_keys, race->key) != NULL;
    return kept;
}

void findings_watch(struct findings *findings, const struct race *race) {
    struct watched_page *page = table_find_number(&findings->watched_pages, race->page_key);
    if (page == NULL) {
        page = pool_allocate(&findings->pool, sizeof *page);
        page->key = race->page_key;
        table_put_numbered(&findings->watched_pages, page);
    }
    const size_t word = shadow_word(race->address);
    if (page->words[word] == NULL) {
        page->words[word] = pool_allocate(&findings->pool, sizeof *page->words[word]);
    }
    uint64_t *key = pool_allocate(&findings->pool, sizeof *key);
    *key = race->key;
    findings->awaited += table_put_numbered(&findings->awaited_keys, key) == NULL;
}

void findings_note_access(struct findings *findings, uint64_t page_key, uint64_t address,
                          struct watched_access access) {
    const struct watched_page *page = table_find_number(&findings->watched_pages, page_key);
    __auto_type accesses = page->words[shadow_word(address)];
    if (accesses == NULL) {
        return;
    }
    VECTOR_EACH(earlier, accesses) {
        if ((earlier->cell ^ access.cell) << (64 - CELL_TIME_SHIFT) == 0) {
            *earlier = access;
            return;
        }
    }
    VECTOR_PUSH(accesses, access);
}

const struct watched_access *findings_recall(const struct findings *findings, uint64_t page_key,
                                             uint64_t address, uint64_t cell) {
    const struct watched_page *page = table_find_number(&findings->watched_pages, page_key);
    const struct watched_access *found = NULL;
    if (page == NULL || page->words[shadow_word(address)] == NULL) {
        return NULL;
    }
    VECTOR_EACH(access, page->words[shadow_word(address)]) {
        const bool is_like = ((access->cell ^ cell) & (CELL_EPOCH | CELL_WRITES)) == 0 &&
                             (access->cell & cell & CELL_BYTES) != 0;
        found = is_like && (found == NULL || cell_instruction(access->cell) == cell_instruction(cell))
                    ? access
                    : found;
    }
    return found;
}

void findings_note_lock(struct findings *findings, uint64_t page_key, uint64_t address, uint64_t size) {
    VECTOR_EACH(race, &findings->races) {
        (*race)->is_locked_later |=
            (*race)->page_key == page_key && ((*race)->address - address) % PAGE_BYTES < size;
    }
}

static void free_watches(void *context, void *item) {
    (void)context;
    const struct watched_page *page = item;
    for (size_t word = 0; word < WORDS_IN_A_PAGE; word++) {
        free(page->words[word] != NULL ? page->words[word]->items : NULL);
    }
}

void findings_free(struct findings *findings) {
    table_each(&findings->watched_pages, free_watches, NULL);
    table_free(&findings->watched_pages);
    table_free(&findings->awaited_keys);
    table_free(&findings->by_key);
    free(findings->races.items);
    pool_free(&findings->pool);
    *findings = (struct findings){0};
}
