/* The scan, on this test's own executable. */
#include <fcntl.h>

#include "host/base/io.h"
#include "host/record/code/scan.h"
#include "unit/unit.h"

#define FUNCTION_OF(name, body)                                                                              \
    __asm__(".pushsection .text; .p2align 4; " #name ": .cfi_startproc; " body "; .cfi_endproc; "            \
            ".popsection")

/* Each is found in the file by the constant that it begins with. */
FUNCTION_OF(with_lead, "movabs $0x1111222233330001, %r8; mov $39, %eax; mov %rdx, %r10; syscall; ret");
FUNCTION_OF(with_hop, "movabs $0x1111222233330002, %r8; mov (%rdi), %eax; syscall; ret; .nops 6; ret");
FUNCTION_OF(with_no_room, "movabs $0x1111222233330003, %r8; mov (%rdi), %eax; syscall; ud2");
FUNCTION_OF(with_sigreturn, "movabs $0x1111222233330004, %r8; mov $15, %eax; syscall; ret; .nops 6; ret");
FUNCTION_OF(with_lookalike, "movabs $0x1111222233330005, %r8; mov $0xa20f, %eax; cpuid; ret");
FUNCTION_OF(with_table, "movabs $0x1111222233330006, %r8; ret; .byte 0x0f, 0xa2, 0x06, 0x06");

#define MARK_BYTES 8

static struct byte_buffer file;

static size_t offset_after_mark(uint64_t number) {
    volatile uint64_t high = 0x1111222233330000; /* or the whole constant could appear here too */
    uint64_t mark = high + number;
    const uint8_t *found = memmem(file.items, file.count, &mark, MARK_BYTES);
    assert_non_null(found);
    return (size_t)(found - file.items) + MARK_BYTES;
}

static const struct site *site_at(const struct scan *scan, size_t offset) {
    VECTOR_EACH(site, &scan->sites) {
        if (site->offset == offset) {
            return site;
        }
    }
    return NULL;
}

static void expect_site(const struct scan *scan, size_t offset, enum site_kind kind, enum site_detour detour,
                        int distance) {
    const struct site *site = site_at(scan, offset);
    assert_true(site != NULL && site->kind == kind && site->detour == detour && site->distance == distance);
}

static void sites_get_the_detours_that_fit(void **state) {
    (void)state;
    struct scan scan = scan_file(file.items, file.count);
    expect_site(&scan, offset_after_mark(1) + 8, SITE_SYSCALL, DETOUR_LEAD, 8);
    expect_site(&scan, offset_after_mark(2) + 2, SITE_SYSCALL, DETOUR_HOP, 3);
    expect_site(&scan, offset_after_mark(3) + 2, SITE_SYSCALL, DETOUR_NONE, 0);
    expect_site(&scan, offset_after_mark(4) + 5, SITE_SYSCALL, DETOUR_NONE, 0);
    free(scan.sites.items);
}

static void bytes_that_only_look_like_cpuid_are_left_alone(void **state) {
    (void)state;
    struct scan scan = scan_file(file.items, file.count);
    assert_null(site_at(&scan, offset_after_mark(5) + 1));
    expect_site(&scan, offset_after_mark(5) + 5, SITE_CPUID, DETOUR_LEAD, 5);
    assert_null(site_at(&scan, offset_after_mark(6) + 1));
    assert_true(scan.may_hide_cpuid);
    free(scan.sites.items);
}

static void a_damaged_file_gives_sorted_sites_within_it(void **state) {
    (void)state;
    uint64_t random = 1;
    for (int round = 0; round < 200; round++) {
        size_t size = round % 4 == 0 ? random_below(&random, file.count) : file.count;
        uint8_t *copy = heap_copy(file.items, size);
        for (int hit = 0; hit < 16 && size > 4096; hit++) {
            size_t place = random_below(&random, 1024);
            copy[hit % 2 == 0 ? place : size - 1 - 3 * place] = (uint8_t)random_next(&random);
        }
        struct scan scan = scan_file(copy, size);
        uint64_t reached = 0;
        VECTOR_EACH(site, &scan.sites) {
            assert_true(site->offset >= reached && site->offset + site->length <= size);
            reached = site->offset;
        }
        free(scan.sites.items);
        free(copy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_get_the_detours_that_fit),
        cmocka_unit_test(bytes_that_only_look_like_cpuid_are_left_alone),
        cmocka_unit_test(a_damaged_file_gives_sorted_sites_within_it),
    };
    return io_read_file(AT_FDCWD, "/proc/self/exe", SIZE_MAX, &file)
               ? cmocka_run_group_tests(tests, NULL, NULL)
               : 1;
}
