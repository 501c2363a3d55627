#include "host/ask/engine/row_queue.h"

#include <stdlib.h>
#include <string.h>

#define NO_TICKET UINT64_MAX

/* Its text follows. An end is a part of its own, which is passed over when its turn comes. */
struct part {
    uint64_t key;
    uint64_t end; /* the offset of the part that ends the row; 0 until there is one */
    uint32_t size;
    bool is_end;
};

static struct part *part_at(const struct row_queue *queue, size_t offset) {
    return (struct part *)(queue->spool.bytes + offset);
}

static size_t span_of(size_t size) {
    return sizeof(struct part) + align_up(size, _Alignof(struct part));
}

static uint64_t append(struct row_queue *queue, struct part part, const struct byte_buffer *text) {
    const uint64_t offset = queue->spool.count;
    const bool is_open = queue->spool.descriptor > 0 || spool_open(&queue->spool);
    struct part *place = is_open ? spool_extend(&queue->spool, span_of(text->count)) : NULL;
    if (place == NULL) {
        inquiry_fail(queue->inquiry, INQUIRY_NO_RESOURCES);
        return NO_TICKET;
    }
    *place = part;
    place->size = (uint32_t)text->count;
    if (text->count > 0) {
        memcpy(place + 1, text->items, text->count);
    }
    return offset;
}

uint64_t row_queue_begin(struct row_queue *queue, uint64_t key, const struct byte_buffer *beginning) {
    return append(queue, (struct part){.key = key}, beginning);
}

static void release_rows(struct row_queue *queue) {
    for (const struct part *part; queue->first < queue->spool.count; queue->first += span_of(part->size)) {
        part = part_at(queue, queue->first);
        if (!part->is_end && part->end == 0) {
            return;
        }
        if (!part->is_end && part->size + part_at(queue, part->end)->size > 0) {
            queue->whole.count = 0;
            byte_buffer_append(&queue->whole, part + 1, part->size);
            byte_buffer_append(&queue->whole, part_at(queue, part->end) + 1, part_at(queue, part->end)->size);
            inquiry_add(queue->inquiry, ITEM_ROW, part->key, queue->whole.items, queue->whole.count);
            spool_note_touched(&queue->spool, queue->whole.count);
        }
    }
    queue->first = queue->spool.count = 0;
}

void row_queue_end(struct row_queue *queue, uint64_t ticket, const struct byte_buffer *end) {
    const uint64_t offset =
        ticket == NO_TICKET ? NO_TICKET : append(queue, (struct part){.is_end = true}, end);
    if (offset != NO_TICKET) {
        part_at(queue, ticket)->end = offset;
        release_rows(queue);
    }
}

uint64_t row_queue_first_key(const struct row_queue *queue) {
    return queue->first < queue->spool.count ? part_at(queue, queue->first)->key : UINT64_MAX;
}

void row_queue_close(struct row_queue *queue) {
    spool_close(&queue->spool);
    free(queue->whole.items);
}
