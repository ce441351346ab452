#include "harness.h"

#include "core/checksum.h"

#include <stdio.h>
#include <string.h>

void abort_at(const char *file, int line, const char *promise) {
    (void)fprintf(stderr, "%s:%d: broken promise: %s\n", file, line, promise);
    abort();
}

bool explained(bool is_read, const io_error *error) {
    REQUIRE(is_read || (error->failure == IO_BAD_INPUT && error->message[0]));
    return is_read;
}

void write_file(const char *path, const void *bytes, size_t size) {
    (void)remove(path); /* overwriting makes some file systems wait for the disk */
    FILE *file = fopen(path, "wbe");
    REQUIRE(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

unsigned char *resealed(const unsigned char *bytes, size_t size) {
    enum { LENGTH_AT = 16 };
    unsigned char *copy = malloc(size);
    REQUIRE(copy);
    memcpy(copy, bytes, size);
    uint64_t length = size;
    uint32_t sum = 0;
    if (size >= LENGTH_AT + sizeof length + sizeof sum) {
        memcpy(copy + LENGTH_AT, &length, sizeof length);
        sum = checksum(copy, (int64_t)(size - sizeof sum));
        memcpy(copy + size - sizeof sum, &sum, sizeof sum);
    }
    return copy;
}
