#include "host/races/detector.h"

#include "host/races/roles.h"

#include <smmintrin.h>
#include <string.h>

/* A site's word has its racer's part of a cell, and these where the epoch would be. */
#define SITE_IS_MET (1UL << 63)
#define SITE_IS_ORDINARY (1UL << 62) /* so a like access in the same epoch makes it needless */
#define SITE_IS_CALL (1UL << 61)
#define SITE_IS_DROPPED (1UL << 60)
#define SITE_IS_SKIMMED (1UL << 59) /* its address and size are as the log has them */

#define WIDEST_ORDINARY 32
#define ENTRIES_AHEAD 24
#define DEEPEST_CALLS (1U << 16)
#define DEEPEST_IN_ATOMIC_LIBRARY 6

/* A stack pointer that is further off than this is on another stack. */
#define LARGEST_FRAME (8 * MIB)

static void take_if_later(void *context, void *item) {
    struct race *race = context;
    const struct heap_block *block = item;
    if (race->address - block->address < block->size && block->serial > race->block.serial) {
        race->block = *block;
    }
}

static void add_race(struct detector *detector, const struct shadow_page *page, const struct access *access,
                     uint64_t old, uint8_t bytes) {
    struct findings *findings = detector->findings;
    const uint64_t key = findings_key(cell_instruction(old), access->racer->number);
    struct race *race = table_find_number(&findings->by_key, key);
    if (race != NULL) {
        race->count++;
        return;
    }
    if (findings->races.count >= MOST_RACES) {
        detector->is_partial = true;
        return;
    }
    race = findings_add(
        findings, &(struct race){key,
                                 {{detector->catalog->racers.items[cell_instruction(old)], old & CELL_WRITES,
                                   .thread = race_threads_name(&detector->threads, old)},
                                  {access->racer, access->writes, .thread = detector->thread->name}},
                                 align_down(access->address, WORD_BYTES) + (uint64_t)__builtin_ctz(bytes),
                                 page->key,
                                 .count = 1});
    const struct watched_access *earlier =
        findings_recall(findings, page->key, access->address, (old & ~CELL_BYTES) | bytes);
    if (earlier != NULL) {
        race->sides[0].racer = detector->catalog->racers.items[cell_instruction(earlier->cell)];
        race->sides[0].moment = earlier->moment;
        race->sides[1].moment = access->moment;
        table_each(&detector->thread->space->blocks, take_if_later, race);
    }
    detector->walk->tour.is_over |= detector->may_end_early && findings->awaited == 0;
}

static bool is_locked(const struct shadow_page *page, uint64_t address, uint8_t bytes) {
    for (const struct sync *sync = shadow_syncs_in(page, address); sync != NULL; sync = sync->next) {
        if (sync->is_locked && (sync->bytes & bytes)) {
            return true;
        }
    }
    return false;
}

static bool may_be_atomic(const struct racer *racer) {
    return racer->role == ROLE_DOUBTFUL || racer->role == ROLE_ATOMIC || racer->role == ROLE_UNCHECKED;
}

/* A doubtful store that meets an atomic access should have released, and will from now on. */
static void learn_if_store(struct detector *detector, struct racer *racer) {
    if (racer->role == ROLE_DOUBTFUL && (racer->code.access & ACCESS_WRITES)) {
        racer->role = ROLE_ATOMIC;
        detector->has_learnt = true;
    }
}

/* The two touch the same bytes, are of different threads, and one of them writes. */
static void __attribute__((noinline)) judge(struct detector *detector, const struct shadow_page *page,
                                            const struct access *access, uint64_t old, uint64_t fresh) {
    const struct knowledge *known = &detector->thread->known;
    struct racer *earlier = detector->catalog->racers.items[cell_instruction(old)];
    const uint8_t bytes = (uint8_t)(old & fresh);
    bool is_race = cell_time(old) > clock_get(&known->clock, cell_slot(old));
    if (is_race && may_be_atomic(earlier) && may_be_atomic(access->racer) &&
        (((old | fresh) & CELL_IS_ATOMIC) || is_locked(page, access->address, bytes))) {
        if (!(old & CELL_IS_ATOMIC)) {
            learn_if_store(detector, earlier);
        }
        is_race = false;
    }
    if (is_race) {
        add_race(detector, page, access, old, bytes);
    }
}

/* Whether whatever would race with the old access would race with the new one too. A write must also take the
 * place of what it races with, or the other thread's next load would seem needless and not acquire. */
static inline bool supersedes(uint64_t fresh, uint64_t old, bool is_ordered) {
    const bool is_weaker = fresh & ~old & CELL_IS_ATOMIC;
    return fresh & CELL_WRITES ? !(is_weaker && is_ordered && (old & CELL_WRITES))
                               : is_ordered && !is_weaker && !(old & CELL_WRITES);
}

/* All are taken. Two accesses of one kind and epoch can share a cell; failing that, a read is forgotten. */
static uint64_t *make_room(uint64_t *cells, uint64_t fresh) {
    uint64_t *victim = NULL;
    for (size_t turn = 0; turn < CELLS_FOR_A_WORD; turn++) {
        uint64_t *cell =
            &cells[(turn + cell_slot(fresh) + cell_time(fresh) + cell_instruction(fresh)) % CELLS_FOR_A_WORD];
        if (((*cell ^ fresh) & (CELL_EPOCH | CELL_WRITES | CELL_IS_ATOMIC)) == 0) {
            return cell;
        }
        victim = victim == NULL || (*victim & ~*cell & CELL_WRITES) ? cell : victim;
    }
    *victim = 0;
    return victim;
}

static inline uint64_t what_remains(uint64_t old, uint64_t fresh, bool is_ordered) {
    if (!supersedes(fresh, old, is_ordered)) {
        return old;
    }
    old &= ~(fresh & CELL_BYTES);
    return old & CELL_BYTES ? old : 0;
}

/* Without `access`, this is the quick way, which gives up at a race. */
static inline __attribute__((always_inline)) bool update_cells(struct detector *detector,
                                                               struct shadow_page *page, uint64_t *cells,
                                                               uint64_t fresh, const struct access *access) {
    const struct clock clock = detector->thread->known.clock;
    uint64_t *room = NULL;
#pragma GCC unroll 4
    for (size_t index = CELLS_FOR_A_WORD; index-- > 0;) {
        uint64_t old = cells[index];
        if (old & fresh & CELL_BYTES) {
            const bool is_ordered = cell_time(old) <= clock_get(&clock, cell_slot(old));
            if (((old | fresh) & CELL_WRITES) && !is_ordered) {
                if (access == NULL) {
                    return false;
                }
                judge(detector, page, access, old, fresh);
            }
            cells[index] = old = what_remains(old, fresh, is_ordered);
        }
        room =
            (old ^ fresh) <= CELL_BYTES || (old == 0 && (room == NULL || *room == 0)) ? &cells[index] : room;
    }
    room = room != NULL ? room : make_room(cells, fresh);
    *room = *room != 0 ? *room | (fresh & CELL_BYTES) : fresh;
    page->is_used = true;
    return true;
}

static void check_cell(struct detector *detector, struct shadow_page *page, const struct access *access,
                       uint64_t fresh) {
    update_cells(detector, page, page->cells[shadow_word(access->address)], fresh, access);
    if (page->is_watched) {
        findings_note_access(detector->findings, page->key, access->address,
                             (struct watched_access){fresh, access->moment});
    }
}

/* Whether the thread has made a plain access like this one since it last released. A write stands for a read
 * too. */
static inline bool is_needless(const uint64_t *cells, uint64_t fresh) {
    const uint64_t compared = CELL_EPOCH | CELL_IS_ATOMIC | (fresh & (CELL_BYTES | CELL_WRITES));
    const __m128i mask = _mm_set1_epi64x((int64_t)compared);
    const __m128i wanted = _mm_set1_epi64x((int64_t)(fresh & compared));
    const __m128i first =
        _mm_cmpeq_epi64(_mm_and_si128(_mm_load_si128((const __m128i *)cells), mask), wanted);
    const __m128i second =
        _mm_cmpeq_epi64(_mm_and_si128(_mm_load_si128((const __m128i *)cells + 1), mask), wanted);
    return _mm_movemask_epi8(_mm_or_si128(first, second)) != 0;
}

static uint64_t cell_of(const struct detector *detector, const struct access *access) {
    return detector->thread->epoch | (uint64_t)access->racer->number << CELL_INSTRUCTION_SHIFT |
           (access->writes ? CELL_WRITES : 0) | shadow_bytes(access->address, access->size);
}

static void check_plain_words(struct detector *detector, struct shadow_page *page, struct access access) {
    for (const uint64_t end = access.address + access.size; access.address < end;
         access.address = align_down(access.address, WORD_BYTES) + WORD_BYTES) {
        access.size = end - access.address;
        const uint64_t cell = cell_of(detector, &access);
        uint64_t *cells = page->cells[shadow_word(access.address)];
        if (!is_needless(cells, cell) &&
            (page->is_watched || !update_cells(detector, page, cells, cell, NULL))) {
            check_cell(detector, page, &access, cell);
        }
    }
}

static void check_pages(struct detector *detector, struct access access, bool may_add) {
    struct shadow_space *space = &detector->thread->space->shadow;
    const uint64_t end = access.address + access.size;
    while (access.address < end) {
        access.size = min_u64(end - access.address, PAGE_BYTES - access.address % PAGE_BYTES);
        struct shadow_page *page =
            (may_add ? shadow_page : shadow_existing_page)(&detector->shadow, space, access.address);
        if (page != NULL && (may_add || page->is_used)) {
            check_plain_words(detector, page, access);
        }
        access.address += access.size;
    }
}

/* A size that the program gave may be absurd. */
static struct access clip(const struct detector *detector, struct access access) {
    if (access.size > PAGE_BYTES) {
        const uint64_t end = access.address + min_u64(access.size, UINT64_MAX - access.address);
        access.size = address_map_mapped_until(detector->thread->space->shadow.map, access.address, end) -
                      access.address;
    }
    return access;
}

void detector_check_range(struct detector *detector, struct access access) {
    check_pages(detector, clip(detector, access), true);
}

void detector_check_touched(struct detector *detector, struct access access) {
    check_pages(detector, clip(detector, access), false);
}

static void study(struct detector *detector, struct racer *racer) {
    if (racer->role == ROLE_UNKNOWN) {
        roles_study(detector->catalog, racer);
    }
}

/* The library may have called its own helpers since it was entered, and those calls are passed over too. */
static unsigned order_of(struct detector *detector, const struct racer *racer) {
    const struct race_thread *thread = detector->thread;
    unsigned order = racer->order;
    for (size_t depth = 1;
         order == ORDER_OF_CALLER && depth <= min_u64(thread->calls.count, DEEPEST_IN_ATOMIC_LIBRARY);
         depth++) {
        struct racer *caller = thread->calls.items[thread->calls.count - depth].racer;
        study(detector, caller);
        order = caller->order;
    }
    return order == ORDER_OF_CALLER ? ORDER_BOTH : order;
}

static void acquire_from_word(struct detector *detector, const struct shadow_page *page, uint64_t address,
                              uint8_t bytes) {
    for (const struct sync *sync = shadow_syncs_in(page, address); sync != NULL; sync = sync->next) {
        if (sync->bytes & bytes) {
            detector_acquire(detector, &sync->clock);
        }
    }
}

/* Any load takes the order that its word has to give, unless it is known to be relaxed. That is how the load
 * of a C++ static's guard gets it. */
static void see_word(struct detector *detector, struct shadow_page *page, const struct access *access) {
    const struct racer *racer = access->racer;
    uint64_t cell = cell_of(detector, access);
    const uint8_t bytes = (uint8_t)cell;
    const bool is_atomic =
        racer->role == ROLE_ATOMIC || racer->standing == STANDING_ORDERING ||
        (access->writes && racer->role == ROLE_DOUBTFUL && is_locked(page, access->address, bytes));
    const unsigned order = is_atomic ? order_of(detector, racer) : ORDER_ACQUIRES;
    const bool acquires = (racer->code.access & ACCESS_READS) && (order & ORDER_ACQUIRES);
    if (acquires && racer->role != ROLE_PLAIN) {
        acquire_from_word(detector, page, access->address, bytes);
    }
    cell &= racer->used_bytes == 0 || access->size != (racer->code.access & ACCESS_SIZE_MASK)
                ? UINT64_MAX
                : ~CELL_BYTES | (uint8_t)(racer->used_bytes << access->address % WORD_BYTES);
    if (racer->standing == STANDING_CHECKED && racer->role != ROLE_UNCHECKED && (cell & CELL_BYTES)) {
        check_cell(detector, page, access, cell | (is_atomic ? CELL_IS_ATOMIC : 0));
    }
    if (acquires && racer->role == ROLE_PLAIN) {
        acquire_from_word(detector, page, access->address, bytes);
    }
    if (!access->writes || !is_atomic) {
        return;
    }
    struct sync *sync =
        shadow_sync(&detector->shadow, &detector->thread->space->shadow, access->address, access->size);
    if (racer->code.is_atomic && !sync->is_locked) {
        sync->is_locked = true;
        findings_note_lock(detector->findings, page->key, access->address, access->size);
    }
    if (order & ORDER_RELEASES) {
        detector_release(detector, &sync->clock);
    }
}

struct racer *detector_caller(struct detector *detector, uint32_t stack_pointer) {
    struct race_thread *thread = detector->thread;
    while (thread->calls.count > 0 &&
           stack_pointer - 1 - thread->calls.items[thread->calls.count - 1].stack_pointer < LARGEST_FRAME) {
        thread->calls.count--;
    }
    return thread->calls.count == 0 ? NULL : thread->calls.items[thread->calls.count - 1].racer;
}

static void see_call(struct detector *detector, struct racer *racer, uint32_t stack_pointer) {
    struct race_thread *thread = detector->thread;
    detector_caller(detector, stack_pointer + 1);
    if (thread->calls.count == thread->calls.capacity) {
        thread->calls.count = thread->calls.count < DEEPEST_CALLS ? thread->calls.count : 0;
        VECTOR_RESERVE(&thread->calls, thread->calls.count + 1);
    }
    thread->calls.items[thread->calls.count++] = (struct made_call){stack_pointer, racer};
}

bool detector_meet_site(void *context, struct site *site) {
    struct detector *detector = detector_of(context);
    if (site->code.kind == SITE_REGISTERS) {
        site->data = (void *)catalog_function_at(detector->catalog, site->group, site->code.pc);
    }
    if (site->code.kind != SITE_ACCESS || site->code.is_push_or_pop) {
        return site->code.is_call;
    }
    return catalog_file(detector->catalog, site->group)->standing != STANDING_IGNORED;
}

/* Many sites are translated and never run, or run only while there is one thread. */
static struct racer *meet(struct detector *detector, struct site *site) {
    struct racer *racer = catalog_racer(detector->catalog, site);
    if (racer == NULL || (racer->standing == STANDING_IGNORED && !site->code.is_push_or_pop)) {
        site->word = SITE_IS_MET | SITE_IS_DROPPED;
        return NULL;
    }
    const bool is_as_logged = !(site->code.access & (ACCESS_REPEATS | ACCESS_THROUGH_FS | ACCESS_THROUGH_GS));
    site->word = SITE_IS_MET | (uint64_t)racer->number << CELL_INSTRUCTION_SHIFT |
                 (site->code.access & ACCESS_WRITES ? CELL_WRITES : 0) |
                 (site->code.is_push_or_pop ? SITE_IS_CALL : 0) | (is_as_logged ? SITE_IS_SKIMMED : 0);
    return racer;
}

static void __attribute__((noinline))
see_slowly(struct detector *detector, struct site *site, uint64_t address, uint64_t size) {
    struct race_thread *thread = detector->thread;
    struct racer *racer = !(site->word & SITE_IS_MET) ? meet(detector, site)
                          : site->word & SITE_IS_DROPPED
                              ? NULL
                              : detector->catalog->racers.items[cell_instruction(site->word)];
    if (racer == NULL || thread->is_muted) {
        return;
    }
    if (site->word & SITE_IS_CALL) {
        see_call(detector, racer, (uint32_t)address);
        return;
    }
    if (thread->is_adrift) {
        race_threads_catch_up(&detector->threads, thread);
        thread->is_adrift = thread->pending.count > 0 || racer->standing != STANDING_CHECKED;
    }
    struct access access = {racer, address, size, site->word & CELL_WRITES, detector_moment(detector, site)};
    if (site->code.access & ACCESS_REPEATS) {
        racer->standing == STANDING_CHECKED ? detector_check_range(detector, access) : (void)0;
        return;
    }
    for (const uint64_t end = address + size; access.address < end;
         access.address = align_down(access.address, WORD_BYTES) + WORD_BYTES) {
        struct shadow_page *page = shadow_page(&detector->shadow, &thread->space->shadow, access.address);
        access.size = end - access.address;
        if (page != NULL) {
            study(detector, racer);
            see_word(detector, page, &access);
        }
    }
    const bool is_ordinary = racer->standing == STANDING_CHECKED && racer->used_bytes == 0 &&
                             size <= WIDEST_ORDINARY &&
                             (racer->role == ROLE_PLAIN || racer->role == ROLE_DOUBTFUL);
    site->word = is_ordinary ? site->word | SITE_IS_ORDINARY : site->word & ~SITE_IS_ORDINARY;
}

void detector_see_access(void *context, struct site *site, uint64_t address, uint64_t size) {
    see_slowly(detector_of(context), site, address, size);
}

/* An ordinary access within a page. Returns false if it must be seen slowly, for which no harm is done. */
static inline __attribute__((always_inline)) bool see_quickly(struct detector *detector,
                                                              struct shadow_page *page, uint64_t cell,
                                                              uint64_t address, uint64_t size) {
    uint64_t *cells = page->cells[shadow_word(address)];
    for (uint64_t bytes = ((1UL << size) - 1) << address % WORD_BYTES;;
         cells += CELLS_FOR_A_WORD, address += WORD_BYTES) {
        const uint64_t fresh = cell | (bytes & CELL_BYTES);
        if (!is_needless(cells, fresh) && (page->is_watched || shadow_syncs_in(page, address) != NULL ||
                                           !update_cells(detector, page, cells, fresh, NULL))) {
            return false;
        }
        if ((bytes >>= WORD_BYTES) == 0) {
            return true;
        }
    }
}

/* The log tells which cells will be wanted, long before a processor could guess. What is read here may be
 * part of some other kind of entry, which does no harm. */
static inline __attribute__((always_inline)) void
look_ahead(struct shadow *shadow, const struct logged_access *entry, const void *end) {
    if (as_address(entry + ENTRIES_AHEAD + 1) <= as_address(end)) {
        const uint64_t address = entry[ENTRIES_AHEAD].address;
        const uint64_t page = as_address(shadow_shortcut(shadow, address)->page);
        __builtin_prefetch(entry + 4UL * ENTRIES_AHEAD);
        __builtin_prefetch(page == 0
                               ? entry
                               : as_pointer(page + offsetof(struct shadow_page, cells) +
                                            shadow_word(address) * CELLS_FOR_A_WORD * sizeof(uint64_t)));
    }
}

/* This is most of what a search costs. */
const struct logged_access *detector_skim(void *context, const struct logged_access *entry, const void *end,
                                          struct site *const *sites, size_t count) {
    struct detector *detector = detector_of(context);
    const struct race_thread *thread = detector->thread;
    const struct shadow_space space = {.stream = thread->space->shadow.stream};
    if (thread->is_muted || thread->is_adrift) {
        return entry;
    }
    for (size_t index; (const void *)entry < end && (index = entry->site - (size_t)LOG_FIRST_SITE) < count;
         entry++) {
        struct site *site = sites[index];
        if (site->code.kind != SITE_ACCESS || !(site->word & SITE_IS_SKIMMED)) {
            break;
        }
        const uint64_t word = site->word;
        const uint64_t address = entry->address;
        const uint64_t size = site->code.access & ACCESS_SIZE_MASK;
        const struct shortcut *shortcut = shadow_shortcut(&detector->shadow, address);
        look_ahead(&detector->shadow, entry, end);
        if (word & SITE_IS_CALL) {
            see_call(detector, detector->catalog->racers.items[cell_instruction(word)], (uint32_t)address);
            continue;
        }
        if (shortcut->key == shadow_key(&space, address) && address % PAGE_BYTES + size <= PAGE_BYTES &&
            (shortcut->page == NULL ||
             ((word & SITE_IS_ORDINARY) &&
              see_quickly(detector, shortcut->page, thread->epoch | (word & ~CELL_EPOCH), address, size)))) {
            continue;
        }
        see_slowly(detector, site, address, size);
    }
    return entry;
}
