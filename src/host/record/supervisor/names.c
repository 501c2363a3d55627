#include "host/record/supervisor/names.h"

#include "core/base/sys.h"
#include "host/record/supervisor/warnings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define MOST_NAMES_OF_A_THREAD 1024

struct named_thread {
    struct name_record latest;
    uint64_t name_count;
    bool is_noted;
};

static void write_name(struct named_thread *thread, struct trace_writer *writer) {
    static const struct trace_writer *counted_for;
    static uint32_t written;
    written = counted_for == writer ? written : 0;
    counted_for = writer;
    if (written == MAX_NAMES) {
        warnings_add(thread->latest.pid, WARNING_TOO_MANY_NAMES, 0);
    } else {
        written++;
        trace_writer_note(writer, RECORD_NAME, &thread->latest, sizeof thread->latest, NULL, 0);
    }
    thread->is_noted = true;
}

static void write_if_held_back(struct named_thread *thread, struct trace_writer *writer) {
    if (!thread->is_noted) {
        write_name(thread, writer);
    }
}

static void drop_ended(struct names *names, struct trace_writer *writer) {
    size_t kept = 0;
    VECTOR_EACH(thread, names) {
        if (sys(SYS_tgkill, thread->latest.pid, thread->latest.tid, 0) == -ESRCH) {
            write_if_held_back(thread, writer);
        } else {
            names->items[kept++] = *thread;
        }
    }
    names->count = kept;
}

/* They are in order of id, so a new thread usually goes last, and is placed at once. */
static struct named_thread *find_or_add(struct names *names, struct trace_writer *writer, uint32_t tid) {
    if (names->count == names->capacity) {
        drop_ended(names, writer);
        VECTOR_RESERVE(names, 2 * names->count + 2);
    }
    size_t place = names->count;
    while (place > 0 && names->items[place - 1].latest.tid >= tid) {
        place--;
    }
    struct named_thread *thread = &names->items[place];
    if (place == names->count || thread->latest.tid != tid) {
        memmove(thread + 1, thread, (names->count++ - place) * sizeof *thread);
        *thread = (struct named_thread){.is_noted = true};
    }
    return thread;
}

void names_note(struct names *names, struct trace_writer *writer, struct name_record name) {
    struct named_thread *thread = find_or_add(names, writer, name.tid);
    const size_t length = strnlen(name.name, sizeof name.name - 1);
    memset(name.name + length, 0, sizeof name.name - length);
    if (name.is_chosen && thread->latest.is_chosen && strcmp(name.name, thread->latest.name) == 0) {
        return;
    }
    if (!name.is_chosen) { /* it is a new thread with an old id */
        write_if_held_back(thread, writer);
        thread->name_count = 0;
    }
    thread->latest = name;
    thread->is_noted = false;
    if (++thread->name_count <= MOST_NAMES_OF_A_THREAD) {
        write_name(thread, writer);
    } else if (thread->name_count == MOST_NAMES_OF_A_THREAD + 1) {
        warnings_add(name.pid, WARNING_TOO_MANY_NAMES, 0);
    }
}

void names_restate(struct names *names, struct trace_writer *writer) {
    drop_ended(names, writer);
    VECTOR_EACH(thread, names) {
        write_name(thread, writer);
    }
}

void names_close(struct names *names, struct trace_writer *writer) {
    VECTOR_EACH(thread, names) {
        write_if_held_back(thread, writer);
    }
    free(names->items);
    *names = (struct names){0};
}
