# shellcheck shell=bash
# Clocks are recorded in a library's constructor, and for a program that finds the vDSO's functions by itself.

cat >early.c <<'END'
#include <time.h>
struct timespec started;
__attribute__((constructor)) static void start(void) { clock_gettime(CLOCK_REALTIME, &started); }
END
cat >main.c <<'END'
#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <time.h>
extern struct timespec started;
int main(void) {
    char *base = (char *)getauxval(AT_SYSINFO_EHDR);
    Elf64_Phdr *segment = (Elf64_Phdr *)(base + ((Elf64_Ehdr *)base)->e_phoff);
    while (segment->p_type != PT_DYNAMIC) segment++;
    char *tables[DT_NUM] = {0};
    for (Elf64_Dyn *entry = (Elf64_Dyn *)(base + segment->p_offset); entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag < DT_NUM) tables[entry->d_tag] = base + entry->d_un.d_ptr;
    Elf64_Sym *symbol = (Elf64_Sym *)tables[DT_SYMTAB];
    while (strcmp(tables[DT_STRTAB] + symbol->st_name, "__vdso_clock_gettime") != 0) symbol++;
    struct timespec now;
    ((int (*)(clockid_t, struct timespec *))(base + symbol->st_value))(CLOCK_REALTIME, &now);
    printf("%ld.%09ld %ld.%09ld\n", started.tv_sec, started.tv_nsec, now.tv_sec, now.tv_nsec);
    return started.tv_sec == 0 || now.tv_sec < started.tv_sec;
}
END
gcc -shared -fPIC -o libearly.so early.c
gcc -o main main.c ./libearly.so
round_trip exit=0 ./main
