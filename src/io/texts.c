#include "texts.h"

#include "failure.h"

#include <stdlib.h>
#include <string.h>

enum { LAST_CHARACTER = 0x10FFFF };

bool memory_reserve(void **memory, size_t *capacity, size_t size, io_error *error) {
    if (size <= *capacity)
        return true;
    void *grown = realloc(*memory, size + size / 2);
    if (!grown)
        return out_of_memory(error);
    *memory = grown;
    *capacity = size + size / 2;
    return true;
}

bool io_texts_append(io_texts *texts, const char *text, io_error *error) {
    size_t size = strlen(text) + 1;
    size_t starts_size = (size_t)(texts->count + 1) * sizeof *texts->starts;
    if (!memory_reserve((void **)&texts->bytes, &texts->bytes_capacity, texts->size + size,
                        error) ||
        !memory_reserve((void **)&texts->starts, &texts->starts_capacity, starts_size, error))
        return false;
    memcpy(texts->bytes + texts->size, text, size);
    texts->starts[texts->count++] = (int64_t)texts->size;
    texts->size += size;
    return true;
}

void io_texts_keep(io_texts *texts, io_range range) {
    if (range.count == texts->count)
        return;
    int64_t last = range.first + range.count;
    int64_t end = last < texts->count ? texts->starts[last] : (int64_t)texts->size;
    int64_t start = range.count > 0 ? texts->starts[range.first] : end;
    for (int64_t i = 0; i < range.count; i++)
        texts->starts[i] = texts->starts[range.first + i] - start;
    texts->count = range.count;
    texts->size = (size_t)(end - start);
    memmove(texts->bytes, texts->bytes + start, texts->size);
}

void io_texts_free(io_texts *texts) {
    free(texts->bytes);
    free(texts->starts);
    *texts = (io_texts){0};
}

uint32_t utf8_take(const char **text) {
    uint32_t first = (unsigned char)*(*text)++;
    if (first < 0xC0)
        return first < 0x80 ? first : REPLACEMENT_CHARACTER;
    int following = 1 + (first >= 0xE0) + (first >= 0xF0);
    uint32_t point = first & (0x3FU >> following);
    for (; following > 0 && (**text & 0xC0) == 0x80; following--)
        point = point << 6 | ((unsigned char)*(*text)++ & 0x3F);
    return following == 0 && point <= LAST_CHARACTER ? point : REPLACEMENT_CHARACTER;
}

char *utf8_put(uint32_t point, char *text) {
    static const unsigned char marks[] = {0, 0xC0, 0xE0, 0xF0};
    bool is_character = point <= LAST_CHARACTER && point >> 11 != 0xD800 >> 11;
    point = is_character ? point : REPLACEMENT_CHARACTER;
    int following = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    *text++ = (char)(marks[following] | point >> 6 * following);
    while (following-- > 0)
        *text++ = (char)(0x80 | (point >> 6 * following & 0x3F));
    return text;
}

int64_t column_width(const table_column *column, int64_t rows) {
    int64_t width = 1;
    for (int64_t row = 0; row < rows; row++) {
        int64_t length = 0;
        for (const char *text = column->text(column->source, row); *text; length++)
            utf8_take(&text);
        width = length > width ? length : width;
    }
    return width;
}
