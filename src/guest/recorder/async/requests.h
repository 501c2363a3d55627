/* A request that the kernel has been given, and whose completion leaves something to do: data to copy out of
 * scratch memory, output to note, or a change to a mapped file. The kernel knows it by a ticket, in place of
 * the program's own name for it, which need not be unique. */
#pragma once

#include "guest/recorder/async/heap.h"

enum piece_role {
    PIECE_COUNTED, /* the result counts bytes, which fill these in order */
    PIECE_WHOLE,   /* written if the request succeeds */
    PIECE_PRINTED, /* the result counts bytes that went from these to one of the recording's outputs */
    PIECE_KEPT,    /* the kernel only reads it */
};

/* Some of the program's memory, and what stands in for it. */
struct piece {
    struct piece *next;
    struct block *block;
    uint64_t address;
    const uint8_t *bytes;
    const uint32_t *length; /* if set, where the kernel says how much of a whole piece it wrote */
    uint64_t size;
    uint8_t role;
};

/* What matters of a file that is written. */
struct written_file {
    struct inode_key key; /* of a regular file */
    uint64_t size;
    uint32_t output_stream;
    bool appends;
    bool is_device;
};

/* A file that is opened straight into a slot of the registered ones. */
struct opening {
    int32_t directory;
    uint32_t slot; /* or FILE_INDEX_ALLOC, if the result names it */
    bool appends;
    char path[];
};

struct request {
    uint64_t ticket;
    uint64_t user_data;
    struct request *next;
    struct request **link; /* what points at it */
    struct piece *pieces;
    struct piece **last_piece;
    uint32_t output_stream;
    /* The mapped file that it changes, and the most that it can change of that. */
    uint32_t tag;
    uint64_t change_start;
    uint64_t change_end;
    int32_t error; /* to fail with, as it could not be prepared */

    /* For io_uring. */
    const struct opening *opening;
    uint64_t full_result; /* anything less is a failure */
    int32_t cancelled;    /* how many the runtime has cancelled on its behalf */
    uint16_t group;       /* of provided buffers */
    uint8_t opcode;
    bool selects_buffer;
    bool skips_success;
    bool is_being_cancelled;

    /* For AIO. */
    bool is_delivered;
    uint64_t control_block; /* the program's */
};

struct request_list {
    struct request *first; /* the oldest */
    struct request **end;
};

/* Returns NULL without memory. */
struct request *requests_add(struct request_list *list, uint64_t user_data);
void requests_remove(struct request_list *list, struct request *request);

/* Returns NULL for anything but the ticket of a live request. */
struct request *requests_find(uint64_t ticket);

/* Adds a piece, which takes over one use of `block`. Without memory, it sets the request's error and returns
 * NULL. Only a printed piece has no block. */
struct piece *requests_add_piece(struct request *request, enum piece_role role, struct block *block,
                                 uint64_t address, uint64_t size);

/* Adds what a completion has done to the open event. Returns the result that the program is to see. */
int64_t requests_deliver(struct request *request, int64_t result);
void requests_drop_pieces(struct request *request);

/* Removes them all, when their completions will never be seen. */
void requests_abandon(struct request_list *list);

/* Whether the kernel may be changing a mapped file for one of them. */
bool requests_change_mappings(const struct request_list *list);
bool requests_print(const struct request_list *list);
