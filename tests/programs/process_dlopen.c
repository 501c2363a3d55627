// Libraries come and go at the same address, under a stripped executable that is loaded low.
// test: no-pie stripped
#include "support/check.h"

#include <dlfcn.h>

static void *find(void *library, const char *name) {
    CHECK(library != NULL);
    void *symbol = dlsym(library, name);
    CHECK(symbol != NULL);
    return symbol;
}

int main(void) {
    for (int i = 0; i < 3; i++) {
        void *library = dlopen("libm.so.6", RTLD_LAZY);
        double (*cosine)(double) = find(library, "cos");
        CHECK(cosine(0) == 1);
        SAY("%a", cosine(random_value()));
        CHECK(dlclose(library) == 0);

        library = dlopen("libresolv.so.2", RTLD_NOW);
        unsigned (*get16)(const char *) = find(library, "ns_get16");
        CHECK(get16("ab") == 'a' * 256 + 'b' && dlclose(library) == 0);
    }
}
