/* Prints what `weigh` sees at each call. With -DLIBRARY it is the library that it links. */
#include <errno.h>
#include <stdio.h>

struct parcel {
    struct parcel *next;
    const char *label;
    double weight;
    int sides[3];
};

void count_parcel(void);
void print_counts(void);
extern int copied;

#ifdef LIBRARY
static __thread int counted = 100;
int copied = 50;

void count_parcel(void) {
    counted++;
}

void print_counts(void) {
    printf("%d|%d\n", counted, copied);
}
#else
static __thread long total;

__attribute__((noinline)) double weigh(struct parcel *parcel, int side, float scale) {
    __asm__ volatile("" : : "r"(parcel) : "memory"); /* so that the caller stores every member */
    return parcel->weight * scale + parcel->sides[side];
}

int main(void) {
    struct parcel last = {NULL, "last \"one\"", 0.25, {4, 5, 6}};
    struct parcel first = {&last, "first", 1.5, {1, 2, 3}};
    for (int side = 0; side < 3; side++) {
        errno = side;
        total += (long)weigh(&first, side, (float)side / 2);
        total += (long)weigh(&last, side, 2);
        copied++;
        count_parcel();
        print_counts();
    }
    return total == 0;
}
#endif
