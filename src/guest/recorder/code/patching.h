/* Writes to the program's code. Each change is added to the open event as a patch, which replay hides. */
#pragma once

#include "guest/recorder/memory/mappings.h"

#define OPCODE_HLT 0xf4

/* Whether a mapping still holds the code that the supervisor scanned, and can be changed privately. */
bool patching_accepts(const struct mapping *mapping);

/* Code is written between two calls of the first. */
bool patching_set_writable(const struct mapping *mapping, bool is_writable);
bool patching_write_code(uint64_t address, const uint8_t *bytes, size_t size);

/* The trace is not told, so the bytes must be put back before any other code runs. */
bool patching_write_unrecorded(uint64_t address, const uint8_t *bytes, size_t size);

/* Records a patch that is in place already, for a snapshot. */
void patching_restate(uint64_t address, const uint8_t *original, size_t size);

typedef void patch_visitor(uint64_t address, const uint8_t *original, size_t size);
