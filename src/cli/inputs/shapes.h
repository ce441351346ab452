/* Whether the matrices of a file fit each other, judged before any large one is read. */
#ifndef C3L_CLI_INPUTS_SHAPES_H
#define C3L_CLI_INPUTS_SHAPES_H

#include "cli/inputs/input.h"

bool shape_check_square(input_file *file, const input *A);

/* That C has a column, or B a row, for each state. A vector is turned to fit, if it is
 * one-dimensional or from a text table. */
bool shape_check_output_matrix(input_file *file, input *C, int64_t states);
bool shape_check_input_matrix(input_file *file, input *B, int64_t states);

bool shape_is_number(const input *matrix);
/* Whether it can stand for a symmetric n x n matrix: as that, as a diagonal, or as a number. */
bool shape_fits_symmetric(const input *matrix, int64_t n);
/* The same, as a check. There are n of what `noun` names: "state", say. */
bool shape_check_symmetric(input_file *file, const input *matrix, int64_t n, const char *noun);

#endif
