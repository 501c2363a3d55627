#include "host/ask/engine/answer_cache.h"

#include "core/base/sys.h"
#include "host/base/io.h"
#include "host/base/whole_file.h"
#include "host/replay/states/directories.h"
#include "host/trace/debug_search.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#define LEAST_WORTH_KEEPING (50 * MILLISECOND)
#define PIECE_BYTES MIB

/* The notes follow, each with its NUL, and then the output. */
struct kept_answer {
    uint64_t hash; /* of all that */
    uint64_t status;
    uint64_t note_bytes;
    uint64_t output_bytes;
};

static void add_text(struct byte_buffer *key, const char *text) {
    byte_buffer_format(key, "%zu:%s,", text == NULL ? SIZE_MAX : strlen(text), text == NULL ? "" : text);
}

/* It has all that the answer depends on besides the trace. Installing debug information changes the
 * directory. */
static char *name_of(const struct inquiry *inquiry, const struct verb *verb) {
    const struct question *question = inquiry->question;
    struct byte_buffer key = {0};
    struct stat debug = {0};
    stat(DEBUG_SYSTEM_ROOT "/.build-id", &debug);
    const char *const texts[] = {
        verb->name,     question->subject, question->condition,    question->process,
        question->name, question->path,    question->suppressions, getenv("DEBUGINFOD_URLS")};
    for (size_t index = 0; index < COUNT_OF(texts); index++) {
        add_text(&key, texts[index]);
    }
    VECTOR_EACH(expression, &question->expressions) {
        add_text(&key, *expression);
    }
    const uint64_t numbers[] = {question->at.event,
                                question->at.steps,
                                question->at.pid,
                                question->from.event,
                                question->from.steps,
                                question->from.pid,
                                question->to.event,
                                question->to.steps,
                                question->to.pid,
                                question->limit,
                                question->thread,
                                question->frame,
                                question->has_frame,
                                question->wants_leaks,
                                question->wants_system,
                                question->wants_native,
                                question->form,
                                inquiry->has_colour,
                                sys_nanoseconds(debug.st_mtim)};
    byte_buffer_append(&key, numbers, sizeof numbers);
    const XXH128_hash_t hash = XXH3_128bits(key.items, key.count);
    free(key.items);
    return heap_format("answer-%016lx%016lx", hash.high64, hash.low64);
}

/* A piece at a time, so that a long answer is never in memory whole. `out` may be NULL. */
static uint64_t pass_over(int descriptor, uint64_t offset, uint64_t size, uint64_t hash, FILE *out) {
    uint8_t *piece = heap_allocate(PIECE_BYTES);
    for (uint64_t done = 0, part; done < size; done += part) {
        part = min_u64(size - done, PIECE_BYTES);
        if (!io_read_at(descriptor, piece, part, offset + done)) {
            hash = 0;
            break;
        }
        hash = out == NULL ? XXH3_64bits_withSeed(piece, part, hash) : fwrite(piece, 1, part, out);
    }
    free(piece);
    return hash;
}

static bool recall_from(struct inquiry *inquiry, int descriptor) {
    struct kept_answer kept;
    if (!io_read_at(descriptor, &kept, sizeof kept, 0) || kept.note_bytes > PIECE_BYTES ||
        kept.status > INQUIRY_FOUND_FAULTS) {
        return false;
    }
    char *notes = heap_allocate(kept.note_bytes + 1);
    const uint64_t output = sizeof kept + kept.note_bytes;
    const bool is_sound =
        io_read_at(descriptor, notes, kept.note_bytes, sizeof kept) &&
        pass_over(descriptor, output, kept.output_bytes,
                  XXH3_64bits_withSeed(notes, kept.note_bytes, kept.status), NULL) == kept.hash;
    if (is_sound) {
        inquiry->has_copy = false;
        inquiry->status = (enum inquiry_status)kept.status;
        pass_over(descriptor, output, kept.output_bytes, 0, inquiry->out);
        for (const char *note = notes; note < notes + kept.note_bytes; note += strlen(note) + 1) {
            inquiry_note(inquiry, "%s", note);
        }
    }
    free(notes);
    return is_sound;
}

static bool recall(struct inquiry *inquiry, const struct state_key *key, const char *name) {
    const int home = state_directories_open_home(false);
    struct name_list directories = directory_list(home);
    bool is_recalled = false;
    VECTOR_EACH(directory, &directories) {
        char *path = heap_format("%s/%s", *directory, name);
        const int descriptor = !is_recalled && state_directories_has_key(*directory, key)
                                   ? openat(home, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                                   : -1;
        if (descriptor >= 0 && (is_recalled = recall_from(inquiry, descriptor))) {
            state_directories_touch(home, *directory);
        }
        sys(SYS_close, descriptor);
        free(path);
    }
    name_list_free(&directories);
    sys(SYS_close, home);
    return is_recalled;
}

/* One that is cut short fails its checksum. */
static void write_answer(const struct inquiry *inquiry, int descriptor) {
    struct byte_buffer notes = {0};
    VECTOR_EACH(note, &inquiry->notes) {
        byte_buffer_append(&notes, *note, strlen(*note) + 1);
    }
    const struct spool *copy = &inquiry->copy;
    const struct kept_answer kept = {
        pass_over(copy->descriptor, 0, copy->count,
                  XXH3_64bits_withSeed(notes.items, notes.count, inquiry->status), NULL),
        inquiry->status, notes.count, copy->count};
    FILE *file = fdopen(descriptor, "w");
    fwrite(&kept, sizeof kept, 1, file);
    if (notes.count > 0) {
        fwrite(notes.items, 1, notes.count, file);
    }
    pass_over(copy->descriptor, 0, copy->count, 0, file);
    fclose(file);
    free(notes.items);
}

static void keep(const struct inquiry *inquiry, const struct state_key *key, const char *name) {
    const uint64_t limit = inquiry->question->saving.disk_limit;
    state_directories_prune(key);
    const int home = inquiry->copy.count <= limit / 2 ? state_directories_open_home(true) : -1;
    char *directory = home < 0 ? NULL : state_directories_create(home, inquiry->trace, key);
    if (directory != NULL) {
        char *path = heap_format("%s/%s", directory, name);
        const int descriptor = openat(home, path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (descriptor >= 0) {
            write_answer(inquiry, descriptor);
        }
        state_directories_fit(home, directory, limit);
        free(path);
    }
    free(directory);
    sys(SYS_close, home);
}

void answer_cache_ask(struct inquiry *inquiry, const struct verb *verb) {
    const uint64_t started = sys_clock(CLOCK_MONOTONIC);
    struct state_key key;
    const bool has_key = inquiry->question->saving.disk_limit != 0 && inquiry->question->page == NULL &&
                         state_directories_key_of(inquiry->trace, &key);
    char *name = name_of(inquiry, verb);
    if (!has_key || !recall(inquiry, &key, name)) {
        verb->answer(inquiry);
    }
    inquiry_finish(inquiry);
    if (has_key && inquiry->has_copy && inquiry->is_whole && !inquiry_has_failed(inquiry) &&
        !inquiry->may_change && sys_clock(CLOCK_MONOTONIC) - started >= LEAST_WORTH_KEEPING) {
        keep(inquiry, &key, name);
    }
    free(name);
}
