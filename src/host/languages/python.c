#include "host/languages/python.h"

#include "host/base/report.h"

#include <stdlib.h>

struct known_place {
    const char *key;
    struct place place;
};

static bool has_symbol(struct module *module, const char *name) {
    struct symbol symbol;
    return places_find_symbol(module, name, &symbol);
}

bool python_is_in(struct module *module) {
    return module != NULL && has_symbol(module, "PyEval_EvalCode") && has_symbol(module, "PyCode_Type");
}

uint64_t python_symbol(const struct python *python, const char *name) {
    struct symbol symbol;
    return places_find_symbol(python->code.module, name, &symbol) ? python->code.bias + symbol.offset : 0;
}

uint64_t python_number(const struct python *python, uint64_t address, size_t size) {
    uint64_t number = 0;
    return program_read(python->program, address, &number, size) ? number : 0;
}

bool python_open(struct python *python, const struct program *program, struct placed_module code) {
    static const char remedy[] =
        "Reprise reads CPython 3.10 to 3.14 with the GIL, so only C frames are shown";
    *python = (struct python){.program = program, .code = code};
    python->runtime = python_symbol(python, "_PyRuntime");
    const char *path = module_path(code.module);
    const uint64_t told = python_symbol(python, "Py_Version");
    /* 3.11 was the first to tell its version, and 3.10 the first to have PyIter_Send. */
    if (told == 0 && !has_symbol(code.module, "PyIter_Send")) {
        return failure("%s is a Python older than 3.10; %s", path, remedy);
    }
    if (has_symbol(code.module, "_Py_DecRefShared")) {
        return failure("%s is a free-threaded Python; %s", path, remedy);
    }
    const uint64_t major = told != 0 ? python_number(python, told + 3, 1) : 3;
    const uint64_t minor = told != 0 ? python_number(python, told + 2, 1) : 10;
    for (const struct python_layout *layout = python_layouts; layout->minor != 0; layout++) {
        python->layout = major == 3 && layout->minor == minor ? layout : python->layout;
    }
    return python->layout != NULL || failure("%s is Python %lu.%lu; %s", path, major, minor, remedy);
}

void python_close(struct python *python) {
    table_free(&python->places);
    pool_free(&python->pool);
}

const struct place *python_place(struct python *python, const char *function, const char *file,
                                 uint32_t line) {
    char *key = heap_format("%u %s %s", line, function, file);
    struct known_place *known = table_find_name(&python->places, key);
    if (known != NULL) {
        free(key);
        return &known->place;
    }
    known = pool_allocate(&python->pool, sizeof *known);
    *known = (struct known_place){pool_take_text(&python->pool, key),
                                  {.function = pool_take_text(&python->pool, heap_format("%s", function)),
                                   .file = pool_take_text(&python->pool, heap_format("%s", file)),
                                   .line = line}};
    table_put_named(&python->places, known);
    return &known->place;
}
