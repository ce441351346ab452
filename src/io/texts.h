/* Lists that grow, and text in other encodings. */
#ifndef C3L_IO_TEXTS_H
#define C3L_IO_TEXTS_H

#include "io/table.h"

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

/* The name of Unicode in units of 1, 2 or 4 bytes, in this machine's byte order or the other. */
const char *unicode_encoding(int unit_size, bool reversed);
#define HOST_UTF32 unicode_encoding(4, false)

/* Refuses bytes that are not valid in `from`. `to` must be the same in each call. */
bool recode(recoder *coder, const char *to, const char *from, const void *bytes, size_t size,
            io_error *error);
void recoder_free(recoder *coder);

/* The length of a column's longest text, but at least 1, in characters. */
int64_t column_width(const table_column *column, int64_t rows);

#endif
