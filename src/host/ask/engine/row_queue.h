/* Keeps rows in order although their ends are learnt later than their beginnings, as a call's result is. What
 * has to wait does so on disk. */
#pragma once

#include "host/ask/engine/inquiry.h"

/* Begin with only `inquiry` set. */
struct row_queue {
    struct inquiry *inquiry;
    struct spool spool;
    size_t first; /* the offset of the oldest row that has not gone out */
    struct byte_buffer whole;
};

/* Returns a ticket for the row. One whose two parts are both empty is left out. */
uint64_t row_queue_begin(struct row_queue *queue, uint64_t key, const struct byte_buffer *beginning);
void row_queue_end(struct row_queue *queue, uint64_t ticket, const struct byte_buffer *end);

/* The key of the oldest row that waits, or UINT64_MAX. */
uint64_t row_queue_first_key(const struct row_queue *queue);
void row_queue_close(struct row_queue *queue);
