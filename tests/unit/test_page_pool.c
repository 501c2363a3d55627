// Pages come back as they went in, equal ones take room once, and room is used again.
#include <sys/mman.h>
#include <unistd.h>

#include "host/pages/page_pool.h"
#include "unit/unit.h"

#define HELD 600
#define KINDS 2000

/* Each kind has its own share of bytes that do not compress. */
static void make_page(uint64_t kind, uint8_t *bytes) {
    memset(bytes, 0, PAGE_BYTES);
    for (size_t at = 0; at <= kind * 37 % PAGE_BYTES; at++) {
        bytes[at] = (uint8_t)(digest_crc(kind, at * at * 0x9e3779b97f4a7c15UL * (kind + 1)) >> 8);
    }
    memcpy(bytes, &kind, sizeof kind);
}

static void add(struct page_pool *pool, uint64_t kind, struct stored_page *page) {
    uint8_t bytes[PAGE_BYTES];
    make_page(kind, bytes);
    page->address = kind;
    page_pool_add(pool, bytes, page);
}

static void churn_keeps_pages_intact_and_the_file_short(void **state) {
    (void)state;
    int descriptor = memfd_create("pages", MFD_CLOEXEC);
    struct page_pool *pool = page_pool_open(descriptor);
    static struct stored_page held[HELD];
    uint64_t random = 1;
    for (unsigned step = 0; step < 20 * HELD; step++) {
        random = digest_crc(random, step);
        if (step >= HELD) {
            page_pool_release(pool, &held[step % HELD]);
        }
        add(pool, random % KINDS, &held[step % HELD]);
    }
    assert_true(page_pool_flush(pool));
    assert_true(page_pool_file_bytes(pool) < page_pool_used_bytes(pool) * 3 / 2);
    for (const struct stored_page *page = held; page < held + HELD; page++) {
        uint8_t expected[PAGE_BYTES];
        uint8_t found[PAGE_BYTES];
        make_page(page->address, expected);
        assert_true(page_pool_read(descriptor, page, found));
        assert_memory_equal(expected, found, PAGE_BYTES);
        page_pool_release(pool, page);
    }
    assert_int_equal(page_pool_file_bytes(pool), 0);
    page_pool_close(pool);
}

static void equal_pages_are_stored_once_and_damage_is_seen(void **state) {
    (void)state;
    int descriptor = memfd_create("pages", MFD_CLOEXEC);
    struct page_pool *pool = page_pool_open(descriptor);
    struct stored_page first;
    struct stored_page second;
    add(pool, 50, &first);
    uint64_t used = page_pool_used_bytes(pool);
    add(pool, 50, &second);
    assert_int_equal(page_pool_used_bytes(pool), used);
    page_pool_release(pool, &first);
    assert_true(page_pool_flush(pool));
    uint8_t bytes[PAGE_BYTES];
    assert_true(page_pool_read(descriptor, &second, bytes));
    assert_int_equal(pwrite(descriptor, "damage", 6, 100), 6);
    assert_false(page_pool_read(descriptor, &second, bytes));
    page_pool_close(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(churn_keeps_pages_intact_and_the_file_short),
                                       cmocka_unit_test(equal_pages_are_stored_once_and_damage_is_seen)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
