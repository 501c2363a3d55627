#include "host/languages/python_exceptions.h"

#define MOST_HANDLED 4096
#define MOST_TRACEBACK_LINKS 4096

enum { TRACEBACK_NEXT = 16, TRACEBACK_FRAME = 24 };

struct python_exception python_exception_of(const struct python *python, uint64_t instance) {
    return (struct python_exception){python_type_of(python, instance), instance,
                                     python_word(python, instance + python->layout->exception_traceback)};
}

uint64_t python_exception_instance(const struct python *python, struct python_exception exception) {
    return python_type_of(python, exception.value) == exception.type ? exception.value : 0;
}

struct python_exception python_raised_in(const struct python *python, uint64_t thread) {
    struct python_exception raised = {0};
    const uint64_t address = thread + python->layout->thread_raised;
    if (python->layout->minor >= 12) {
        return python_exception_of(python, python_word(python, address));
    }
    return program_read(python->program, address, &raised, sizeof raised) ? raised
                                                                          : (struct python_exception){0};
}

uint64_t python_handled_in(const struct python *python, uint64_t thread) {
    uint64_t item = python_word(python, thread + python->layout->thread_handled);
    for (unsigned count = 0; item != 0 && count < MOST_HANDLED; count++) {
        const uint64_t value = python_word(python, item + python->layout->handled_value);
        if (python_kind_of(python, value) == PYTHON_EXCEPTION) {
            return value;
        }
        item = python_word(python, item + python->layout->handled_previous);
    }
    return 0;
}

uint64_t python_traceback_rest(const struct python *python, uint64_t traceback) {
    return python_word(python, traceback + TRACEBACK_NEXT);
}

uint64_t python_traceback_head(const struct python *python, uint64_t traceback) {
    return python_word(python, traceback + TRACEBACK_FRAME);
}

uint64_t python_traceback_origin(const struct python *python, uint64_t traceback) {
    if (python_kind_of(python, traceback) != PYTHON_OTHER) {
        return 0;
    }
    for (unsigned count = 0;
         count < MOST_TRACEBACK_LINKS && python_word(python, traceback + TRACEBACK_NEXT) != 0; count++) {
        traceback = python_word(python, traceback + TRACEBACK_NEXT);
    }
    return python_traceback_head(python, traceback);
}
