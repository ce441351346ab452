/* The .npz that scipy.sparse.save_npz writes for one matrix. */
#ifndef C3L_IO_SCIPY_SPARSE_H
#define C3L_IO_SCIPY_SPARSE_H

#include "io/io.h"

/* Whether an open .npz has the members of one. */
bool scipy_is_sparse(const io_source *archive);

/* Reads the shape or the entries, whichever is not NULL. */
bool scipy_read_sparse(const char *path, io_shape *shape, io_array *array, io_error *error);

#endif
