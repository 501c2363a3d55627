/* Turns one of the program's submissions into the kernel's. A table has a row for each operation that can be
 * recorded. Any other is made one that no kernel knows. */
#pragma once

#include "guest/recorder/async/overlaps.h"
#include "guest/recorder/syscalls/uring_handles.h"

/* Whether the probe may list an operation. */
bool uring_operations_advertise(uint32_t opcode);

/* Notes the memory that a submission fills or sends. */
void uring_operations_list_data(const struct sqe *sqe, struct overlaps *overlaps);

/* Returns whether it changes a mapped file. It may give up the token. */
bool uring_operations_translate(const struct uring_handle *handle, struct sqe *sqe,
                                struct overlaps *overlaps);
