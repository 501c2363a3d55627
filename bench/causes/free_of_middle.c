/* Trimming a string moves the only pointer to it.
 * Expect: bad-value */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct field {
    char *text;
};
static struct field field;

__attribute__((noinline)) static void trim(struct field *field) {
    while (*field->text == ' ')
        field->text++; /* guilty */
}

int main(void) {
    field.text = strdup("   indented");
    trim(&field);
    puts(field.text);
    free(field.text);
}
