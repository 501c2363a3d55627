/* The dynamic linker's lists, made up in this process's own memory. */
#include <link.h>

#include "host/symbols/link_maps.h"
#include "unit.h"

#define MAPS 20000
#define NAMESPACES 40

static struct memory {
    Elf64_Phdr segments[2];
    Elf64_Dyn dynamic[2];
    struct {
        struct r_debug debug;
        void *next;
    } namespaces[NAMESPACES];
    struct link_map maps[MAPS];
    char name[8];
} memory;

static size_t read_memory(void *context, uint64_t address, void *bytes, size_t size) {
    (void)context;
    const uint64_t offset = address - as_address(&memory);
    if (offset >= sizeof memory) {
        return 0;
    }
    size = min_u64(size, sizeof memory - offset);
    memcpy(bytes, (const uint8_t *)&memory + offset, size);
    return size;
}

static void make_lists(size_t namespaces, size_t maps_in_each) {
    memset(&memory, 0, sizeof memory);
    strcpy(memory.name, "lib.so");
    memory.segments[0] = (Elf64_Phdr){.p_type = PT_PHDR, .p_vaddr = as_address(memory.segments)};
    memory.segments[1] = (Elf64_Phdr){
        .p_type = PT_DYNAMIC, .p_vaddr = as_address(memory.dynamic), .p_memsz = sizeof memory.dynamic};
    memory.dynamic[0] = (Elf64_Dyn){DT_DEBUG, {as_address(memory.namespaces)}};
    for (size_t space = 0; space < namespaces; space++) {
        struct link_map *maps = &memory.maps[space * maps_in_each];
        memory.namespaces[space].debug = (struct r_debug){.r_version = 2, .r_map = maps};
        memory.namespaces[space].next = space + 1 < namespaces ? &memory.namespaces[space + 1] : NULL;
        for (size_t index = 0; index < maps_in_each; index++) {
            maps[index] = (struct link_map){.l_name = memory.name,
                                            .l_prev = index > 0 ? &maps[index - 1] : NULL,
                                            .l_next = index + 1 < maps_in_each ? &maps[index + 1] : NULL};
        }
    }
}

static size_t count_libraries(void) {
    uint64_t auxiliary[] = {AT_PHDR, as_address(memory.segments), AT_PHNUM, COUNT_OF(memory.segments)};
    const struct program program = {
        .read = read_memory,
        .auxiliary_vector = &(struct byte_buffer){.items = (uint8_t *)auxiliary, .count = sizeof auxiliary},
        .mappings = &(struct address_map){0}};
    struct loaded_libraries loaded = link_maps_read(&program);
    const size_t count = loaded.libraries.count;
    loaded_libraries_free(&loaded);
    return count;
}

static void long_lists_are_read_whole(void **state) {
    (void)state;
    make_lists(1, MAPS);
    assert_int_equal(count_libraries(), MAPS);
    make_lists(NAMESPACES, 2);
    assert_int_equal(count_libraries(), 2 * NAMESPACES);
}

static void a_broken_list_is_read_up_to_the_break(void **state) {
    (void)state;
    make_lists(1, 5);
    memory.maps[2].l_next = (struct link_map *)8;
    assert_int_equal(count_libraries(), 3);
}

static void lists_that_loop_come_to_an_end(void **state) {
    (void)state;
    for (size_t back = 0; back < 5; back++) {
        make_lists(1, 5);
        memory.maps[4].l_next = &memory.maps[back];
        assert_int_equal(count_libraries(), 5);
        make_lists(5, 1);
        memory.namespaces[4].next = &memory.namespaces[back];
        assert_in_range(count_libraries(), 5, 3 * 5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_lists_are_read_whole),
                                       cmocka_unit_test(a_broken_list_is_read_up_to_the_break),
                                       cmocka_unit_test(lists_that_loop_come_to_an_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
