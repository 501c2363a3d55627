#include "host/symbols/line_table.h"

#include <dwarf.h>

#include "host/symbols/module_state.h"

/* libdw has joined a name to its directory in the table, which may itself be the directory of compilation. */
static const char *join(struct unit *unit, const char *name) {
    Dwarf_Attribute value;
    const char *directory = dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &value));
    if (name == NULL || *name == '/' || directory == NULL || *directory == '\0' ||
        (strncmp(name, directory, strlen(directory)) == 0 && name[strlen(directory)] == '/')) {
        return name;
    }
    return pool_take_text(&unit->module->pool,
                          heap_format("%s/%s", directory, strncmp(name, "./", 2) == 0 ? name + 2 : name));
}

void line_table_read_files(struct unit *unit) {
    if (unit->has_files) {
        return;
    }
    unit->has_files = true;
    Dwarf_Files *files;
    size_t count = 0;
    if (dwarf_hasattr(&unit->skeleton, DW_AT_stmt_list) &&
        dwarf_getsrcfiles(&unit->skeleton, &files, &count) != 0) {
        module_complain_of_damage(unit->module);
        return;
    }
    for (size_t index = 0; index < count; index++) {
        VECTOR_PUSH(&unit->files, join(unit, dwarf_filesrc(files, index, NULL, NULL)));
    }
}

static const char *file_by_number(struct unit *unit, uint64_t number) {
    line_table_read_files(unit);
    return number < unit->files.count ? unit->files.items[number] : NULL;
}

const char *line_table_file_of(struct module *module, Dwarf_Die *die, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Word number;
    Dwarf_Die top;
    if (dwarf_formudata(dwarf_attr_integrate(die, attribute, &value), &number) != 0 ||
        dwarf_cu_die(value.cu, &top, NULL, NULL, NULL, NULL, NULL, NULL) == NULL) {
        return NULL;
    }
    struct unit *unit = units_holding(module, &top);
    return unit == NULL ? NULL : file_by_number(unit, number);
}

static struct line_row read_row(struct unit *unit, Dwarf_Line *line) {
    struct line_row row = {0};
    int number = 0;
    bool is_end = false;
    Dwarf_Files *files;
    size_t file;
    dwarf_lineaddr(line, &row.offset);
    dwarf_lineendsequence(line, &is_end);
    if (!is_end && dwarf_lineno(line, &number) == 0 && dwarf_line_file(line, &files, &file) == 0) {
        row.file = file_by_number(unit, file);
        row.line = (uint32_t)number;
        dwarf_linebeginstatement(line, &row.is_statement);
        dwarf_lineprologueend(line, &row.ends_prologue);
    }
    return row;
}

void line_table_read_rows(struct unit *unit) {
    if (unit->has_rows) {
        return;
    }
    unit->has_rows = true;
    Dwarf_Lines *lines;
    size_t count = 0;
    if (dwarf_hasattr(&unit->skeleton, DW_AT_stmt_list) &&
        dwarf_getsrclines(&unit->skeleton, &lines, &count) != 0) {
        module_complain_of_damage(unit->module);
        return;
    }
    const struct unit_range *range = NULL;
    for (size_t index = 0; index < count; index++) {
        const struct line_row row = read_row(unit, dwarf_onesrcline(lines, index));
        if (range == NULL || row.offset >= range->end) {
            range = units_range_at(unit->module, row.offset);
        }
        if (row.file == NULL || (range != NULL && range->unit == unit)) {
            VECTOR_PUSH(&unit->rows, row);
        }
    }
}

const struct line_row *line_table_choose_row(const struct unit *unit, const struct line_row *last) {
    for (const struct line_row *row = last; row->offset == last->offset && row->file != NULL; row--) {
        if (row->is_statement && row->line != 0) {
            return row;
        }
        if (row == unit->rows.items) {
            break;
        }
    }
    return last;
}

/* Line 0 marks code that the compiler made up, or merged. gdb counts it to the line before. */
const struct line_row *line_table_row_at(struct module *module, uint64_t offset) {
    const struct unit_range *range = units_range_at(module, offset);
    if (range == NULL) {
        return NULL;
    }
    struct unit *unit = range->unit;
    line_table_read_rows(unit);
    for (size_t count = SORTED_COUNT_UP_TO(&unit->rows, offset); count > 0; count--) {
        const struct line_row *row = &unit->rows.items[count - 1];
        if (row->file == NULL || row->line != 0) {
            return row->file == NULL ? NULL : line_table_choose_row(unit, row);
        }
    }
    return NULL;
}

/* A frame that is realigned is reached through rbx, rbp or rsp. */
static bool is_slot_in_frame(const Dwarf_Block *expression) {
    const uint8_t first = expression->length > 0 ? expression->data[0] : 0;
    return first == DW_OP_fbreg || first == DW_OP_breg3 || first == DW_OP_breg6 || first == DW_OP_breg7;
}

/* An optimiser says where each parameter is from the first instruction on. Otherwise the place that is given
 * is a slot in the frame, which the prologue has yet to fill. */
static bool are_parameters_tracked(Dwarf_Die *function) {
    bool is_any_tracked = false;
    Dwarf_Die child;
    for (int status = dwarf_child(function, &child); status == 0; status = dwarf_siblingof(&child, &child)) {
        Dwarf_Attribute location;
        Dwarf_Block expression;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter ||
            dwarf_attr(&child, DW_AT_location, &location) == NULL) {
            continue;
        }
        if (dwarf_formblock(&location, &expression) == 0 && is_slot_in_frame(&expression)) {
            return false;
        }
        is_any_tracked = true;
    }
    return is_any_tracked;
}

/* clang and rustc mark the end of the prologue. gcc begins the function's second row there. */
uint64_t line_table_body_of(struct function_scope *function) {
    struct unit *unit = function->unit;
    if (dwarf_srclang(unit_die(unit)) == DW_LANG_Mips_Assembler || are_parameters_tracked(&function->die)) {
        return function->entry;
    }
    line_table_read_rows(unit);
    const uint64_t end = scope_end(function);
    uint64_t second = function->entry;
    size_t seen = 0;
    for (size_t index = SORTED_COUNT_UP_TO(&unit->rows, function->entry - 1);
         index < unit->rows.count && unit->rows.items[index].offset < end; index++) {
        const struct line_row *row = &unit->rows.items[index];
        if (row->ends_prologue) {
            return row->offset;
        }
        if (row->file != NULL && ++seen == 2) {
            second = row->offset;
        }
    }
    return second;
}
