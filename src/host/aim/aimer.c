#include "host/aim/aimer.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host/aim/planner.h"
#include "host/aim/study.h"
#include "host/base/report.h"
#include "host/symbols/places.h"
#include "host/trace/file_store.h"
#include "host/trace/trace.h"

struct aimer {
    const struct asked_lines *asked;
    struct planner planner;
    struct lesson *next; /* shared with the process that studies */
    struct lesson lesson;
};

struct aimer *aimer_open(const struct asked_lines *asked) {
    struct lesson *next = mmap(NULL, sizeof *next, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (next == MAP_FAILED) {
        failure_note("cannot start the hunt: %s", strerror(errno));
        return NULL;
    }
    struct aimer *aimer = heap_allocate(sizeof *aimer);
    aimer->asked = asked;
    aimer->next = next;
    return aimer;
}

void aimer_close(struct aimer *aimer) {
    munmap(aimer->next, sizeof *aimer->next);
    free(aimer);
}

static void copy_lesson(struct lesson *to, const struct lesson *from) {
    memcpy(to, from, offsetof(struct lesson, spots) + from->spot_count * sizeof *from->spots);
}

bool aimer_study(void *context, const char *trace, uint64_t deadline) {
    struct aimer *aimer = context;
    copy_lesson(aimer->next, &aimer->lesson);
    return study_trace(trace, aimer->asked, deadline, aimer->next);
}

bool aimer_adopt(void *context, bool *has_news) {
    struct aimer *aimer = context;
    *has_news = aimer->next->spot_count > aimer->lesson.spot_count;
    copy_lesson(&aimer->lesson, aimer->next);
    for (size_t index = 0; index < aimer->asked->count && !aimer->lesson.is_partial; index++) {
        const struct source_line *asked = &aimer->asked->items[index];
        if (!aimer->lesson.is_found[index]) {
            failure_note(
                "--aim %s:%u is no line of any program that made threads; check it, and build with -g",
                asked->file, asked->line);
            return false;
        }
    }
    return true;
}

bool aimer_plan(void *context, uint64_t seed, struct aim_plan *plan) {
    struct aimer *aimer = context;
    return planner_next(&aimer->planner, &aimer->lesson, seed, plan);
}

static bool is_of_library(const char *path) {
    static const char *const directories[] = {"/usr/include/", "/usr/lib/", "/rustc/"};
    for (size_t index = 0; index < COUNT_OF(directories); index++) {
        if (strncmp(path, directories[index], strlen(directories[index])) == 0) {
            return true;
        }
    }
    return false;
}

/* The user cannot mend a line of a library's header that was inlined. */
static const struct place *own_place(const struct place *place) {
    while (place->outer != NULL && place->file != NULL && is_of_library(place->file)) {
        place = place->outer;
    }
    return place;
}

/* What is left is a trailing part of the path, so --aim takes it. */
static const char *shorten(const char *path) {
    char *here = getcwd(NULL, 0);
    const size_t length = here == NULL ? 0 : strlen(here);
    path += length > 0 && strncmp(path, here, length) == 0 && path[length] == '/' ? length + 1 : 0;
    free(here);
    for (const char *up; (up = strstr(path, "../")) != NULL;) {
        path = up + strlen("../");
    }
    return path;
}

static void locate_in(struct modules *modules, uint32_t file, uint64_t offset, char **line, char **function) {
    const struct mapping mapping = {.end = PAGE_BYTES,
                                    .offset = page_down(offset),
                                    .id = file,
                                    .kind = MAPPING_FILE,
                                    .protection = PROT_READ | PROT_EXEC};
    const struct placed_module placed = modules_place(modules, &mapping);
    const struct place *place = own_place(places_at(placed.module, offset % PAGE_BYTES - placed.bias));
    *line = place->file == NULL || place->line == 0 ? NULL
                                                    : heap_format("%s:%u", shorten(place->file), place->line);
    *function = place->function != NULL
                    ? heap_format("%s", place->function)
                    : heap_format("%s+%#lx", placed.module == NULL ? "" : module_path(placed.module), offset);
}

void aimer_locate(const char *path, const struct aim *aim, char **line, char **function) {
    struct trace *trace = trace_open(path);
    *line = *function = NULL;
    if (trace == NULL) {
        return;
    }
    struct modules *modules = modules_open(trace);
    VECTOR_EACH(file, &trace->files) {
        if (*function == NULL && file->record != NULL && file_hashes_equal(file->record->hash, aim->file)) {
            locate_in(modules, (uint32_t)file->record->id, aim->offset, line, function);
        }
    }
    modules_close(modules);
    trace_close(trace);
}
