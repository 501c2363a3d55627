// A service whose memory is hard to take a snapshot of. It answers each line of its input with a digest of
// that memory, and of what the processor and the kernel say. What a line begins with may ask for more:
//
//   lock   locks some memory, and all that is mapped in future
//   seal   seals some code, if the kernel can
//   swap   has the kernel swap the memory out afterwards
//   jail   loses sight of /proc
#include "support/faults.h"
#include "support/mapping.h"

#define AREA_BYTES (8 * PAGE)
#define LARGE_BYTES (32L << 20)

enum { PRIVATE, SHARED, LARGE_SHARED, GUARDED, GUARDED_SHARED, UNFORKED, SEALED, FILE_COPY, AREA_COUNT };

static char *areas[AREA_COUNT];
static volatile char *bottom;

static void prepare(void) {
    for (int index = 0; index < AREA_COUNT; index++) {
        areas[index] = index == LARGE_SHARED                        ? map_shared(LARGE_BYTES)
                       : index == SHARED || index == GUARDED_SHARED ? map_shared(AREA_BYTES)
                       : index == FILE_COPY
                           ? map_file(create_file("data", AREA_BYTES), AREA_BYTES, MAP_PRIVATE)
                           : map_private(AREA_BYTES);
        fill_random(areas[index], AREA_BYTES);
    }
    bottom = map_checked((void *)0x300000000000, PAGE, READ_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | MAP_GROWSDOWN, -1, 0);
    CHECK(madvise(areas[UNFORKED], AREA_BYTES, MADV_DONTFORK) == 0);
    // An older kernel refuses these.
    madvise(areas[GUARDED] + PAGE, PAGE, ADVICE_GUARD_INSTALL);
    madvise(areas[GUARDED_SHARED] + PAGE, PAGE, ADVICE_GUARD_INSTALL);
    protect(areas[SEALED], AREA_BYTES, PROT_READ);
    seal(areas[SEALED], AREA_BYTES);
}

static __attribute__((noinline, aligned(PAGE))) unsigned processor_features(void) {
    unsigned leaf = 1;
    unsigned features = 0;
    __asm__ volatile("cpuid" : "+a"(leaf), "+c"(features) : : "rbx", "rdx");
    return features;
}

static long status_value(const char *label) {
    char status[4096];
    if (access("/proc/self/status", R_OK) != 0) {
        return -1;
    }
    read_file("/proc/self/status", status, sizeof status);
    return strtol(strstr(status, label) + strlen(label), NULL, 10);
}

static void answer(const char *request) {
    unsigned digest = processor_features();
    for (int index = 0; index < AREA_COUNT; index++) {
        for (long offset = 0; offset < AREA_BYTES; offset += PAGE / 2) {
            digest = digest * 31 + (unsigned)try_byte(areas[index] + offset, 0);
        }
    }
    digest += (unsigned)*bottom;
    bottom -= PAGE;
    *bottom = (char)random_value();
    void *page = map_private(PAGE);
    bool is_locked = madvise(page, PAGE, MADV_DONTNEED) != 0;
    CHECK(munmap(page, PAGE) == 0);
    for (int index = 0; index < AREA_COUNT && strncmp(request, "swap", 4) == 0; index++) {
        CHECK(madvise(areas[index], AREA_BYTES, MADV_PAGEOUT) == 0);
    }
    SAY("%s: %x, new memory %s, %ld kB locked, %ld kB swapped", request, digest,
        is_locked ? "locked" : "free", status_value("VmLck:"), status_value("VmSwap:"));
}

int main(void) {
    catch_faults();
    prepare();
    for (char request[64]; fgets(request, sizeof request, stdin) != NULL;) {
        request[strcspn(request, "\n")] = '\0';
        if (strncmp(request, "lock", 4) == 0) {
            CHECK(mlock(areas[PRIVATE], AREA_BYTES) == 0 && mlockall(MCL_FUTURE) == 0);
        } else if (strncmp(request, "seal", 4) == 0) {
            seal((void *)processor_features, PAGE);
        } else if (strncmp(request, "jail", 4) == 0) {
            CHECK(chroot(".") == 0);
        }
        answer(request);
    }
}
