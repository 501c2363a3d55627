// Sealed memory, including code in which the recorder has made changes or has yet to.
#include "support/faults.h"
#include "support/mapping.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

static int seal_code(struct dl_phdr_info *object, size_t size, void *unused) {
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum; part++) {
        uintptr_t start = object->dlpi_addr + part->p_vaddr;
        if (object->dlpi_addr != getauxval(AT_SYSINFO_EHDR) && part->p_type == PT_LOAD &&
            (part->p_flags & PF_X)) {
            CHECK(size > 0 && unused == NULL &&
                  seal((void *)(start & (uintptr_t)-PAGE), start % PAGE + part->p_memsz) == 0);
        }
    }
    return 0;
}

static __attribute__((noinline, aligned(PAGE))) unsigned processor_features(void) {
    unsigned leaf = 1;
    unsigned features = 0;
    __asm__ volatile("cpuid" : "+a"(leaf), "+c"(features) : : "rbx", "rdx");
    return features;
}

static void make_calls(void) {
    for (int round = 0; round < 20; round++) {
        SAY("%d %x", random_value(), processor_features());
    }
}

// The recorder's are among them.
static void seal_listed_mappings(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[PATH_MAX + 100]; fgets(line, sizeof line, maps) != NULL;) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16);
        uintptr_t end = strtoul(rest + 1, &rest, 16);
        CHECK(rest[2] == 'w' || strchr(rest, '/') == NULL || seal((void *)start, end - start) == 0);
    }
    CHECK(fclose(maps) == 0);
}

int main(void) {
    catch_faults();
    char *pages = map_private(3 * PAGE);
    fill_random(pages, 3 * PAGE);
    protect(pages + PAGE, PAGE, PROT_READ);
    skip_unless(seal(pages + PAGE, 2 * PAGE) == 0, "mseal");
    CHECK_FAILS(munmap(pages, 3 * PAGE), EPERM);
    CHECK_FAILS(mprotect(pages + PAGE, PAGE, READ_WRITE), EPERM);
    CHECK_FAILS(mmap(pages + PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0), EPERM);
    CHECK_FAILS(madvise(pages, 3 * PAGE, MADV_DONTNEED), EPERM);
    CHECK(try_byte(pages + PAGE, 1) == -SIGSEGV);

    make_calls();
    dl_iterate_phdr(seal_code, NULL);
    make_calls();
    // Some kernels allow this, and the code is then read from its file again.
    madvise((void *)processor_features, PAGE, MADV_DONTNEED);
    seal_listed_mappings();
    make_calls();
    say_digest("pages", pages, 3 * PAGE);
}
