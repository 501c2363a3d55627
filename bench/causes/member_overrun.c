/* A name runs over into the next member of its own structure.
 * Expect: heap-overflow, bad-value */
#include <stdlib.h>
#include <string.h>

struct account {
    char name[12];
    int flags;
    long *balance;
};
static const char *volatile given = "Bartholomew Featherstone";
static long balance;

int main(void) {
    struct account *volatile account = calloc(2, sizeof *account);
    account->balance = &balance;
    strcpy(account->name, given); /* guilty */
    return (int)*account->balance;
}
