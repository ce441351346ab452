#include "agent/design/balance.h"

units balanced_units(backend *be, matrix covariance) {
    units own = scratch_units(be, covariance.rows);
    positive_part(be, diagonal(covariance), own.size);
    sqrt_entries(be, own.size, own.size);
    powers_of_two_above(be, own.size, own.size);
    invert_entries(be, own.size, own.inverse);
    return own;
}

matrix rescaled(backend *be, matrix left, matrix X, matrix right) {
    matrix Y = scratch_like(be, X);
    if (left.data)
        scale_rows(be, left, X, Y);
    if (right.data)
        scale_columns(be, left.data ? Y : X, right, Y);
    return Y;
}

matrix balanced_weight(backend *be, matrix weight, matrix sizes) {
    matrix balanced = weight.data ? scratch_copy(be, weight) : scratch_identity(be, sizes.rows);
    scale_rows(be, sizes, balanced, balanced);
    scale_columns(be, balanced, sizes, balanced);
    balanced.is_diagonal = !weight.data || weight.is_diagonal;
    return balanced;
}
