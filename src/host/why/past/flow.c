#include "host/why/past/flow.h"

#include "host/why/past/activations.h"

#define LANE_BYTES 16U

enum rule {
    RULE_UNDECIDED,
    RULE_OTHER,
    RULE_MOVE,
    RULE_SIGN_EXTEND,
    RULE_ADD,
    RULE_SUBTRACT,
    RULE_AND,
    RULE_OR,
    RULE_XOR,
    RULE_SHIFT_RIGHT,
    RULE_EXCHANGE_AND_ADD,
    RULE_COMPARE_AND_EXCHANGE,
    /* These move the elements of vectors about. */
    RULE_BROADCAST,
    RULE_UNPACK_LOW,
    RULE_UNPACK_HIGH,
    RULE_INSERT,
    RULE_EXTRACT,
    RULE_HIGH_HALF,
    RULE_LOW_HALF,
    RULE_HIGH_TO_LOW,
    RULE_SHUFFLE_WORDS,
    RULE_SHUFFLE_HALVES,
    RULE_SHIFT_BYTES_DOWN,
};

/* By mnemonic, less the `v` of AVX. */
static const struct {
    enum rule rule;
    const char *names;
} rules[] = {
    {RULE_MOVE,
     " mov movzx movd movq movss movsd movsb movsw movsq movaps movups movapd movupd movdqa movdqu "
     "movdqa32 movdqa64 movdqu8 movdqu16 movdqu32 movdqu64 lddqu movnti movntdq movntdqa movntps "
     "lodsb lodsw lodsd lodsq push pop leave xchg kmovb kmovw kmovd kmovq "},
    {RULE_SIGN_EXTEND, " movsx movsxd cdqe cwde cbw "},
    {RULE_ADD, " add inc dec paddq paddd "},
    {RULE_SUBTRACT, " sub psubq psubd "},
    {RULE_AND, " and "},
    {RULE_OR, " or "},
    {RULE_XOR, " xor pxor pxord pxorq xorps xorpd "},
    {RULE_SHIFT_RIGHT, " shr sar "},
    {RULE_EXCHANGE_AND_ADD, " xadd "},
    {RULE_COMPARE_AND_EXCHANGE, " cmpxchg "},
    {RULE_BROADCAST, " stosb stosw stosd stosq movddup pbroadcastb pbroadcastw pbroadcastd pbroadcastq "
                     "broadcastss broadcastsd broadcasti128 broadcastf128 "},
    {RULE_UNPACK_LOW, " punpcklqdq punpckldq punpcklwd punpcklbw unpcklpd unpcklps "},
    {RULE_UNPACK_HIGH, " punpckhqdq punpckhdq unpckhpd unpckhps "},
    {RULE_INSERT, " pinsrb pinsrw pinsrd pinsrq inserti128 insertf128 inserti64x2 inserti64x4 "},
    {RULE_EXTRACT, " pextrb pextrw pextrd pextrq extracti128 extractf128 extracti64x2 extracti64x4 "},
    {RULE_HIGH_HALF, " movhps movhpd movlhps "},
    {RULE_LOW_HALF, " movlps movlpd "},
    {RULE_HIGH_TO_LOW, " movhlps "},
    {RULE_SHUFFLE_WORDS, " pshufd "},
    {RULE_SHUFFLE_HALVES, " shufpd "},
    {RULE_SHIFT_BYTES_DOWN, " psrldq "},
};

static enum rule rule_of(const struct machine_operation *operation) {
    if (operation->rule == RULE_UNDECIDED) {
        const char *name = ZydisMnemonicGetString(operation->mnemonic);
        char word[32];
        snprintf(word, sizeof word, " %s ", name + (*name == 'v'));
        size_t index = 0;
        while (index < COUNT_OF(rules) && strstr(rules[index].names, word) == NULL) {
            index++;
        }
        ((struct machine_operation *)operation)->rule =
            (uint8_t)(index < COUNT_OF(rules) ? rules[index].rule : RULE_OTHER);
    }
    return operation->rule;
}

static bool is_vector(uint8_t holder) {
    return holder >= FIRST_VECTOR && holder < FIRST_MASK;
}

/* The instruction whose flow is being worked out. */
struct work {
    struct past *past;
    instant at;
    const struct machine_operation *operation;
    const struct operand *target;
    uint64_t offset; /* of the wanted bytes, in the target */
    uint64_t size;
    /* What it reads, less constants, flags and what a string instruction counts with. With only one, that is
     * `second`, and `first` is the target. */
    const struct operand *first;
    const struct operand *second;
    const struct operand *constant;
};

struct spot flow_operand(const struct past *past, instant at, const struct operand *operand) {
    return operand->holder == IN_MEMORY ? past_access(past, at, false)
                                        : (struct spot){operand->holder, operand->offset, operand->size};
}

static void add_source(struct flow *flow, struct spot source, int factor) {
    if (flow->count < MOST_SOURCES && source.size > 0) {
        flow->factors[flow->count] = factor;
        flow->sources[flow->count++] = source;
    }
}

static struct flow constant(uint64_t value) {
    return (struct flow){.kind = FLOW_CONSTANT, .constant = value};
}

static bool is_stack_register(struct past *past, instant at, uint8_t holder) {
    const struct placed_module code = past_code(past, at);
    struct frame_rule rule;
    return holder == RSP ||
           (holder == RBP && code.module != NULL &&
            frames_rule_at(code.module, past_operation(past, at)->pc - code.bias, &rule) && rule.base == RBP);
}

struct flow flow_of_address(struct past *past, instant at, const struct operand *operand) {
    struct flow flow = {.kind = FLOW_SUM, .constant = operand->number};
    if (is_stack_register(past, at, operand->base)) {
        flow.kind = FLOW_STACK;
        flow.stack_register = operand->base;
    } else if (operand->base != NO_REGISTER) {
        add_source(&flow, spot_in_register(operand->base, sizeof(uint64_t)), 1);
    }
    if (operand->index != NO_REGISTER) {
        add_source(&flow, spot_in_register(operand->index, sizeof(uint64_t)), operand->scale);
    }
    if (flow.kind == FLOW_SUM && flow.count == 0) {
        flow.kind = FLOW_CONSTANT;
        flow.is_relative = operand->segment == 0;
    }
    return flow;
}

/* So many bytes of an operand, from an offset. A vector register is all there, whatever size is named. */
static struct flow copy(const struct work *work, const struct operand *from, uint64_t offset, uint64_t most) {
    if (from->holder == A_CONSTANT) {
        return constant(from->number);
    }
    if (!from->is_hidden && is_stack_register(work->past, work->at, from->holder) &&
        work->operation->mnemonic != ZYDIS_MNEMONIC_PUSH) {
        return (struct flow){.kind = FLOW_STACK, .stack_register = from->holder};
    }
    struct spot source = flow_operand(work->past, work->at, from);
    const uint64_t size = min_u64(work->size, most);
    if (!is_vector(from->holder) && offset >= source.size) {
        return constant(0);
    }
    source.address += offset;
    source.size = is_vector(from->holder) ? size : min_u64(size, source.size - offset);
    return (struct flow){.kind = FLOW_COPY, .count = 1, .sources = {source}, .factors = {1}};
}

static struct flow from_all(const struct work *work) {
    const struct machine_operation *operation = work->operation;
    const char *name = ZydisMnemonicGetString(operation->mnemonic);
    const char *suffix = name + strlen(name) - 2;
    const bool is_scalar = strncmp(name + (*name == 'v'), "cvt", 3) == 0 || strcmp(suffix, "sd") == 0 ||
                           strcmp(suffix, "ss") == 0;
    struct flow flow = {.kind = FLOW_COMPUTED};
    EACH_OPERAND(operand, operation) {
        if (!operand->is_read || operand->holder > IN_MEMORY || operand->holder == RSP ||
            (operation->mnemonic == ZYDIS_MNEMONIC_SBB && work->first->holder == work->second->holder &&
             operand->holder != THE_FLAGS)) {
            continue;
        }
        struct spot source = flow_operand(work->past, work->at, operand);
        if (is_vector(operand->holder) || operand->holder == THE_X87 || source.size > sizeof(uint64_t)) {
            flow.kind = is_scalar ? flow.kind : FLOW_BLURRED;
            source.size = is_scalar ? min_u64(source.size, sizeof(uint64_t)) : 1;
        }
        if (flow.count == 0 || source.holder != flow.sources->holder || source.holder == IN_MEMORY) {
            add_source(&flow, source, 0);
        }
    }
    return flow.count > 0 ? flow : constant(work->constant != NULL ? work->constant->number : 0);
}

static struct flow sum(const struct work *work, int factor) {
    struct flow flow = {.kind = FLOW_SUM, .constant = work->constant != NULL ? work->constant->number : 1};
    const struct operand *terms[] = {work->first, work->second};
    for (size_t index = work->first == work->second; index < COUNT_OF(terms); index++) {
        const struct flow term =
            is_vector(work->target->holder)
                ? copy(work, terms[index], work->offset, sizeof(uint64_t))
                : copy(&(struct work){work->past, work->at, work->operation, .size = 8}, terms[index], 0, 8);
        if (term.kind == FLOW_STACK) {
            flow.kind = index == 1 && factor < 0 ? FLOW_COMPUTED : FLOW_STACK;
            flow.stack_register = term.stack_register;
            flow.constant = 0;
        }
        add_source(&flow, *term.sources, index == 1 && work->first != work->second ? factor : 1);
    }
    return flow;
}

static struct flow blurred(const struct work *work) {
    struct flow flow = from_all(work);
    flow.kind = flow.count > 0 ? FLOW_BLURRED : flow.kind;
    return flow;
}

/* Clearing or setting a few low bits of a whole word leaves a pointer what it was. */
static struct flow masked(const struct work *work, bool is_and) {
    if (work->constant == NULL) {
        return blurred(work);
    }
    const uint64_t bits = is_and ? ~work->constant->number : work->constant->number;
    if (bits == UINT64_MAX) {
        return constant(work->constant->number);
    }
    if (work->target->size == sizeof(uint64_t) && bits < PAGE_BYTES) {
        return sum(work, 1);
    }
    return is_and && __builtin_popcountl(~bits) == 1 ? from_all(work) : blurred(work);
}

static struct flow unpack(const struct work *work, uint64_t half) {
    const char *name = ZydisMnemonicGetString(work->operation->mnemonic);
    const uint64_t element = strstr(name, "qdq") != NULL || strstr(name, "pd") != NULL ? 8
                             : strstr(name, "wd") != NULL                              ? 2
                             : strstr(name, "bw") != NULL                              ? 1
                                                                                       : 4;
    const uint64_t place = work->offset % LANE_BYTES / element;
    const uint64_t within = work->offset % element;
    return copy(work, place % 2 == 0 ? work->first : work->second,
                align_down(work->offset, LANE_BYTES) + half + place / 2 * element + within, element - within);
}

static struct flow move_half(const struct work *work, enum rule rule) {
    const uint64_t half = LANE_BYTES / 2;
    if (work->target->holder == IN_MEMORY) {
        return copy(work, work->second, work->offset + (rule == RULE_HIGH_HALF ? half : 0), half);
    }
    const uint64_t within = work->offset % half;
    if ((work->offset >= half) != (rule == RULE_HIGH_HALF)) {
        return copy(work, work->first, work->offset, half - within);
    }
    return copy(work, work->second, within + (rule == RULE_HIGH_TO_LOW ? half : 0), half - within);
}

static struct flow rearranged(const struct work *work, enum rule rule) {
    const uint64_t offset = work->offset;
    const uint64_t lane = align_down(offset, LANE_BYTES);
    const uint64_t choice = work->constant != NULL ? work->constant->number : 0;
    const uint64_t piece = max_u64(work->second->size, 1);
    switch (rule) {
    case RULE_BROADCAST: {
        const uint64_t element = work->operation->mnemonic == ZYDIS_MNEMONIC_MOVDDUP ? 8 : piece;
        return copy(work, work->second, offset % element, element - offset % element);
    }
    case RULE_UNPACK_LOW:
    case RULE_UNPACK_HIGH:
        return unpack(work, rule == RULE_UNPACK_HIGH ? LANE_BYTES / 2 : 0);
    case RULE_INSERT:
        return copy(work, offset / piece == choice ? work->second : work->first,
                    offset / piece == choice ? offset % piece : offset, piece - offset % piece);
    case RULE_EXTRACT:
        return copy(work, work->second, (choice * work->target->size + offset) % 64, work->target->size);
    case RULE_SHUFFLE_WORDS: {
        const uint64_t word = choice >> (offset % LANE_BYTES / 4 * 2) & 3;
        const bool is_pair = offset % 8 == 0 && (choice >> (offset % LANE_BYTES / 2 + 2) & 3) == word + 1;
        return copy(work, work->second, lane + word * 4 + offset % 4, is_pair ? 8 : 4 - offset % 4);
    }
    case RULE_SHUFFLE_HALVES:
        return copy(work, offset / 8 % 2 == 0 ? work->first : work->second,
                    lane + (choice >> offset / 8 & 1) * 8 + offset % 8, 8 - offset % 8);
    case RULE_SHIFT_BYTES_DOWN:
        return offset % LANE_BYTES + choice >= LANE_BYTES
                   ? constant(0)
                   : copy(work, work->second, offset + choice, LANE_BYTES);
    default:
        return move_half(work, rule);
    }
}

/* A scalar move between vector registers leaves the rest as it was, and any other clears it. */
static struct flow moved(const struct work *work) {
    const struct operand *from = work->constant != NULL ? work->constant : work->second;
    if (work->operation->mnemonic == ZYDIS_MNEMONIC_XCHG) {
        from = work->target == work->first ? work->second : work->first;
    }
    if (is_vector(work->target->holder) && is_vector(from->holder) && work->offset >= from->size) {
        return strchr(ZydisMnemonicGetString(work->operation->mnemonic), 's') != NULL
                   ? copy(work, work->first, work->offset, LANE_BYTES)
                   : constant(0);
    }
    return copy(work, from, work->offset, is_vector(from->holder) ? from->size - work->offset : UINT64_MAX);
}

static struct flow choice(const struct work *work) {
    struct flow flow = {.kind = FLOW_CHOICE};
    add_source(&flow, (struct spot){work->target->holder, work->offset, work->size}, 1);
    add_source(&flow, flow_operand(work->past, work->at, work->second), 1);
    add_source(&flow, spot_in_register(THE_FLAGS, 1), 0);
    return flow;
}

static struct flow by_rule(const struct work *work, enum rule rule) {
    const bool is_with_itself = work->first != work->second && work->first->holder == work->second->holder &&
                                work->first->offset == work->second->offset &&
                                work->first->holder != IN_MEMORY;
    const uint64_t shift = work->constant != NULL ? work->constant->number : 1;
    switch (rule) {
    case RULE_MOVE:
        return moved(work);
    case RULE_SIGN_EXTEND:
        return copy(work, work->second, work->offset < work->second->size ? work->offset : 0, UINT64_MAX);
    case RULE_ADD:
        return sum(work, 1);
    case RULE_SUBTRACT:
        return is_with_itself ? constant(0) : sum(work, -1);
    case RULE_XOR:
        return is_with_itself ? constant(0) : from_all(work);
    case RULE_AND:
    case RULE_OR:
        return masked(work, rule == RULE_AND);
    case RULE_SHIFT_RIGHT:
        return shift == 32 && work->offset < 4 ? copy(work, work->second, work->offset + 4, 4)
                                               : from_all(work);
    case RULE_EXCHANGE_AND_ADD:
        return work->target == work->first ? sum(work, 1) : copy(work, work->first, work->offset, UINT64_MAX);
    case RULE_COMPARE_AND_EXCHANGE:
        return copy(work, &work->operation->operands[work->target->holder != RAX], work->offset, UINT64_MAX);
    case RULE_OTHER:
        return work->operation->category == ZYDIS_CATEGORY_CMOV ? choice(work) : from_all(work);
    default:
        return rearranged(work, rule);
    }
}

static void sort_operands(struct work *work, uint8_t holder) {
    const struct machine_operation *operation = work->operation;
    const bool is_string = operation->category == ZYDIS_CATEGORY_STRINGOP;
    EACH_OPERAND(operand, operation) {
        if (operand->is_written && operand->holder == holder && work->target == NULL) {
            work->target = operand;
        }
        if (operand->holder == A_CONSTANT) {
            work->constant = operand;
        } else if (operand->is_read && operand->holder != THE_FLAGS &&
                   !(operand->is_hidden && (operand->holder == RSP || operand->holder == RBP)) &&
                   !(is_string && operand->holder != IN_MEMORY && operand->holder != RAX)) {
            work->first = work->second;
            work->second = operand;
        }
    }
    work->second = work->second != NULL ? work->second : work->target;
    work->first = work->first != NULL ? work->first : work->target;
}

struct flow flow_of(struct past *past, instant at, struct spot wanted) {
    const struct machine_operation *operation = past_operation(past, at);
    struct work work = {past, at, operation, .size = wanted.size};
    sort_operands(&work, wanted.holder);
    if (work.target == NULL || operation->category == ZYDIS_CATEGORY_CALL) {
        return constant(operation->pc + operation->length);
    }
    if (wanted.holder == RSP) {
        return (struct flow){.kind = FLOW_STACK, .stack_register = RSP};
    }
    if (wanted.holder == THE_FLAGS) {
        return rule_of(operation) == RULE_XOR && work.first->holder == work.second->holder &&
                       work.constant == NULL
                   ? constant(0)
                   : from_all(&work);
    }
    if (operation->category == ZYDIS_CATEGORY_STRINGOP && wanted.holder != IN_MEMORY &&
        wanted.holder != RAX) {
        return (struct flow){.kind = FLOW_SUM, .count = 1, .sources = {wanted}, .factors = {1}};
    }
    const uint64_t start =
        wanted.holder == IN_MEMORY ? past_access(past, at, true).address : work.target->offset;
    work.offset = wanted.address - start;
    if (wanted.holder < FIRST_VECTOR && work.offset >= work.target->size) {
        return constant(0);
    }
    if (work.second->holder == AN_ADDRESS) {
        struct flow flow = flow_of_address(past, at, work.second);
        for (unsigned index = 0; index < flow.count; index++) {
            flow.sources[index].size = work.target->size;
        }
        return flow;
    }
    return by_rule(&work, rule_of(operation));
}

/* Writing one or two bytes of a general register leaves the others. */
instant flow_last_write(struct past *past, instant at, struct spot *spot) {
    if (spot->holder == IN_MEMORY) {
        const struct past_write write = past_last_write(past, at, *spot);
        *spot = instant_is_known(write.at) ? write.bytes : *spot;
        return write.at;
    }
    while (instant_is_known(at = past_last_register_write(past, at, spot->holder))) {
        const struct machine_operation *operation = past_operation(past, at);
        const struct operand *target = operation != NULL ? operation->operands : NULL;
        if (target == NULL || spot->holder >= FIRST_VECTOR || target->holder != spot->holder ||
            !target->is_written || target->size >= sizeof(uint32_t)) {
            break;
        }
        const struct spot common =
            spot_overlap(*spot, (struct spot){target->holder, target->offset, target->size});
        if (common.size > 0) {
            *spot = common;
            break;
        }
    }
    return at;
}
