/* Callers' stacks of matrices, and vectors with an entry for each item. A failure names the array.
 */
#ifndef C3L_CORE_STACKS_H
#define C3L_CORE_STACKS_H

#include "core/arrays.h"

/* How many items a call has, and which array said so; no name until one has. */
typedef struct item_count {
    int64_t items;
    const char *source;
} item_count;

/* Checks an input, which is a stack or is shared, and gives one of its items as a matrix. */
bool input_item(c3l_context *context, const char *name, c3l_array array, vector_reading reading,
                item_count *count, c3l_array *item);

/* Checks a vector, or one number for all, and gives it rank 3. */
bool numbers_as_stack(c3l_context *context, const char *name, item_count *count, c3l_array *array);

/* Each checks an output, unless it is none. The second takes a vector, and gives it rank 3. */
bool require_output_stack(c3l_context *context, const char *name, int64_t items, int64_t rows,
                          int64_t cols, c3l_array array);
bool vector_as_output_stack(c3l_context *context, const char *name, int64_t items,
                            c3l_array *array);

/* Checks `out` as a vector with an entry for each item, and fills it. */
void store_entries(backend *be, const char *name, matrix entries, c3l_array out);

/* A vector of any type in host memory, set to C3L_OK throughout. */
bool clear_statuses(c3l_context *context, int64_t items, c3l_array statuses);
void set_status(c3l_array statuses, int64_t item, c3l_status status);

/* A back end's matrix as an array, and as a stack in which every item is that matrix. */
c3l_array array_of(const backend *be, matrix A);
c3l_array shared_stack(const backend *be, matrix A, int64_t items);
/* A contiguous vector as a stack of columns with `rows` entries. */
c3l_array stack_of_columns(const backend *be, matrix entries, int64_t rows);

/* A stack of rows, columns or single numbers that stand for diagonals, as columns of n entries. */
c3l_array diagonals_as_columns(c3l_array stack, int64_t n);
/* A stack of numbers as one column. */
c3l_array column_of_stack(c3l_array stack);

#endif
