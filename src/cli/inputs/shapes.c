#include "cli/inputs/shapes.h"

#include "cli/frame/text.h"
#include <inttypes.h>

bool shape_check_square(input_file *file, const input *A) {
    return A->rows == A->columns ||
           input_misfit(file, A, "it must be square, with a row and a column for each state");
}

/* Only its values say whether a vector is from a text table, and it is small enough to read. */
static bool turn_if_vector(input_file *file, input *matrix) {
    if (matrix->shape.rank == 3 || (matrix->rows > 1 && matrix->columns > 1))
        return true;
    if (!input_read(file, matrix))
        return false;
    if (matrix->shape.rank == 1 || matrix->array.from_table) {
        int64_t rows = matrix->rows;
        matrix->rows = matrix->columns;
        matrix->columns = rows;
    }
    return true;
}

/* `along` and `across` point to the matrix's own sizes; `line` is what `along` counts. */
static bool check_one_per_state(input_file *file, input *matrix, const int64_t *along,
                                const int64_t *across, int64_t states, const char *line) {
    if (*along != states && *across == states && !turn_if_vector(file, matrix))
        return false;
    return *along == states ||
           input_misfit(file, matrix, "it needs a %s for each of A's %" PRId64 " state%s%s", line,
                        states, plural(states), *across == states ? "; transpose it" : "");
}

bool shape_check_output_matrix(input_file *file, input *C, int64_t states) {
    return check_one_per_state(file, C, &C->columns, &C->rows, states, "column");
}

bool shape_check_input_matrix(input_file *file, input *B, int64_t states) {
    return check_one_per_state(file, B, &B->rows, &B->columns, states, "row");
}

bool shape_is_number(const input *matrix) {
    return matrix->rows == 1 && matrix->columns == 1;
}

bool shape_fits_symmetric(const input *matrix, int64_t n) {
    return (matrix->rows == n || matrix->rows == 1) &&
           (matrix->columns == n || matrix->columns == 1);
}

bool shape_check_symmetric(input_file *file, const input *matrix, int64_t n, const char *noun) {
    if (shape_fits_symmetric(matrix, n))
        return true;
    if (n == 1)
        return input_misfit(file, matrix, "with 1 %s it must be one number", noun);
    return input_misfit(file, matrix,
                        "with %" PRId64 " %ss it must be %" PRId64 " x %" PRId64
                        ", a vector of that length (a diagonal) or one number",
                        n, noun, n, n);
}
