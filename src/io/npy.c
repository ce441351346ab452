#include "io/npy.h"

#include "io/failure.h"
#include "io/texts.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Entries moved at a time: few enough that a checksum or conversion finds them in the cache. */
enum { CHUNK = 8192 };

static int64_t chunk_length(int64_t done, int64_t count) {
    return count - done < CHUNK ? count - done : CHUNK;
}

static bool read_chunk(byte_stream stream, element_type type, int64_t count, double *values,
                       io_error *error) {
    size_t size = (size_t)(count * type.size);
    if (element_is_double(type))
        return stream.read(stream.handle, values, size, error);
    unsigned char stored[CHUNK * sizeof(long double)];
    if (!stream.read(stream.handle, stored, size, error))
        return false;
    elements_convert(type, stored, count, values);
    return true;
}

static bool read_values(byte_stream stream, npy_header header, io_array *array, io_error *error) {
    if (header.type.kind == 'c')
        return REFUSE(error, COMPLEX_VALUES);
    double *values = array_allocate(array, header.shape, header.order, error);
    if (!values)
        return false;
    element_set_rounding(header.type, array);
    int64_t count = shape_count(header.shape);
    for (int64_t done = 0; done < count; done += CHUNK)
        if (!read_chunk(stream, header.type, chunk_length(done, count), values + done, error))
            return false;
    return true;
}

bool npy_read_shape(byte_stream stream, io_shape *shape, io_error *error) {
    npy_header header = {0};
    bool is_read = npy_read_header(stream, &header, error);
    *shape = header.shape;
    return is_read;
}

bool npy_read(byte_stream stream, io_array *array, io_error *error) {
    npy_header header;
    return npy_read_header(stream, &header, error) && read_values(stream, header, array, error);
}

static bool skip_bytes(byte_stream stream, int64_t count, io_error *error) {
    char unused[CHUNK];
    for (int64_t done = 0; done < count; done += CHUNK)
        if (!stream.read(stream.handle, unused, (size_t)chunk_length(done, count), error))
            return false;
    return true;
}

bool npy_read_part(byte_stream stream, io_range range, io_array *array, io_error *error) {
    npy_header header;
    if (!npy_read_header(stream, &header, error))
        return false;
    if (header.type.kind == 'c' || header.shape.rank == 0 ||
        (header.shape.rank == 3 && header.order == COLUMN_MAJOR))
        return read_values(stream, header, array, error) && array_keep_part(array, range, error);
    int64_t *extent = &header.shape.extent[shape_part_axis(header.shape)];
    *extent = range.first;
    int64_t bytes_before = shape_count(header.shape) * header.type.size;
    *extent = range.count;
    return skip_bytes(stream, bytes_before, error) && read_values(stream, header, array, error);
}

bool npy_read_texts(byte_stream stream, io_texts *texts, io_error *error) {
    npy_header header;
    if (!npy_read_text_header(stream, &header, error))
        return false;
    size_t size = (size_t)header.type.size;
    const char *encoding = unicode_encoding(header.type.kind == 'U' ? 4 : 1, header.type.reversed);
    char *stored = malloc(size);
    recoder coder = {0};
    bool is_read = stored || out_of_memory(error);
    for (int64_t left = shape_count(header.shape); is_read && left > 0; left--)
        is_read = stream.read(stream.handle, stored, size, error) &&
                  recode(&coder, "UTF-8", encoding, stored, size, error) &&
                  io_texts_append(texts, coder.text, error);
    recoder_free(&coder);
    free(stored);
    return is_read;
}

static bool write_header(FILE *file, const char *type, c3l_array view, array_order order) {
    /* NumPy aligns the data to 64 bytes. No array that can be addressed needs a longer header. */
    enum { PREAMBLE_SIZE = 10, LENGTH = 128 - PREAMBLE_SIZE };
    char text[2 * LENGTH];
    int used =
        snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
                 HOST_IS_LITTLE_ENDIAN ? '<' : '>', type, order == ROW_MAJOR ? "False" : "True");
    for (int axis = 0; axis < view.rank; axis++)
        used += snprintf(text + used, sizeof text - (size_t)used, "%" PRId64 ",", view.shape[axis]);
    (void)snprintf(text + used, sizeof text - (size_t)used, ")}");
    return fprintf(file, NPY_MAGIC "%c%c%c%c%-*s\n", 1, 0, LENGTH, 0, LENGTH - 1, text) > 0;
}

static bool write_values(FILE *file, c3l_array view, array_order order) {
    int64_t count = shape_count(shape_of(view));
    if (count > 0 && view_is_dense(view, order))
        return fwrite(view.data, sizeof(double), (size_t)count, file) == (size_t)count;
    double values[CHUNK];
    for (int64_t done = 0; done < count; done += CHUNK) {
        int64_t length = chunk_length(done, count);
        view_gather(view, order, done, length, values);
        if (fwrite(values, sizeof *values, (size_t)length, file) != (size_t)length)
            return false;
    }
    return true;
}

bool npy_write(FILE *file, c3l_array view, io_error *error) {
    /* The view's own order needs no transposing. */
    bool by_columns = view.rank > 1 && view.strides[0] == 1 && !view_is_dense(view, ROW_MAJOR);
    array_order order = by_columns ? COLUMN_MAJOR : ROW_MAJOR;
    return (write_header(file, "f8", view, order) && write_values(file, view, order) &&
            fflush(file) == 0) ||
           cannot_write(error, errno);
}

/* NumPy's strings are UTF-32, padded with zeros to one width. */
bool npy_write_text(FILE *file, const table_column *column, int64_t rows, io_error *error) {
    size_t width = (size_t)column_width(column, rows);
    char type[32];
    (void)snprintf(type, sizeof type, "U%zu", width);
    write_header(file, type, c3l_array_vector(NULL, rows), ROW_MAJOR);
    recoder coder = {0};
    bool is_valid = true;
    for (int64_t row = 0; is_valid && row < rows && !ferror_unlocked(file); row++) {
        const char *text = column->text(column->source, row);
        is_valid = recode(&coder, HOST_UTF32, "UTF-8", text, strlen(text), error);
        for (size_t i = 0; is_valid && i < width * sizeof(uint32_t); i++)
            putc_unlocked(i < coder.size ? coder.text[i] : 0, file);
    }
    recoder_free(&coder);
    return is_valid && ((fflush(file) == 0 && !ferror(file)) || cannot_write(error, errno));
}
