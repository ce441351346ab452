/* NumPy's format for one array, alone in a file or inside a .npz. */
#ifndef C3L_IO_NPY_H
#define C3L_IO_NPY_H

#include "io/arrays.h"
#include "io/elements.h"
#include "io/table.h"

#include <stdio.h>

typedef struct byte_stream {
    /* Reads exactly `count` bytes, or fails. */
    bool (*read)(void *handle, void *bytes, size_t count, io_error *error);
    void *handle;
    int64_t size;
} byte_stream;

typedef struct npy_header {
    element_type type;
    io_shape shape;
    array_order order;
} npy_header;

#define NPY_MAGIC "\x93NUMPY"

/* Checks that the stream is long enough for what the header claims. */
bool npy_read_header(byte_stream stream, npy_header *header, io_error *error);
/* The same for an array of strings, whose type's size is that of one, in bytes. */
bool npy_read_text_header(byte_stream stream, npy_header *header, io_error *error);
bool npy_read_shape(byte_stream stream, io_shape *shape, io_error *error);
bool npy_read(byte_stream stream, io_array *array, io_error *error);
/* Holds no more than the part, unless a stack is in Fortran's order. It may stop before the end. */
bool npy_read_part(byte_stream stream, io_range range, io_array *array, io_error *error);
bool npy_read_texts(byte_stream stream, io_texts *texts, io_error *error);
bool npy_write(FILE *file, c3l_array view, io_error *error);
bool npy_write_text(FILE *file, const table_column *column, int64_t rows, io_error *error);

#endif
