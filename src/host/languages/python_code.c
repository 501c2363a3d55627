#include "host/languages/python_code.h"

#include <stdlib.h>

#define MOST_UNITS (1U << 24)

/* The forms of an entry in the table of locations, from InternalDocs/code_objects.md. */
enum { FORM_ONE_LINE = 10, FORM_NO_COLUMNS = 13, FORM_NO_LOCATION = 15 };

uint64_t python_code_units(const struct python *python, uint64_t address, uint32_t *count) {
    uint64_t units = address + python->layout->code_units;
    uint64_t size = python_word(python, address + PYTHON_OBJECT_SIZE);
    if (python->layout->minor == 10) {
        const uint64_t bytes = python_word(python, units);
        size = python_word(python, bytes + PYTHON_OBJECT_SIZE) / PYTHON_UNIT_BYTES;
        units = bytes + PYTHON_BYTES_DATA;
    }
    *count = size <= MOST_UNITS ? (uint32_t)size : 0;
    return units;
}

bool python_code_read(const struct python *python, uint64_t address, struct python_code *code) {
    const struct python_layout *layout = python->layout;
    *code = (struct python_code){.address = address};
    if (python_kind_of(python, address) != PYTHON_CODE) {
        return false;
    }
    code->name = python_text(python, python_word(python, address + layout->code_name));
    code->file = python_text(python, python_word(python, address + layout->code_file));
    code->first_line = (uint32_t)python_number(python, address + layout->code_first_line, 4);
    code->units = python_code_units(python, address, &code->unit_count);
    return true;
}

static void fill(struct python_code *code, uint32_t *unit, unsigned count, uint32_t line) {
    for (; count > 0 && *unit < code->unit_count; count--) {
        code->lines[(*unit)++] = line;
    }
}

static void decode_pairs(struct python_code *code, const struct byte_buffer *table) {
    uint32_t line = code->first_line;
    uint32_t unit = 0;
    for (size_t index = 0; index + 1 < table->count; index += 2) {
        const bool has_line = table->items[index + 1] != 0x80;
        line += has_line ? table->items[index + 1] - (table->items[index + 1] & 0x80U) * 2 : 0;
        fill(code, &unit, table->items[index] / PYTHON_UNIT_BYTES, has_line ? line : 0);
    }
}

static uint32_t signed_number_at(const struct byte_buffer *table, size_t index) {
    uint32_t number = 0;
    for (unsigned shift = 0; index < table->count && shift < 32; shift += 6, index++) {
        number |= (uint32_t)(table->items[index] & 63) << shift;
        if ((table->items[index] & 64) == 0) {
            break;
        }
    }
    return number % 2 != 0 ? 0U - (number >> 1) : number / 2;
}

/* Only the first byte of an entry has its top bit set. */
static void decode_locations(struct python_code *code, const struct byte_buffer *table) {
    uint32_t line = code->first_line;
    uint32_t unit = 0;
    for (size_t index = 0; index < table->count; index++) {
        const unsigned first = table->items[index];
        const unsigned form = first >> 3 & 15;
        if (first < 0x80) {
            continue;
        }
        if (form >= FORM_ONE_LINE && form != FORM_NO_LOCATION) {
            line += form < FORM_NO_COLUMNS ? form - FORM_ONE_LINE : signed_number_at(table, index + 1);
        }
        fill(code, &unit, first % 8 + 1, form == FORM_NO_LOCATION ? 0 : line);
    }
}

void python_code_read_lines(const struct python *python, struct python_code *code) {
    if (code->lines != NULL) {
        return;
    }
    struct byte_buffer table = {0};
    python_bytes(python, python_word(python, code->address + python->layout->code_lines), 4UL * MOST_UNITS,
                 &table);
    code->lines = heap_allocate((code->unit_count + 1UL) * sizeof *code->lines);
    (python->layout->minor == 10 ? decode_pairs : decode_locations)(code, &table);
    free(table.items);
}

void python_code_free(struct python_code *code) {
    free(code->name);
    free(code->file);
    free(code->lines);
}
