#include "host/trace/columns.h"

#include <string.h>

#include "core/format/records.h"

#define WORD sizeof(uint64_t)
#define WIDEST_ROW 64UL
#define FEWEST_WORDS 2048
#define EVENT_HEADER (RECORD_EVENT | (uint64_t)sizeof(struct event_record) << 32)
/* At most one byte in this many may vary. */
#define SHARE_THAT_VARIES 4

struct table {
    size_t width;              /* in words */
    size_t rows;               /* whole ones after the first */
    size_t rest;               /* the words that are left over */
    uint8_t masks[WIDEST_ROW]; /* for each word of a row, a bit for each of its bytes that is stored */
};

static bool is_stored(const struct table *table, size_t byte) {
    return table->masks[byte / WORD] >> byte % WORD & 1;
}

static struct table table_of(size_t width, size_t count) {
    return (struct table){width, count / width - 1, count % width, {0}};
}

static size_t count_columns(const struct table *table) {
    size_t columns = 0;
    for (size_t word = 0; word < table->width; word++) {
        columns += (size_t)__builtin_popcount(table->masks[word]);
    }
    return columns;
}

static size_t stored_size(const struct table *table) {
    return 1 + table->width + (table->width + table->rest) * WORD + count_columns(table) * table->rows;
}

/* Whether events begin at the same places in each row. It looks at the first few, the middle and the last. */
static bool keeps_step(const uint64_t *words, size_t count, size_t first, size_t width) {
    const size_t last = first + (count - 1 - first) / width * width;
    const size_t middle = first + (last - first) / width / 2 * width;
    for (size_t at = first; at < first + 2 * WIDEST_ROW; at++) {
        if ((words[at] == EVENT_HEADER) != (words[at + width] == EVENT_HEADER)) {
            return false;
        }
    }
    return words[middle] == EVENT_HEADER && words[last] == EVENT_HEADER;
}

/* A row holds one event, or a few that take turns. Returns 0 if there is no such pattern. */
static size_t find_width(const uint64_t *words, size_t count) {
    size_t first = 0;
    while (first < WIDEST_ROW && words[first] != EVENT_HEADER) {
        first++;
    }
    for (size_t width = 1; first < WIDEST_ROW && width <= WIDEST_ROW; width++) {
        if (words[first + width] == EVENT_HEADER && keeps_step(words, count, first, width)) {
            return width;
        }
    }
    return 0;
}

static void find_masks(const uint64_t *words, struct table *table) {
    const size_t width = table->width;
    uint64_t varying[WIDEST_ROW] = {0};
    for (const uint64_t *row = words; row < words + table->rows * width; row += width) {
        for (size_t word = 0; word < width; word++) {
            varying[word] |= row[word + width] ^ row[word];
        }
    }
    for (size_t byte = 0; byte < width * WORD; byte++) {
        const bool varies = (uint8_t)(varying[byte / WORD] >> byte % WORD * 8) != 0;
        table->masks[byte / WORD] |= (uint8_t)(varies << byte % WORD);
    }
}

size_t columns_store(const uint64_t *words, size_t count, uint8_t *stored) {
    const size_t width = count < FEWEST_WORDS ? 0 : find_width(words, count);
    if (width == 0) {
        return 0;
    }
    struct table table = table_of(width, count);
    find_masks(words, &table);
    if (count_columns(&table) * SHARE_THAT_VARIES > width * WORD) {
        return 0;
    }
    *stored++ = (uint8_t)width;
    stored = mempcpy(stored, table.masks, width);
    stored = mempcpy(stored, words, width * WORD);
    stored = mempcpy(stored, words + count - table.rest, table.rest * WORD);
    const size_t stride = width * WORD;
    for (size_t byte = 0; byte < stride; byte++) {
        const uint8_t *above = (const uint8_t *)words + byte;
        for (size_t left = is_stored(&table, byte) ? table.rows : 0; left > 0; left--, above += stride) {
            *stored++ = (uint8_t)(above[stride] - *above);
        }
    }
    return stored_size(&table);
}

bool columns_restore(const uint8_t *stored, size_t size, uint64_t *words, size_t count) {
    const size_t width = size == 0 ? 0 : *stored++;
    if (width == 0 || width > WIDEST_ROW || width > count || size <= width) {
        return false;
    }
    struct table table = table_of(width, count);
    memcpy(table.masks, stored, width);
    if (size != stored_size(&table)) {
        return false;
    }
    memcpy(words, stored + width, width * WORD);
    memcpy(words + count - table.rest, stored + width + width * WORD, table.rest * WORD);
    stored += width + (width + table.rest) * WORD;

    /* Every row begins as a copy of the first. */
    const size_t stride = width * WORD;
    for (size_t done = stride, all = (table.rows + 1) * stride; done < all; done *= 2) {
        memcpy((uint8_t *)words + done, words, min_u64(done, all - done));
    }
    for (size_t byte = 0; byte < stride; byte++) {
        uint8_t *place = (uint8_t *)words + byte;
        uint8_t value = *place;
        for (size_t left = is_stored(&table, byte) ? table.rows : 0; left > 0; left--) {
            place += stride;
            *place = value = (uint8_t)(value + *stored++);
        }
    }
    return true;
}
