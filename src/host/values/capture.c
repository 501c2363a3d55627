#include "host/values/capture.h"

#include "core/base/agent_opcodes.h"
#include "host/values/binding_state.h"
#include "host/values/print.h"

/* A jump's operand has sixteen bits. */
#define MOST_CODE_BYTES (32 * KIB)
#define MOST_VISITS 4096
/* No operation has this code, so an expression that reaches it fails. */
#define OP_FAIL 0

struct compiler {
    struct arena arena;
    struct byte_buffer *code;
    size_t first;   /* where this plan begins in the code */
    size_t start;   /* and the current expression, after its length */
    bool is_traced; /* what is loaded is collected too */
    bool needs_vectors;
    unsigned visits;
};

static void emit(struct compiler *compiler, uint8_t opcode, uint64_t operand, unsigned operand_bytes) {
    VECTOR_PUSH(compiler->code, opcode);
    while (operand_bytes-- > 0) {
        VECTOR_PUSH(compiler->code, (uint8_t)(operand >> operand_bytes * 8));
    }
}

static void emit_plain(struct compiler *compiler, uint8_t opcode) {
    emit(compiler, opcode, 0, 0);
}

static void emit_constant(struct compiler *compiler, uint64_t value) {
    unsigned power = value <= UINT8_MAX ? 0 : value <= UINT16_MAX ? 1 : value <= UINT32_MAX ? 2 : 3;
    emit(compiler, (uint8_t)(OP_CONSTANT_8 + power), value, 1U << power);
}

static void emit_fit(struct compiler *compiler, struct format format) {
    if (format.bytes < sizeof(uint64_t)) {
        emit(compiler, format.kind == NUMBER_SIGNED ? OP_SIGN_EXTEND : OP_ZERO_EXTEND, format.bytes * 8UL, 1);
    }
}

static void emit_register(struct compiler *compiler, unsigned index) {
    static const uint8_t first_eight[] = AGENT_FIRST_EIGHT_REGISTERS;
    unsigned number = index == FS_BASE ? AGENT_FS_BASE : index == GS_BASE ? AGENT_GS_BASE : index;
    for (unsigned other = 0; other < COUNT_OF(first_eight); other++) {
        number = first_eight[other] == index ? other : number;
    }
    emit(compiler, OP_REGISTER, number, 2);
}

/* A load of an odd size is made of bytes, so that it reads nothing more. */
static void emit_load(struct compiler *compiler, struct format format) {
    if (compiler->is_traced) {
        emit(compiler, OP_TRACE_QUICK, format.bytes, 1);
    }
    if ((format.bytes & (format.bytes - 1)) == 0) {
        emit_plain(compiler, (uint8_t)(OP_LOAD_8 + __builtin_ctz(format.bytes)));
    } else {
        emit_constant(compiler, 0);
        for (unsigned index = 0; index < format.bytes; index++) {
            emit(compiler, OP_PICK, 1, 1);
            emit_constant(compiler, index);
            emit_plain(compiler, OP_ADD);
            emit_plain(compiler, OP_LOAD_8);
            emit_constant(compiler, index * 8UL);
            emit_plain(compiler, OP_SHIFT_LEFT);
            emit_plain(compiler, OP_OR);
        }
        emit_plain(compiler, OP_SWAP);
        emit_plain(compiler, OP_POP);
    }
    if (format.kind == NUMBER_SIGNED) {
        emit_fit(compiler, format);
    }
}

static void emit_operation(struct compiler *compiler, const struct term *term) {
    /* For unsigned operands, and for signed ones. */
    static const uint8_t opcodes[][2] = {
        [OPERATION_ADD] = {OP_ADD, OP_ADD},
        [OPERATION_SUBTRACT] = {OP_SUBTRACT, OP_SUBTRACT},
        [OPERATION_MULTIPLY] = {OP_MULTIPLY, OP_MULTIPLY},
        [OPERATION_DIVIDE] = {OP_DIVIDE_UNSIGNED, OP_DIVIDE_SIGNED},
        [OPERATION_REMAINDER] = {OP_REMAINDER_UNSIGNED, OP_REMAINDER_SIGNED},
        [OPERATION_SHIFT_LEFT] = {OP_SHIFT_LEFT, OP_SHIFT_LEFT},
        [OPERATION_SHIFT_RIGHT] = {OP_SHIFT_RIGHT_UNSIGNED, OP_SHIFT_RIGHT_SIGNED},
        [OPERATION_AND] = {OP_AND, OP_AND},
        [OPERATION_OR] = {OP_OR, OP_OR},
        [OPERATION_XOR] = {OP_XOR, OP_XOR},
        [OPERATION_EQUAL] = {OP_EQUAL, OP_EQUAL},
        [OPERATION_LESS] = {OP_LESS_UNSIGNED, OP_LESS_SIGNED},
        [OPERATION_LESS_OR_EQUAL] = {OP_LESS_UNSIGNED, OP_LESS_SIGNED},
    };
    enum operation operation = (enum operation)term->number;
    if (operation == OPERATION_LESS_OR_EQUAL) {
        emit_plain(compiler, OP_SWAP);
    }
    emit_plain(compiler, opcodes[operation][term->operands[0]->format.kind == NUMBER_SIGNED]);
    if (operation == OPERATION_LESS_OR_EQUAL) {
        emit_plain(compiler, OP_LOGICAL_NOT);
    } else if (operation < OPERATION_EQUAL) {
        emit_fit(compiler, term->format);
    }
}

/* Returns what `land` needs to finish it. */
static size_t emit_jump(struct compiler *compiler, uint8_t opcode) {
    emit(compiler, opcode, 0, 2);
    return compiler->code->count;
}

static void land(struct compiler *compiler, size_t jump) {
    size_t target = compiler->code->count - compiler->start;
    compiler->code->items[jump - 2] = (uint8_t)(target >> 8);
    compiler->code->items[jump - 1] = (uint8_t)target;
}

static bool emit_term(struct compiler *compiler, const struct term *term, unsigned depth);

static bool emit_choice(struct compiler *compiler, const struct term *term, unsigned depth) {
    if (!emit_term(compiler, term->operands[0], depth)) {
        return false;
    }
    size_t to_second = emit_jump(compiler, OP_IF_GOTO);
    if (!emit_term(compiler, term->operands[2], depth)) {
        return false;
    }
    size_t to_end = emit_jump(compiler, OP_GOTO);
    land(compiler, to_second);
    bool is_compiled = emit_term(compiler, term->operands[1], depth);
    land(compiler, to_end);
    return is_compiled;
}

/* Leaves an integer of up to 64 bits on top of `depth` others. */
static bool emit_term(struct compiler *compiler, const struct term *term, unsigned depth) {
    enum { LOAD_DEPTH = 4 };
    if (term->format.kind == NUMBER_FLOAT || term->format.bytes > sizeof(uint64_t) ||
        depth + LOAD_DEPTH > AGENT_STACK_DEPTH) {
        return false;
    }
    switch (term->kind) {
    case TERM_CONSTANT:
        emit_constant(compiler, (uint64_t)term->number);
        return true;
    case TERM_PROBLEM:
    case TERM_POINTER:
    case TERM_ENTRY_VALUE:
        emit_plain(compiler, OP_FAIL);
        return true;
    case TERM_REGISTER:
        emit_register(compiler, (unsigned)term->number);
        return true;
    case TERM_CFA:
        return emit_term(compiler, term->operands[0], depth);
    case TERM_CHOICE:
        return emit_choice(compiler, term, depth);
    case TERM_LOAD:
    case TERM_REINTERPRET:
    case TERM_OPERATION:
        break;
    default:
        return false;
    }
    if (!emit_term(compiler, term->operands[0], depth) ||
        (term->operands[1] != NULL && !emit_term(compiler, term->operands[1], depth + 1))) {
        return false;
    }
    if (term->kind == TERM_LOAD) {
        emit_load(compiler, term->format);
    } else if (term->kind == TERM_REINTERPRET) {
        emit_fit(compiler, term->format);
    } else {
        emit_operation(compiler, term);
    }
    return true;
}

static void end_expression(struct compiler *compiler, uint8_t opcode) {
    emit_plain(compiler, opcode);
    const uint32_t length = (uint32_t)(compiler->code->count - compiler->start);
    memcpy(compiler->code->items + compiler->start - sizeof length, &length, sizeof length);
}

/* One expression: a term, and for a trace operation its size. If it cannot be compiled, nothing is left. */
static bool emit_expression(struct compiler *compiler, const struct term *term, const struct term *size,
                            uint8_t opcode) {
    uint32_t length = 0;
    byte_buffer_append(compiler->code, &length, sizeof length);
    compiler->start = compiler->code->count;
    if (!emit_term(compiler, term, 0) || (size != NULL && !emit_term(compiler, size, 1)) ||
        compiler->code->count - compiler->first > MOST_CODE_BYTES) {
        compiler->code->count = compiler->start - sizeof length;
        return false;
    }
    end_expression(compiler, opcode);
    return true;
}

static bool collect_memory(struct compiler *compiler, const struct term *address, uint64_t size,
                           uint8_t opcode) {
    return emit_expression(compiler, address, term_word(&compiler->arena, size), opcode);
}

static bool collect_term(struct compiler *compiler, const struct term *term);

static bool collect_pieces(struct compiler *compiler, const struct pieces *pieces) {
    VECTOR_EACH(piece, pieces) {
        if (!collect_term(compiler, piece->term)) {
            return false;
        }
    }
    return true;
}

/* Whatever evaluating it may read. Both ways of a choice are collected, so that its test need not compile. */
static bool collect_term(struct compiler *compiler, const struct term *term) {
    switch (term->kind) {
    case TERM_LOAD:
        return collect_memory(compiler, term->operands[0], term->format.bytes, OP_TRACE);
    case TERM_VECTOR:
        compiler->needs_vectors = true;
        return term->number >= XSTATE_XMM_REGISTERS;
    case TERM_THREAD_BLOCK:
    case TERM_SAME_TEXT:
        return false;
    case TERM_GATHER:
        return collect_term(compiler, term->operands[0]) && collect_pieces(compiler, term->detail);
    case TERM_CHOICE:
        if (emit_expression(compiler, term, NULL, OP_END)) {
            return true;
        }
        break;
    default:
        break;
    }
    for (size_t index = 0; index < COUNT_OF(term->operands) && term->operands[index] != NULL; index++) {
        if (!collect_term(compiler, term->operands[index])) {
            return false;
        }
    }
    return true;
}

/* How far printing has gone when it comes to some object. */
struct nesting {
    unsigned depth;
    unsigned slices;
    bool is_collected; /* the object's own bytes are */
};

static bool collect_object(struct compiler *compiler, const struct type *type, struct storage storage,
                           struct nesting nesting);

/* Whether printing it reads more than its own bytes. When in doubt it does. */
static bool leads_elsewhere(const struct type *type, unsigned *visits) {
    type = type->real;
    if (type->is_slice || (*visits)++ >= MOST_VISITS) {
        return true;
    }
    if (type->kind == TYPE_POINTER) {
        return type_is_text(type->target);
    }
    if (type->kind == TYPE_ARRAY) {
        return type->size == 0 || leads_elsewhere(type->target, visits);
    }
    for (size_t index = 0; type->kind == TYPE_STRUCTURE && index < type->members.count; index++) {
        if (type->members.items[index].is_virtual ||
            leads_elsewhere(type->members.items[index].type, visits)) {
            return true;
        }
    }
    return false;
}

static bool is_self_contained(const struct type *type) {
    unsigned visits = 0;
    return !leads_elsewhere(type, &visits);
}

static bool collect_string(struct compiler *compiler, const struct type *character,
                           const struct term *address) {
    uint64_t width = character->real->size;
    return !type_is_text(character) || collect_memory(compiler, address, (SPELL_MOST_ELEMENTS + 1) * width,
                                                      width == 1 ? OP_TRACE_STRING : OP_TRACE);
}

static bool collect_sequence(struct compiler *compiler, const struct type *element, struct storage storage,
                             const struct term *length, uint64_t most, struct nesting nesting) {
    struct arena *arena = &compiler->arena;
    uint64_t each = element->real->size;
    const struct term *count = term_choose(arena, term_operate_with(arena, OPERATION_LESS, length, most),
                                           length, term_word(arena, most));
    if (!nesting.is_collected && each <= PRINT_WINDOW_BYTES) {
        if (!emit_expression(compiler, storage.address,
                             term_operate_with(arena, OPERATION_MULTIPLY, count, each), OP_TRACE)) {
            return false;
        }
        nesting.is_collected = true;
    }
    if (nesting.is_collected && is_self_contained(element)) {
        return true;
    }
    for (uint64_t index = 0; count->kind == TERM_CONSTANT && index < count->number; index++) {
        if (!collect_object(compiler, element, storage_advance(arena, storage, index * each), nesting)) {
            return false;
        }
    }
    return count->kind == TERM_CONSTANT;
}

static bool collect_array(struct compiler *compiler, const struct type *type, struct storage storage,
                          struct nesting nesting) {
    bool may_be_empty =
        type->length == NULL || type->length->kind != TERM_CONSTANT || type->length->number == 0;
    if (may_be_empty && storage.pieces == NULL && !collect_string(compiler, type->target, storage.address)) {
        return false;
    }
    return type->length == NULL || (collect_term(compiler, type->length) &&
                                    collect_sequence(compiler, type->target, storage, type->length,
                                                     print_most_elements(type->target), nesting));
}

static bool collect_structure(struct compiler *compiler, const struct type *type, struct storage storage,
                              struct nesting nesting) {
    struct arena *arena = &compiler->arena;
    if (type->is_slice && nesting.slices < TYPE_MOST_SLICES) {
        const struct type *element = type->members.items[0].type->real->target;
        const struct term *length = storage_load(arena, storage_advance(arena, storage, 8), FORMAT_WORD);
        return collect_sequence(
            compiler, element, (struct storage){storage_load(arena, storage, FORMAT_WORD), NULL}, length,
            print_most_of_slice(element), (struct nesting){nesting.depth, nesting.slices + 1, false});
    }
    if (type->has_variants) {
        nesting.depth--; /* a variant's fields are printed as the enum's own */
    }
    VECTOR_EACH(member, &type->members) {
        if (member->is_virtual || (type->has_variants && !nesting.is_collected) ||
            !collect_object(compiler, member->type, storage_advance(arena, storage, member->offset),
                            nesting)) {
            return false;
        }
    }
    return true;
}

static bool collect_object(struct compiler *compiler, const struct type *type, struct storage storage,
                           struct nesting nesting) {
    type = type->real;
    if (compiler->visits++ >= MOST_VISITS) {
        return false;
    }
    if (!nesting.is_collected && type->size > 0 && type->size <= PRINT_WINDOW_BYTES) {
        if (!collect_memory(compiler, storage.address, type->size, OP_TRACE)) {
            return false;
        }
        nesting.is_collected = true;
    }
    if (nesting.is_collected && is_self_contained(type)) {
        return true;
    }
    if (type_has_format(type)) {
        return type->kind != TYPE_POINTER ||
               collect_string(compiler, type->target, storage_load(&compiler->arena, storage, type->format));
    }
    if (nesting.depth++ >= TYPE_MOST_DEPTH) {
        return collect_term(compiler, storage.address);
    }
    if (type->kind == TYPE_ARRAY) {
        return collect_array(compiler, type, storage, nesting);
    }
    return (nesting.is_collected || collect_term(compiler, storage.address)) &&
           (type->kind != TYPE_STRUCTURE || collect_structure(compiler, type, storage, nesting));
}

static bool collect_binding(struct compiler *compiler, const struct binding *binding) {
    const struct type *type = binding->value.type->real;
    struct storage storage = binding->value.storage;
    /* What follows a pointer collects the way to it. */
    if (type->kind == TYPE_REFERENCE) {
        return collect_object(compiler, type->target, (struct storage){binding->contents, NULL},
                              (struct nesting){0});
    }
    if (type->kind == TYPE_POINTER && type_is_text(type->target)) {
        return collect_string(compiler, type->target, binding->contents);
    }
    if (binding->contents != NULL) {
        return collect_term(compiler, binding->contents);
    }
    if (storage.pieces != NULL &&
        !(collect_term(compiler, storage.address) && collect_pieces(compiler, storage.pieces))) {
        return false;
    }
    return collect_object(compiler, type, storage, (struct nesting){.is_collected = storage.pieces != NULL});
}

bool capture_plan(const struct binding *binding, struct byte_buffer *code, bool *needs_vectors) {
    struct compiler compiler = {.code = code, .first = code->count, .is_traced = true};
    bool is_compiled = collect_binding(&compiler, binding);
    arena_free(&compiler.arena);
    code->count = is_compiled ? code->count : compiler.first;
    *needs_vectors |= is_compiled && compiler.needs_vectors;
    return is_compiled;
}

bool capture_condition(const struct binding *binding, struct byte_buffer *code) {
    struct compiler compiler = {.code = code, .first = code->count};
    return binding->truth != NULL && emit_expression(&compiler, binding->truth, NULL, OP_END);
}

void capture_register_equals(enum register_index index, uint64_t value, struct byte_buffer *code) {
    struct compiler compiler = {.code = code};
    uint32_t length = 0;
    byte_buffer_append(code, &length, sizeof length);
    compiler.start = code->count;
    emit_register(&compiler, index);
    emit_constant(&compiler, value);
    emit_plain(&compiler, OP_EQUAL);
    end_expression(&compiler, OP_END);
}
