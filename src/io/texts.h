/* Lists that grow, and text in other encodings. */
#ifndef C3L_IO_TEXTS_H
#define C3L_IO_TEXTS_H

#include "table.h"

#include <iconv.h>

/* Makes *memory at least `size` bytes long, in steps that keep appending linear in time. */
bool memory_reserve(void **memory, size_t *capacity, size_t size, io_error *error);

/* Converts one text after another with iconv, which is slow to open. Starts as {0}. */
typedef struct recoder {
    char *text; /* the latest result: `size` bytes and a '\0' */
    size_t size, capacity;
    const char *from; /* what `converter` reads, once it is open */
    iconv_t converter;
} recoder;

#define HOST_UTF32 (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "UTF-32LE" : "UTF-32BE")

/* Refuses bytes that are not valid in `from`. `to` must be the same in each call. */
bool recode(recoder *coder, const char *to, const char *from, const void *bytes, size_t size,
            io_error *error);
void recoder_free(recoder *coder);

/* The length of a column's longest text, but at least 1, in characters. */
int64_t column_width(const table_column *column, int64_t rows);

#endif
