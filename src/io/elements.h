/* The numeric types that binary files store, and their conversion to double. */
#ifndef C3L_IO_ELEMENTS_H
#define C3L_IO_ELEMENTS_H

#include "io/io.h"

typedef struct element_type {
    char kind;     /* NumPy's letter: b(ool), i(nteger), u(nsigned) or f(loat) */
    int size;      /* in bytes */
    bool reversed; /* the bytes are in the other order than this machine's */
} element_type;

#define FLOAT32 ((element_type){'f', 4, false})
#define HOST_IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

bool element_is_supported(element_type type);
bool element_is_double(element_type type);
/* Works from the last element back, so `values` may be `stored` unless the type is wider. */
void elements_convert(element_type type, const void *stored, int64_t count, double *values);
/* Records on `array` how far rounding to `type` may have moved its entries. */
void element_set_rounding(element_type type, io_array *array);

#endif
