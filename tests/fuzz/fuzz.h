/* Each fuzz_NAME.c feeds bytes to one parser, and checks what its header promises of the result. */
#ifndef FUZZ_H
#define FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, this is there in every build. */
#define REQUIRE(condition)                                                                         \
    ((condition)                                                                                   \
         ? (void)0                                                                                 \
         : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), abort()))

static inline FILE *fuzz_stream(const uint8_t *data, size_t size) {
    FILE *in = fmemopen((void *)data, size, "r");
    REQUIRE(in);
    return in;
}

#endif
