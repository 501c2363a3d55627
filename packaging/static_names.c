/* A static glibc has these two sources of host names built in. For any other that the machine's nsswitch.conf
 * lists, it would load a module that was made for another glibc. */
#include <nss.h>

__attribute__((constructor)) static void use_built_in_sources(void) {
    __nss_configure_lookup("hosts", "files dns");
}
