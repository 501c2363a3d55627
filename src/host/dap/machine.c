#include "host/dap/machine.h"

#include <Zydis/Zydis.h>
#include <stdlib.h>

#include "host/base/report.h"
#include "host/dap/paths.h"

#define MOST_BYTES_READ (16 * MIB)
#define MOST_INSTRUCTIONS 10000
/* Decoding that begins at a wrong byte nearly always falls into step within this many. */
#define BYTES_TO_SETTLE 64
#define LARGEST_FUNCTION (256 * KIB)

static json_t *encode_base64(const uint8_t *bytes, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    struct byte_buffer text = {0};
    for (size_t at = 0; at < size; at += 3) {
        uint32_t group = 0;
        for (size_t index = 0; index < 3; index++) {
            group = group << 8 | (at + index < size ? bytes[at + index] : 0);
        }
        for (size_t index = 0; index < 4; index++) {
            VECTOR_PUSH(&text, (uint8_t)(at + index <= size ? digits[group >> (18 - 6 * index) & 63] : '='));
        }
    }
    json_t *encoded = wire_text(text.items, text.count);
    free(text.items);
    return encoded;
}

json_t *machine_read_memory(struct adapter *adapter, const json_t *arguments) {
    const uint64_t count = (uint64_t)field_number(arguments, "count", -1);
    uint64_t address;
    if (!field_address(arguments, "memoryReference", &address) ||
        !(count <= MOST_BYTES_READ || failure("`count` must be from 0 to %lu", (uint64_t)MOST_BYTES_READ))) {
        return NULL;
    }
    uint8_t *bytes = heap_allocate(count + 1);
    const size_t got =
        count == 0 ? 0 : session_read(adapter->session, address, bytes, min_u64(count, UINT64_MAX - address));
    const struct address_map *mappings = session_program(adapter->session)->mappings;
    const size_t next = address_map_index(mappings, address + got);
    const bool is_in_gap = next < mappings->count && mappings->entries[next].start > address + got;
    const uint64_t gap = is_in_gap ? mappings->entries[next].start - (address + got) : UINT64_MAX;
    json_t *body =
        json_pack("{so so sI}", "address", wire_address(address), "data", encode_base64(bytes, got),
                  "unreadableBytes", (json_int_t)min_u64(count - got, gap));
    free(bytes);
    return body;
}

struct decoded {
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Returns its length, or 0 if there is no instruction there. */
static size_t decode(struct adapter *adapter, uint64_t address, struct decoded *decoded) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    const size_t size = session_read(adapter->session, address, decoded->bytes,
                                     min_u64(sizeof decoded->bytes, UINT64_MAX - address));
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, decoded->bytes, size, &decoded->instruction,
                                               decoded->operands))
               ? decoded->instruction.length
               : 0;
}

static struct placed_module code_at(struct adapter *adapter, uint64_t address) {
    return modules_at(adapter->modules, session_program(adapter->session)->mappings, address);
}

static bool symbol_at(struct placed_module code, uint64_t address, struct symbol *symbol) {
    return code.module != NULL && places_symbol_at(code.module, address - code.bias, symbol);
}

/* Adds the lengths of some of the instructions before `end`, the nearest first. Bytes that are no whole
 * instruction count as one each. */
static void list_before(struct adapter *adapter, uint64_t end, struct byte_buffer *lengths) {
    const struct placed_module code = code_at(adapter, end - 1);
    struct symbol symbol;
    const bool is_known =
        symbol_at(code, end - 1, &symbol) && end - code.bias - symbol.offset <= LARGEST_FUNCTION;
    uint64_t start = is_known ? code.bias + symbol.offset : end - BYTES_TO_SETTLE;
    struct byte_buffer forwards = {0};
    VECTOR_RESERVE(&forwards, BYTES_TO_SETTLE);
    struct decoded decoded;
    for (size_t length; start != end; start += length) {
        length = decode(adapter, start, &decoded);
        length = length == 0 || length > end - start ? 1 : length;
        VECTOR_PUSH(&forwards, (uint8_t)length);
    }
    for (size_t count = is_known ? forwards.count : 1; count > 0; count--) {
        VECTOR_PUSH(lengths, forwards.items[--forwards.count]);
    }
    free(forwards.items);
}

static json_t *spell_instruction(struct adapter *adapter, uint64_t address, const struct decoded *decoded) {
    char text[256];
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              (ZyanUPointer)ZYDIS_PADDING_DISABLED);
    ZydisFormatterFormatInstruction(&formatter, &decoded->instruction, decoded->operands,
                                    decoded->instruction.operand_count_visible, text, sizeof text, address,
                                    NULL);
    ZyanU64 target;
    const char *callee = NULL;
    if (decoded->instruction.mnemonic == ZYDIS_MNEMONIC_CALL &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded->instruction, decoded->operands, address, &target))) {
        const struct placed_module code = code_at(adapter, target);
        const struct place *place = places_at(code.module, target - code.bias);
        for (; place != NULL; place = place->outer) {
            callee = place->function;
        }
    }
    char *whole = callee != NULL ? heap_format("%s <%s>", text, callee) : heap_format("%s", text);
    json_t *spelled = json_text(whole);
    free(whole);
    return spelled;
}

static json_t *describe_instruction(struct adapter *adapter, uint64_t address,
                                    const struct decoded *decoded) {
    struct byte_buffer bytes = {0};
    for (size_t index = 0; index < decoded->instruction.length; index++) {
        byte_buffer_format(&bytes, index == 0 ? "%02x" : " %02x", decoded->bytes[index]);
    }
    json_t *described = json_pack("{so so so}", "address", wire_address(address), "instructionBytes",
                                  wire_text(bytes.items, bytes.count), "instruction",
                                  spell_instruction(adapter, address, decoded));
    free(bytes.items);
    const struct placed_module code = code_at(adapter, address);
    struct symbol symbol;
    if (symbol_at(code, address, &symbol)) {
        json_object_set_new(described, "symbol", json_text(symbol.name));
    }
    const struct place *place = places_at(code.module, address - code.bias);
    json_t *source = place->file == NULL || place->line == 0
                         ? NULL
                         : paths_source(adapter, place->file, module_is_of_system(code.module));
    if (source != NULL) {
        json_object_set_new(described, "location", source);
        json_object_set_new(described, "line",
                            json_integer((json_int_t)place->line - 1 + adapter->first_line));
    }
    return described;
}

json_t *machine_disassemble(struct adapter *adapter, const json_t *arguments) {
    const json_int_t count = field_number(arguments, "instructionCount", -1);
    const json_int_t first = field_number(arguments, "instructionOffset", 0);
    uint64_t address;
    if (!field_address(arguments, "memoryReference", &address) ||
        !((count >= 0 && count <= MOST_INSTRUCTIONS && first >= -MOST_INSTRUCTIONS &&
           first <= MOST_INSTRUCTIONS) ||
          failure("`instructionCount` and `instructionOffset` must be at most %d", MOST_INSTRUCTIONS))) {
        return NULL;
    }
    struct byte_buffer lengths = {0};
    VECTOR_RESERVE(&lengths, BYTES_TO_SETTLE);
    for (size_t index = 0; (json_int_t)index < -first; address -= lengths.items[index++]) {
        if (index == lengths.count) {
            list_before(adapter, address, &lengths);
        }
    }
    json_t *instructions = json_array();
    for (json_int_t index = first < 0 ? first : 0; index < first + count; index++) {
        struct decoded decoded;
        const size_t found = decode(adapter, address, &decoded);
        const size_t length = index < 0 ? lengths.items[-index - 1] : max_u64(found, 1);
        if (index >= first) {
            json_array_append_new(instructions,
                                  found == length
                                      ? describe_instruction(adapter, address, &decoded)
                                      : json_pack("{so ss ss}", "address", wire_address(address),
                                                  "instruction", "??", "presentationHint", "invalid"));
        }
        address += length;
    }
    free(lengths.items);
    return json_pack("{so}", "instructions", instructions);
}
