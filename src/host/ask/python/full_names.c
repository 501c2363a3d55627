#include "host/ask/python/full_names.h"

#include "host/languages/interpreter.h"
#include "host/languages/python_flow.h"

#include <stdlib.h>
#include <string.h>

struct full_name {
    const char *key;
    const char *name;
};

static char *key_of_name(const struct python_code *code) {
    const char *dot = strrchr(code->name, '.');
    return heap_format("%u %s %s", code->first_line, dot != NULL ? dot + 1 : code->name, code->file);
}

static void keep(void *context, struct python_code *code) {
    struct full_names *names = context;
    struct full_name *full = pool_allocate(&names->pool, sizeof *full);
    *full = (struct full_name){pool_take_text(&names->pool, key_of_name(code)),
                               pool_copy_text(&names->pool, code->name, strlen(code->name))};
    table_put_named(&names->table, full);
}

void full_names_qualify(struct full_names *names, const struct python *python, struct python_code *code,
                        bool wants_libraries) {
    if (strcmp(code->name, "<module>") == 0 &&
        (wants_libraries || !interpreter_file_is_of_system(code->file))) {
        python_each_inner_code(python, code, keep, names);
    }
    char *key = key_of_name(code);
    const struct full_name *full = table_find_name(&names->table, key);
    if (full != NULL) {
        free(code->name);
        code->name = heap_copy_text(full->name);
    }
    free(key);
}

void full_names_free(struct full_names *names) {
    table_free(&names->table);
    pool_free(&names->pool);
}
