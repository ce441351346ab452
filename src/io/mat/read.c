/* Finds the variables in a MAT-file of version 5 to 7, and loads those that are asked for. */
#include "io/arrays.h"
#include "io/failure.h"
#include "io/mat/module.h"
#include "io/mat/tagged.h"

#include <errno.h>
#include <matio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* A heading, even with a name of 2048 characters, is shorter than this. */
enum { CHUNK = 4096 };

typedef struct mat_file {
    FILE *file;
    bool reversed;
} mat_file;

/* Inflates the next `left` bytes of the file until it has `most`. Returns zlib's status, which is
 * Z_STREAM_END only if the checksum is right. */
static int inflate_bytes(FILE *file, size_t left, size_t most, mat_bytes *bytes, io_error *error) {
    unsigned char packed[8 * CHUNK];
    size_t step = most < sizeof packed ? most : sizeof packed;
    z_stream stream = {0};
    int status = inflateInit(&stream);
    for (bytes->size = 0; status == Z_OK && bytes->size < most; bytes->size = stream.total_out) {
        if (stream.avail_in == 0) {
            stream.next_in = packed;
            stream.avail_in = fread(packed, 1, left < step ? left : step, file);
            left -= stream.avail_in;
        }
        bool fits =
            memory_reserve((void **)&bytes->at, &bytes->capacity, bytes->size + step, error);
        stream.next_out = bytes->at + bytes->size;
        stream.avail_out = step;
        status = fits ? inflate(&stream, Z_NO_FLUSH) : Z_MEM_ERROR;
    }
    inflateEnd(&stream);
    return status;
}

static bool append_bytes(FILE *file, size_t count, mat_bytes *bytes, io_error *error) {
    if (!memory_reserve((void **)&bytes->at, &bytes->capacity, bytes->size + count, error))
        return false;
    bytes->size += fread(bytes->at + bytes->size, 1, count, file);
    return !ferror(file) || cannot_read(error, errno);
}

/* Loads the variable at `position`, or only its heading, and sets the tag that it has in the file.
 * The caller frees the bytes either way. */
static bool load(const io_source *source, int64_t position, bool is_whole, tag *stored,
                 mat_bytes *bytes, io_error *error) {
    const mat_file *mat = source->state;
    *bytes = (mat_bytes){.reversed = mat->reversed};
    if (fseeko(mat->file, position, SEEK_SET) != 0)
        return cannot_read(error, errno);
    if (!append_bytes(mat->file, MAT_TAG_SIZE, bytes, error))
        return false;
    *stored = tag_at(bytes, 0);
    if (stored->type != MAT_T_COMPRESSED)
        return append_bytes(mat->file, is_whole || stored->size < CHUNK ? stored->size : CHUNK,
                            bytes, error);
    int status = inflate_bytes(mat->file, stored->size, is_whole ? SIZE_MAX : CHUNK, bytes, error);
    if (status == Z_MEM_ERROR)
        return out_of_memory(error);
    bytes->is_damaged = status != Z_OK && status != Z_STREAM_END;
    return true;
}

/* Moves `position` to the next variable. One that has lost its name, or that the file ends within,
 * fails the whole file: it could be any variable, or stand before any. */
static bool list_variable(io_source *source, int64_t *position, tag stored, const mat_bytes *bytes,
                          io_error *error) {
    mat_heading heading = heading_at(bytes, 0);
    int64_t start = *position, size = MAT_TAG_SIZE + (int64_t)stored.size;
    bool is_deflated = stored.type == MAT_T_COMPRESSED;
    /* Octave counts four bytes too many in a character matrix of three or four letters. */
    if (!is_deflated && heading.variable.kind == VARIABLE_TEXT &&
        size == (int64_t)heading.values.next + 4)
        size -= 4;
    *position += size;
    if (!heading.name.type || *position > source->file_size)
        return REFUSE(error, "the variable at byte %lld: " SIZES_DISAGREE, (long long)start);
    if (heading.variable.kind == VARIABLE_DENSE &&
        heading.values.size > size * (is_deflated ? MAX_DEFLATE_RATIO : 1))
        heading.variable.kind = VARIABLE_DAMAGED;
    /* The variable in which MATLAB keeps the contents of objects has no name. */
    return heading.name.size == 0 ||
           variable_list(source, (const char *)bytes->at + heading.name.contents, heading.name.size,
                         start, heading.variable, error);
}

static bool list_variables(io_source *source, io_error *error) {
    bool is_listed = true;
    for (int64_t position = MAT_HEADER_SIZE; is_listed && position < source->file_size;) {
        tag stored;
        mat_bytes bytes;
        is_listed = load(source, position, false, &stored, &bytes, error) &&
                    list_variable(source, &position, stored, &bytes, error);
        free(bytes.at);
    }
    return is_listed && variables_check(source, error);
}

static void close_mat(io_source *source) {
    mat_file *mat = source->state;
    if (mat->file)
        (void)fclose(mat->file);
    free(mat);
    source->state = NULL;
}

static bool refuse_header(const char *header, size_t length, io_error *error) {
    if (length == 0 || (length < MAT_HEADER_SIZE && strncmp(header, "MATLAB", 6) == 0))
        return REFUSE(error, "it ends within its header: " DAMAGED);
    return REFUSE(error, "it is not a MAT-file of version 5 to 7.3, nor in Octave's text format; "
                         "save it with -v7, as in save -v7 plant.mat A C Q R");
}

static bool open_mat(io_source *source, io_error *error) {
    mat_file *mat = source->state = calloc(1, sizeof *mat);
    if (!mat || !(mat->file = fopen(source->path, "rbe")))
        return cannot_read(error, errno);
    struct {
        char text[MAT_HEADER_SIZE - 4];
        uint16_t version, byte_order;
    } header = {0};
    size_t length = fread(&header, 1, sizeof header, mat->file);
    mat->reversed = header.byte_order == ('I' << 8 | 'M');
    if (!mat->reversed && header.byte_order != ('M' << 8 | 'I'))
        return refuse_header(header.text, length, error);
    if ((mat->reversed ? __builtin_bswap16(header.version) : header.version) != MAT_FT_MAT73)
        return list_variables(source, error);
    close_mat(source);
#ifdef C3L_HAVE_HDF5
    source->reader = &hdf5_reader;
    return hdf5_reader.open(source, error);
#else
    return REFUSE(error, "this c3l was built without HDF5, which version 7.3 needs; save with -v7");
#endif
}

static bool read_mat(io_source *source, source_entry *entry, io_array *array, io_error *error) {
    tag stored;
    mat_bytes bytes = {0};
    bool is_read = variable_check_real(entry->variable, error) &&
                   load(source, entry->position, true, &stored, &bytes, error) &&
                   take_numbers(&bytes, array, error);
    free(bytes.at);
    return is_read;
}

static bool read_mat_texts(io_source *source, source_entry *entry, io_texts *texts,
                           io_error *error) {
    tag stored;
    mat_bytes bytes;
    bool is_read = load(source, entry->position, true, &stored, &bytes, error) &&
                   take_texts(&bytes, texts, error);
    free(bytes.at);
    return is_read;
}

const format_reader c3l_mat_reader = {open_mat, variable_read_shape, read_mat, close_mat,
                                      .read_texts = read_mat_texts};
