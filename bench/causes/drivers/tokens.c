#include "jsmn.h"

#include <stdio.h>
#include <string.h>

static const char *volatile text = "{\"a\": [1, 2, 3, 4], \"b\": {\"c\": true, \"d\": null}, \"e\": \"f\"}";

__attribute__((noinline)) static int count_tokens(void) {
    jsmntok_t tokens[8];
    jsmn_parser *parser = &(jsmn_parser){0};
    jsmn_init(parser);
    return jsmn_parse(parser, text, strlen(text), tokens, 8);
}

int main(void) {
    printf("%d\n", count_tokens());
}
