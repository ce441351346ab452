/* The built-in fleet and stream, against rows that release 0.1.0's command wrote. */
#include "support/solves.h"

#include <c3l/examples.h>

CONTEXT_SUITE(example_tables);

static c3l_array row_of(dense table, int64_t row) {
    return c3l_array_vector(&AT(table, row, 0), table.cols);
}

Test(example_tables, the_fleet_has_its_first_releases_numbers) {
    enum { ROWS = 20000 };
    static const double first[] = {0.9944948667748196, 0.9798658543424884, 0.005582380490038761,
                                   0.29335976240581607};
    static const double last[] = {0.1286802616700824, 1.153062818784396, 0.16793889354075153,
                                  0.6691607296742723};
    dense of = dense_zeros(4, ROWS);
    assert_done(
        c3l_example_fleet(context, 3, row_of(of, 0), row_of(of, 1), row_of(of, 2), row_of(of, 3)));
    for (int i = 0; i < 4; i++) {
        expect_near(AT(of, i, 0), first[i], 1e-14);
        expect_near(AT(of, i, ROWS - 1), last[i], 1e-14);
    }
}

Test(example_tables, the_stream_has_its_first_releases_numbers) {
    enum { ROWS = 2800, FEATURES = 32 };
    static const struct {
        int row;
        double first, last, label, weight;
    } known[] = {{0, 0.1116856658463411, 0.4593588080306231, 1, 1},
                 {1398, 1.9888571584587253, 0.038189571147004275, 5, 0.1},
                 {ROWS - 1, -0.2042260702253172, 1.076984411908992, 8, 1}};
    dense X = dense_zeros(ROWS, FEATURES), weights = dense_zeros(ROWS, 1);
    static float labels[ROWS];
    c3l_array y = c3l_array_with_data(c3l_array_vector(NULL, ROWS), labels, C3L_FLOAT32);
    assert_done(c3l_example_stream(context, 3, dense_view(X), y, dense_view(weights)));
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        expect_near(AT(X, known[i].row, 0), known[i].first, 1e-13);
        expect_near(AT(X, known[i].row, FEATURES - 1), known[i].last, 1e-13);
        cr_expect_eq(labels[known[i].row], known[i].label);
        cr_expect_eq(weights.at[known[i].row], known[i].weight);
    }
}

Test(example_tables, outputs_that_do_not_fit_are_refused) {
    c3l_array three = row_of(dense_zeros(1, 3), 0), four = row_of(dense_zeros(1, 4), 0);
    c3l_array matrix = dense_view(dense_zeros(3, 2));
    expect_refusal(c3l_example_fleet(context, 0, three, three, four, three), C3L_INVALID_ARGUMENT,
                   "q must");
    expect_refusal(c3l_example_stream(context, 0, matrix, matrix, three), C3L_INVALID_ARGUMENT,
                   "y is");
    expect_refusal(c3l_example_stream(context, 0, c3l_array_none(), three, three),
                   C3L_INVALID_ARGUMENT, "X must");
}
