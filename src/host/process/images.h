/* The code that Reprise puts into other processes. */
#pragma once

#include "core/base/bytes.h"

/* Raw code for RUNTIME_CODE; a static executable; and a shared object. */
extern const uint8_t recorder_image[], recorder_image_end[];
extern const uint8_t stub_image[], stub_image_end[];
extern const uint8_t vdso_image[], vdso_image_end[];

#define IMAGE_BYTES(name) ((size_t)(as_address(name##_end) - as_address(name)))
