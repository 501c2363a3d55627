// Loads the library that it is given, calls it, and unloads it.
#include <dlfcn.h>
#include <stdlib.h>

void finish(void) {
}

int main(int count, char **words) {
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW) : NULL;
    int (*work)(int) = library == NULL ? NULL : dlsym(library, "plugin_work");
    if (work == NULL) {
        abort();
    }
    work(20);
    work(22);
    dlclose(library);
    finish();
    return 0;
}
