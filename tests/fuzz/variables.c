/* JSON, or a .mat file of any version or in Octave's text: every entry, as numbers and as text. */
#include "harness.h"

#include "io/arrays.h"

/* A few bytes may rightly describe a sparse matrix or a range of any size. */
enum { MOST_ENTRIES = 1 << 16 };

static bool try_entry(io_source *source, int64_t entry) {
    io_shape shape;
    io_error error = {0};
    if (!explained(io_probe_shape(source, entry, &shape, &error), &error))
        return false;
    if (shape.rank == IO_NOT_NUMERIC) {
        io_texts texts = {0};
        bool is_read = explained(io_read_texts(source, entry, &texts, &error), &error);
        io_texts_free(&texts);
        return is_read;
    }
    REQUIRE(shape.rank >= 0 && shape.rank <= 3 && shape_count(shape) >= 0);
    io_array array = {0};
    bool is_read = shape_count(shape) <= MOST_ENTRIES &&
                   explained(io_read(source, entry, &array, &error), &error);
    for (int axis = 0; is_read && axis < shape.rank; axis++)
        REQUIRE(array.view.rank == shape.rank && array.view.shape[axis] == shape.extent[axis]);
    io_array_free(&array);
    return is_read;
}

bool try_input(const unsigned char *bytes, size_t size) {
    const char *path = size > 0 && bytes[0] == '{' ? "input.json" : "input.mat";
    write_file(path, bytes, size);
    io_error error = {0};
    io_source *source = io_open(path, &error);
    if (!explained(source != NULL, &error))
        return false;
    bool is_read = false;
    for (int64_t entry = 0; entry < io_entry_count(source); entry++)
        is_read = try_entry(source, entry) || is_read;
    io_close(source);
    return is_read;
}
