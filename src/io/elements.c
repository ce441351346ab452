#include "io/elements.h"

#include <math.h>
#include <string.h>

typedef union element {
    unsigned char bytes[sizeof(long double)];
    int8_t i8;
    int16_t i16;
    int32_t i32;
    int64_t i64;
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
    long double extended;
} element;

bool element_is_supported(element_type type) {
    bool is_word = type.size == 2 || type.size == 4 || type.size == 8;
    if (type.kind == 'f')
        return is_word || type.size == (int)sizeof(long double);
    if (type.kind == 'i' || type.kind == 'u')
        return is_word || type.size == 1;
    return type.kind == 'b' && type.size == 1;
}

bool element_is_double(element_type type) {
    return type.kind == 'f' && type.size == (int)sizeof(double) && !type.reversed;
}

/* IEEE binary16: a sign, 5 bits of exponent and 10 of fraction. */
static double half_value(uint16_t bits) {
    int exponent = (bits >> 10) & 0x1f;
    int fraction = bits & 0x3ff;
    double sign = bits >> 15 ? -1 : 1;
    if (exponent == 0x1f)
        return fraction ? NAN : sign * INFINITY;
    return sign * (exponent ? ldexp(fraction + 0x400, exponent - 25) : ldexp(fraction, -24));
}

static double float_value(const element *stored, int size) {
    if (size == 2)
        return half_value(stored->u16);
    if (size == 4)
        return stored->f32;
    return size == 8 ? stored->f64 : (double)stored->extended;
}

static double signed_value(const element *stored, int size) {
    if (size <= 2)
        return size == 1 ? stored->i8 : stored->i16;
    return size == 4 ? stored->i32 : (double)stored->i64;
}

static double unsigned_value(const element *stored, int size) {
    if (size <= 2)
        return size == 1 ? stored->u8 : stored->u16;
    return size == 4 ? stored->u32 : (double)stored->u64;
}

static double element_value(element_type type, const unsigned char *bytes) {
    element stored = {{0}};
    for (int i = 0; i < type.size; i++)
        stored.bytes[i] = bytes[type.reversed ? type.size - 1 - i : i];
    if (type.kind == 'f')
        return float_value(&stored, type.size);
    if (type.kind == 'b')
        return stored.u8 != 0;
    return type.kind == 'i' ? signed_value(&stored, type.size) : unsigned_value(&stored, type.size);
}

static double single_value(const unsigned char *bytes) {
    float value = 0;
    memcpy(&value, bytes, sizeof value);
    return value;
}

void elements_convert(element_type type, const void *stored, int64_t count, double *values) {
    const unsigned char *bytes = stored;
    /* Large arrays that are not float64 are nearly always float32. */
    bool is_single = type.kind == 'f' && type.size == (int)sizeof(float) && !type.reversed;
    for (int64_t i = count - 1; i >= 0; i--) {
        const unsigned char *at = bytes + i * type.size;
        values[i] = is_single ? single_value(at) : element_value(type, at);
    }
}

void element_set_rounding(element_type type, io_array *array) {
    if (type.kind != 'f' || type.size > 4)
        return;
    /* Half the spacing of the type's normal numbers, and of its subnormal ones. */
    array->relative_error = type.size == 4 ? 0x1p-24 : 0x1p-11;
    array->absolute_error = type.size == 4 ? 0x1p-150 : 0x1p-25;
}
