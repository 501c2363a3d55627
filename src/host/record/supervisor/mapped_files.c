#include "host/record/supervisor/mapped_files.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "host/process/descriptors.h"
#include "host/process/images.h"
#include "host/record/code/scan.h"

struct cache_key {
    struct file_identity identity;
    uint64_t scan_version;
};

/* A scan's notes are its sites, and then one byte of these. */
enum { NOTE_MAY_HIDE_CPUID = 1, NOTE_MAY_USE_VSYSCALL = 2, NOTE_MAY_HIDE_RDTSC = 4 };

static void make_notes(const struct scan *scan, struct byte_buffer *notes) {
    byte_buffer_append(notes, scan->sites.items, scan->sites.count * sizeof *scan->sites.items);
    const uint8_t traits = (scan->may_hide_cpuid ? NOTE_MAY_HIDE_CPUID : 0) |
                           (scan->may_hide_rdtsc ? NOTE_MAY_HIDE_RDTSC : 0) |
                           (scan->may_use_vsyscall ? NOTE_MAY_USE_VSYSCALL : 0);
    byte_buffer_append(notes, &traits, sizeof traits);
}

static uint32_t enter(struct recorder *recorder, const struct file_copy *copy, const char *path,
                      const struct byte_buffer *notes) {
    struct tables *tables = recorder->segments.tables;
    if (recorder->file_hashes.count + 1 == MAX_FILES || notes->count == 0) {
        return 0;
    }
    VECTOR_PUSH(&recorder->file_hashes, copy->hash);
    uint32_t id = (uint32_t)recorder->file_hashes.count;
    for (uint32_t index = 0; index < tables->plan.aim_count; index++) {
        if (file_hashes_equal(tables->plan.aims[index].file, copy->hash)) {
            tables->aimed_files[index] = id;
        }
    }
    struct stored_file *file = &tables->files[id];
    size_t site_count = notes->count / sizeof(struct site);
    bool has_room = site_count <= MAX_SITES - recorder->site_count;
    recorder->has_met_file_limit |= !has_room;
    const uint8_t traits = notes->items[notes->count - 1];
    file->may_hide_cpuid = (traits & NOTE_MAY_HIDE_CPUID) || !has_room;
    file->may_hide_rdtsc = (traits & NOTE_MAY_HIDE_RDTSC) || !has_room;
    file->may_use_vsyscall = (traits & NOTE_MAY_USE_VSYSCALL) != 0;
    if (has_room) {
        file->first_site = recorder->site_count;
        file->site_count = (uint32_t)site_count;
        memcpy(tables->sites + file->first_site, notes->items, site_count * sizeof(struct site));
        recorder->site_count += file->site_count;
    }
    struct file_record record = {.id = id, .size = copy->size, .hash = copy->hash};
    if (!recorder->has_failed) {
        trace_writer_note(recorder->writer, RECORD_FILE, &record, sizeof record, path, strlen(path) + 1);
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

static bool copy_and_scan(struct recorder *recorder, int descriptor, const struct cache_key *key,
                          struct file_copy *copy, struct byte_buffer *notes, bool *is_reliable) {
    uint64_t copy_time = sys_clock(CLOCK_REALTIME);
    const void *contents;
    if (!file_store_add(&recorder->store, descriptor, copy, &contents)) {
        if (is_lack_of_room(errno)) {
            recorder_abandon(recorder);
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
        file_store_remember(&recorder->store, key, sizeof *key, copy, notes);
    }
    return true;
}

static void path_of(int descriptor, char name[PATH_MAX]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    ssize_t length = readlink(path, name, PATH_MAX - 1);
    name[length < 0 ? 0 : length] = '\0';
}

static bool take_room(struct recorder *recorder, uint64_t size) {
    uint64_t needed = recorder->drops_epochs && recorder->segments.tables->epoch > 1 ? page_up(size) : 0;
    bool has_id = recorder->file_hashes.count + 1 < MAX_FILES;
    bool has_room = needed <= recorder->room_for_files && has_id;
    recorder->has_met_file_limit |= !has_id;
    recorder->room_for_files -= has_room ? needed : 0;
    return has_room;
}

uint32_t mapped_files_add(struct recorder *recorder, int descriptor) {
    struct stat status;
    if (recorder->has_failed || fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
        return 0;
    }
    const struct cache_key key = {file_identity_of(&status), SCAN_VERSION};
    uint32_t id = tables_find_file(recorder->segments.tables, &key.identity);
    if (id != 0 || !take_room(recorder, key.identity.size)) {
        return id;
    }
    struct file_copy copy;
    struct byte_buffer notes = {0};
    bool is_reliable = true;
    if (file_store_recall(&recorder->store, &key, sizeof key, &copy, &notes) ||
        copy_and_scan(recorder, descriptor, &key, &copy, &notes, &is_reliable)) {
        char path[PATH_MAX];
        path_of(descriptor, path);
        id = enter(recorder, &copy, path, &notes);
    }
    if (id != 0 && is_reliable) {
        recorder->segments.tables->files[id].identity = key.identity;
        tables_publish_file(recorder->segments.tables, id);
    }
    free(notes.items);
    return id;
}

/* Only a regular file, since opening anything else, with our privileges, could have effects. */
static int reopen_remote(pid_t tid, int descriptor) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, descriptor);
    int handle = open(path, O_PATH | O_CLOEXEC);
    struct stat status;
    snprintf(path, sizeof path, "/proc/self/fd/%d", handle);
    bool is_regular = handle >= 0 && fstat(handle, &status) == 0 && S_ISREG(status.st_mode);
    int local = is_regular ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    sys(SYS_close, handle);
    return local;
}

static int open_remote(pid_t pid, pid_t tid, int descriptor) {
    int local = reopen_remote(tid, descriptor);
    if (local < 0) {
        /* We may not be allowed to open what the program was handed. */
        local = descriptors_copy(pid, descriptor);
    }
    return local;
}

uint32_t mapped_files_add_remote(struct recorder *recorder, uint32_t pid, const struct message *request) {
    int local = open_remote((pid_t)pid, (pid_t)request->tid, (int)request->value);
    uint32_t id = local < 0 ? 0 : mapped_files_add(recorder, local);
    sys(SYS_close, local);
    return id;
}

int64_t mapped_files_clone_remote(struct recorder *recorder, uint32_t pid, const struct message *request) {
    int local = open_remote((pid_t)pid, (pid_t)request->tid, (int)request->value);
    int64_t place = local < 0 ? -1 : cloned_reads_add(&recorder->reads, local, request->detail, request->end);
    sys(SYS_close, local);
    return place;
}

int64_t mapped_files_measure_hole(const struct message *request) {
    const int local = reopen_remote((pid_t)request->tid, (int)request->value);
    const long data = sys(SYS_lseek, local, request->detail, SEEK_DATA);
    sys(SYS_close, local);
    if (data == -ENXIO) {
        return INT64_MAX;
    }
    return data < 0 ? -1 : data - (int64_t)request->detail;
}

/* The program cannot start without an id for it, and must start even if there is no room for the copy. */
uint32_t mapped_files_add_made_vdso(struct recorder *recorder, const void *bytes, size_t size,
                                    const struct scan *scan) {
    struct file_copy copy;
    if (!file_store_add_bytes(&recorder->store, bytes, size, &copy)) {
        recorder_abandon(recorder);
    }
    struct byte_buffer notes = {0};
    make_notes(scan, &notes);
    uint32_t id = enter(recorder, &copy, "[vdso]", &notes);
    recorder->segments.tables->files[id].is_vdso = id != 0;
    free(notes.items);
    return id;
}

uint32_t mapped_files_add_vdso(struct recorder *recorder) {
    if (recorder->vdso_file == 0) {
        struct scan scan = scan_file(vdso_image, IMAGE_BYTES(vdso_image));
        recorder->vdso_file =
            mapped_files_add_made_vdso(recorder, vdso_image, IMAGE_BYTES(vdso_image), &scan);
        free(scan.sites.items);
    }
    return recorder->vdso_file;
}
