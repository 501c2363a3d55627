// Usage: awkward SEED CASES alone|threaded|shared
//
// With a second thread, or with buffers in shared memory, the recorder has to pass them through scratch
// memory.
#include "awkward.h"
#include "support/thread.h"

#include <sys/uio.h>

// A fixed address, so that pointers are the same in every run.
#define FIRST_AREA 0x200000000
#define AREA_BYTES (2 * PAGE)
#define AREA_SPACING (4 * PAGE)
#define KERNEL_ADDRESS (-PAGE)

// What follows an area.
enum edge { INACCESSIBLE, READ_ONLY, HOLE, EDGE_KINDS };

// No two buffers of a case are in one area.
enum { MOST_BUFFERS = 32, MOST_DESCRIPTORS = 8 };

char payload[2 * PAGE];

static uint64_t state;
static char *areas[MOST_BUFFERS];
static size_t area_count;
static int descriptors[MOST_DESCRIPTORS];
static size_t descriptor_count;
static bool varies;

// SplitMix64.
size_t choose(size_t limit) {
    uint64_t value = state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return (value ^ value >> 31) % limit;
}

size_t choose_length(void) {
    size_t boundary = (size_t)CHOOSE_FROM(1, 4, 8, 16, 128, 512, 512, PAGE);
    return choose(3) == 0 ? choose(300) : boundary + (size_t)CHOOSE_FROM(-1, 0, 0, 1);
}

long choose_flags(long flags) {
    return flags & (long)choose(SIZE_MAX) & (long)choose(SIZE_MAX);
}

static char *area_at(size_t index, enum edge edge) {
    return (char *)FIRST_AREA + (index * EDGE_KINDS + edge) * AREA_SPACING;
}

static void map_areas(int sharing) {
    for (size_t index = 0; index < MOST_BUFFERS; index++) {
        const int flags = MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
        for (enum edge edge = 0; edge < EDGE_KINDS; edge++) {
            map_checked(area_at(index, edge), AREA_BYTES, READ_WRITE, flags | sharing, -1, 0);
        }
        map_checked(area_at(index, INACCESSIBLE) + AREA_BYTES, PAGE, PROT_NONE, flags | MAP_PRIVATE, -1, 0);
        map_checked(area_at(index, READ_ONLY) + AREA_BYTES, PAGE, PROT_READ, flags | MAP_PRIVATE, -1, 0);
    }
}

void *place(size_t size) {
    CHECK(area_count < MOST_BUFFERS && size <= AREA_BYTES - 64);
    char *area = area_at(area_count, choose(EDGE_KINDS));
    char *end = area + AREA_BYTES;
    memset(area, 0xa0 + (int)area_count, AREA_BYTES);
    areas[area_count++] = area;
    switch (choose(16)) {
    case 0:
        return (void *)CHOOSE_FROM(0, 8, KERNEL_ADDRESS, (long)end);
    case 1:
    case 2:
        return end - choose(size + 1);
    case 3:
    case 4:
        return end - size;
    default:
        return area + (choose(2) * choose(64));
    }
}

void *place_copy(const void *contents, size_t size) {
    char *start = place(size);
    size_t offset = (uintptr_t)start - (uintptr_t)areas[area_count - 1];
    if (offset < AREA_BYTES) {
        memcpy(start, contents, size < AREA_BYTES - offset ? size : AREA_BYTES - offset);
    }
    return start;
}

void *place_vector(size_t count) {
    struct iovec items[4];
    CHECK(count <= COUNT(items));
    for (size_t i = 0; i < count; i++) {
        items[i].iov_len = choose_length();
        items[i].iov_base = place(items[i].iov_len);
    }
    return place_copy(items, count * sizeof *items);
}

int temporary(long fd) {
    if (fd >= 0) {
        CHECK(descriptor_count < MOST_DESCRIPTORS);
        descriptors[descriptor_count++] = (int)fd;
    }
    return (int)fd;
}

static bool is_own_address(long value) {
    return value > 2 * FIRST_AREA && value < 1L << 47;
}

long attempt(const char *name, long number, const long arguments[6]) {
    long result =
        syscall(number, arguments[0], arguments[1], arguments[2], arguments[3], arguments[4], arguments[5]);
    int error = errno;
    printf(" %s(", name);
    for (size_t i = 0; i < 6; i++) {
        printf(is_own_address(arguments[i]) ? " own" : " %lx", arguments[i]);
    }
    printf(" ) = %ld", result == -1 ? -error : result);
    return result;
}

void observe(const char *what, long value) {
    printf(" %s %ld", what, value);
}

void expect_variation(void) {
    varies = true;
}

static void finish_case(void) {
    fputs(varies ? " ~" : "", stdout);
    for (size_t i = 0; i < area_count; i++) {
        uint64_t digest = 0;
        for (const uint64_t *word = (uint64_t *)areas[i]; word < (uint64_t *)(areas[i] + AREA_BYTES);
             word++) {
            digest = (digest ^ digest >> 29 ^ *word) * 0xbf58476d1ce4e5b9;
        }
        printf(" %08lx", digest >> 32);
    }
    putchar('\n');
    while (descriptor_count > 0) {
        close(descriptors[--descriptor_count]);
    }
    area_count = 0;
    varies = false;
}

static awkward_case *choose_case(void) {
    awkward_case *const *families[] = {file_cases, socket_cases, process_cases};
    awkward_case *const *family = families[choose(COUNT(families))];
    size_t count = 1;
    while (family[count] != NULL) {
        count++;
    }
    return family[choose(count)];
}

int main(int count, char **arguments) {
    if (count != 4) {
        fputs("Usage: awkward SEED CASES alone|threaded|shared\n", stderr);
        return 2;
    }
    state = strtoul(arguments[1], NULL, 10);
    for (size_t i = 0; i < sizeof payload; i++) {
        payload[i] = (char)('a' + i % 23);
    }
    closefrom(STDERR_FILENO + 1);
    map_areas(strcmp(arguments[3], "shared") == 0 ? MAP_SHARED : MAP_PRIVATE);
    prepare_files();
    if (strcmp(arguments[3], "threaded") == 0) {
        start_thread(bystander, false);
    }
    for (long index = 0; index < strtol(arguments[2], NULL, 10); index++) {
        printf("%ld", index);
        choose_case()();
        finish_case();
    }
}
