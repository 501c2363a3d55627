#include "host/trace/debug_search.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>
#include <zlib.h>

#include "host/base/path.h"

#define NOTE_OWNER "GNU"

static void format_build_id(const uint8_t *bytes, size_t size, char text[BUILD_ID_BYTES]) {
    for (size_t index = 0; size >= 2 && size < BUILD_ID_BYTES / 2 && index < size; index++) {
        snprintf(text + 2 * index, 3, "%02x", bytes[index]);
    }
}

static void read_notes(struct file_view notes, struct debug_links *links) {
    Elf64_Nhdr note;
    for (uint64_t at = 0; at + sizeof note <= notes.size;) {
        memcpy(&note, notes.bytes + at, sizeof note);
        uint64_t value = at + sizeof note + align_up(note.n_namesz, 4);
        if (note.n_type == NT_GNU_BUILD_ID && value + note.n_descsz <= notes.size &&
            note.n_namesz == sizeof NOTE_OWNER &&
            memcmp(notes.bytes + at + sizeof note, NOTE_OWNER, sizeof NOTE_OWNER) == 0) {
            format_build_id(notes.bytes + value, note.n_descsz, links->build_id);
        }
        at = value + align_up(note.n_descsz, 4);
    }
}

/* Both kinds of link begin with a string. */
static void read_section(const char *name, struct file_view section, struct debug_links *links) {
    const char *text = (const char *)section.bytes;
    bool is_link = strcmp(name, ".gnu_debuglink") == 0;
    if (!is_link && strcmp(name, ".gnu_debugaltlink") != 0) {
        links->has_own_information |= strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0;
        return;
    }
    size_t size = strnlen(text, section.size) + 1;
    if (is_link && size <= sizeof links->name && align_up(size, 4) + 4 <= section.size &&
        strchr(text, '/') == NULL) {
        memcpy(links->name, text, size);
        links->crc = load_u32(section.bytes + align_up(size, 4));
    } else if (!is_link && size <= sizeof links->common_path && size < section.size) {
        memcpy(links->common_path, text, size);
        format_build_id(section.bytes + size, section.size - size, links->common_build_id);
    }
}

static void read_sections(Elf *elf, struct file_view file, struct debug_links *links) {
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *item = NULL; (item = elf_nextscn(elf, item)) != NULL;) {
        const Elf64_Shdr *header = elf64_getshdr(item);
        if (header == NULL || header->sh_type == SHT_NOBITS || header->sh_offset > file.size ||
            header->sh_size > file.size - header->sh_offset) {
            continue;
        }
        const struct file_view section = {file.bytes + header->sh_offset, header->sh_size};
        const char *name = elf_strptr(elf, names, header->sh_name);
        if (header->sh_type == SHT_NOTE) {
            read_notes(section, links);
        } else if (name != NULL) {
            read_section(name, section, links);
        }
    }
}

void debug_links_read(struct file_view file, struct debug_links *links) {
    *links = (struct debug_links){0};
    /* libelf would convert a file of the other byte order in place. */
    if (file.size < sizeof(Elf64_Ehdr) || file.bytes[EI_DATA] != ELFDATA2LSB ||
        load_u64(file.bytes + offsetof(Elf64_Ehdr, e_shoff)) % 8 != 0) {
        return;
    }
    elf_version(EV_CURRENT);
    Elf *elf = elf_memory((char *)file.bytes, file.size);
    if (elf64_getehdr(elf) != NULL) {
        read_sections(elf, file, links);
    }
    elf_end(elf);
}

bool debug_links_match_crc(const struct debug_links *links, struct file_view file) {
    return *links->name != '\0' && crc32_z(0, file.bytes, file.size) == links->crc;
}

char *debug_build_id_path(const char *build_id) {
    return heap_format(".build-id/%.2s/%s.debug", build_id, build_id + 2);
}

/* A build-id alone would also match the stripped file itself. */
static bool is_wanted(const struct debug_links *wanted, struct file_view file) {
    if (file.size < SELFMAG || memcmp(file.bytes, ELFMAG, SELFMAG) != 0) {
        return false;
    }
    struct debug_links links;
    debug_links_read(file, &links);
    bool is_common_part = *wanted->common_path != '\0';
    return (*wanted->build_id != '\0' && strcmp(links.build_id, wanted->build_id) == 0 &&
            (links.has_own_information || is_common_part)) ||
           debug_links_match_crc(wanted, file);
}

/* Frees the candidates. */
static bool try_candidates(const struct debug_links *wanted, struct name_list *candidates,
                           struct found_file *found) {
    *found = (struct found_file){0};
    for (size_t index = 0; index < candidates->count && found->path == NULL; index++) {
        if (file_view_open(AT_FDCWD, candidates->items[index], &found->view) &&
            is_wanted(wanted, found->view)) {
            found->path = heap_format("%s", candidates->items[index]);
        } else {
            file_view_close(&found->view);
        }
    }
    name_list_free(candidates);
    return found->path != NULL;
}

/* Takes `relative`, and frees it. */
static void add_under_roots(struct name_list *candidates, const struct name_list *roots, char *relative) {
    VECTOR_EACH(root, roots) {
        VECTOR_PUSH(candidates, heap_format("%s/%s", *root, relative));
    }
    VECTOR_PUSH(candidates, heap_format(DEBUG_SYSTEM_ROOT "/%s", relative));
    free(relative);
}

bool debug_search(const struct debug_links *links, const char *path, const struct name_list *roots,
                  struct found_file *found) {
    struct debug_links wanted = *links;
    *wanted.common_path = '\0';
    struct name_list candidates = {0};
    if (*links->build_id != '\0') {
        add_under_roots(&candidates, roots, debug_build_id_path(links->build_id));
    }
    if (*links->name != '\0') {
        char *parent = path_parent(path);
        VECTOR_PUSH(&candidates, heap_format("%s/%s", parent, links->name));
        VECTOR_PUSH(&candidates, heap_format("%s/.debug/%s", parent, links->name));
        add_under_roots(&candidates, roots, heap_format("%s/%s", parent, links->name));
        add_under_roots(&candidates, roots, heap_format("%s", links->name));
        free(parent);
    }
    return try_candidates(&wanted, &candidates, found);
}

bool debug_search_common(const struct debug_links *links, const char *path, const struct name_list *roots,
                         struct found_file *found) {
    struct debug_links wanted = *links;
    *wanted.name = '\0';
    memcpy(wanted.build_id, links->common_build_id, sizeof wanted.build_id);
    struct name_list candidates = {0};
    if (*wanted.build_id != '\0') {
        /* A relative link starts from where the file really is, and `path` is often a symbolic link. */
        char *real = realpath(path, NULL);
        char *parent = path_parent(real != NULL ? real : path);
        VECTOR_PUSH(&candidates,
                    heap_format("%s/%s", *links->common_path == '/' ? "" : parent, links->common_path));
        add_under_roots(&candidates, roots, debug_build_id_path(wanted.build_id));
        free(parent);
        free(real);
    }
    return try_candidates(&wanted, &candidates, found);
}

void found_file_free(struct found_file *found) {
    file_view_close(&found->view);
    free(found->path);
}
