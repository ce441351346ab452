/* Picks the reader for a path, and does for every format what they have in common. */
#include "io/arrays.h"
#include "io/failure.h"
#include "io/formats.h"
#include "io/paths.h"
#include "io/sparse.h"
#include "io/text/numbers.h"
#include "io/text/octave.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const char *why_unsupported(const char *path) {
    if (path_has_extension(path, WORKBOOK_EXTENSIONS))
        return "a workbook cannot be read; save each matrix as CSV into one folder (A.csv, C.csv "
               "and so on), and give the folder";
    if (path_has_extension(path, ".csv .tsv .txt .npy .mtx .gz"))
        return "this kind of file holds one matrix; put one file a matrix into a folder (A.csv, "
               "C.csv and so on), and give the folder";
    return "unknown format; give a .npz, .mat or .json file, or a folder with one .csv, .txt, "
           ".npy or .mtx file a matrix";
}

static const format_reader *reader_for_file(const char *path, io_error *error) {
    if (path_has_extension(path, ".npz"))
        return npz_reader(error);
    if (octave_is_text(path))
        return &octave_reader;
    if (path_has_extension(path, ".mat"))
        return mat_reader(error);
    if (path_has_extension(path, ".json"))
        return json_reader(error);
    failure_set(error, IO_BAD_INPUT, "%s", why_unsupported(path));
    return NULL;
}

static bool open_source(io_source *source, const char *path, io_error *error) {
    struct stat status;
    if (stat(path, &status) != 0)
        return cannot_read(error, errno);
    bool is_folder = S_ISDIR(status.st_mode);
    if (!is_folder && !S_ISREG(status.st_mode))
        return REFUSE(error, "a pipe or device cannot be read; save its contents to a file");
    source->file_size = status.st_size;
    source->path = strdup(path);
    if (!source->path)
        return out_of_memory(error);
    source->reader = is_folder ? folder_reader(error) : reader_for_file(path, error);
    return source->reader && source->reader->open(source, error);
}

io_source *io_open(const char *path, io_error *error) {
    io_source *source = calloc(1, sizeof *source);
    if (source ? open_source(source, path, error) : out_of_memory(error))
        return source;
    failure_prefix(error, "%s", path);
    io_close(source);
    return NULL;
}

void io_close(io_source *source) {
    if (!source)
        return;
    if (source->state)
        source->reader->close(source);
    for (int64_t i = 0; i < source->entry_count; i++) {
        free(source->entries[i].name);
        free(source->entries[i].file);
    }
    free(source->entries);
    free(source->path);
    free(source);
}

static bool fail_at_entry(const io_source *source, const source_entry *entry, io_error *error) {
    if (entry->file)
        return FAIL_AT(error, "%s", entry->file);
    return FAIL_AT(error, "%s: array %s", source->path, entry->name);
}

bool io_read_shape(io_source *source, int64_t entry, io_shape *shape, io_error *error) {
    source_entry *listed = &source->entries[entry];
    *shape = (io_shape){0};
    return source->reader->read_shape(source, listed, shape, error) ||
           fail_at_entry(source, listed, error);
}

bool io_probe_shape(io_source *source, int64_t entry, io_shape *shape, io_error *error) {
    return io_read_shape(source, entry, shape, error) || shape->rank == IO_NOT_NUMERIC;
}

static bool read_unchecked(io_source *source, int64_t entry, io_array *array, io_error *error) {
    source_entry *listed = &source->entries[entry];
    *array = (io_array){0};
    if (source->reader->read(source, listed, array, error) && sparse_expand(array, error))
        return true;
    io_array_free(array);
    return fail_at_entry(source, listed, error);
}

bool io_read(io_source *source, int64_t entry, io_array *array, io_error *error) {
    if (!read_unchecked(source, entry, array, error))
        return false;
    if (array_check_finite(array, error))
        return true;
    io_array_free(array);
    return fail_at_entry(source, &source->entries[entry], error);
}

bool io_is_sparse(const io_source *source, int64_t entry) {
    return source->entries[entry].variable.kind == VARIABLE_SPARSE;
}

bool io_read_sparse(io_source *source, int64_t entry, io_array *array, io_error *error) {
    source_entry *listed = &source->entries[entry];
    *array = (io_array){0};
    if (source->reader->read(source, listed, array, error) &&
        (array->sparse.values ? sparse_check_finite(&array->sparse, error)
                              : array_check_finite(array, error)))
        return true;
    io_array_free(array);
    return fail_at_entry(source, listed, error);
}

bool io_read_part(io_source *source, int64_t entry, io_range range, io_array *array,
                  io_error *error) {
    source_entry *listed = &source->entries[entry];
    const format_reader *reader = source->reader;
    *array = (io_array){0};
    if (!reader->read_part && !read_unchecked(source, entry, array, error))
        return false;
    if (reader->read_part ? reader->read_part(source, listed, range, array, error)
                          : array_keep_part(array, range, error))
        return true;
    io_array_free(array);
    return fail_at_entry(source, listed, error);
}

static bool read_numbers_as_texts(io_source *source, int64_t entry, io_texts *texts,
                                  io_error *error) {
    io_array numbers;
    bool is_read = io_read(source, entry, &numbers, error);
    int64_t count = is_read ? shape_count(shape_of(numbers.view)) : 0;
    for (int64_t i = 0; is_read && i < count; i++) {
        char text[NUMBER_TEXT_SIZE];
        *number_format(((const double *)numbers.view.data)[i], text) = '\0';
        is_read = io_texts_append(texts, text, error);
    }
    io_array_free(&numbers);
    return is_read;
}

bool io_read_texts(io_source *source, int64_t entry, io_texts *texts, io_error *error) {
    source_entry *listed = &source->entries[entry];
    io_shape shape = {0};
    if (source->reader->read_shape(source, listed, &shape, error))
        return read_numbers_as_texts(source, entry, texts, error);
    return source->reader->read_texts(source, listed, texts, error) ||
           fail_at_entry(source, listed, error);
}

static bool read_whole(FILE *file, void **bytes, size_t *size, io_error *error) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0)
        return cannot_read(error, errno);
    *bytes = malloc((size_t)status.st_size + 1);
    if (!*bytes)
        return out_of_memory(error);
    *size = fread(*bytes, 1, (size_t)status.st_size, file);
    return !ferror(file) || cannot_read(error, errno);
}

bool io_read_bytes(const char *path, void **bytes, size_t *size, io_error *error) {
    *bytes = NULL;
    FILE *file = fopen(path, "rbe");
    bool is_read = file ? read_whole(file, bytes, size, error) : cannot_read(error, errno);
    if (file)
        (void)fclose(file);
    if (is_read)
        return true;
    free(*bytes);
    *bytes = NULL;
    return FAIL_AT(error, "%s", path);
}
