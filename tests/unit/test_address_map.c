/* The address map against a plain array of pages. */
#include <stdlib.h>

#include "core/base/address_map.h"
#include "unit/unit.h"

#define PAGES 64

/* For each page, a mapping of that page alone; `end` is 0 where there is none. */
static struct mapping model[PAGES];

static void expect_model(const struct address_map *map) {
    for (uint64_t page = 0; page < PAGES; page++) {
        const struct mapping *entry = address_map_find(map, page * PAGE_BYTES);
        assert_int_equal(entry != NULL, model[page].end != 0);
        if (entry != NULL) {
            struct mapping part = mapping_clip(entry, model[page].start, model[page].end);
            assert_int_equal(part.kind, model[page].kind);
            assert_int_equal(part.protection, model[page].protection);
            assert_true(part.kind == MAPPING_ANONYMOUS || part.offset == model[page].offset);
        }
    }
    for (const struct mapping *entry = map->entries + 1; entry < map->entries + map->count; entry++) {
        assert_true(entry[-1].end <= entry->start);
        assert_false(entry[-1].end == entry->start && entry->kind == MAPPING_ANONYMOUS &&
                     entry[-1].kind == MAPPING_ANONYMOUS && entry[-1].protection == entry->protection);
    }
}

static void change_at_random(struct address_map *map, uint64_t *random) {
    uint64_t first = random_below(random, PAGES);
    uint64_t last = first + random_below(random, min_u64(PAGES - first, 12));
    const struct mapping range = {.start = first * PAGE_BYTES,
                                  .end = (last + 1) * PAGE_BYTES,
                                  .offset = (first + random_below(random, 2)) * PAGE_BYTES,
                                  .kind = (uint8_t)random_below(random, 2),
                                  .protection = random_below(random, 2) ? PROT_READ : PROT_WRITE};
    uint64_t action = random_below(random, 3);
    for (uint64_t page = first; page <= last; page++) {
        if (action == 0) {
            model[page] = mapping_clip(&range, page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
        }
        model[page].end = action == 1 ? 0 : model[page].end;
        model[page].protection = range.protection;
    }
    if (action == 0) {
        address_map_insert(map, &range);
    } else if (action == 1) {
        address_map_remove(map, range.start, range.end);
    } else {
        address_map_split(map, range.start, range.end);
        FOR_EACH_MAPPING(entry, map, range.start, range.end) {
            entry->protection = range.protection;
        }
        address_map_merge(map, range.start, range.end);
    }
}

static void expect_agreement(struct address_map map) {
    uint64_t random = 1;
    memset(model, 0, sizeof model);
    for (int round = 0; round < 20000; round++) {
        change_at_random(&map, &random);
        expect_model(&map);
    }
}

static void random_changes_agree_with_the_model(void **state) {
    (void)state;
    struct mapping entries[PAGES + ADDRESS_MAP_SLACK];
    expect_agreement((struct address_map){.entries = entries});
    expect_agreement((struct address_map){entries, 0, entries, COUNT_OF(entries)});
}

/* A new entry that is next to an end must leave those at the other end where they are. */
static void a_million_mappings_are_added_without_moving_the_rest(void **state) {
    (void)state;
    const size_t count = 1 << 20;
    struct mapping *storage = calloc(2 * count, sizeof *storage);
    for (int is_downwards = 0; is_downwards < 2; is_downwards++) {
        struct address_map map = {storage, 0, storage, 2 * count};
        const uint64_t first = is_downwards ? 2 * count * PAGE_BYTES : 0;
        const struct mapping *place = NULL;
        size_t moves = 0;
        for (uint64_t done = 0; done < 2 * count * PAGE_BYTES; done += 2 * PAGE_BYTES) {
            uint64_t start = is_downwards ? first - done : done;
            address_map_insert(&map, &(struct mapping){.start = start, .end = start + PAGE_BYTES});
            moves += address_map_find(&map, first) != place;
            place = address_map_find(&map, first);
            assert_in_range(moves, 1, 4);
        }
        assert_int_equal(map.count, count);
    }
    free(storage);
}

static void a_range_is_writable_only_without_gaps(void **state) {
    (void)state;
    struct mapping entries[2 + ADDRESS_MAP_SLACK] = {
        {.start = 0x1000, .end = 0x2000, .protection = PROT_WRITE},
        {.start = 0x3000, .end = 0x4000, .protection = PROT_WRITE}};
    const struct address_map map = {.entries = entries, .count = 2};
    assert_true(address_map_is_writable(&map, 0x1800, 0x2000));
    assert_false(address_map_is_writable(&map, 0x1800, 0x3001));
    assert_int_equal(address_map_mapped_until(&map, 0x1800, 0x3800), 0x2000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_changes_agree_with_the_model),
        cmocka_unit_test(a_million_mappings_are_added_without_moving_the_rest),
        cmocka_unit_test(a_range_is_writable_only_without_gaps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
