/* Matrix Market files, dense ("array") or sparse ("coordinate"). */
#ifndef C3L_IO_TEXT_MARKET_H
#define C3L_IO_TEXT_MARKET_H

#include "io/io.h"

bool market_read_shape(const char *path, io_shape *shape, bool *is_sparse, io_error *error);
bool market_read(const char *path, io_array *array, io_error *error);

#endif
