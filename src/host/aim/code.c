#include "host/aim/code.h"

#include "core/base/random.h"
#include "host/aim/interpreters.h"
#include "host/replay/engine/memory.h"
#include "host/symbols/lookup.h"
#include "host/translate/decode.h"

#define LOCK_PREFIX 0xf0

struct group_notes {
    enum code_owner owner;
    struct placed_module placed;
};

/* A lock for reading keeps no writer's mistakes from other readers, so it counts as no lock. */
static const struct {
    const char *name;
    enum code_role role;
} hooked_functions[] = {
    {"pthread_mutex_lock", ROLE_LOCK},
    {"pthread_mutex_trylock", ROLE_LOCK},
    {"pthread_mutex_timedlock", ROLE_LOCK},
    {"pthread_mutex_clocklock", ROLE_LOCK},
    {"pthread_rwlock_wrlock", ROLE_LOCK},
    {"pthread_spin_lock", ROLE_LOCK},
    {"pthread_mutex_unlock", ROLE_UNLOCK},
    {"pthread_rwlock_unlock", ROLE_UNLOCK},
    {"pthread_spin_unlock", ROLE_UNLOCK},
    {"pthread_rwlock_rdlock", ROLE_SYNCHRONISE},
    {"pthread_mutex_init", ROLE_SYNCHRONISE},
    {"pthread_mutex_destroy", ROLE_SYNCHRONISE},
    {"pthread_cond_wait", ROLE_SYNCHRONISE},
    {"pthread_cond_timedwait", ROLE_SYNCHRONISE},
    {"pthread_cond_clockwait", ROLE_SYNCHRONISE},
    {"pthread_cond_signal", ROLE_SYNCHRONISE},
    {"pthread_cond_broadcast", ROLE_SYNCHRONISE},
    {"pthread_cond_destroy", ROLE_SYNCHRONISE},
    {"pthread_barrier_wait", ROLE_SYNCHRONISE},
    {"pthread_once", ROLE_SYNCHRONISE},
    {"sem_wait", ROLE_SYNCHRONISE},
    {"sem_trywait", ROLE_SYNCHRONISE},
    {"sem_timedwait", ROLE_SYNCHRONISE},
    {"sem_post", ROLE_SYNCHRONISE},
    {"pthread_join", ROLE_JOIN},
    {"free", ROLE_FREE},
};

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static enum code_owner owner_by_name(const char *path) {
    static const char *const runtimes[] = {"libc.so", "libc-2.",  "libpthread", "libm.so",  "libstdc++",
                                           "libc++",  "libgcc_s", "libgomp",    "libomp",   "libatomic",
                                           "libstd-", "libasan",  "libubsan",   "ld-musl-", "[vdso]"};
    const char *slash = strrchr(path, '/');
    const char *name = slash == NULL ? path : slash + 1;
    for (size_t index = 0; index < COUNT_OF(runtimes); index++) {
        if (begins_with(name, runtimes[index])) {
            return OWNER_RUNTIME;
        }
    }
    return begins_with(name, "ld-linux") || begins_with(name, "ld-2.") ? OWNER_NONE : OWNER_PROGRAM;
}

enum code_owner code_owner_of(const struct code_group *group) {
    return ((const struct group_notes *)group->data)->owner;
}

/* Each of these is a load, some arithmetic and a store to one place, unless it has `lock`. */
static bool is_splittable(const ZydisDecodedInstruction *decoded) {
    static const ZydisMnemonic updates[] = {
        ZYDIS_MNEMONIC_ADD, ZYDIS_MNEMONIC_SUB, ZYDIS_MNEMONIC_INC,  ZYDIS_MNEMONIC_DEC,
        ZYDIS_MNEMONIC_AND, ZYDIS_MNEMONIC_OR,  ZYDIS_MNEMONIC_XOR,  ZYDIS_MNEMONIC_NEG,
        ZYDIS_MNEMONIC_NOT, ZYDIS_MNEMONIC_ADC, ZYDIS_MNEMONIC_SBB,  ZYDIS_MNEMONIC_SHL,
        ZYDIS_MNEMONIC_SHR, ZYDIS_MNEMONIC_SAR, ZYDIS_MNEMONIC_XADD, ZYDIS_MNEMONIC_CMPXCHG};
    bool is_listed = false;
    for (size_t index = 0; index < COUNT_OF(updates); index++) {
        is_listed |= decoded->mnemonic == updates[index];
    }
    return is_listed && decoded->address_width == 64 &&
           !(decoded->attributes &
             (ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_SEGMENT_FS | ZYDIS_ATTRIB_HAS_SEGMENT_GS));
}

static uint8_t register_in_plan(uint8_t number) {
    return number == NO_REGISTER ? REGISTER_COUNT : number;
}

static struct aim_operand split_operand(const struct instruction *instruction) {
    struct operands operands;
    if (!is_splittable(&instruction->decoded)) {
        return (struct aim_operand){0};
    }
    decode_operands(instruction, &operands);
    if (operands.items[0].type != ZYDIS_OPERAND_TYPE_MEMORY) {
        return (struct aim_operand){0};
    }
    const uint8_t size = (uint8_t)(operands.items[0].size / 8);
    if (instruction->is_rip_relative) {
        return (struct aim_operand){(int64_t)(instruction->target - instruction->pc), RIP, REGISTER_COUNT, 1,
                                    size};
    }
    const struct memory_operand memory = decode_memory(instruction, &operands.items[0]);
    return (struct aim_operand){memory.displacement, register_in_plan(memory.base),
                                register_in_plan(memory.index), memory.scale, size};
}

/* Returns the instruction's bytes, or NULL. */
static const uint8_t *decode_at(struct studied_code *code, const struct code_group *group, uint64_t pc,
                                struct instruction *instruction) {
    const struct trace_file *file = trace_load_file(code->trace, group->mapping.id);
    const uint64_t offset = group->mapping.offset + (pc - group->mapping.start);
    const bool is_decoded =
        file != NULL && offset > 1 && offset < file->record->size &&
        decode_instruction(pc, file->contents + offset, file->record->size - offset, instruction) &&
        instruction->class != CLASS_UNDEFINED && instruction->class != CLASS_EXIT;
    return is_decoded ? file->contents + offset : NULL;
}

/* A step does only one round of a `rep`. Code may jump by one byte past a `lock`, which no breakpoint can
 * follow. */
static struct candidate *candidate_at(struct studied_code *code, const struct code_group *group,
                                      uint64_t pc) {
    const struct group_notes *notes = group->data;
    const uint64_t offset = group->mapping.offset + (pc - group->mapping.start);
    const uint64_t key = random_sequence(group->file.low, offset);
    struct candidate *candidate = table_find_number(&code->candidates, key);
    if (candidate != NULL) {
        return candidate;
    }
    struct instruction instruction;
    const uint8_t *bytes = decode_at(code, group, pc, &instruction);
    if (bytes == NULL || decode_repetition(&instruction) != 0 ||
        (bytes[-2] == 1 && bytes[-1] == LOCK_PREFIX)) {
        return NULL;
    }
    candidate = pool_allocate(&code->pool, sizeof *candidate);
    *candidate = (struct candidate){.key = key,
                                    .spot = {group->file, offset, .operand = split_operand(&instruction)},
                                    .module = notes->placed.module,
                                    .module_offset = pc - notes->placed.bias};
    table_put_numbered(&code->candidates, candidate);
    return candidate;
}

/* A site's `data` is itself once it is known to have no candidate. */
struct candidate *code_candidate(struct studied_code *code, struct site *site) {
    if (site->data == NULL) {
        uint64_t pc = site->code.pc;
        struct instruction instruction;
        for (unsigned done = 1; site->code.kind != SITE_ACCESS && done < site->code.instructions && pc != 0;
             done++) {
            pc = decode_at(code, site->group, pc, &instruction) == NULL ? 0 : pc + instruction.length;
        }
        site->data = pc == 0 ? NULL : candidate_at(code, site->group, pc);
        site->data = site->data == NULL ? site : site->data;
    }
    return site->data == site ? NULL : site->data;
}

/* Several names may stand for one function. */
static void hook(struct studied_code *code, struct hooks *hooks, struct code_group *group, uint64_t pc,
                 struct code_hook meaning) {
    bool is_free = pc >= group->mapping.start && pc < group->mapping.end;
    VECTOR_EACH(place, &group->hooks) {
        is_free &= place->pc != pc;
    }
    uint32_t id;
    if (is_free) {
        meaning.group = group;
        hooks_add(hooks, group, pc,
                  memcpy(pool_allocate(&code->pool, sizeof meaning), &meaning, sizeof meaning), &id);
    }
}

static void hook_asked_lines(struct studied_code *code, struct hooks *hooks, struct code_group *group) {
    const struct placed_module placed = ((const struct group_notes *)group->data)->placed;
    for (size_t index = 0; index < code->asked->count; index++) {
        struct code_points points = {0};
        lookup_line(placed.module, code->asked->items[index].file, code->asked->items[index].line, &points);
        VECTOR_EACH(point, &points) {
            const uint64_t pc = placed.bias + point->offset;
            struct candidate *candidate =
                pc >= group->mapping.start && pc < group->mapping.end ? candidate_at(code, group, pc) : NULL;
            if (candidate != NULL) {
                code->lesson->is_found[index] = true;
                candidate->spot.traits |= SPOT_IS_ASKED;
                hook(code, hooks, group, pc, (struct code_hook){ROLE_ASKED_LINE, .candidate = candidate});
            }
        }
        free(points.items);
    }
}

void code_meet(struct studied_code *code, struct hooks *hooks, struct code_group *group) {
    struct group_notes *notes = group->data = pool_allocate(&code->pool, sizeof *notes);
    if (mapping_is_stable_code(&group->mapping)) {
        notes->placed = modules_place(code->modules, &group->mapping);
    }
    if (notes->placed.module == NULL) {
        return;
    }
    notes->owner = interpreters_meet(code->lesson, hooks, group, notes->placed)
                       ? OWNER_NONE
                       : owner_by_name(module_path(notes->placed.module));
    for (size_t index = 0; notes->owner != OWNER_NONE && index < COUNT_OF(hooked_functions); index++) {
        struct symbol symbol;
        if (places_find_symbol(notes->placed.module, hooked_functions[index].name, &symbol)) {
            hook(code, hooks, group, notes->placed.bias + symbol.offset,
                 (struct code_hook){.role = hooked_functions[index].role});
        }
    }
    if (notes->owner == OWNER_PROGRAM && !module_is_of_system(notes->placed.module)) {
        hook_asked_lines(code, hooks, group);
    }
}

static bool is_on_line(const struct place *place, const struct source_line *asked) {
    if (place->file == NULL) {
        return false;
    }
    const size_t length = strlen(place->file);
    const size_t tail = strlen(asked->file);
    return place->line == asked->line && length >= tail &&
           strcmp(place->file + length - tail, asked->file) == 0;
}

static void mark_if_asked(void *context, void *item) {
    const struct asked_lines *asked = context;
    struct candidate *candidate = item;
    for (size_t index = 0; index < asked->count && (candidate->spot.traits & (SPOT_CONFLICTS | SPOT_LOCKS));
         index++) {
        for (const struct place *place = places_at(candidate->module, candidate->module_offset);
             place != NULL; place = place->outer) {
            candidate->spot.traits |= is_on_line(place, &asked->items[index]) ? SPOT_IS_ASKED : 0;
        }
    }
}

void code_mark_asked(struct studied_code *code) {
    table_each(&code->candidates, mark_if_asked, (void *)code->asked);
}

void code_free(struct studied_code *code) {
    table_free(&code->candidates);
    pool_free(&code->pool);
}
