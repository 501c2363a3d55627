/* A unit's lines and files. Private to host/symbols. */
#pragma once

#include "host/symbols/units.h"

/* These fill in the unit's `files` and `rows`. Each file is joined to the directory of compilation. */
void line_table_read_files(struct unit *unit);
void line_table_read_rows(struct unit *unit);

/* The file that an attribute such as DW_AT_call_file gives, or NULL. */
const char *line_table_file_of(struct module *module, Dwarf_Die *die, unsigned attribute);

/* Several rows can have one address, and `last` is the last of them. A statement is preferred. */
const struct line_row *line_table_choose_row(const struct unit *unit, const struct line_row *last);

/* The row that gdb would show for an instruction, or NULL. */
const struct line_row *line_table_row_at(struct module *module, uint64_t offset);

/* The first instruction of a function at which its parameters are where they are said to be. */
uint64_t line_table_body_of(struct function_scope *function);
