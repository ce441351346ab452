/* What both back ends do to one row on its way in, and to one number on its way out. */
#ifndef C3L_KERNELS_SHARED_REPLAY_ROWS_H
#define C3L_KERNELS_SHARED_REPLAY_ROWS_H

#include "kernels/shared/replay/criteria.h"

#include <c3l/array.h>

/* The most that x'x or y'y may be under any policy, so that no sum of squares overflows. */
#define LARGEST_SQUARES 1e100

PORTABLE bool is_label(double label, int64_t classes) {
    return label >= 0 && label < (double)classes && label == floor(label);
}

PORTABLE bool is_weight(double weight) {
    return weight >= 0 && weight < HUGE_VAL;
}

/* Whether all but a row's features is in order. Either vector may be NULL. */
PORTABLE bool has_sound_targets(linear_model model, const double *point, const double *labels,
                                const double *weights, int64_t row) {
    bool is_sound = labels != NULL ? is_label(labels[row], model.outputs)
                                   : squared_length(point, model.outputs) <= LARGEST_SQUARES;
    return is_sound && (!weights || is_weight(weights[row]));
}

PORTABLE void store_element(void *data, c3l_type type, int64_t offset, double whole) {
    switch (type) {
    case C3L_FLOAT64:
        ((double *)data)[offset] = whole;
        break;
    case C3L_FLOAT32:
        ((float *)data)[offset] = (float)whole;
        break;
    case C3L_INT64:
        ((int64_t *)data)[offset] = (int64_t)whole;
        break;
    default:
        ((int32_t *)data)[offset] = (int32_t)whole;
    }
}

#endif
