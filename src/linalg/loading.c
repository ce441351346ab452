#include "linalg/loading.h"

int64_t first_faulty_row(backend *be, matrix A, bool (*is_sound)(backend *be, matrix rows)) {
    int64_t sound = 0;
    for (int64_t other = A.rows; other - sound > 1;) {
        int64_t middle = (sound + other) / 2;
        if (is_sound(be, block(A, sound, 0, middle - sound, A.cols)))
            sound = middle;
        else
            other = middle;
    }
    return sound;
}

static bool is_finite(backend *be, matrix A) {
    return isfinite(largest_magnitude(be, A));
}

void load_finite(backend *be, const char *name, c3l_array from, matrix to) {
    load(be, name, from, to);
    if (is_finite(be, to) || failed(be))
        return;
    int64_t row = first_faulty_row(be, to, is_finite);
    int64_t col = first_faulty_row(be, transposed(block(to, row, 0, 1, to.cols)), is_finite);
    const char *what = isnan(sum(be, block(to, row, col, 1, 1))) ? "NaN" : "infinite";
    FAIL_ARGUMENT(be->error, name, C3L_INVALID_DATA,
                  "%s is %s at row %lld, column %lld (counting from 1); every entry must be finite",
                  name, what, (long long)row + 1, (long long)col + 1);
}

matrix scratch_finite(backend *be, const char *name, c3l_array from) {
    matrix loaded = scratch(be, from.shape[0], from.shape[1]);
    load_finite(be, name, from, loaded);
    return loaded;
}

void load_square(backend *be, const char *name, c3l_array from, matrix *to) {
    int64_t n = to->rows;
    if (!array_as_matrix(be->context, name, VECTOR_IS_COLUMN, &from))
        return;
    int64_t count = from.shape[0] * from.shape[1];
    to->is_diagonal = is_abbreviated(from, n);
    if (!to->is_diagonal) {
        if (require_square_shape(be->context, name, from, n))
            load_finite(be, name, from, *to);
        return;
    }
    int64_t start = mark(be);
    matrix entries = scratch(be, from.shape[0], from.shape[1]);
    load_finite(be, name, from, entries);
    entries = entries.rows == 1 ? transposed(entries) : entries;
    fill(be, 0, *to);
    copy(be, count == 1 ? transposed(repeated(entries, n)) : entries, diagonal(*to));
    release_to(be, start);
}
