/* The built-in sparse models. Each term is made a column at a time. */
#include "core/arrays.h"
#include "kernels/shared/philox.h"

#include <c3l/examples.h>
#include <stdlib.h>
#include <string.h>

/* Counts the entries, and stores those that fit. */
typedef struct entry_list {
    int32_t *rows, *columns;
    double *values;
    int64_t capacity, count;
} entry_list;

typedef struct large_example {
    c3l_context *context;
    int64_t states, outputs;
    uint64_t seed;
    entry_list list;
} large_example;

static void put(large_example *self, int64_t row, int64_t column, double value) {
    entry_list *list = &self->list;
    if (list->rows && list->columns && list->values && list->count < list->capacity) {
        list->rows[list->count] = (int32_t)row;
        list->columns[list->count] = (int32_t)column;
        list->values[list->count] = value;
    }
    list->count++;
}

static void put_identity(large_example *self, int64_t size, double factor) {
    for (int64_t i = 0; i < size; i++)
        put(self, i, i, factor);
}

static double uniform(const large_example *self, uint64_t stream, int64_t position) {
    philox_block bits = philox_bits(self->seed, stream, (uint64_t)position);
    return philox_uniform(bits.word[0], bits.word[1]);
}

/* The mesh */

/* Its nodes fill a grid of this width row by row, and the last row may be short. */
static int64_t grid_width(const large_example *self) {
    return (int64_t)ceil(sqrt((double)self->states));
}

/* of_mass M x M + of_stiffness (K x M + M x K), for a line's mass M and stiffness K. */
static void put_elements(large_example *self, double of_mass, double of_stiffness) {
    int64_t width = grid_width(self);
    double h = 1 / (double)(width + 1);
    const double M[] = {h / 6, 4 * h / 6, h / 6}, K[] = {-1 / h, 2 / h, -1 / h};
    for (int64_t node = 0; node < self->states; node++)
        for (int64_t k = 0; k < 9; k++) {
            int64_t a = k / 3, b = k % 3, x = node % width + b - 1;
            int64_t other = node + (a - 1) * width + b - 1;
            if (x >= 0 && x < width && other >= 0 && other < self->states)
                put(self, other, node,
                    of_mass * M[a] * M[b] + of_stiffness * (K[a] * M[b] + M[a] * K[b]));
        }
}

/* A sensor averages a square of nodes that is a tenth of the grid wide. */
static void put_patches(large_example *self) {
    int64_t width = grid_width(self), height = self->states / width;
    int64_t side = (width + 9) / 10;
    int64_t *corners = allocate_object(self->context, 2 * (size_t)self->outputs * sizeof *corners);
    for (int64_t k = 0; corners && k < 2 * self->outputs; k++)
        corners[k] = (int64_t)(uniform(self, 0, k) * (double)((k % 2 ? height : width) - side + 1));
    for (int64_t node = 0; corners && node < self->states; node++)
        for (int64_t i = 0; i < self->outputs; i++) {
            int64_t x = node % width - corners[2 * i], y = node / width - corners[2 * i + 1];
            if (x >= 0 && x < side && y >= 0 && y < side)
                put(self, i, node, 1 / (double)(side * side));
        }
    free(corners);
}

static void put_mesh(large_example *self, const char *term) {
    if (strcmp(term, "A") == 0)
        put_elements(self, 0, -1);
    else if (strcmp(term, "C") == 0)
        put_patches(self);
    else if (strcmp(term, "R") == 0)
        put_identity(self, self->outputs, 1e-3);
    else if (!strcmp(term, "descriptor") || !strcmp(term, "Q") || !strcmp(term, "weight"))
        put_elements(self, 1, 0);
}

/* The network */

enum { LINKS = 4 };

/* Each node's links: two random permutations, by Fisher and Yates, and their inverses. */
static int32_t *draw_links(const large_example *self) {
    int64_t d = self->states;
    int32_t *links = allocate_object(self->context, LINKS * (size_t)d * sizeof *links);
    for (int64_t k = 0; links && k < LINKS; k += 2) {
        for (int64_t i = 0; i < d; i++) {
            int64_t j = (int64_t)(uniform(self, 1 + (uint64_t)k, i) * (double)(i + 1));
            links[LINKS * i + k] = links[LINKS * j + k];
            links[LINKS * j + k] = (int32_t)i;
        }
        for (int64_t i = 0; i < d; i++)
            links[LINKS * (int64_t)links[LINKS * i + k] + k + 1] = (int32_t)i;
    }
    return links;
}

static int ascending(const void *left, const void *right) {
    return *(const int32_t *)left - *(const int32_t *)right;
}

/* A node keeps half of what it has and shares out the rest, and a twentieth is lost. */
static void put_diffusion(large_example *self) {
    int32_t *links = draw_links(self);
    for (int64_t node = 0; links && node < self->states; node++) {
        int32_t eighths[2 * LINKS];
        for (int k = 0; k < 2 * LINKS; k++)
            eighths[k] = k < LINKS ? links[LINKS * node + k] : (int32_t)node;
        qsort(eighths, sizeof eighths / sizeof *eighths, sizeof *eighths, ascending);
        for (int k = 0, first = 0; k < 2 * LINKS; k++)
            if (k + 1 == 2 * LINKS || eighths[k + 1] != eighths[k]) {
                put(self, eighths[k], node, 0.95 * (k + 1 - first) / 8);
                first = k + 1;
            }
    }
    free(links);
}

/* A sensor sums a random group of nodes. The groups shrink from 0.3 d to 3 sqrt(d) nodes. */
static void put_groups(large_example *self) {
    double d = (double)self->states, smallest = fmin(3 / sqrt(d), 0.3);
    double ratio = pow(smallest / 0.3, 1 / fmax((double)self->outputs - 1, 1));
    for (int64_t node = 0; node < self->states; node++) {
        double share = 0.3;
        for (int64_t i = 0; i < self->outputs; i++) {
            if (uniform(self, 0, node * self->outputs + i) < share)
                put(self, i, node, 1 / sqrt(share * d));
            share *= ratio;
        }
    }
}

static void put_network(large_example *self, const char *term) {
    if (strcmp(term, "A") == 0)
        put_diffusion(self);
    else if (strcmp(term, "C") == 0)
        put_groups(self);
    else if (strcmp(term, "Q") == 0 || strcmp(term, "R") == 0)
        put_identity(self, *term == 'Q' ? self->states : self->outputs, 1);
}

static bool is_plain_vector(c3l_array vector, c3l_type type, int64_t length) {
    return vector.data && vector.type == (int32_t)type && vector.memory == C3L_HOST &&
           vector.rank == 1 && vector.shape[0] == length && (length < 2 || vector.strides[0] == 1);
}

static entry_list list_in(error *sink, c3l_array rows, c3l_array columns, c3l_array values) {
    int64_t length = values.shape[0];
    if (is_none(values))
        return (entry_list){0};
    if (!is_plain_vector(rows, C3L_INT32, length) || !is_plain_vector(columns, C3L_INT32, length) ||
        !is_plain_vector(values, C3L_FLOAT64, length))
        fail(
            sink, C3L_INVALID_ARGUMENT,
            "rows, columns and entries must be contiguous vectors of one length in host memory, of "
            "int32, int32 and float64");
    return (entry_list){(int32_t *)rows.data, (int32_t *)columns.data, (double *)values.data,
                        length, 0};
}

c3l_status c3l_example_sparse(c3l_context *context, const char *name, int64_t states,
                              int64_t outputs, uint64_t seed, const char *term, c3l_array rows,
                              c3l_array columns, c3l_array entries, int64_t *count) {
    if (call_open(context) != C3L_OK || !require_pointer(context, name, "name") ||
        !require_pointer(context, term, "term") || !require_pointer(context, count, "count"))
        return call_end(context);
    error *sink = &context->error;
    bool is_mesh = strcmp(name, "mesh") == 0;
    if (!is_mesh && strcmp(name, "network") != 0)
        fail_unknown_name(context, name, "mesh or network");
    if (states < 1 || states > INT32_MAX / 9 || outputs < 1 || outputs > C3L_MAX_DIMENSION)
        fail(sink, states < 1 || outputs < 1 ? C3L_INVALID_ARGUMENT : C3L_PAST_LIMIT,
             "a sparse example has from 1 to %d states, and from 1 to %d outputs", INT32_MAX / 9,
             C3L_MAX_DIMENSION);
    large_example self = {context, states, outputs, seed, list_in(sink, rows, columns, entries)};
    if (sink->status == C3L_OK)
        (is_mesh ? put_mesh : put_network)(&self, term);
    *count = self.list.count;
    if (self.list.values && self.list.count > self.list.capacity)
        fail(sink, C3L_INVALID_ARGUMENT, "%s has %lld entries, and the vectors hold only %lld",
             term, (long long)self.list.count, (long long)self.list.capacity);
    return call_end(context);
}
