/* Lays blocks out in the cache, and keeps them linked. A probe does not change the blocks that hold its
 * address: their first bytes are made to jump to a temporary translation that has it, and are put back
 * afterwards. */
#include "host/translate/translator.h"

#include "host/translate/block.h"
#include "host/translate/block_table.h"

/* How many blocks to translate along the likely path, which lays them out together and saves round trips. */
#define BLOCKS_AHEAD 12
#define ROOM_FOR_ONE_REQUEST (16 * MIB)
#define JUMP_BYTES 5

enum area_name { AREA_MAIN, AREA_PROBED, AREA_LIMITED, AREA_COUNT };

/* Where each area's hot and cold parts begin. Offset 0 means no block. */
static const uint32_t area_starts[2 * AREA_COUNT + 1] = {PAGE_BYTES, 448 * MIB,  896 * MIB,       956 * MIB,
                                                         1016 * MIB, 1020 * MIB, CODE_CACHE_BYTES};

struct redirection {
    uint32_t body;
    uint8_t displaced[JUMP_BYTES];
};

struct translator {
    uint8_t *cache;
    struct cache_routines routines;
    struct code_source source;
    const struct instrumentation *instrumentation;
    enum watch_mode mode;
    uint32_t generation;
    unsigned next_counter;
    struct code_area areas[AREA_COUNT];
    struct block_table blocks;
    VECTOR(struct code_region) regions; /* by id */
    VECTOR(struct probe) probes;
    VECTOR(struct redirection) redirections;
};

static void reset_area(struct translator *translator, enum area_name name) {
    struct code_area *area = &translator->areas[name];
    area->hot = (struct emitter){translator->cache, area_starts[2 * name]};
    area->cold = (struct emitter){translator->cache, area_starts[2 * name + 1]};
    area->sites.count = 0;
}

static bool is_nearly_full(const struct translator *translator, enum area_name name) {
    const struct code_area *area = &translator->areas[name];
    return area->hot.offset + ROOM_FOR_ONE_REQUEST > area_starts[2 * name + 1] ||
           area->cold.offset + ROOM_FOR_ONE_REQUEST > area_starts[2 * name + 2];
}

static void empty_cache(struct translator *translator, struct cache_index *index) {
    for (enum area_name name = 0; name < AREA_COUNT; name++) {
        reset_area(translator, name);
    }
    block_table_reset(&translator->blocks, index);
    translator->redirections.count = 0;
    translator->generation++;
}

struct translator *translator_open(uint8_t *cache, struct cache_index *index,
                                   const struct cache_routines *routines) {
    struct translator *translator = heap_allocate(sizeof *translator);
    translator->cache = cache;
    translator->routines = *routines;
    empty_cache(translator, index);
    return translator;
}

void translator_close(struct translator *translator) {
    for (enum area_name name = 0; name < AREA_COUNT; name++) {
        free(translator->areas[name].sites.items);
    }
    block_table_free(&translator->blocks);
    free(translator->regions.items);
    free(translator->probes.items);
    free(translator->redirections.items);
    free(translator);
}

void translator_instrument(struct translator *translator, const struct instrumentation *instrumentation) {
    translator->instrumentation = instrumentation;
}

void translator_select(struct translator *translator, const struct code_source *source,
                       enum watch_mode mode) {
    translator->source = *source;
    translator->mode = mode;
    if (is_nearly_full(translator, AREA_MAIN) || is_nearly_full(translator, AREA_PROBED) ||
        block_table_is_full(&translator->blocks)) {
        empty_cache(translator, translator->blocks.index);
    }
}

uint32_t translator_generation(const struct translator *translator) {
    return translator->generation;
}

static uint32_t key_of(const struct block_request *request) {
    return region_key(request->region.id, request->mode);
}

static uint32_t find_body(void *context, const struct block_request *request, uint64_t pc) {
    const struct translator *translator = context;
    const struct block_entry *entry = block_table_find(&translator->blocks, pc, key_of(request));
    return entry == NULL ? 0 : entry->body;
}

static struct block_request request_for(struct translator *translator, enum area_name name,
                                        struct code_region region) {
    bool has_probes = name != AREA_MAIN;
    return (struct block_request){.area = &translator->areas[name],
                                  .routines = &translator->routines,
                                  .source = &translator->source,
                                  .instrumentation = translator->instrumentation,
                                  .region = region,
                                  .mode = translator->mode,
                                  .probes = translator->probes.items,
                                  .probe_count = has_probes ? translator->probes.count : 0,
                                  .find_body = find_body,
                                  .context = translator};
}

static struct code_region region_at(struct translator *translator, uint64_t pc) {
    struct code_region region = translator->source.region_at(translator->source.context, pc);
    while (translator->regions.count <= region.id) {
        VECTOR_PUSH(&translator->regions, (struct code_region){0});
    }
    return translator->regions.items[region.id] = region;
}

static struct block_result translate_one(struct translator *translator, struct block_request *request,
                                         uint64_t pc) {
    request->counter = translator->next_counter++;
    return block_translate(request, pc);
}

static bool has_probe_within(const struct translator *translator, uint64_t start, uint64_t length) {
    VECTOR_EACH(probe, &translator->probes) {
        if (probe->pc - start < length) {
            return true;
        }
    }
    return false;
}

static void overwrite_with_jump(const struct translator *translator, uint32_t offset, uint32_t destination) {
    struct emitter out = {translator->cache, offset};
    emit_jump(&out, cache_address(destination));
}

static void redirect(struct translator *translator, struct block_entry entry) {
    VECTOR_EACH(redirection, &translator->redirections) {
        if (redirection->body == entry.body) {
            return;
        }
    }
    struct block_request request =
        request_for(translator, AREA_PROBED, translator->regions.items[entry.key / WATCH_MODE_COUNT]);
    request.mode = entry.key % WATCH_MODE_COUNT;
    uint32_t start = request.area->hot.offset;
    struct block_result result = {BLOCK_FALLS_THROUGH, entry.pc};
    do {
        result = translate_one(translator, &request, result.end_pc);
    } while (result.end == BLOCK_FALLS_THROUGH && result.end_pc < entry.pc + entry.length);
    if (result.end == BLOCK_MISSING) {
        const struct block block = {&request, &request.area->hot, 0};
        emit_jump(
            block.out,
            block_add_exit(&block, (struct exit_note){.pc = result.end_pc, .kind = EXIT_STALE}, 0, NULL));
    } else if (result.end == BLOCK_FALLS_THROUGH) {
        block_emit_goto(&request, result.end_pc);
    }
    struct redirection redirection = {.body = entry.body};
    memcpy(redirection.displaced, translator->cache + entry.body, JUMP_BYTES);
    VECTOR_PUSH(&translator->redirections, redirection);
    overwrite_with_jump(translator, entry.body, start);
}

static void remove_probes(struct translator *translator) {
    VECTOR_EACH(redirection, &translator->redirections) {
        memcpy(translator->cache + redirection->body, redirection->displaced, JUMP_BYTES);
    }
    translator->redirections.count = 0;
    reset_area(translator, AREA_PROBED);
}

/* If there is no room for them all, the cache is emptied, and each is placed as its block is added again. */
static void place_probes(struct translator *translator) {
    VECTOR_EACH(probe, &translator->probes) {
        for (uint64_t back = 0; back < BLOCK_MAX_BYTES; back++) {
            const struct block_entry *entry = NULL;
            while ((entry = block_table_next_at(&translator->blocks, probe->pc - back, entry)) != NULL) {
                if (is_nearly_full(translator, AREA_PROBED)) {
                    empty_cache(translator, translator->blocks.index);
                    return;
                }
                if (back < entry->length) {
                    redirect(translator, *entry);
                }
            }
        }
    }
}

void translator_set_probes(struct translator *translator, const struct probe *probes, size_t count) {
    bool is_same = count == translator->probes.count;
    for (size_t index = 0; is_same && index < count; index++) {
        is_same = probes[index].pc == translator->probes.items[index].pc &&
                  probes[index].kind == translator->probes.items[index].kind;
    }
    if (is_same) {
        return;
    }
    remove_probes(translator);
    translator->probes.count = 0;
    for (size_t index = 0; index < count; index++) {
        VECTOR_PUSH(&translator->probes, probes[index]);
    }
    place_probes(translator);
}

/* Adds the block at `pc`, which is not there yet. */
static struct block_result add_block(struct translator *translator, struct block_request *request,
                                     uint64_t pc, bool has_header) {
    struct emitter *hot = &request->area->hot;
    struct block_entry entry = {.pc = pc, .key = key_of(request), .header = has_header ? hot->offset : 0};
    uint32_t start = hot->offset;
    if (has_header) {
        block_emit_header(request, pc);
    }
    entry.body = hot->offset;
    struct block_result result = translate_one(translator, request, pc);
    if (result.end == BLOCK_MISSING) {
        hot->offset = start;
        return result;
    }
    entry.length = (uint32_t)(result.end_pc - pc);
    const struct block_entry *added = block_table_add(&translator->blocks, &entry);
    if (has_header) {
        block_table_publish(&translator->blocks, added);
    }
    if (has_probe_within(translator, pc, entry.length)) {
        redirect(translator, entry);
    }
    return result;
}

static void add_blocks(struct translator *translator, struct block_request *request, uint64_t pc,
                       bool is_branch_target) {
    emit_align(&request->area->hot, 16);
    struct block_result result = add_block(translator, request, pc, is_branch_target);
    for (unsigned count = 1; result.end == BLOCK_FALLS_THROUGH || result.end == BLOCK_CALLS; count++) {
        struct block_result next = {BLOCK_MISSING, 0};
        if (count < BLOCKS_AHEAD && find_body(translator, request, result.end_pc) == 0) {
            next = add_block(translator, request, result.end_pc, result.end == BLOCK_CALLS);
        }
        if (next.end == BLOCK_MISSING && result.end == BLOCK_FALLS_THROUGH) {
            block_emit_goto(request, result.end_pc);
        }
        result = next;
    }
}

static uint64_t enter(struct translator *translator, struct code_region region, uint64_t pc,
                      bool is_branch_target) {
    struct block_request request = request_for(translator, AREA_MAIN, region);
    if (find_body(translator, &request, pc) == 0) {
        add_blocks(translator, &request, pc, is_branch_target);
    }
    struct block_entry *entry = block_table_find(&translator->blocks, pc, key_of(&request));
    if (entry == NULL) {
        return 0;
    }
    if (is_branch_target && entry->header == 0) {
        entry->header = request.area->hot.offset;
        block_emit_header(&request, pc);
        emit_jump(&request.area->hot, cache_address(entry->body));
        block_table_publish(&translator->blocks, entry);
    }
    return cache_address(entry->body);
}

uint64_t translator_enter(struct translator *translator, uint64_t pc, bool is_branch_target) {
    return enter(translator, region_at(translator, pc), pc, is_branch_target);
}

uint64_t translator_link(struct translator *translator, const struct exit_note *note) {
    /* Volatile code stays linked to volatile code, even if the target has become stable in this process. */
    struct code_region region = region_at(translator, note->pc);
    uint64_t body = enter(translator, note->detail == LINK_IS_VOLATILE ? (struct code_region){0} : region,
                          note->pc, false);
    if (body != 0) {
        emit_retarget(translator->cache, note->host, body);
    }
    return body;
}

/* Branches keep going to the first translation, which is made to jump to the newest. Returns false if the
 * code has gone. */
static bool replace(struct translator *translator, struct block_entry *entry) {
    const uint32_t id = entry->key / WATCH_MODE_COUNT;
    struct block_request request =
        request_for(translator, AREA_MAIN,
                    id == VOLATILE_REGION ? (struct code_region){0} : translator->regions.items[id]);
    request.mode = entry->key % WATCH_MODE_COUNT;
    uint32_t start = request.area->hot.offset;
    struct block_result result = translate_one(translator, &request, entry->pc);
    if (result.end == BLOCK_FALLS_THROUGH) {
        block_emit_goto(&request, result.end_pc);
    }
    if (result.end != BLOCK_MISSING) {
        entry->length = (uint32_t)(result.end_pc - entry->pc);
        overwrite_with_jump(translator, entry->body, start);
    }
    return result.end != BLOCK_MISSING;
}

uint64_t translator_refresh(struct translator *translator, uint64_t pc) {
    remove_probes(translator);
    struct block_entry *entry =
        block_table_find(&translator->blocks, pc, region_key(VOLATILE_REGION, translator->mode));
    const bool has_code = entry == NULL || replace(translator, entry);
    place_probes(translator);
    return has_code ? translator_enter(translator, pc, false) : 0;
}

void translator_renew(struct translator *translator, uint64_t pc) {
    const uint32_t region = region_at(translator, pc).id;
    remove_probes(translator);
    for (uint64_t back = 0; back < BLOCK_MAX_BYTES; back++) {
        struct block_entry *entry = NULL;
        while ((entry = block_table_next_at(&translator->blocks, pc - back, entry)) != NULL) {
            if (back < entry->length && entry->key / WATCH_MODE_COUNT == region) {
                replace(translator, entry);
            }
        }
    }
    place_probes(translator);
}

uint64_t translator_enter_limited(struct translator *translator, uint64_t pc, unsigned limit) {
    reset_area(translator, AREA_LIMITED);
    struct block_request request = request_for(translator, AREA_LIMITED, region_at(translator, pc));
    request.limit = limit;
    uint64_t start = cache_address(request.area->hot.offset);
    return block_translate(&request, pc).end == BLOCK_MISSING ? 0 : start;
}

const struct fault_site *translator_locate_fault(const struct translator *translator, uint64_t address) {
    uint64_t offset = address - CODE_CACHE_START;
    enum area_name name = AREA_MAIN;
    while (name + 1 < AREA_COUNT && offset >= area_starts[2 * name + 2]) {
        name++;
    }
    const struct code_area *area = &translator->areas[name];
    size_t low = 0;
    size_t high = area->sites.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (area->sites.items[middle].host <= offset) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low == 0 || offset >= area->hot.offset ? NULL : &area->sites.items[low - 1];
}
