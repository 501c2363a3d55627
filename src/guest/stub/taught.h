/* Looks up what the controller has taught, under the present layout. */
#pragma once

#include "guest/stub/channel.h"

#define TABLES (&CHANNEL->hooks)

static inline bool taught_return(uint32_t id, uint64_t address) {
    for (unsigned way = 0; way < TAUGHT_WAYS; way++) {
        const struct known_return *known = &TABLES->returns[taught_slot(address, id, way)];
        if (known->address == address && known->hook == id && known->layout == TABLES->layout) {
            return true;
        }
    }
    return false;
}

/* NULL if there is none. */
static inline const void *taught_lesson(uint64_t key) {
    for (unsigned way = 0; way < TAUGHT_WAYS; way++) {
        const struct taught_lesson *lesson = &TABLES->lessons[taught_slot(key, 0, way)];
        if (lesson->key == key && lesson->layout == TABLES->layout) {
            return TABLES->lesson_bytes + lesson->offset;
        }
    }
    return NULL;
}
