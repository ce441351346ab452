/* A source's list of names. */
#include "io/failure.h"
#include "io/formats.h"
#include "io/texts.h"

#include <stdlib.h>
#include <string.h>

source_entry *source_add_entry(io_source *source, const char *name, size_t name_length,
                               int64_t position, io_error *error) {
    size_t size = (size_t)(source->entry_count + 1) * sizeof *source->entries;
    if (!memory_reserve((void **)&source->entries, &source->entries_capacity, size, error))
        return NULL;
    char *copy = strndup(name, name_length);
    if (!copy) {
        out_of_memory(error);
        return NULL;
    }
    source_entry *entry = &source->entries[source->entry_count++];
    *entry = (source_entry){.name = copy, .position = position};
    return entry;
}

int64_t io_entry_count(const io_source *source) {
    return source->entry_count;
}

const char *io_entry_name(const io_source *source, int64_t entry) {
    return source->entries[entry].name;
}

void io_limit_table(io_source *source, int64_t entry, int64_t most) {
    source->entries[entry].most = most;
}

const char *io_advice_on_missing(const io_source *source) {
    return source->advice;
}

static const char *full_name(const source_entry *entry) {
    return entry->file ? entry->file : entry->name;
}

static bool find_one(const io_source *source, const char *name,
                     int (*compare)(const char *, const char *), int64_t *found, io_error *error) {
    *found = -1;
    for (int64_t i = 0; i < source->entry_count; i++) {
        if (compare(source->entries[i].name, name) != 0)
            continue;
        if (*found >= 0)
            return REFUSE(error, "%s: both %s and %s could be %s; remove or rename one of them",
                          source->path, full_name(&source->entries[*found]),
                          full_name(&source->entries[i]), name);
        *found = i;
    }
    return true;
}

bool io_find(const io_source *source, const char *name, int64_t *entry, io_error *error) {
    return find_one(source, name, strcmp, entry, error) &&
           (*entry >= 0 || find_one(source, name, strcasecmp, entry, error));
}
