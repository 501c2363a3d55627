#include "host/ask/reachability.h"

#include "core/base/sys.h"
#include "host/process/private_pages.h"
#include "host/replay/engine/memory.h"

#include <stdlib.h>
#include <sys/mman.h>

#define WORDS_AT_A_TIME 8192

struct span {
    uint64_t address;
    struct heap_block *block;
};

struct marking {
    struct heap_census *census;
    const struct replica *replica;
    VECTOR(struct span) spans; /* those in use, in order */
    VECTOR(struct heap_block *) waiting;
    bool is_in_allocator_data;
};

static int compare_starts(const void *left, const void *right) {
    return compare_numbers(load_u64(left), load_u64(right));
}

static void reach(struct marking *marking, uint64_t address) {
    const size_t count =
        address < PAGE_BYTES || marking->spans.count == 0 ? 0 : SORTED_COUNT_UP_TO(&marking->spans, address);
    struct heap_block *block = count == 0 ? NULL : marking->spans.items[count - 1].block;
    if (block == NULL || block->is_reached || address - block->address >= max_u64(block->size, 1)) {
        return;
    }
    const bool may_be_header =
        address != block->address && block->address + block->size - address <= sizeof(uint64_t);
    if (!(marking->is_in_allocator_data && may_be_header)) {
        block->is_reached = true;
        VECTOR_PUSH(&marking->waiting, block);
    }
}

static void scan(struct marking *marking, uint64_t start, uint64_t end) {
    uint64_t words[WORDS_AT_A_TIME];
    for (start = align_up(start, sizeof *words); start < end; start += sizeof words) {
        const size_t count =
            memory_read(marking->replica, start, words, min_u64(end - start, sizeof words)) / sizeof *words;
        for (size_t index = 0; index < count; index++) {
            reach(marking, words[index]);
        }
    }
}

static bool scan_unless_ignored(void *context, uint64_t start, uint64_t end) {
    struct marking *marking = context;
    const __typeof__(marking->census->ignored) *ignored = &marking->census->ignored;
    const size_t before = SORTED_COUNT_UP_TO(ignored, start);
    for (size_t index = before - (before > 0); index < ignored->count && ignored->items[index].start < end;
         index++) {
        scan(marking, start, ignored->items[index].start);
        start = max_u64(start, ignored->items[index].end);
    }
    scan(marking, start, end);
    return true;
}

static void join_ignored(struct heap_census *census) {
    size_t kept = 0;
    VECTOR_SORT(&census->ignored, compare_starts);
    VECTOR_EACH(range, &census->ignored) {
        struct address_range *last = &census->ignored.items[kept - (kept > 0)];
        if (kept > 0 && range->start <= last->end) {
            last->end = max_u64(last->end, range->end);
        } else {
            census->ignored.items[kept++] = *range;
        }
    }
    census->ignored.count = kept;
}

/* A page that has never been written holds no pointer to a block, and there may be terabytes of them. */
static void scan_roots(struct marking *marking) {
    const int pagemap = private_pages_open(marking->replica->process.pid);
    const uint32_t allocator = marking->census->allocator_file;
    FOR_EACH_MAPPING(entry, &marking->replica->map, 0, UINT64_MAX) {
        marking->is_in_allocator_data = entry->kind == MAPPING_FILE && entry->id == allocator;
        if (entry->protection == PROT_NONE ||
            (entry->kind == MAPPING_FILE && !(entry->flags & MAPPING_IS_DIRTY))) {
            continue;
        }
        if (entry->kind == MAPPING_OBJECT ||
            !private_pages_visit(pagemap, entry->start, entry->end, scan_unless_ignored, marking)) {
            scan_unless_ignored(marking, entry->start, entry->end);
        }
    }
    sys(SYS_close, pagemap);
    marking->is_in_allocator_data = false;
    VECTOR_EACH(root, &marking->census->roots) {
        reach(marking, *root);
    }
}

void reachability_mark(struct heap_census *census, const struct replica *replica) {
    struct marking marking = {.census = census, .replica = replica};
    VECTOR_EACH(block, &census->blocks) {
        (*block)->is_reached = false;
        VECTOR_PUSH(&census->ignored,
                    (struct address_range){(*block)->address, (*block)->address + (*block)->size});
        VECTOR_PUSH(&marking.spans, (struct span){(*block)->address, *block});
    }
    VECTOR_SORT(&marking.spans, compare_starts);
    join_ignored(census);
    scan_roots(&marking);
    while (marking.waiting.count > 0) {
        const struct heap_block *block = marking.waiting.items[--marking.waiting.count];
        scan(&marking, block->address, block->address + block->size);
    }
    free(marking.spans.items);
    free(marking.waiting.items);
}
