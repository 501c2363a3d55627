#include "host/values/locations.h"

#include <stdlib.h>
#include <string.h>

#include "host/values/linking.h"
#include "host/values/term_stack.h"

#define MOST_NESTING 12
/* For one variable, counting both ways of each branch. */
#define MOST_STEPS 4096
#define MOST_PIECE_BYTES (64 * KIB)

enum { DWARF_XMM0 = 17, DWARF_ST0 = 33, DWARF_MM0 = 41, DWARF_FS_BASE = 58 };

/* An expression that is being run. It is copied at a branch. */
struct machine {
    struct site *site;
    struct arena *arena;
    Dwarf_Attribute *attribute;
    const Dwarf_Op *operations;
    size_t count;
    size_t next;
    struct term_stack stack;
};

struct site site_of_scope(struct arena *arena, const struct scope *scope) {
    struct site site = {.arena = arena, .scope = scope, .code = scope->code};
    const struct place *place = scope->place;
    while (place != NULL && place->outer != NULL) {
        place = place->outer;
    }
    Dwarf_Die unit;
    site.has_function = place != NULL && place_die(place, &site.function, &unit);
    return site;
}

struct site site_of_module(const struct site *site, struct placed_module code) {
    return code.module == site->code.module
               ? *site
               : (struct site){.arena = site->arena, .scope = site->scope, .code = code};
}

static bool is_at_entry(struct site *site) {
    return site->has_function && die_entry(&site->function) == site->scope->offset;
}

bool location_format_of_type(Dwarf_Die *type, struct format *format) {
    uint64_t size = die_number_or(type, DW_AT_byte_size, 0);
    uint64_t encoding = die_number_or(type, DW_AT_encoding, 0);
    *format = (struct format){NUMBER_UNSIGNED, (uint8_t)size};
    switch (encoding) {
    case DW_ATE_float:
        format->kind = NUMBER_FLOAT;
        return size == 4 || size == 8 ||
               (size == 16 && (die_is_named(type, "long double") || die_is_named(type, "_Float64x")));
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        format->kind = NUMBER_SIGNED;
        /* fall through */
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_boolean:
    case DW_ATE_UTF:
    case DW_ATE_address:
        return size > 0 && size <= sizeof(number_bits);
    default:
        return false;
    }
}

static const struct term *read_register(struct arena *arena, uint64_t number) {
    static const uint8_t general[] = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8,
                                      R9,  R10, R11, R12, R13, R14, R15, RIP};
    if (number < COUNT_OF(general) || number == DWARF_FS_BASE) {
        return term_register(arena, number == DWARF_FS_BASE ? FS_BASE : general[number]);
    }
    if (number < DWARF_ST0) {
        return term_vector(arena, XSTATE_XMM_REGISTERS + (unsigned)(number - DWARF_XMM0) * 16);
    }
    if (number < DWARF_MM0) {
        return term_vector(arena,
                           XSTATE_X87_REGISTERS + (unsigned)(number - DWARF_ST0) * X87_REGISTER_STRIDE);
    }
    return term_problem(arena, PROBLEM_OPTIMISED_OUT);
}

static bool names_register(const Dwarf_Op *operation, uint64_t *number) {
    *number = operation->atom == DW_OP_regx ? operation->number : (uint64_t)operation->atom - DW_OP_reg0;
    return operation->atom == DW_OP_regx || *number < 32;
}

bool location_is_register(Dwarf_Attribute *attribute, uint64_t *dwarf_register) {
    Dwarf_Op *operations;
    size_t count;
    return attribute != NULL && dwarf_getlocation(attribute, &operations, &count) == 0 && count == 1 &&
           names_register(operations, dwarf_register);
}

static struct storage run_attribute(struct site *site, Dwarf_Attribute *attribute);
static struct storage run_operations(struct site *site, Dwarf_Attribute *attribute,
                                     const Dwarf_Op *operations, size_t count);

/* An expression that is run for a number may leave it as an address, or as a value. */
static const struct term *result_of(struct arena *arena, struct storage storage) {
    if (storage.pieces == NULL) {
        return storage.address;
    }
    return storage.pieces->count == 1 ? storage.pieces->items[0].term
                                      : term_problem(arena, PROBLEM_OPTIMISED_OUT);
}

static const struct term *frame_base(struct site *site) {
    Dwarf_Attribute attribute;
    if (!site->has_function || dwarf_attr_integrate(&site->function, DW_AT_frame_base, &attribute) == NULL) {
        return term_problem(site->arena, PROBLEM_OPTIMISED_OUT);
    }
    return term_reinterpret(site->arena, FORMAT_WORD,
                            result_of(site->arena, run_attribute(site, &attribute)));
}

static const struct term *call_frame_address(struct site *site) {
    const struct term *rule = term_problem(site->arena, PROBLEM_OPTIMISED_OUT);
    Dwarf_Frame *frame = module_frame_at(site->code.module, site->scope->offset);
    Dwarf_Op *operations;
    size_t count;
    if (frame != NULL && dwarf_frame_cfa(frame, &operations, &count) == 0) {
        rule = result_of(site->arena, run_operations(site, NULL, operations, count));
    }
    free(frame);
    return term_make(site->arena, (struct term){.kind = TERM_CFA, .format = FORMAT_WORD, .operands = {rule}});
}

static const struct term *passed_term(struct site *site, struct passed_value passed, struct format format) {
    if (!site->has_function) {
        return term_problem(site->arena, PROBLEM_OPTIMISED_OUT);
    }
    passed.code = site->code;
    passed.function = site->function;
    return term_make(site->arena, (struct term){.kind = TERM_ENTRY_VALUE,
                                                .format = format,
                                                .detail = ARENA_COPY(site->arena, &passed)});
}

static bool format_of_operation(struct machine *machine, Dwarf_Attribute *attribute,
                                const Dwarf_Op *operation, struct format *format) {
    Dwarf_Die type;
    if (dwarf_getlocation_die(attribute, operation, &type) != 0 || !location_format_of_type(&type, format)) {
        machine->stack.problem = PROBLEM_OPTIMISED_OUT;
        return false;
    }
    return true;
}

static void push_entry_value(struct machine *machine, const Dwarf_Op *operation) {
    Dwarf_Attribute inner;
    Dwarf_Op *first;
    size_t count;
    if (dwarf_getlocation_attr(machine->attribute, operation, &inner) != 0 ||
        dwarf_getlocation(&inner, &first, &count) != 0 || count == 0) {
        machine->stack.problem = PROBLEM_DAMAGED;
        return;
    }
    struct passed_value passed = {0};
    struct format format = FORMAT_WORD;
    bool has_type = first->atom == DW_OP_regval_type || first->atom == DW_OP_GNU_regval_type;
    if (count == 1 && has_type && format_of_operation(machine, &inner, first, &format)) {
        passed.dwarf_register = first->number;
    } else if (count == 2 && first->atom >= DW_OP_breg0 && first->atom <= DW_OP_breg31 &&
               first->number == 0 && first[1].atom == DW_OP_deref) {
        passed =
            (struct passed_value){.dwarf_register = (uint64_t)first->atom - DW_OP_breg0, .is_pointee = true};
    } else if (count != 1 || !names_register(first, &passed.dwarf_register)) {
        machine->stack.problem = PROBLEM_OPTIMISED_OUT;
        return;
    }
    const struct term *term = is_at_entry(machine->site)
                                  ? result_of(machine->arena, run_attribute(machine->site, &inner))
                                  : passed_term(machine->site, passed, format);
    stack_push_as(&machine->stack, term_reinterpret(machine->arena, format, term), has_type);
}

static void push_typed(struct machine *machine, const Dwarf_Op *operation) {
    struct arena *arena = machine->arena;
    uint8_t atom = operation->atom;
    bool converts = atom == DW_OP_convert || atom == DW_OP_GNU_convert;
    bool reinterprets = atom == DW_OP_reinterpret || atom == DW_OP_GNU_reinterpret;
    bool has_type = !(converts || reinterprets) || operation->number != 0;
    struct format format = FORMAT_WORD;
    if (has_type && !format_of_operation(machine, machine->attribute, operation, &format)) {
        return;
    }
    const struct term *term = term_problem(arena, PROBLEM_DAMAGED);
    Dwarf_Attribute constant;
    Dwarf_Block block;
    if (converts || reinterprets) {
        term =
            converts ? term_convert(arena, format, stack_pop(&machine->stack)) : stack_pop(&machine->stack);
    } else if (atom == DW_OP_regval_type || atom == DW_OP_GNU_regval_type) {
        term = read_register(arena, operation->number);
    } else if (atom == DW_OP_deref_type || atom == DW_OP_GNU_deref_type) {
        term = storage_load(arena, storage_at(arena, stack_pop(&machine->stack)), format);
    } else if (dwarf_getlocation_attr(machine->attribute, operation, &constant) == 0 &&
               dwarf_formblock(&constant, &block) == 0) {
        struct pieces pieces = {0};
        pieces_add_bytes(arena, &pieces, 0, block.data, block.length);
        term = storage_load(arena, storage_of_pieces(arena, pieces), format);
    }
    stack_push_as(&machine->stack, term_reinterpret(arena, format, term), has_type);
}

static bool is_thread_local(const struct machine *machine, size_t index) {
    return index < machine->count && (machine->operations[index].atom == DW_OP_form_tls_address ||
                                      machine->operations[index].atom == DW_OP_GNU_push_tls_address);
}

static void push_address(struct machine *machine, const Dwarf_Op *operation) {
    Dwarf_Attribute entry;
    Dwarf_Addr address = operation->number;
    if (operation->atom != DW_OP_addr &&
        (dwarf_getlocation_attr(machine->attribute, operation, &entry) != 0 ||
         (dwarf_formaddr(&entry, &address) != 0 && dwarf_formudata(&entry, &address) != 0))) {
        machine->stack.problem = PROBLEM_DAMAGED;
    } else if (is_thread_local(machine, machine->next)) {
        bool is_known = linking_correct_thread_offset(machine->site->code.module, &address);
        stack_push(&machine->stack, is_known ? term_word(machine->arena, address)
                                             : term_problem(machine->arena, PROBLEM_OPTIMISED_OUT));
    } else if (operation->atom == DW_OP_constx || operation->atom == DW_OP_GNU_const_index) {
        stack_push(&machine->stack, term_word(machine->arena, address));
    } else if (address == 0 || address >= UINT64_MAX - 1) { /* the linker discarded it */
        machine->stack.problem = PROBLEM_OPTIMISED_OUT;
    } else {
        stack_push(&machine->stack, term_word(machine->arena, machine->site->code.bias + address));
    }
}

static bool format_of_variable(Dwarf_Die *variable, struct format *format) {
    Dwarf_Die type;
    return die_follow(variable, DW_AT_type, &type) && dwarf_peel_type(&type, &type) == 0 &&
           location_format_of_type(&type, format);
}

static const struct term *load_variable(struct site *site, Dwarf_Die *variable) {
    struct format format;
    if (!format_of_variable(variable, &format)) {
        return term_problem(site->arena, PROBLEM_OPTIMISED_OUT);
    }
    return storage_load(site->arena, location_of_variable(site, variable), format);
}

static void push_from_entry(struct machine *machine, const Dwarf_Op *operation) {
    Dwarf_Die die;
    if (dwarf_getlocation_die(machine->attribute, operation, &die) != 0) {
        machine->stack.problem = PROBLEM_DAMAGED;
    } else if (operation->atom == DW_OP_GNU_parameter_ref) {
        /* gcc gives a type only to what does not fit its usual stack. */
        struct format format;
        bool has_type =
            format_of_variable(&die, &format) && (format.kind == NUMBER_FLOAT || format.bytes > 8);
        struct passed_value passed = {.parameter = die_identity(&die)};
        stack_push_as(&machine->stack, passed_term(machine->site, passed, has_type ? format : FORMAT_WORD),
                      has_type);
    } else {
        stack_push(&machine->stack, load_variable(machine->site, &die));
    }
}

static void push_sum(struct machine *machine, const struct term *base, uint64_t offset) {
    stack_push(&machine->stack, term_operate_with(machine->arena, OPERATION_ADD, base, offset));
}

static void dereference(struct machine *machine, uint64_t size) {
    if (size == 0 || size > sizeof(uint64_t)) {
        machine->stack.problem = PROBLEM_DAMAGED;
        return;
    }
    stack_push(&machine->stack,
               storage_load(machine->arena, storage_at(machine->arena, stack_pop(&machine->stack)),
                            (struct format){NUMBER_UNSIGNED, (uint8_t)size}));
}

/* The operations that leave a number on the stack. */
static void step(struct machine *machine, const Dwarf_Op *operation) {
    struct site *site = machine->site;
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        stack_push(&machine->stack, term_word(site->arena, (uint64_t)operation->atom - DW_OP_lit0));
        break;
    case DW_OP_const1u ... DW_OP_consts:
        stack_push(&machine->stack, term_word(site->arena, operation->number));
        break;
    case DW_OP_addr:
    case DW_OP_addrx:
    case DW_OP_GNU_addr_index:
    case DW_OP_constx:
    case DW_OP_GNU_const_index:
        push_address(machine, operation);
        break;
    case DW_OP_breg0 ... DW_OP_breg31:
        push_sum(machine, read_register(site->arena, (uint64_t)operation->atom - DW_OP_breg0),
                 operation->number);
        break;
    case DW_OP_bregx:
        push_sum(machine, read_register(site->arena, operation->number), operation->number2);
        break;
    case DW_OP_fbreg:
        push_sum(machine, frame_base(site), operation->number);
        break;
    case DW_OP_call_frame_cfa:
        stack_push(&machine->stack, call_frame_address(site));
        break;
    case DW_OP_form_tls_address:
    case DW_OP_GNU_push_tls_address:
        stack_push(&machine->stack, term_operate(site->arena, OPERATION_ADD,
                                                 linking_thread_block(site->arena, site->scope, site->code),
                                                 stack_pop(&machine->stack)));
        break;
    case DW_OP_deref:
    case DW_OP_deref_size:
        dereference(machine, operation->atom == DW_OP_deref ? sizeof(uint64_t) : operation->number);
        break;
    case DW_OP_entry_value:
    case DW_OP_GNU_entry_value:
        push_entry_value(machine, operation);
        break;
    case DW_OP_GNU_parameter_ref:
    case DW_OP_GNU_variable_value:
        push_from_entry(machine, operation);
        break;
    case DW_OP_const_type ... DW_OP_deref_type:
    case DW_OP_convert:
    case DW_OP_reinterpret:
    case DW_OP_GNU_const_type ... DW_OP_GNU_convert:
    case DW_OP_GNU_reinterpret:
        push_typed(machine, operation);
        break;
    default:
        stack_operate(&machine->stack, operation);
    }
}

static void jump(struct machine *machine, const Dwarf_Op *operation) {
    enum { JUMP_BYTES = 3 };
    uint64_t target = operation->offset + JUMP_BYTES + (uint64_t)(int16_t)operation->number;
    machine->next = 0;
    while (machine->next < machine->count && machine->operations[machine->next].offset < target) {
        machine->next++;
    }
}

static struct storage run_piece(struct machine *machine);

static struct storage run_both_ways(struct machine *machine, const Dwarf_Op *branch) {
    struct arena *arena = machine->arena;
    const struct term *is_not_taken = term_is_zero(arena, stack_pop(&machine->stack));
    if (machine->site->depth >= MOST_NESTING) {
        machine->stack.problem = PROBLEM_OPTIMISED_OUT;
        return run_piece(machine);
    }
    struct machine taken = *machine;
    jump(&taken, branch);
    machine->site->depth++;
    struct storage near = run_piece(machine);
    struct storage far = run_piece(&taken);
    machine->site->depth--;
    if ((near.pieces == NULL) != (far.pieces == NULL)) {
        return storage_optimised_out(arena);
    }
    const struct term *first = result_of(arena, near);
    const struct term *second = result_of(arena, far);
    struct format format = first->format.bytes >= second->format.bytes ? first->format : second->format;
    const struct term *chosen = term_choose(arena, is_not_taken, term_reinterpret(arena, format, first),
                                            term_reinterpret(arena, format, second));
    return near.pieces == NULL ? storage_at(arena, chosen) : storage_of_term(arena, chosen);
}

static struct storage storage_of_bytes(struct arena *arena, const void *bytes, size_t size) {
    struct pieces pieces = {0};
    pieces_add_bytes(arena, &pieces, 0, bytes, min_u64(size, MOST_PIECE_BYTES));
    return storage_of_pieces(arena, pieces);
}

/* Returns false for an operation that does not say where an object is. */
static bool describes_object(struct machine *machine, const Dwarf_Op *operation, struct storage *storage) {
    struct arena *arena = machine->arena;
    uint64_t number;
    Dwarf_Block block;
    Dwarf_Die target;
    if (names_register(operation, &number)) {
        *storage = storage_of_term(arena, read_register(arena, number));
    } else if (operation->atom == DW_OP_stack_value) {
        *storage = storage_of_term(arena, term_copy_of(arena, stack_pop(&machine->stack)));
    } else if (operation->atom == DW_OP_implicit_value &&
               dwarf_getlocation_implicit_value(machine->attribute, operation, &block) == 0) {
        *storage = storage_of_bytes(arena, block.data, block.length);
    } else if ((operation->atom == DW_OP_implicit_pointer || operation->atom == DW_OP_GNU_implicit_pointer) &&
               dwarf_getlocation_die(machine->attribute, operation, &target) == 0) {
        struct storage pointee =
            storage_advance(arena, location_of_variable(machine->site, &target), operation->number2);
        *storage = storage_of_term(arena, storage_pointer(arena, pointee));
    } else {
        return false;
    }
    return true;
}

static bool is_at_end_of_piece(const struct machine *machine) {
    return machine->next >= machine->count || machine->operations[machine->next].atom == DW_OP_piece ||
           machine->operations[machine->next].atom == DW_OP_bit_piece;
}

static struct storage run_piece(struct machine *machine) {
    struct storage storage = {0};
    while (!is_at_end_of_piece(machine)) {
        const Dwarf_Op *operation = &machine->operations[machine->next++];
        if (++machine->site->steps > MOST_STEPS) {
            machine->stack.problem = PROBLEM_TOO_COMPLEX;
        }
        if (machine->stack.problem != PROBLEM_NONE) {
            continue;
        }
        if (operation->atom == DW_OP_bra) {
            return run_both_ways(machine, operation);
        }
        if (operation->atom == DW_OP_skip) {
            jump(machine, operation);
        } else if (!describes_object(machine, operation, &storage)) {
            step(machine, operation);
        }
    }
    if (machine->stack.problem != PROBLEM_NONE) {
        return storage_at(machine->arena, term_problem(machine->arena, machine->stack.problem));
    }
    if (storage.address != NULL) {
        return storage;
    }
    return machine->stack.depth == 0 ? storage_optimised_out(machine->arena)
                                     : (struct storage){stack_pop(&machine->stack), NULL};
}

/* Appends `bits` of `part`, less the first `skipped`. */
static void add_piece(struct arena *arena, struct pieces *pieces, uint64_t first_bit, struct storage part,
                      uint64_t skipped, uint64_t bits) {
    if (part.pieces != NULL && part.pieces->count == 1 && skipped == 0) {
        struct piece only = part.pieces->items[0];
        VECTOR_PUSH(pieces, (struct piece){first_bit, (unsigned)min_u64(bits, only.bits), only.term});
        return;
    }
    for (uint64_t done = 0; done < bits; done += 64) {
        unsigned size = (unsigned)min_u64(bits - done, 64);
        struct storage at = storage_advance(arena, part, (skipped + done) / 8);
        const struct term *term =
            (skipped | size) % 8 == 0
                ? storage_load(arena, at, (struct format){NUMBER_UNSIGNED, (uint8_t)(size / 8)})
                : storage_load_bits(arena, at, FORMAT_WORD, skipped % 8, size);
        VECTOR_PUSH(pieces, (struct piece){first_bit + done, size, term});
    }
}

static struct storage run_pieces(struct machine *machine) {
    struct storage part = run_piece(machine);
    if (machine->next >= machine->count) {
        if (part.pieces == NULL) {
            part.address = term_reinterpret(machine->arena, FORMAT_WORD, part.address);
        }
        return part;
    }
    struct pieces pieces = {0};
    for (uint64_t first_bit = 0; machine->next < machine->count; part = run_piece(machine)) {
        const Dwarf_Op *piece = &machine->operations[machine->next++];
        bool is_in_bits = piece->atom == DW_OP_bit_piece;
        uint64_t bits = is_in_bits ? piece->number : piece->number * 8;
        if (bits > MOST_PIECE_BYTES * 8 - first_bit || ++machine->site->steps > MOST_STEPS) {
            break;
        }
        if (bits > 0 && (part.pieces == NULL || part.pieces->count > 0)) {
            add_piece(machine->arena, &pieces, first_bit, part, is_in_bits ? piece->number2 : 0, bits);
            machine->site->steps += (unsigned)(bits / 64);
        }
        first_bit += bits;
        machine->stack.depth = 0;
        machine->stack.problem = PROBLEM_NONE;
    }
    return storage_of_pieces(machine->arena, pieces);
}

static struct machine machine_for(struct site *site, Dwarf_Attribute *attribute, const Dwarf_Op *operations,
                                  size_t count) {
    return (struct machine){.site = site,
                            .arena = site->arena,
                            .stack.arena = site->arena,
                            .attribute = attribute,
                            .operations = operations,
                            .count = count};
}

static struct storage run_operations(struct site *site, Dwarf_Attribute *attribute,
                                     const Dwarf_Op *operations, size_t count) {
    if (site->depth >= MOST_NESTING) {
        return storage_at(site->arena, term_problem(site->arena, PROBLEM_TOO_COMPLEX));
    }
    site->steps = site->depth == 0 ? 0 : site->steps;
    struct machine machine = machine_for(site, attribute, operations, count);
    site->depth++;
    struct storage storage = run_pieces(&machine);
    site->depth--;
    return storage;
}

static struct storage run_attribute(struct site *site, Dwarf_Attribute *attribute) {
    Dwarf_Op *operations;
    size_t count;
    uint64_t offset = site->scope->offset;
    /* gcc gives an empty range to where a parameter is until the first instruction has run. */
    if (is_at_entry(site)) {
        Dwarf_Addr base;
        Dwarf_Addr start;
        Dwarf_Addr end;
        for (ptrdiff_t at = 0;
             (at = dwarf_getlocations(attribute, at, &base, &start, &end, &operations, &count)) > 0;) {
            if (start == offset) {
                return run_operations(site, attribute, operations, count);
            }
        }
    }
    if (dwarf_getlocation_addr(attribute, offset, &operations, &count, 1) <= 0) {
        return storage_optimised_out(site->arena);
    }
    return run_operations(site, attribute, operations, count);
}

static struct storage storage_of_constant(struct site *site, Dwarf_Attribute *attribute) {
    __int128 constant;
    Dwarf_Block block;
    if (attribute_constant(attribute, &constant)) {
        return storage_of_term(site->arena, term_constant(site->arena, FORMAT_WIDEST, (number_bits)constant));
    }
    if (dwarf_formblock(attribute, &block) == 0) {
        return storage_of_bytes(site->arena, block.data, block.length);
    }
    const char *text = dwarf_formstring(attribute);
    return text == NULL ? storage_optimised_out(site->arena)
                        : storage_of_bytes(site->arena, text, strlen(text) + 1);
}

struct storage location_of_variable(struct site *site, Dwarf_Die *variable) {
    Dwarf_Attribute attribute;
    if (dwarf_attr_integrate(variable, DW_AT_location, &attribute) != NULL) {
        return run_attribute(site, &attribute);
    }
    if (dwarf_attr_integrate(variable, DW_AT_const_value, &attribute) != NULL) {
        return storage_of_constant(site, &attribute);
    }
    return storage_optimised_out(site->arena);
}

const struct term *location_compute(struct site *site, Dwarf_Attribute *attribute) {
    __int128 constant;
    Dwarf_Die variable;
    if (attribute_constant(attribute, &constant)) {
        return term_word(site->arena, (uint64_t)constant);
    }
    if (dwarf_formref_die(attribute, &variable) != NULL) {
        return load_variable(site, &variable);
    }
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_getlocation(attribute, &operations, &count) != 0) {
        return term_problem(site->arena, PROBLEM_OPTIMISED_OUT);
    }
    struct machine machine = machine_for(site, attribute, operations, count);
    site->steps = 0;
    site->depth++;
    const struct term *result = result_of(site->arena, run_piece(&machine));
    site->depth--;
    return result;
}
