/* Values of every kind that C has. compare_with_gdb.py reads the comments. */
#include <complex.h>
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define APART __attribute__((noinline))

enum colour { RED, GREEN = 5, BLUE = -3 };
enum flags { READ = 1, WRITE = 2, RUN = 8 };
typedef struct point {
    int x;
    int y;
} point;
struct bits {
    unsigned low : 3;
    int middle : 7;
    uint64_t wide : 40;
    bool flag : 1;
    enum flags mode : 4;
};
struct node {
    struct node *next;
    const char *name;
    union {
        int number;
        float real;
    };
    struct {
        short inner;
    } nested;
    int (*callback)(int);
    char tail[];
};
struct mixed {
    double real;
    int whole;
};
struct floats {
    float a, b, c;
};
struct large {
    long items[4];
};
struct huge {
    char buffer[70000];
    int after;
};

int counter = 42;
static volatile int hidden = -7;
__thread int per_thread = 11;
unsigned char byte = 200;
signed char negative = -3;
uint8_t octets[4] = {1, 2, 255, 0};
long double extended = 1.25L, third = 1.0L / 3;
__int128 vast = -((__int128)1 << 100);
double reals[] = {1.5, 0.1, -0.0, 1e300, INFINITY, -NAN};
float single = 3.14159F;
double complex both = 1.0 + 2.0 * I;
bool truths[2] = {true, false};
enum colour colours[] = {RED, BLUE, 9};
enum flags modes[] = {READ | RUN, 0, WRITE | 64, 64};
char buffer[64] = "abc", small[8] = "abc", full[3] = {'a', 'b', 'c'}, empty[4];
const char *texts[] = {
    "plain",      "", NULL, (char *)1, "q\"'\\\n\t\033\177\377\0011", "caf\xc3\xa9", "aaaaaaaaaaaaaaaabc",
    "xbbbbbbbbbb"};
char long_text[500];
const wchar_t *wide = L"wide \x20ac";
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}}, zeros[30], many[300], runs[300];
struct bits bits = {5, -20, 1UL << 39, true, WRITE};
struct huge huge = {.after = 3};
point points[12] = {{1, 2}};
int *inside = &grid[1][0];
int (*row)[3] = grid;
char *const fixed = buffer;

APART void checkpoint(const void *kept) {
    __asm__ volatile("" : : "r"(kept) : "memory");
}
APART int twice(int value) {
    return 2 * value;
}

struct node last = {.name = "last", .number = 2}, first = {&last, "first", {1}, {7}, twice};

/* print: counter ; hidden ; byte ; negative ; octets ; extended ; third ; vast
 * print: reals ; single ; both ; truths ; colours ; modes ; buffer ; small ; full ; empty ; texts ; long_text
 * print: &long_text[0] ; &long_text[299] ; wide ; *wide ; grid ; zeros ; many ; runs ; bits ; points ; inside
 * print: row ; *row ; fixed ; first ; *first.next ; &first ; twice ; &twice ; first.callback ; first.tail
 * print: first.next->name ; first.next.number ; first.nested.inner ; first.real ; *first.next->next
 * print: bits.low ; bits.middle ; bits.wide ; bits.flag ; bits.mode ; bits.middle * 2 ; huge.after
 * print: grid[1] ; grid[1][2] ; *grid ; **grid ; &grid ; &grid[1] ; inside[-1] ; *inside@2 ; many[5]@counter
 * print: inside + 1 ; 1 + inside ; inside - 2 ; inside - grid[0] ; inside > grid[0] ; !inside ; *&counter
 * print: 1 + 2 * 3 ; 7 / 2 ; -7 / 2 ; -7 % 3 ; 7.0 / 2 ; 1 << 4 ; -16 >> 2 ; 6 & 3 | 8 ^ 1 ; ~counter ; 1 / 0
 * print: -1 < 1u ; -1 < 1L ; byte + byte ; -byte ; 4000000000 ; 0xffffffff ; 017 ; 1e3 ; 1.5f ; 'a' ; '\n'
 * print: counter == 42 && hidden < 0 ; 0 && *first.next->next->name ; counter >= 43 || single > 3 ; "text"
 * print: counter ? 1 : 2 ; single * 2 ; reals[1] + reals[0] ; extended * 2 ; reals[5] == reals[5] ; -reals[2]
 * print: (char)counter ; (unsigned char)-1 ; (short)70000 ; (long)single ; (double)counter ; (uint8_t)321
 * print: (enum colour)5 ; (point *)grid ; *(point *)grid ; *(struct point *)inside ; (void *)buffer
 * print: (uint64_t)-1 ; (counter)-1 ; (int (*)[3])inside ; (const char *)texts[0] + 1 ; GREEN ; BLUE + 1
 * print: sizeof counter ; sizeof(point) ; sizeof(struct node) ; sizeof grid[0] ; sizeof(long double)
 * print: $rbx ; $sp ; $pc ; 'fixture.c'::hidden ; main::calls ; optind ; (int)errno ; $_streq(buffer, "abc")
 * print: local ; local.x + count ; sized ; sizeof sized ; sized[1]
 * known: per_thread + *&per_thread => 22
 * known: first.name == "first" => 1
 * known: buffer != "ab" && full == "abc" && texts[2] != "" => 1
 * known: $_streq(buffer, small) => 1
 * known: huge => \{buffer = '\\000' <repeats 65536 times>\.\.\., after = 3\}
 * known: countre => no variable `countre` in main \(did you mean `counter`\?\), at column 1 of `countre`
 * known: first.nmae => .*has no member `nmae` \(did you mean `name`\?\).*
 */

/* result: give_char give_float give_text give_point give_mixed give_floats give_large give_bits */
APART char give_char(int seed) {
    return (char)('a' + seed);
}
APART float give_float(int seed) {
    return (float)seed / 4;
}
APART const char *give_text(int seed) {
    return texts[seed - 1];
}
APART point give_point(int seed) {
    return (point){seed, -seed};
}
APART struct mixed give_mixed(int seed) {
    return (struct mixed){seed * 1.5, seed};
}
APART struct floats give_floats(int seed) {
    return (struct floats){(float)seed, 2, 3};
}
APART struct large give_large(int seed) {
    return (struct large){{seed, 2, 3, 4}};
}
APART struct bits give_bits(int seed) {
    return (struct bits){.middle = -seed};
}

static inline int area(const point *corner, int scale) {
    int product = corner->x * corner->y;
    return twice(product) * scale;
}

APART int forget(int passed, double ratio, long unused) {
    (void)unused;
    checkpoint(NULL);
    hidden = twice(passed) + (int)ratio;
    return hidden + 1;
}

APART int jump(int passed) {
    return forget(passed + 1, 2.5, 99);
}

/* step: optimised 150 */
APART int optimised(int seed, struct mixed pair, float scale) {
    const int constant = -5;
    const char word[4] = "abc";
    point corner = {seed, seed + 2};
    int larger = seed > counter ? seed : counter;
    double half = scale / 2;
    unsigned char narrow = (unsigned char)(seed * 100);
    int total = area(&corner, 3) + forget(seed, pair.real, 7) + jump(4);
    for (int index = 0; index < seed + 1; index++) {
        long shifted = (long)index << 3;
        total += twice(many[index]) + constant + word[1];
        (void)shifted;
    }
    (void)larger, (void)half, (void)narrow;
    return total + pair.whole;
}

int main(int count, char **words) {
    static volatile int calls = 1;
    for (int index = 0; index < 300; index++) {
        many[index] = index;
        runs[index] = index / 12;
    }
    for (int index = 0; index < 499; index++) {
        long_text[index] = (char)('a' + index % 26);
    }
    point local = {count, 20};
    {
        int sized[count + 2];
        memset(sized, 1, sizeof sized);
        __asm__ volatile("" : : "r"(&local), "r"(words) : "memory");
        errno = optind + 1;
        checkpoint(sized);
        calls = sized[1];
    }
    hidden = (unsigned char)give_char(count);
    hidden = (int)give_float(count);
    hidden = (unsigned char)*give_text(count);
    hidden = give_point(count).y;
    hidden = give_mixed(count).whole;
    hidden = (int)give_floats(count).a;
    hidden = (int)give_large(count).items[0];
    hidden = give_bits(count).middle;
    hidden = optimised(count, (struct mixed){0.5, 6}, single);
    return calls == 0;
}
