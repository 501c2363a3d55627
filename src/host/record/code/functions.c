/* Functions are found by their unwind information, which stripping leaves, and by their symbols. */
#include "host/record/code/functions.h"

#include <libelf.h>

#define ENCODING_FORMAT 0x0f
#define ENCODING_PC_RELATIVE_INT32 0x1b

struct reader {
    const uint8_t *file;
    size_t size;
    Elf *elf;
    const Elf64_Phdr *segments;
    size_t segment_count;
    struct code_layout *layout;
};

static bool is_within(const struct reader *reader, uint64_t offset, uint64_t size) {
    return offset <= reader->size && size <= reader->size - offset;
}

/* The loaded segment that has all of a range in the file. */
static const Elf64_Phdr *segment_of(const struct reader *reader, uint64_t address, uint64_t size) {
    for (const Elf64_Phdr *segment = reader->segments; segment < reader->segments + reader->segment_count;
         segment++) {
        uint64_t into = address - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && into < segment->p_filesz && size <= segment->p_filesz - into &&
            is_within(reader, segment->p_offset, segment->p_filesz)) {
            return segment;
        }
    }
    return NULL;
}

static void add_function(struct reader *reader, uint64_t address, uint64_t size) {
    const Elf64_Phdr *segment = segment_of(reader, address, size);
    if (segment != NULL && (segment->p_flags & PF_X) && size > 0) {
        uint64_t start = address - segment->p_vaddr + segment->p_offset;
        VECTOR_PUSH(&reader->layout->functions, (struct code_range){start, start + size});
    }
}

static const uint8_t *skip_number(const uint8_t *at, const uint8_t *end) {
    while (at < end && (*at++ & 0x80)) {
    }
    return at;
}

/* Whether a CIE's entries give addresses in the one encoding that x86-64 linkers emit. */
static bool has_usual_encoding(const uint8_t *at, const uint8_t *end) {
    static const uint8_t pointer_sizes[16] = {8, 0, 2, 4, 8, 0, 0, 0, 0, 0, 2, 4, 8};
    const uint8_t *letter = at + 9;
    at = letter < end ? memchr(letter, '\0', (size_t)(end - letter)) : NULL;
    if (at == NULL || *letter++ != 'z') {
        return false;
    }
    at++;
    for (int field = 0; field < 4; field++) { /* two alignments, the return column, a length */
        at = skip_number(at, end);
    }
    for (; *letter != '\0' && at < end; letter++) {
        if (*letter == 'R') {
            return *at == ENCODING_PC_RELATIVE_INT32;
        }
        at += *letter == 'P' ? pointer_sizes[*at & ENCODING_FORMAT] + 1 : *letter == 'L';
    }
    return false;
}

static void read_unwind_table(struct reader *reader, uint64_t address) {
    const Elf64_Phdr *segment = segment_of(reader, address, 0);
    if (segment == NULL) {
        return;
    }
    const uint8_t *table = reader->file + (address - segment->p_vaddr + segment->p_offset);
    uint64_t size = segment->p_filesz - (address - segment->p_vaddr);
    for (uint64_t at = 0, length; size - at >= 16; at += length + 4) {
        length = load_u32(table + at);
        uint64_t back = load_u32(table + at + 4);
        if (length == 0 || length > size - at - 4) {
            return;
        }
        if (back > 4 && back <= at + 4 && has_usual_encoding(table + at + 4 - back, table + at)) {
            int64_t distance = (int32_t)load_u32(table + at + 8);
            add_function(reader, address + at + 8 + (uint64_t)distance, load_u32(table + at + 12));
        }
    }
}

static void read_symbols(struct reader *reader, const Elf64_Shdr *section) {
    for (uint64_t at = 0; at + sizeof(Elf64_Sym) <= section->sh_size; at += sizeof(Elf64_Sym)) {
        Elf64_Sym symbol;
        memcpy(&symbol, reader->file + section->sh_offset + at, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF) {
            add_function(reader, symbol.st_value, symbol.st_size);
        }
    }
}

static void read_sections(struct reader *reader) {
    size_t names = 0;
    elf_getshdrstrndx(reader->elf, &names);
    for (Elf_Scn *item = NULL; (item = elf_nextscn(reader->elf, item)) != NULL;) {
        const Elf64_Shdr *section = elf64_getshdr(item);
        if (section == NULL || section->sh_type == SHT_NOBITS ||
            !is_within(reader, section->sh_offset, section->sh_size)) {
            continue;
        }
        const char *name = elf_strptr(reader->elf, names, section->sh_name);
        if (section->sh_flags & SHF_EXECINSTR) {
            VECTOR_PUSH(&reader->layout->code,
                        (struct code_range){section->sh_offset, section->sh_offset + section->sh_size});
        } else if (section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM) {
            read_symbols(reader, section);
        } else if (name != NULL && strcmp(name, ".eh_frame") == 0) {
            read_unwind_table(reader, section->sh_addr);
        }
    }
}

/* For a file without section headers. */
static void read_segments(struct reader *reader) {
    for (const Elf64_Phdr *segment = reader->segments; segment < reader->segments + reader->segment_count;
         segment++) {
        if (!is_within(reader, segment->p_offset, segment->p_filesz)) {
            continue;
        }
        const uint8_t *bytes = reader->file + segment->p_offset;
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            VECTOR_PUSH(&reader->layout->code,
                        (struct code_range){segment->p_offset, segment->p_offset + segment->p_filesz});
        } else if (segment->p_type == PT_GNU_EH_FRAME && segment->p_filesz >= 8 &&
                   bytes[1] == ENCODING_PC_RELATIVE_INT32) {
            read_unwind_table(reader, segment->p_vaddr + 4 + (uint64_t)(int64_t)(int32_t)load_u32(bytes + 4));
        }
    }
}

/* Of two that start together the longer comes first, and so is the one kept. */
static int compare_ranges(const void *left, const void *right) {
    const struct code_range *a = left;
    const struct code_range *b = right;
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    return (a->end < b->end) - (a->end > b->end);
}

static void drop_overlaps(struct code_layout *layout) {
    struct code_range *functions = layout->functions.items;
    if (functions == NULL) {
        return;
    }
    qsort(functions, layout->functions.count, sizeof *functions, compare_ranges);
    size_t kept = 1;
    for (size_t index = 1; index < layout->functions.count; index++) {
        if (functions[index].start >= functions[kept - 1].end) {
            functions[kept++] = functions[index];
        }
    }
    layout->functions.count = kept;
}

bool functions_find(const uint8_t *file, size_t size, struct code_layout *layout) {
    *layout = (struct code_layout){0};
    elf_version(EV_CURRENT);
    /* libelf would convert a file of the other byte order in place. */
    if (size < sizeof(Elf64_Ehdr) || file[EI_DATA] != ELFDATA2LSB) {
        return false;
    }
    struct reader reader = {
        .file = file, .size = size, .elf = elf_memory((char *)file, size), .layout = layout};
    const Elf64_Ehdr *header = elf64_getehdr(reader.elf);
    bool is_code = header != NULL && header->e_machine == EM_X86_64 &&
                   (header->e_phoff | header->e_shoff) % 8 == 0 &&
                   elf_getphdrnum(reader.elf, &reader.segment_count) == 0 &&
                   (reader.segments = elf64_getphdr(reader.elf)) != NULL;
    if (is_code) {
        read_sections(&reader);
        if (layout->code.count == 0) {
            read_segments(&reader);
        }
        drop_overlaps(layout);
    }
    elf_end(reader.elf);
    return is_code;
}

void functions_free(struct code_layout *layout) {
    free(layout->code.items);
    free(layout->functions.items);
}
