// Usage: mappings private|shared|file COUNT
//
// Makes that many mappings of one page, which cannot be joined, and then removes them.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    if (argc != 3) {
        return 2;
    }
    const int file = strcmp(argv[1], "file") == 0 ? open(argv[0], O_RDONLY) : -1;
    const int flags =
        (strcmp(argv[1], "shared") == 0 ? MAP_SHARED : MAP_PRIVATE) | (file < 0 ? MAP_ANONYMOUS : 0);
    const long count = strtol(argv[2], NULL, 10);
    char **pages = calloc(count, sizeof *pages);
    long sum = 0;
    for (long index = 0; index < count; index++) {
        pages[index] = mmap(NULL, 4096, index % 2 ? PROT_READ | PROT_WRITE : PROT_READ, flags, file, 0);
        sum += index % 2 ? ++*pages[index] : *pages[index];
    }
    for (long index = 0; index < count; index++) {
        munmap(pages[index], 4096);
    }
    free(pages);
    printf("%ld\n", sum);
}
