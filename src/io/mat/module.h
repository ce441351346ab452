/* matio and HDF5 bring some forty other libraries, which take milliseconds to load. So this folder
 * is a module, libc3l_mat.so, that is opened only when a .mat file is used.
 *
 * matio only writes. To reach one variable it decodes all those before it, and fails on any that it
 * does not know, such as an object. */
#ifndef C3L_IO_MAT_MODULE_H
#define C3L_IO_MAT_MODULE_H

#include "io/formats.h"

enum { MAT_HEADER_SIZE = 128, MAT_TAG_SIZE = 8 };

/* Reads versions 5 to 7, and hands a source of version 7.3 to `hdf5_reader`. */
__attribute__((visibility("default"))) extern const format_reader c3l_mat_reader;
__attribute__((visibility("default"))) extern const format_writer c3l_mat_writer;
extern const format_reader hdf5_reader;

#endif
