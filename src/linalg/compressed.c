#include "linalg/compressed.h"

#include "linalg/schur.h"

#include <string.h>

/* The values, columns and starts lie in one vector, each aligned as cuSPARSE wants. */
static int64_t aligned(int64_t doubles) {
    return (doubles + 7) / 8 * 8;
}

static int64_t storage_length(int64_t rows, int64_t count, int width) {
    return aligned(width * count) + aligned((count + 1) / 2) + aligned(rows / 2 + 1);
}

compressed compressed_new(backend *be, int64_t rows, int64_t cols, int64_t count, int width) {
    compressed A = {rows, cols, count, NULL, NULL, NULL};
    if (count > INT32_MAX)
        fail(be->error, C3L_PAST_LIMIT, "a sparse matrix has %lld entries, past the limit of %d",
             (long long)count, INT32_MAX);
    int64_t length = storage_length(rows, count, width);
    if (require_memory(be, (job){rows, cols, .doubles = (double)length}))
        A.values = lasting(be, length, 1).data;
    if (A.values) {
        A.columns = (int32_t *)(A.values + aligned(width * count));
        A.starts = A.columns + 2 * aligned((count + 1) / 2);
    }
    if (A.starts && be->gpu < 0)
        memset(A.starts, 0, (size_t)(rows + 1) * sizeof *A.starts);
    return A;
}

void compressed_discard(backend *be, compressed A) {
    discard(be, column_major(A.values, 1, 1, 1));
}

compressed compressed_upload(backend *be, compressed host, int width) {
    compressed A = compressed_new(be, host.rows, host.cols, host.count, width);
    int64_t length = storage_length(host.rows, host.count, width);
    upload(be, column_major(host.values, length, 1, length),
           column_major(A.values, length, 1, length));
    return A;
}

/* A counting sort. First each row's count goes in the start of the next. `open_rows` makes that the
 * row's own start, and placing the row's entries moves it on to the end. */
static void open_rows(compressed A) {
    int32_t start = 0;
    for (int64_t i = 1; i <= A.rows; i++) {
        int32_t count = A.starts[i];
        A.starts[i] = start;
        start += count;
    }
}

static void place(compressed A, int64_t row, int64_t col, double value) {
    int32_t k = A.starts[row + 1]++;
    A.columns[k] = (int32_t)col;
    A.values[k] = value;
}

compressed compressed_transpose(backend *cpu, compressed A) {
    compressed T = compressed_new(cpu, A.cols, A.rows, A.count, 1);
    if (!T.starts)
        return T;
    for (int64_t k = 0; k < A.count; k++)
        T.starts[A.columns[k] + 1]++;
    open_rows(T);
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t k = A.starts[i]; k < A.starts[i + 1]; k++)
            place(T, A.columns[k], i, A.values[k]);
    return T;
}

/* One axis of a caller's matrix, read in the order of the values. */
typedef struct index_reader {
    c3l_array indices;
    int64_t base, size;
    bool is_compressed;
    int64_t current;
} index_reader;

static int64_t stored_index(const index_reader *axis, int64_t k) {
    int64_t offset = k * axis->indices.strides[0];
    int64_t stored = axis->indices.type == C3L_INT32
                         ? ((const int32_t *)axis->indices.data)[offset]
                         : ((const int64_t *)axis->indices.data)[offset];
    return stored < axis->base ? -1 : stored - axis->base;
}

static int64_t index_of(index_reader *axis, int64_t k) {
    if (!axis->is_compressed)
        return stored_index(axis, k);
    if (k == 0)
        axis->current = 0;
    while (stored_index(axis, axis->current + 1) <= k)
        axis->current++;
    return axis->current;
}

static bool is_sound_axis(const index_reader *axis, int64_t count) {
    bool sound = !axis->is_compressed ||
                 (stored_index(axis, 0) == 0 && stored_index(axis, axis->size) == count);
    for (int64_t i = 0; axis->is_compressed && sound && i < axis->size; i++)
        sound = stored_index(axis, i) <= stored_index(axis, i + 1);
    for (int64_t k = 0; !axis->is_compressed && sound && k < count; k++)
        sound = stored_index(axis, k) >= 0 && stored_index(axis, k) < axis->size;
    return sound;
}

static void require_sound_axis(backend *cpu, const char *name, const char *what,
                               const index_reader *axis, int64_t count) {
    if (is_sound_axis(axis, count))
        return;
    long long base = axis->base;
    if (axis->is_compressed)
        FAIL_ARGUMENT(cpu->error, name, C3L_INVALID_DATA,
                      "the starts of %s's %ss must rise from %lld to %lld, as it has %lld values",
                      name, what, base, base + count, (long long)count);
    else
        FAIL_ARGUMENT(cpu->error, name, C3L_INVALID_DATA,
                      "%s has a %s index that is not from %lld to %lld", name, what, base,
                      base + axis->size - 1);
}

/* Adds up the neighbours of one position, drops zeros, and checks what is left. */
static void merge_entries(backend *cpu, const char *name, compressed *A) {
    int32_t kept = 0, k = 0;
    for (int64_t i = 0; i < A->rows; i++) {
        while (k < A->starts[i + 1]) {
            int32_t col = A->columns[k];
            double value = 0;
            while (k < A->starts[i + 1] && A->columns[k] == col)
                value += A->values[k++];
            if (!isfinite(value))
                FAIL_ARGUMENT(cpu->error, name, C3L_INVALID_DATA,
                              "%s is %s at row %lld, column %d (counting from 1); every entry must "
                              "be finite",
                              name, isnan(value) ? "NaN" : "infinite", (long long)i + 1, col + 1);
            A->columns[kept] = col;
            A->values[kept] = value;
            kept += value != 0;
        }
        A->starts[i + 1] = kept;
    }
    A->count = kept;
}

/* A copy whose storage fits its count, as `compressed_upload` expects. */
static compressed trimmed(backend *cpu, compressed A) {
    compressed T = compressed_new(cpu, A.rows, A.cols, A.count, 1);
    if (T.starts && A.starts) {
        memcpy(T.starts, A.starts, (size_t)(A.rows + 1) * sizeof *A.starts);
        memcpy(T.columns, A.columns, (size_t)A.count * sizeof *A.columns);
        memcpy(T.values, A.values, (size_t)A.count * sizeof *A.values);
    }
    compressed_discard(cpu, A);
    return T;
}

/* Sorting by column and then by row leaves each row's columns in order. */
compressed compressed_from_arrays(backend *cpu, const char *name, int64_t rows, int64_t cols,
                                  sparse_arrays given) {
    int64_t count = given.values.shape[0];
    index_reader down = {given.row_indices, given.base, rows, given.layout == C3L_COMPRESSED_ROWS,
                         0};
    index_reader across = {given.column_indices, given.base, cols,
                           given.layout == C3L_COMPRESSED_COLUMNS, 0};
    require_sound_axis(cpu, name, "row", &down, count);
    require_sound_axis(cpu, name, "column", &across, count);
    compressed T = compressed_new(cpu, cols, rows, count, 1);
    if (!T.starts)
        return T;
    for (int64_t k = 0; k < count; k++)
        T.starts[index_of(&across, k) + 1]++;
    open_rows(T);
    for (int64_t k = 0; k < count; k++)
        place(T, index_of(&across, k), index_of(&down, k),
              array_element(given.values, k * given.values.strides[0]));
    compressed A = compressed_transpose(cpu, T);
    compressed_discard(cpu, T);
    if (A.starts)
        merge_entries(cpu, name, &A);
    return A.count == count ? A : trimmed(cpu, A);
}

compressed compressed_from_dense(backend *cpu, matrix dense) {
    int64_t count = 0;
    for (int64_t j = 0; j < dense.cols && !failed(cpu); j++)
        for (int64_t i = 0; i < dense.rows; i++)
            count += *host_entry(dense, i, j) != 0;
    compressed A = compressed_new(cpu, dense.rows, dense.cols, count, 1);
    for (int64_t i = 0; A.starts && i < dense.rows; i++) {
        A.starts[i + 1] = A.starts[i];
        for (int64_t j = 0; j < dense.cols; j++)
            if (*host_entry(dense, i, j) != 0)
                place(A, i, j, *host_entry(dense, i, j));
    }
    return A;
}

compressed compressed_from_diagonal(backend *cpu, matrix entries) {
    compressed A = compressed_new(cpu, entries.rows, entries.rows, entries.rows, 1);
    for (int64_t i = 0; A.starts && i < entries.rows; i++) {
        A.starts[i + 1] = A.starts[i];
        if (*host_entry(entries, i, 0) != 0)
            place(A, i, i, *host_entry(entries, i, 0));
    }
    A.count = A.starts ? A.starts[A.rows] : A.count;
    return A.count == A.rows ? A : trimmed(cpu, A);
}

void compressed_expand(compressed A, matrix dense) {
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t k = A.starts[i]; k < A.starts[i + 1]; k++)
            *host_entry(dense, i, A.columns[k]) = A.values[k];
}

double compressed_entry(compressed A, int64_t row, int64_t col) {
    int64_t first = A.starts[row], end = A.starts[row + 1];
    while (end - first > 1) {
        int64_t middle = (first + end) / 2;
        *(A.columns[middle] <= col ? &first : &end) = middle;
    }
    return first < end && A.columns[first] == col ? A.values[first] : 0;
}

bool compressed_equal(compressed A, compressed B) {
    bool equal = A.starts && B.starts && A.rows == B.rows && A.cols == B.cols &&
                 memcmp(A.starts, B.starts, (size_t)(A.rows + 1) * sizeof *A.starts) == 0;
    for (int64_t k = 0; equal && k < A.count; k++)
        equal = A.columns[k] == B.columns[k] && A.values[k] == B.values[k];
    return equal;
}
