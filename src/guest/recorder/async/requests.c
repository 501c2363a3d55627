#include "guest/recorder/async/requests.h"

#include <errno.h>

#include "guest/recorder/memory/objects.h"
#include "guest/recorder/turns/events.h"

/* A ticket is this mark, a serial number and a position in the heap. It is neither a pointer nor a small
 * number, so it does not clash with the names of the requests that the kernel gets as they are. */
#define TICKET_MARK 0xa5cUL
#define MARK_SHIFT 52
#define SERIAL_SHIFT 32
#define SERIAL_MASK 0xfffffUL

struct request *requests_add(struct request_list *list, uint64_t user_data) {
    static uint64_t serial;
    struct request *request = heap_take(sizeof *request);
    if (request == NULL) {
        return NULL;
    }
    *request =
        (struct request){.ticket = TICKET_MARK << MARK_SHIFT | (++serial & SERIAL_MASK) << SERIAL_SHIFT |
                                   heap_position_of(request),
                         .user_data = user_data,
                         .link = list->first != NULL ? list->end : &list->first,
                         .last_piece = &request->pieces};
    *request->link = request;
    list->end = &request->next;
    return request;
}

void requests_drop_pieces(struct request *request) {
    while (request->pieces != NULL) {
        struct piece *piece = request->pieces;
        request->pieces = piece->next;
        block_release(piece->block);
        heap_give(piece, sizeof *piece);
    }
    request->last_piece = &request->pieces;
}

void requests_remove(struct request_list *list, struct request *request) {
    requests_drop_pieces(request);
    *request->link = request->next;
    if (request->next != NULL) {
        request->next->link = request->link;
    } else {
        list->end = request->link;
    }
    request->ticket = 0;
    heap_give(request, sizeof *request);
}

struct request *requests_find(uint64_t ticket) {
    struct request *request =
        ticket >> MARK_SHIFT == TICKET_MARK ? heap_at((uint32_t)ticket, sizeof *request) : NULL;
    return request != NULL && request->ticket == ticket ? request : NULL;
}

struct piece *requests_add_piece(struct request *request, enum piece_role role, struct block *block,
                                 uint64_t address, uint64_t size) {
    struct piece *piece = block != NULL || role == PIECE_PRINTED ? heap_take(sizeof *piece) : NULL;
    if (piece == NULL) {
        block_release(block);
        request->error = ENOMEM;
        return NULL;
    }
    *piece = (struct piece){.block = block,
                            .address = address,
                            .bytes = block != NULL ? block_bytes_for(block, address) : NULL,
                            .size = size,
                            .role = (uint8_t)role};
    *request->last_piece = piece;
    request->last_piece = &piece->next;
    return piece;
}

/* Returns false if the program's memory has gone. */
static bool deliver_pieces(const struct request *request, uint64_t left) {
    bool is_stored = true;
    for (const struct piece *piece = request->pieces; piece != NULL; piece = piece->next) {
        uint64_t size = piece->length != NULL ? min_u64(piece->size, *piece->length) : piece->size;
        if (piece->role == PIECE_COUNTED || piece->role == PIECE_PRINTED) {
            size = min_u64(size, left);
            left -= size;
        }
        if (piece->role == PIECE_PRINTED) {
            event_add_range(RECORD_OUTPUT, piece->address, piece->address + size, request->output_stream);
        } else if (piece->role != PIECE_KEPT) {
            is_stored &= event_store(piece->address, piece->bytes, size);
        }
    }
    return is_stored;
}

int64_t requests_deliver(struct request *request, int64_t result) {
    if (result >= 0) {
        objects_announce_change(request->tag, request->change_start, request->change_end);
        result = deliver_pieces(request, (uint64_t)result) ? result : -EFAULT;
    }
    request->tag = request->output_stream = 0;
    return request->error != 0 ? -request->error : result;
}

void requests_abandon(struct request_list *list) {
    while (list->first != NULL) {
        for (const struct piece *piece = list->first->pieces; piece != NULL; piece = piece->next) {
            if (piece->block != NULL) {
                piece->block->is_abandoned = true;
            }
        }
        requests_remove(list, list->first);
    }
}

bool requests_change_mappings(const struct request_list *list) {
    const struct request *request = list->first;
    while (request != NULL && request->tag == 0) {
        request = request->next;
    }
    return request != NULL;
}

bool requests_print(const struct request_list *list) {
    const struct request *request = list->first;
    while (request != NULL && request->output_stream == 0) {
        request = request->next;
    }
    return request != NULL;
}
