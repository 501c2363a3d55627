#include "host/record/mapped_files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "host/process/images.h"
#include "host/record/scan.h"

struct cache_key {
    struct file_identity identity;
    uint64_t scan_version;
};

/* A scan's notes are its sites, and then one byte for may_hide_cpuid. */
static void make_notes(const struct scan *scan, struct byte_buffer *notes) {
    byte_buffer_append(notes, scan->sites.items, scan->sites.count * sizeof *scan->sites.items);
    byte_buffer_append(notes, &scan->may_hide_cpuid, 1);
}

static uint32_t enter(struct session *session, const struct file_copy *copy, const char *path,
                      const struct byte_buffer *notes) {
    struct arena *arena = session->arena;
    if (session->file_count + 1 == MAX_FILES || notes->count == 0) {
        return 0;
    }
    uint32_t id = ++session->file_count;
    struct stored_file *file = &arena->files[id];
    size_t site_count = notes->count / sizeof(struct site);
    bool has_room = site_count <= MAX_SITES - session->site_count;
    file->hash = copy->hash;
    file->may_hide_cpuid = notes->items[notes->count - 1] || !has_room;
    if (has_room) {
        file->first_site = session->site_count;
        file->site_count = (uint32_t)site_count;
        memcpy(arena->sites + file->first_site, notes->items, site_count * sizeof(struct site));
        session->site_count += file->site_count;
    }
    struct file_record record = {.id = id, .size = copy->size, .hash = copy->hash};
    if (!session->has_failed) {
        trace_writer_note(session->writer, RECORD_FILE, &record, sizeof record, path, strlen(path) + 1);
    }
    return id;
}

/* Whether the same identity, seen again, will mean the same contents. */
static bool has_reliable_identity(int descriptor, const struct file_identity *identity, uint64_t copy_time,
                                  bool is_elf) {
    struct statfs system;
    /* On tmpfs, writes through a mapping leave no mark at all. */
    if (fstatfs(descriptor, &system) != 0 || (system.f_type == TMPFS_MAGIC && !is_elf)) {
        return false;
    }
    return file_identity_has_settled(identity, copy_time);
}

/* After any other failure, the file's pages go into the events. */
static bool is_lack_of_room(int error) {
    return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

static bool copy_and_scan(struct session *session, int descriptor, const struct cache_key *key,
                          struct file_copy *copy, struct byte_buffer *notes, bool *is_reliable) {
    uint64_t copy_time = sys_clock(CLOCK_REALTIME);
    const void *contents;
    if (!file_store_add(&session->store, descriptor, copy, &contents)) {
        if (is_lack_of_room(errno)) {
            session_abandon(session);
        }
        return false;
    }
    struct scan scan = scan_file(contents, copy->size);
    make_notes(&scan, notes);
    free(scan.sites.items);
    bool is_elf = copy->size >= SELFMAG && memcmp(contents, ELFMAG, SELFMAG) == 0;
    munmap((void *)contents, max_u64(copy->size, 1));
    *is_reliable = has_reliable_identity(descriptor, &key->identity, copy_time, is_elf);
    if (*is_reliable) {
        file_store_remember(&session->store, key, sizeof *key, copy, notes);
    }
    return true;
}

static void path_of(int descriptor, char name[PATH_MAX]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    ssize_t length = readlink(path, name, PATH_MAX - 1);
    name[length < 0 ? 0 : length] = '\0';
}

static bool take_room(struct session *session, uint64_t size) {
    uint64_t needed = session->arena->epoch > 1 ? page_up(size) : 0;
    bool has_room = needed <= session->room_for_files && session->file_count + 1 < MAX_FILES;
    session->room_for_files -= has_room ? needed : 0;
    return has_room;
}

uint32_t mapped_files_add(struct session *session, int descriptor) {
    struct stat status;
    if (session->has_failed || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        return 0;
    }
    const struct cache_key key = {file_identity_of(&status), SCAN_VERSION};
    uint32_t id = arena_find_file(session->arena, &key.identity);
    if (id != 0 || !take_room(session, key.identity.size)) {
        return id;
    }
    struct file_copy copy;
    struct byte_buffer notes = {0};
    bool is_reliable = true;
    if (file_store_recall(&session->store, &key, sizeof key, &copy, &notes) ||
        copy_and_scan(session, descriptor, &key, &copy, &notes, &is_reliable)) {
        char path[PATH_MAX];
        path_of(descriptor, path);
        id = enter(session, &copy, path, &notes);
    }
    if (id != 0 && is_reliable) {
        session->arena->files[id].identity = key.identity;
        arena_publish_file(session->arena, id);
    }
    free(notes.items);
    return id;
}

static int open_remote(pid_t pid, pid_t tid, int descriptor) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, descriptor);
    int local = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (local < 0) {
        /* We may not be allowed to open what the program was handed. */
        int process = (int)sys(SYS_pidfd_open, pid, 0);
        local = process < 0 ? -1 : (int)sys(SYS_pidfd_getfd, process, descriptor, 0);
        sys(SYS_close, process);
    }
    return local;
}

uint32_t mapped_files_add_remote(struct session *session, pid_t pid, pid_t tid, int descriptor) {
    int local = open_remote(pid, tid, descriptor);
    uint32_t id = local < 0 ? 0 : mapped_files_add(session, local);
    sys(SYS_close, local);
    return id;
}

int64_t mapped_files_clone_remote(struct session *session, const struct message *request) {
    int local = open_remote((pid_t)request->pid, (pid_t)request->tid, (int)request->value);
    int64_t place = local < 0 ? -1 : cloned_reads_add(&session->reads, local, request->detail, request->end);
    sys(SYS_close, local);
    return place;
}

/* The program cannot start without an id for it, and must start even if there is no room for the copy. */
uint32_t mapped_files_add_made(struct session *session, const char *name, const void *bytes, size_t size,
                               const struct scan *scan) {
    struct file_copy copy;
    if (!file_store_add_bytes(&session->store, bytes, size, &copy)) {
        session_abandon(session);
    }
    struct byte_buffer notes = {0};
    make_notes(scan, &notes);
    uint32_t id = enter(session, &copy, name, &notes);
    free(notes.items);
    return id;
}

uint32_t mapped_files_add_vdso(struct session *session) {
    if (session->vdso_file == 0) {
        struct scan scan = scan_file(vdso_image, IMAGE_BYTES(vdso_image));
        session->vdso_file =
            mapped_files_add_made(session, "[vdso]", vdso_image, IMAGE_BYTES(vdso_image), &scan);
        free(scan.sites.items);
    }
    return session->vdso_file;
}
