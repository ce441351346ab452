/* Whether an entry has the shape of a term, given the sizes that the terms before it have set. */
#ifndef C3L_CLI_INPUTS_SYSTEM_SHAPES_H
#define C3L_CLI_INPUTS_SYSTEM_SHAPES_H

#include "cli/inputs/system_file.h"

/* A covariance may be given by its diagonal, or by one number. */
bool shape_fits_covariance(const input *matrix, int64_t n);

bool shape_fits(system_file *self, const char *term, const input *matrix, bool transposed);
/* A vector has no direction if it is one-dimensional or from a text table, and only reading it
 * tells the latter. Where the term is one number, a vector has one for each item. */
bool shape_orient_vector(system_file *self, const char *term, input *matrix);

bool shape_refuse(system_file *self, const char *term, const input *matrix);
/* Whether the model stays sparse, as its A is, and so may be of any size. */
bool shape_is_sparse(const system_file *self);
bool shape_check_limit(system_file *self, const input *matrix);
/* Requires the term's entry to fit, and takes from it the sizes that were unknown. */
bool shape_accept(system_file *self, const char *term);

/* As when each item's term is a number or a vector, and they were saved side by side. */
bool shape_has_one_for_each_item(system_file *self, const char *term, const input *matrix);

#endif
