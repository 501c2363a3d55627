/* The code that Reprise puts into other processes. */
#pragma once

#include "core/channel/adoption.h"

#include "core/base/bytes.h"

/* Raw code for RUNTIME_CODE; a static executable; and a shared object. */
extern const uint8_t recorder_image[], recorder_image_end[];
extern const uint8_t stub_image[], stub_image_end[];
extern const uint8_t vdso_image[], vdso_image_end[];

#define IMAGE_BYTES(name) ((size_t)(as_address(name##_end) - as_address(name)))

static inline struct runtime_landmarks images_recorder_landmarks(void) {
    struct runtime_landmarks landmarks;
    memcpy(&landmarks, recorder_image + RUNTIME_LANDMARKS_OFFSET, sizeof landmarks);
    return landmarks;
}
