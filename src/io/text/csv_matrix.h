/* A matrix as a text file of a folder. The folder's state holds the readings of each such file. */
#ifndef C3L_IO_TEXT_CSV_MATRIX_H
#define C3L_IO_TEXT_CSV_MATRIX_H

#include "io/formats.h"

/* As format_reader has them. A file with several readings needs table_choose_readings. */
bool csv_matrix_read_shape(io_source *folder, const source_entry *entry, io_shape *shape,
                           io_error *error);
bool csv_matrix_read(io_source *folder, const source_entry *entry, io_array *array,
                     io_error *error);
void csv_matrix_close(io_source *folder);

#endif
