/* A folder with one file an array, named after it. */
#include "io/failure.h"
#include "io/formats.h"
#include "io/npy.h"
#include "io/paths.h"
#include "io/replacement.h"
#include "io/scipy_sparse.h"
#include "io/text/csv_matrix.h"
#include "io/text/market.h"
#include "io/text/octave.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The length of a file's name without one of these extensions, and any .gz; 0 if it has none. */
static size_t stem_length(const char *name, const char *extensions) {
    char unpacked[PATH_MAX];
    int length = (int)strlen(name) - (path_has_extension(name, ".gz") ? 3 : 0);
    (void)snprintf(unpacked, sizeof unpacked, "%.*s", length, name);
    return path_has_extension(unpacked, extensions) ? (size_t)(strrchr(unpacked, '.') - unpacked)
                                                    : 0;
}

static size_t name_length(const char *file) {
    bool is_binary = path_has_extension(file, ".npy .npz");
    return stem_length(file, is_binary ? ".npy .npz" : ".csv .tsv .txt .mtx");
}

/* Leaves out hidden files, such as the ._A.csv that macOS adds. */
static int is_array_file(const struct dirent *file) {
    return file->d_name[0] != '.' && name_length(file->d_name) > 0;
}

/* Any other .npz, such as an earlier run's output, is no matrix; one that does not open may be. */
static bool is_other_archive(const char *path) {
    io_error ignored;
    io_source *archive = path_has_extension(path, ".npz") ? io_open(path, &ignored) : NULL;
    bool is_other = archive && !scipy_is_sparse(archive);
    io_close(archive);
    return is_other;
}

static bool add_file(io_source *source, const char *name, io_error *error) {
    char *path = NULL;
    const char *slash = source->path[strlen(source->path) - 1] == '/' ? "" : "/";
    if (asprintf(&path, "%s%s%s", source->path, slash, name) < 0)
        return out_of_memory(error);
    bool is_other = is_other_archive(path);
    source_entry *entry =
        is_other ? NULL : source_add_entry(source, name, name_length(name), 0, error);
    if (entry)
        entry->file = path;
    else
        free(path);
    return entry || is_other;
}

static bool open_folder(io_source *source, io_error *error) {
    struct dirent **files = NULL;
    int count = scandir(source->path, &files, is_array_file, alphasort);
    if (count < 0)
        return cannot_read(error, errno);
    bool is_listed = true;
    for (int i = 0; i < count; i++) {
        is_listed = is_listed && add_file(source, files[i]->d_name, error);
        free(files[i]);
    }
    free((void *)files);
    if (is_listed && source->entry_count == 0)
        return REFUSE(error, "the folder has no .csv, .tsv, .txt, .npy or .mtx file, nor a sparse "
                             ".npz; save one file a "
                             "matrix in it (A.csv, C.csv and so on)");
    return is_listed;
}

static bool read_file_bytes(void *file, void *bytes, size_t count, io_error *error) {
    if (fread(bytes, 1, count, file) == count)
        return true;
    return ferror(file) ? cannot_read(error, errno) : REFUSE(error, "it ends early: " DAMAGED);
}

/* Reads the shape, the values or the texts, whichever is not NULL. */
static bool read_npy(const char *path, io_shape *shape, io_array *array, io_texts *texts,
                     io_error *error) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 ? fopen(path, "rbe") : NULL;
    if (!file)
        return cannot_read(error, errno);
    byte_stream stream = {read_file_bytes, file, status.st_size};
    bool is_read = (!shape || npy_read_shape(stream, shape, error)) &&
                   (!array || npy_read(stream, array, error)) &&
                   (!texts || npy_read_texts(stream, texts, error));
    (void)fclose(file);
    return is_read;
}

static bool read_file(io_source *source, source_entry *entry, io_array *array, io_error *error) {
    if (!replacement_check_input(entry->file, error))
        return false;
    if (path_has_extension(entry->file, ".npy"))
        return read_npy(entry->file, NULL, array, NULL, error);
    if (path_has_extension(entry->file, ".npz"))
        return scipy_read_sparse(entry->file, NULL, array, error);
    if (stem_length(entry->file, ".mtx"))
        return market_read(entry->file, array, error);
    if (octave_is_text(entry->file))
        return octave_read_one(entry->file, entry->name, NULL, array, NULL, error);
    return csv_matrix_read(source, entry, array, error);
}

static bool read_sparse_shape(source_entry *entry, io_shape *shape, io_error *error) {
    bool is_sparse = path_has_extension(entry->file, ".npz");
    bool is_read = is_sparse ? scipy_read_sparse(entry->file, shape, NULL, error)
                             : market_read_shape(entry->file, shape, &is_sparse, error);
    entry->variable.kind = is_sparse ? VARIABLE_SPARSE : VARIABLE_DENSE;
    return is_read;
}

static bool read_file_shape(io_source *source, source_entry *entry, io_shape *shape,
                            io_error *error) {
    if (!replacement_check_input(entry->file, error))
        return false;
    if (path_has_extension(entry->file, ".npy"))
        return read_npy(entry->file, shape, NULL, NULL, error);
    if (stem_length(entry->file, ".npz .mtx"))
        return read_sparse_shape(entry, shape, error);
    if (octave_is_text(entry->file))
        return octave_read_one(entry->file, entry->name, shape, NULL, NULL, error);
    return csv_matrix_read_shape(source, entry, shape, error);
}

/* The other formats hold only numbers, and keep the error that reading their shape has set. */
static bool read_file_texts(io_source *source, source_entry *entry, io_texts *texts,
                            io_error *error) {
    (void)source;
    if (!replacement_check_input(entry->file, error))
        return false;
    if (path_has_extension(entry->file, ".npy"))
        return read_npy(entry->file, NULL, NULL, texts, error);
    return octave_is_text(entry->file) &&
           octave_read_one(entry->file, entry->name, NULL, NULL, texts, error);
}

const format_reader *folder_reader(io_error *error) {
    static const format_reader reader = {open_folder, read_file_shape, read_file, csv_matrix_close,
                                         NULL,        read_file_texts};
    (void)error;
    return &reader;
}
