#include "host/process/kernel_vdso.h"

#include <dlfcn.h>
#include <sys/auxv.h>

const uint8_t *kernel_vdso(void) {
    return as_pointer(getauxval(AT_SYSINFO_EHDR));
}

size_t kernel_vdso_offset(const char *name) {
    void *library = dlopen("linux-vdso.so.1", RTLD_LAZY | RTLD_NOLOAD);
    const uint8_t *function = library == NULL ? NULL : dlsym(library, name);
    return function == NULL ? 0 : (size_t)(function - kernel_vdso());
}
