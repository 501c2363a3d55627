#include "host/values/machine_values.h"

#define VECTOR_BYTES 16
#define VECTOR_COUNT 16
#define MOST_FIELDS 256

/* By register_index: the whole, and then its low 32, 16 and 8 bits. */
static const char *const register_names[REGISTER_COUNT][4] = {
    {"rax", "eax", "ax", "al"},
    {"rcx", "ecx", "cx", "cl"},
    {"rdx", "edx", "dx", "dl"},
    {"rbx", "ebx", "bx", "bl"},
    {"rsp", "esp", NULL, "spl"},
    {"rbp", "ebp", "bp", "bpl"},
    {"rsi", "esi", "si", "sil"},
    {"rdi", "edi", "di", "dil"},
    {"r8", "r8d", "r8w", "r8l"},
    {"r9", "r9d", "r9w", "r9l"},
    {"r10", "r10d", "r10w", "r10l"},
    {"r11", "r11d", "r11w", "r11l"},
    {"r12", "r12d", "r12w", "r12l"},
    {"r13", "r13d", "r13w", "r13l"},
    {"r14", "r14d", "r14w", "r14l"},
    {"r15", "r15d", "r15w", "r15l"},
    {"rip"},
    {NULL, "eflags"},
    {"fs_base"},
    {"gs_base"},
};

static struct type *type_of_register(struct types *types, unsigned index, unsigned part) {
    static const char *const integers[] = {"int64_t", "int32_t", "int16_t", "i8"};
    struct type *nothing = types_builtin(types, "void");
    if (index == RIP) {
        return types_pointer_to(
            types, types_make(types, (struct type){.kind = TYPE_FUNCTION, .target = nothing, .size = 1}));
    }
    return part == 0 && (index == RSP || index == RBP) ? types_pointer_to(types, nothing)
                                                       : types_builtin(types, integers[part]);
}

static struct type *type_of_vector(struct binder *binder) {
    static const struct {
        const char *name;
        const char *element;
    } views[] = {{"v4_float", "float"},   {"v2_double", "double"}, {"v16_int8", "i8"},
                 {"v8_int16", "int16_t"}, {"v4_int32", "int32_t"}, {"v2_int64", "int64_t"},
                 {"uint128", "u128"}};
    struct type type = {.kind = TYPE_STRUCTURE,
                        .name = "vec128",
                        .keyword = "union",
                        .size = VECTOR_BYTES,
                        .is_loaded = true};
    for (size_t index = 0; index < COUNT_OF(views); index++) {
        struct type *view = types_builtin(&binder->types, views[index].element);
        if (view->size < VECTOR_BYTES) {
            view = types_array_of(&binder->types, view, term_word(binder->arena, VECTOR_BYTES / view->size));
        }
        VECTOR_PUSH(&type.members, (struct member){.name = views[index].name, .type = view});
    }
    arena_adopt(binder->arena, type.members.items);
    return types_make(&binder->types, type);
}

static const struct term *vector_register(struct arena *arena, unsigned number) {
    return term_vector(arena, XSTATE_XMM_REGISTERS + number * VECTOR_BYTES);
}

bool machine_register(struct binder *binder, const char *name, struct value *value) {
    struct arena *arena = binder->arena;
    name = strcmp(name, "pc") == 0 ? "rip" : strcmp(name, "sp") == 0 ? "rsp" : name;
    for (unsigned index = 0; index < REGISTER_COUNT; index++) {
        for (unsigned part = 0; part < COUNT_OF(register_names[index]); part++) {
            if (register_names[index][part] != NULL && strcmp(register_names[index][part], name) == 0) {
                *value = (struct value){.type = type_of_register(&binder->types, index, part),
                                        .storage = storage_of_term(arena, term_register(arena, index))};
                return true;
            }
        }
    }
    for (unsigned number = 0; number < VECTOR_COUNT; number++) {
        if (strcmp(name, ARENA_FORMAT(arena, "xmm%u", number)) == 0) {
            *value = (struct value){.type = type_of_vector(binder),
                                    .storage = storage_of_term(arena, vector_register(arena, number))};
            return true;
        }
    }
    return false;
}

/* The ABI's classes of the two eight-byte halves of a small value. Of two in one half, the later wins. */
enum half_class { HALF_EMPTY, HALF_VECTOR_UPPER, HALF_VECTOR, HALF_INTEGER };

struct classes {
    enum half_class halves[2];
    unsigned fields;
    unsigned long_doubles;
    unsigned visits;
    bool is_in_memory;
    bool is_unknown;
};

static void mark(struct classes *classes, uint64_t offset, uint64_t size, enum half_class class) {
    classes->fields++;
    for (uint64_t half = 0; half < COUNT_OF(classes->halves); half++) {
        if (offset < half * 8 + 8 && offset + size > half * 8 && class > classes->halves[half]) {
            classes->halves[half] = class;
        }
    }
}

static void classify(struct types *types, struct classes *classes, struct type *type, uint64_t offset);

static void classify_structure(struct types *types, struct classes *classes, struct type *type,
                               uint64_t offset) {
    classes->is_in_memory |= type->is_nontrivial;
    VECTOR_EACH(member, &type->members) {
        if (member->bits != 0) {
            mark(classes, offset + member->offset, (member->first_bit + member->bits + 7U) / 8, HALF_INTEGER);
        } else {
            classify(types, classes, member->type, offset + member->offset);
        }
    }
}

static void classify(struct types *types, struct classes *classes, struct type *type, uint64_t offset) {
    type = layout_load(types, type);
    if (type->is_incomplete || type->kind == TYPE_BYTES || classes->visits++ >= MOST_FIELDS) {
        classes->is_unknown = true;
    } else if (type->kind == TYPE_STRUCTURE) {
        classify_structure(types, classes, type, offset);
    } else if (type->is_vector || type->kind == TYPE_QUAD) {
        mark(classes, offset, min_u64(type->size, 8), HALF_VECTOR);
        mark(classes, offset, type->size, HALF_VECTOR_UPPER);
    } else if (type->kind == TYPE_ARRAY || type->kind == TYPE_COMPLEX) {
        uint64_t each = max_u64(type->target->real->size, 1);
        for (uint64_t at = 0; at < min_u64(type->size, VECTOR_BYTES); at += each) {
            classify(types, classes, type->target, offset + at);
        }
    } else if (type_has_format(type)) {
        classes->long_doubles += type->kind == TYPE_FLOAT && type->size == sizeof(long double);
        classes->is_in_memory |= offset % type->format.bytes != 0;
        mark(classes, offset, type->size, type->kind == TYPE_FLOAT ? HALF_VECTOR : HALF_INTEGER);
    }
}

static struct storage storage_of_halves(struct arena *arena, const enum half_class halves[2]) {
    if (halves[0] == HALF_VECTOR && halves[1] == HALF_VECTOR_UPPER) {
        return storage_of_term(arena, vector_register(arena, 0));
    }
    struct pieces pieces = {0};
    unsigned integers = 0;
    unsigned vectors = 0;
    for (unsigned half = 0; half < 2; half++) {
        const struct term *term = term_word(arena, 0);
        if (halves[half] == HALF_INTEGER) {
            term = term_register(arena, integers++ == 0 ? RAX : RDX);
        } else if (halves[half] != HALF_EMPTY) {
            term = vector_register(arena, vectors++);
        }
        VECTOR_PUSH(&pieces, (struct piece){half * 64UL, 64, term});
    }
    return storage_of_pieces(arena, pieces);
}

static struct storage storage_of_result(struct binder *binder, struct type *type) {
    struct arena *arena = binder->arena;
    type = layout_load(&binder->types, type);
    /* Rust has no fixed convention for anything larger than a number. */
    if (binder->language == LANGUAGE_RUST && (!type_has_format(type) || type->size > 8)) {
        return storage_optimised_out(arena);
    }
    struct classes classes = {.is_in_memory = type->size > VECTOR_BYTES && type->kind == TYPE_STRUCTURE};
    if (!classes.is_in_memory) {
        classify(&binder->types, &classes, type, 0);
    }
    if (classes.is_in_memory) {
        return storage_at(arena, term_register(arena, RAX));
    }
    if (classes.is_unknown || type->size > VECTOR_BYTES || (classes.long_doubles > 0 && classes.fields > 1)) {
        return storage_optimised_out(arena);
    }
    return classes.long_doubles > 0 ? storage_of_term(arena, term_vector(arena, XSTATE_X87_REGISTERS))
                                    : storage_of_halves(arena, classes.halves);
}

/* A compiler that sees every call of a function may drop its result. clang says that it has changed the
 * convention, and gcc only renames the function. */
static bool may_have_dropped_result(struct binder *binder) {
    struct symbol symbol;
    return die_number_or(&binder->site.function, DW_AT_calling_convention, 0) == DW_CC_nocall ||
           (places_symbol_at(binder->scope->code.module, die_entry(&binder->site.function), &symbol) &&
            (strstr(symbol.name, ".isra") != NULL || strstr(symbol.name, ".part") != NULL));
}

bool machine_result(struct binder *binder, struct value *value) {
    struct arena *arena = binder->arena;
    if (binder->scope->place != NULL && binder->scope->place->outer != NULL) {
        return false;
    }
    Dwarf_Die unit;
    if (!binder->site.has_function || (dwarf_diecu(&binder->site.function, &unit, NULL, NULL) != NULL &&
                                       dwarf_srclang(&unit) == DW_LANG_Mips_Assembler)) {
        struct type *word =
            types_make(&binder->types, (struct type){.kind = TYPE_BYTES, .name = "unsigned long", .size = 8});
        *value = (struct value){.type = word, .storage = storage_of_term(arena, term_register(arena, RAX))};
        return true;
    }
    struct type *type = types_of(&binder->types, binder->scope->code.module, &binder->site.function);
    *value = (struct value){.type = type,
                            .storage = may_have_dropped_result(binder) ? storage_optimised_out(arena)
                                                                       : storage_of_result(binder, type)};
    return type->real->kind != TYPE_VOID;
}
