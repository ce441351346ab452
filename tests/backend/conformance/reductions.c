/* summarize, column_maxima and the passes of water-filling. */
#include "fixture.h"

TestSuite(reductions, .init = enter_backend, .fini = leave_backend);

static void assert_summarizes(summary actual, double factor, dense left, dense A, dense right) {
    long double total = 0;
    long double squares = 0;
    long double largest = 0;
    for (int64_t i = 0; i < A.rows; i++)
        for (int64_t j = 0; j < A.cols; j++) {
            long double value = (long double)factor * left.at[i] * AT(A, i, j) * right.at[j];
            total += value;
            squares += value * value;
            largest = fmaxl(largest, fabsl(value));
        }
    cr_assert(fabsl(actual.sum - total) <= 1e-13 * sqrtl(squares));
    cr_assert(fabsl(actual.sum_of_squares - squares) <= 1e-13 * squares);
    cr_assert(fabsl(actual.largest - largest) <= 1e-15 * largest);
}

static void check_summary(shape size, layout how, bool has_left, bool has_right) {
    dense A = gaussian(size.rows, size.cols);
    dense left = has_left ? gaussian(size.rows, 1) : filled(size.rows, 1, 1);
    dense right = has_right ? gaussian(size.cols, 1) : filled(size.cols, 1, 1);
    summary actual = be->ops->summarize(be, -3, has_left ? put(left, how) : no_matrix(),
                                        put(A, how), has_right ? put(right, how) : no_matrix());
    assert_summarizes(actual, -3, left, A, right);
}

Test(reductions, summarize_takes_every_layout_and_weighting) {
    for (size_t s = 0; s < SHAPE_COUNT; s++)
        for (size_t l = 0; l < MATRIX_LAYOUT_COUNT; l++)
            for (int weights = 0; weights < 4; weights++)
                check_summary(SHAPES[s], MATRIX_LAYOUTS[l], weights & 1, weights & 2);
}

Test(reductions, summarize_covers_more_than_one_grid) {
    check_summary((shape){1100, 290}, PADDED_COLUMNS, true, true);
    check_summary((shape){40, 1100}, PADDED_COLUMNS, false, true);
    check_summary((shape){9001, 1}, PADDED_COLUMNS, true, false);
}

Test(reductions, summarize_repeats_exactly) {
    matrix A = put(gaussian(131, 197), PADDED_COLUMNS);
    summary first = be->ops->summarize(be, 1, no_matrix(), A, no_matrix());
    for (int repeat = 0; repeat < 3; repeat++) {
        summary again = be->ops->summarize(be, 1, no_matrix(), A, no_matrix());
        cr_assert(again.sum == first.sum && again.sum_of_squares == first.sum_of_squares);
    }
}

static summary summary_with(double last_entry, double factor) {
    dense A = gaussian(67, 45);
    AT(A, 66, 44) = last_entry;
    return be->ops->summarize(be, factor, no_matrix(), put(A, PADDED_COLUMNS), no_matrix());
}

Test(reductions, summarize_hides_no_nan_or_infinity) {
    summary with_nan = summary_with(NAN, 1);
    cr_assert(isnan(with_nan.sum) && isnan(with_nan.sum_of_squares));
    summary with_infinity = summary_with(-INFINITY, 1);
    cr_assert(with_infinity.sum == -INFINITY && with_infinity.largest == INFINITY);
}

Test(reductions, summarize_scales_before_it_squares) {
    cr_assert(summary_with(0x1p900, 0x1p-600).sum_of_squares == 0x1p600);
}

static void check_maxima(shape size, layout how) {
    dense A = gaussian(size.rows, size.cols);
    dense expected = dense_zeros(size.cols, 1);
    for (int64_t i = 0; i < size.rows; i++)
        for (int64_t j = 0; j < size.cols; j++)
            expected.at[j] = fmax(expected.at[j], fabs(AT(A, i, j)));
    matrix largest = put(filled(size.cols, 1, NAN), how);
    be->ops->column_maxima(be, put(A, how), largest);
    assert_near(get(largest), expected, 0);
}

Test(reductions, column_maxima_takes_every_layout) {
    for (size_t l = 0; l < MATRIX_LAYOUT_COUNT; l++) {
        for (size_t s = 0; s < SHAPE_COUNT; s++)
            check_maxima(SHAPES[s], MATRIX_LAYOUTS[l]);
        check_maxima((shape){301, 263}, MATRIX_LAYOUTS[l]);
    }
}

static void check_pass(dense heights, matrix held, double level) {
    long double total = 0;
    int64_t count = 0;
    for (int64_t i = 0; i < heights.rows; i++)
        if (heights.at[i] > level) {
            total += heights.at[i];
            count++;
        }
    water_pass pass = be->ops->water->sum_above(be, held, level);
    cr_assert_eq(pass.count, count);
    cr_assert(fabsl(pass.sum - total) <= 1e-14 * (double)count);
}

Test(reductions, sum_above_leaves_out_the_level_and_what_is_under_it) {
    const int64_t lengths[] = {1, 31, 257, 5003};
    for (size_t n = 0; n < COUNT(lengths); n++)
        for (size_t l = 0; l < MATRIX_LAYOUT_COUNT; l++) {
            dense heights = gaussian(lengths[n], 1);
            for (int64_t i = 3; i < heights.rows; i += 7)
                heights.at[i] = -INFINITY;
            matrix held = put(heights, MATRIX_LAYOUTS[l]);
            check_pass(heights, held, -INFINITY);
            check_pass(heights, held, heights.at[0]);
            check_pass(heights, held, 100);
        }
}

Test(reductions, sum_above_sums_the_rest_too) {
    const int64_t lengths[] = {1, 257, 5003};
    for (size_t n = 0; n < COUNT(lengths); n++) {
        dense heights = gaussian(lengths[n], 1);
        long double rest = 0;
        for (int64_t i = 0; i < heights.rows; i++)
            rest += heights.at[i] <= heights.at[0] ? heights.at[i] : 0;
        water_pass pass = be->ops->water->sum_above(be, put(heights, SCATTERED), heights.at[0]);
        cr_assert(fabsl(pass.sum_of_rest - rest) <= 1e-14 * (double)heights.rows);
    }
}

/* Over six decades, with some modes and the whole of column 2 at zero. */
static dense random_variances(shape size) {
    dense variances = dense_zeros(size.rows, size.cols);
    for (int64_t k = 0; k < size.rows * size.cols; k++)
        variances.at[k] = k % 7 == 5 || k % size.cols == 2 ? 0 : pow(1e-6, random_uniform(&seed));
    return variances;
}

static water_share share_at_level(dense variances, int64_t j, double level) {
    water_share share = {0, 0};
    for (int64_t i = 0; i < variances.rows; i++) {
        share.nats += AT(variances, i, j) > level ? log(AT(variances, i, j) / level) / 2 : 0;
        share.distortion += fmin(AT(variances, i, j), level);
    }
    return share;
}

static void assert_shares(dense variances, dense levels, matrix nats, matrix distortion) {
    dense found_nats = get(nats);
    dense found_distortion = get(distortion);
    for (int64_t j = 0; j < variances.cols; j++) {
        water_share share = share_at_level(variances, j, levels.at[j]);
        cr_assert(fabs(found_nats.at[j] - share.nats) <= 1e-13 * share.nats + 1e-14);
        cr_assert(fabs(found_distortion.at[j] - share.distortion) <= 1e-12 * share.distortion);
    }
}

Test(reductions, share_columns_gives_each_its_part_of_one_level) {
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        dense variances = random_variances((shape){SHAPES[s].cols, SHAPES[s].rows});
        matrix nats = put(filled(variances.cols, 1, NAN), COLUMN_MAJOR);
        matrix distortion = put(filled(variances.cols, 1, NAN), COLUMN_MAJOR);
        water_line line = {2, log(1e-3 / 2) / 2, 1e-3};
        be->ops->water->share_columns(be, line, put(variances, COLUMN_MAJOR), nats, distortion);
        assert_shares(variances, filled(variances.cols, 1, 1e-3), nats, distortion);
    }
}

/* Each column is given the capacity of a level, and must find that level again. */
Test(reductions, fill_columns_gives_each_a_level_of_its_own) {
    for (size_t s = 0; s < SHAPE_COUNT; s++) {
        dense variances = random_variances((shape){SHAPES[s].cols, SHAPES[s].rows});
        dense levels = dense_zeros(variances.cols, 1);
        dense given = dense_zeros(variances.cols, 1);
        for (int64_t j = 0; j < variances.cols; j++) {
            levels.at[j] = j % 5 == 4 ? 1 : pow(1e-8, random_uniform(&seed));
            given.at[j] = j == 2 ? 3 : share_at_level(variances, j, levels.at[j]).nats;
        }
        matrix nats = put(given, COLUMN_MAJOR);
        matrix distortion = put(filled(variances.cols, 1, NAN), COLUMN_MAJOR);
        be->ops->water->fill_columns(be, put(variances, COLUMN_MAJOR), nats, distortion);
        assert_shares(variances, levels, nats, distortion);
    }
}
