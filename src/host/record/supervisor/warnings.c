#include "host/record/supervisor/warnings.h"

#include <xxhash.h>

#include "host/base/names.h"

_Static_assert(MAX_SPACES == 4096 && MAX_THREADS == 131072 && MAX_FILES == 65536 && MAX_SITES == MIB &&
                   MAX_OBJECTS == 16384 && ARRAY_BYTES == 4 * GIB,
               "the messages give these limits");

/* Gaps are never dropped from a trace, so each kind may have only so many texts, and so many repeats. */
#define MOST_TEXTS 64
#define MOST_REPEATS 128

_Static_assert(WARNING_COUNT *(MOST_TEXTS + MOST_REPEATS + 1) < MAX_GAPS, "a reader takes them all");

enum manner {
    AS_PROCESS, /* the text follows "process N" */
    AS_NOTE,
    IN_TRACE_ONLY,
};

/* In a text, $s stands for the detail as a syscall, $x and $d for it as a number, and $r for the reason. */
struct kind {
    const char *name; /* scripts compare it, so a released one does not change */
    enum gap_class class;
    enum manner manner;
    const char *text;
};

/* clang-format off */
static const struct kind kinds[WARNING_COUNT] = {
    [WARNING_SET_ID] = {"set-id", GAP_UNRECORDED, AS_PROCESS,
        "starts a program that gains privileges, which runs unrecorded"},
    [WARNING_UNTRACEABLE] = {"untraceable", GAP_UNRECORDED, AS_PROCESS,
        "starts a program that runs unrecorded, as ptrace cannot attach to it"},
    [WARNING_UNKNOWN_SYSCALL] = {"unknown-syscall", GAP_NOTE, AS_NOTE,
        "$s is recorded by comparing memory, which is slow"},
    [WARNING_UNKNOWN_IOCTL] = {"unknown-ioctl", GAP_NOTE, AS_NOTE,
        "ioctl $x is recorded by comparing memory, which is slow"},
    [WARNING_REFUSED_SYSCALL] = {"syscall", GAP_REFUSED, AS_NOTE,
        "a call of $s cannot be recorded, and fails as it would on an older kernel"},
    [WARNING_ABSENT_SYSCALL] = {"syscall", GAP_REFUSED, IN_TRACE_ONLY,
        "a call of $s cannot be recorded, and fails as it would on an older kernel"},
    [WARNING_LEGACY_SYSCALL] = {"32-bit-syscall", GAP_REFUSED, AS_PROCESS,
        "makes 32-bit syscall $d, which fails while recording"},
    [WARNING_VSYSCALL] = {"vsyscall", GAP_UNRECORDED, IN_TRACE_ONLY,
        "has code that may call the vsyscall page, and cannot be made to trap there; replay will diverge if it does"},
    [WARNING_NO_NEW_PRIVILEGES] = {"no-new-privileges", GAP_ALTERED, AS_PROCESS,
        "may call the vsyscall page, which only a seccomp filter can record; so set-id programs that it starts gain "
        "no privileges"},
    [WARNING_UNPATCHED] = {"unpatched", GAP_UNRECORDED, AS_PROCESS,
        "has code that cannot be patched, as it is sealed or MDWE is on, and /proc/PID/mem cannot be written; replay "
        "may diverge"},
    [WARNING_REFUSED_DEVICE] = {"device", GAP_REFUSED, AS_PROCESS,
        "is told that a GPU or similar device is missing, as what it writes cannot be recorded"},
    [WARNING_REFUSED_SHARING] = {"server-memory", GAP_REFUSED, AS_PROCESS,
        "is refused memory to share with a display or sound server, and should do without"},
    [WARNING_DEVICE_MAPPING] = {"device-memory", GAP_UNRECORDED, AS_PROCESS,
        "maps a device; replay will diverge if that memory changes by itself"},
    [WARNING_RESERVED_RANGE] = {"reserved-range", GAP_REFUSED, IN_TRACE_ONLY,
        "asks $s for addresses that the recorder uses, and is told that there is no memory"},
    [WARNING_TOO_MANY_THREADS] = {"thread-limit", GAP_REFUSED, AS_PROCESS,
        "is refused a thread, as it has 131072 already"},
    [WARNING_TOO_MANY_PAGES] = {"page-limit", GAP_UNRECORDED, AS_PROCESS,
        "has over 1 TiB of writable memory in use; replay may miss changes to what lies above that"},
    [WARNING_ONE_CORE] = {"one-core", GAP_NOTE, IN_TRACE_ONLY,
        "is held to one core, as it has code in which a cpuid instruction could go unseen"},
    [WARNING_LOST_OUTPUT] = {"output", GAP_UNRECORDED, AS_PROCESS,
        "prints something through $s that cannot be read back, so a replay will not print all of it"},
    [WARNING_UNFINISHED_OUTPUT] = {"output", GAP_UNRECORDED, IN_TRACE_ONLY,
        "ends while one of its threads is blocked in printing something, of which a replay prints nothing"},
    [WARNING_RING_OPERATION] = {"io-uring", GAP_REFUSED, AS_NOTE,
        "a form of io_uring's operation $d cannot be recorded, and fails as it would on an older kernel"},
    [WARNING_SHARED_RING] = {"io-uring", GAP_REFUSED, AS_PROCESS,
        "is refused the use of an io_uring that another process has taken over, or whose buffers are another's"},
    [WARNING_LATE_MAPPED_WRITE] = {"late-write", GAP_UNRECORDED, AS_PROCESS,
        "has an asynchronous write to a mapped file that took over 2 s; replay may diverge if the mapping was read "
        "before that was complete"},
    [WARNING_TOO_MANY_PROCESSES] = {"process-limit", GAP_UNRECORDED, AS_PROCESS,
        "starts a child that runs unrecorded, as 4096 processes are being recorded already"},
    [WARNING_TOO_MANY_OBJECTS] = {"object-limit", GAP_UNRECORDED, AS_PROCESS,
        "maps more files and shared areas at once than can be followed, which is about 10000; replay will "
        "diverge if one of the rest is shared or written"},
    [WARNING_TOO_MANY_FILES] = {"file-limit", GAP_UNRECORDED, AS_PROCESS,
        "maps a file past the limit of 65535 files, or of a million trapped instructions in them; replay will "
        "diverge if that code uses rdrand or rdpid, so record a shorter run"},
    [WARNING_TOO_MANY_NAMES] = {"thread-names", GAP_NOTE, IN_TRACE_ONLY,
        "names its threads so often that some names are left out, and an earlier one is shown in their place"},
    [WARNING_NOT_ISOLATED] = {"not-isolated", GAP_NOTE, AS_PROCESS,
        "changes its user, but can still reach the recorder's memory for the old one, as it could not be "
        "given another"},
    [WARNING_UNRECORDED_PROGRAM] = {"program", GAP_UNRECORDED, AS_PROCESS,
        "starts a program that runs unrecorded: $r"},
    [WARNING_OUTSIDER] = {"outsider", GAP_UNRECORDED, AS_PROCESS,
        "shares memory with process $d, which is not recorded; replay will diverge if that writes to it"},
    [WARNING_OUTGROWN] = {"keep-last", GAP_NOTE, AS_NOTE,
        "the program's snapshots have outgrown --keep-last, so the trace will take about $d MiB; give it more, "
        "for a longer past"},
    [WARNING_OUTLIVES] = {"outlives", GAP_NOTE, IN_TRACE_ONLY,
        "is still running as the recording ends; `record --wait` would follow it to its own end"},
    [WARNING_KILLED] = {"killed", GAP_ALTERED, IN_TRACE_ONLY,
        "is killed by the recorder, which cannot go on: $r"},
};

static const struct kind standing[] = {
    {"rseq", GAP_STANDING, IN_TRACE_ONLY, "rseq and shadow stacks are missing, as on an older kernel"},
    {"addresses", GAP_STANDING, IN_TRACE_ONLY, "the addresses of a program that is started are not randomised"},
    {"cpuid", GAP_STANDING, IN_TRACE_ONLY, "cpuid hides the instructions that cannot be replayed"},
    {"turns", GAP_STANDING, IN_TRACE_ONLY, "threads that share memory run one at a time"},
};
/* clang-format on */

struct entry {
    uint64_t text_hash;
    uint32_t pid;
};

struct history {
    VECTOR(struct entry) entries;
    size_t text_count;
    bool has_overflowed;
};

static struct trace_writer *trace_writer;
static const struct arena *shared_arena;
static struct history histories[WARNING_COUNT];

static void enter(const struct kind *kind, uint32_t pid, uint64_t after_event, const char *text) {
    struct gap_record record = {.after_event = after_event, .pid = pid, .class = kind->class};
    memcpy(record.kind, kind->name, min_u64(strlen(kind->name), sizeof record.kind - 1));
    trace_writer_note(trace_writer, RECORD_GAP, &record, sizeof record, text, strlen(text) + 1);
}

void warnings_open(struct trace_writer *writer, const struct arena *arena) {
    trace_writer = writer;
    shared_arena = arena;
    for (size_t index = 0; index < COUNT_OF(standing); index++) {
        enter(&standing[index], 0, 0, standing[index].text);
    }
}

static char *fill_in(const char *text, uint64_t detail, const char *reason) {
    const char *mark = strchr(text, '$');
    if (mark == NULL) {
        return heap_format("%s", text);
    }
    char *word = mark[1] == 'x' ? heap_format("%#lx", detail)
                 : mark[1] == 'd'
                     ? heap_format("%lu", detail)
                     : heap_format("%s", mark[1] == 's' ? syscall_name((uint32_t)detail) : reason);
    char *whole = heap_format("%.*s%s%s", (int)(mark - text), text, word, mark + 2);
    free(word);
    return whole;
}

static void print(const struct kind *kind, uint32_t pid, const char *text) {
    if (kind->manner == AS_PROCESS) {
        report("process %u %s", pid, text);
    } else if (kind->manner == AS_NOTE) {
        report("note: %s", text);
    }
}

static void add_text(enum warning warning, uint32_t pid, uint64_t after_event, const char *text) {
    struct history *history = &histories[warning];
    const struct entry entry = {XXH3_64bits(text, strlen(text)), pid};
    bool is_repeat = false;
    VECTOR_EACH(earlier, &history->entries) {
        if (earlier->text_hash == entry.text_hash && earlier->pid == pid) {
            return;
        }
        is_repeat |= earlier->text_hash == entry.text_hash;
    }
    if (is_repeat ? history->entries.count - history->text_count < MOST_REPEATS
                  : history->text_count < MOST_TEXTS) {
        VECTOR_PUSH(&history->entries, entry);
        history->text_count += !is_repeat;
        enter(&kinds[warning], pid, after_event, text);
    } else if (!history->has_overflowed) {
        history->has_overflowed = true;
        enter(&kinds[warning], 0, after_event, "there are more gaps of this kind than the trace lists");
    } else {
        return;
    }
    /* Whoever has seen the warning must find it in the trace, even if we are killed now. */
    trace_writer_flush(trace_writer);
    if (!is_repeat) {
        print(&kinds[warning], pid, text);
    }
}

static void add(enum warning warning, uint32_t pid, uint64_t after_event, uint64_t detail,
                const char *reason) {
    char *text = fill_in(kinds[warning].text, detail, reason);
    add_text(warning, pid, after_event, text);
    free(text);
}

void warnings_add(uint32_t pid, enum warning warning, uint64_t detail) {
    add(warning, pid, shared_arena->last_event, detail, "");
}

void warnings_add_reason(uint32_t pid, enum warning warning, const char *reason) {
    add(warning, pid, shared_arena->last_event, 0, reason);
}

void warnings_add_message(uint32_t pid, const struct message *message) {
    if (message->value >= 0 && message->value < WARNING_COUNT) {
        add((enum warning)message->value, pid, message->end, message->detail, "");
    }
}

void warnings_take_last_words(struct mailbox *mailbox) {
    struct last_words *words = &mailbox->last_words;
    uint32_t pid = words->pid;
    if (pid != 0) {
        char reason[LAST_WORDS_BYTES + 1] = {0};
        memcpy(reason, words->reason, sizeof words->reason);
        words->pid = 0;
        words->is_taken = false;
        warnings_add_reason(pid, WARNING_KILLED, reason);
    }
}
