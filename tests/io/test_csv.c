#include "files.h"

#include "io/table.h"
#include "io/text/csv_rows.h"

SUITE_IN_SCRATCH_FOLDER(csv);

#define MATRIX "[[1.5 -2] [3 4.25]]"

Test(csv, separators_and_line_endings_are_free) {
    const text_case cases[] = {{"1.5,-2\n3,4.25", MATRIX},
                               {"\xEF\xBB\xBF"
                                "1.5,-2\r\n3,4.25\r\n",
                                MATRIX},
                               {"1.5,-2\r3,4.25\r", MATRIX},
                               {"1.5, -2\n3 , 4.25\n", MATRIX},
                               {"1.5;-2\n3;4.25\n", MATRIX},
                               {"1,5;-2\n3;4,25\n", MATRIX},
                               {"1,5\t-2\t\n3\t4,25\t\n", MATRIX},
                               {"  1.5   -2\n\t3 \t 4.25  \n", MATRIX},
                               {"1,5 -2\n3 4,25\n", MATRIX},
                               {"\"1,5\",\"-2\"\n3,\"4,25\"\n", MATRIX},
                               {"+15e-1,\xE2\x88\x92"
                                "2.\n3D0,.425E+01\n",
                                MATRIX},
                               {"7", "[[7]]"},
                               {"1.5\n2\n", "[[1.5] [2]]"},
                               {0}};
    expect_arrays("A.csv", ".", cases);
}

Test(csv, what_surrounds_the_numbers_is_left_out) {
    const text_case cases[] = {{"# it's \"A\n\n1.5,-2\n,\n  # more\n3,4.25\n\n", MATRIX},
                               {"sep=;\n1,5;-2\n3;4,25\n", MATRIX},
                               {"Plant; mark 2, rev. B\n\nx,y\n1.5,-2\n3,4.25\n", MATRIX},
                               {"The matrix A of 2024\n1.5 -2\n3 4.25\n", MATRIX},
                               {"\"Two\nlines\"\n1.5,-2\n3,4.25\n", MATRIX},
                               {",,,,\n,,1.5,-2,\n,,3,4.25,\n", MATRIX},
                               {"state,x,y\nx,1.5,-2\ny,3,4.25\n", MATRIX},
                               {"x,1.5,-2\ny,3,4.25\n", MATRIX},
                               {",x,y,note\nx,1.5,-2,checked\ny,3,4.25,\n", MATRIX},
                               {"state 1\t1.5\t-2\nstate 2\t3\t4.25\n", MATRIX},
                               {",x,y\nunit,m,s\n1,1.5,-2\n2,3,4.25\n", MATRIX},
                               {",0,1\n0,1.5,-2\n1,3,4.25\n", MATRIX},
                               {",1.0,2.0\n1,1.5,-2\n2,3,4.25\n", MATRIX},
                               {"index,0,1\n0,1.5,-2\n1,3,4.25\n", MATRIX},
                               {",x,y\n10,1.5,-2\n20,3,4.25\n", MATRIX},
                               {"\"V1\" \"V2\"\n\"1\" 1.5 -2\n\"2\" 3 4.25\n", MATRIX},
                               {"#1,1.5,-2\n#2,3,4.25\n", MATRIX},
                               {"#####\n#note\n1.5,-2\n#0.5,7\n# 1,2\n3,4.25\n", MATRIX},
                               {",0\n0,7.5\n", "[[7.5]]"},
                               {0}};
    expect_arrays("A.csv", ".", cases);
}

Test(csv, a_bad_table_is_refused_with_its_line) {
    const text_case cases[] = {
        {"1.5,2\n\n3\n", "A.csv: line 3: the row has length 1 where line 1 has 2"},
        {"1.5,2\n3,4\nTotal,4.5,6\n", "line 3: the row has length 3"},
        {"x,y\n1.5,two\n3,4\n", "line 3: the row has length 2 where line 2 has 1"},
        {"x,1.5,2,note\ny,3,4\n", "line 1, column 4: 'note' is not a number"},
        {",x\n0,one\n", "line 2, column 2: 'one' is not a number"},
        {"1,2,3\n4,,6\n", "line 2, column 2: the cell is empty"},
        {",5,3\n4,5,6\n", "line 1: it starts with an empty cell"},
        {"1.5,2\n3,four\n", "line 2, column 2: 'four' is not a number"},
        {"l.5,2\n3.5,4\n", "line 1: it starts with text where line 2 has a number"},
        {"1.5,2\n3,nan\n", "line 2, column 2: 'nan' is not a finite number"},
        {"NaN,-Inf\n3.5,4\n", "line 1, column 1: 'NaN' is not a finite number"},
        {"1.5,2\n#DIV/0!,4\n", "line 2, column 1: '#DIV/0!' is not a finite number"},
        {"1,5;2\n#NV;4\n", "line 2, column 1: '#NV' is not a finite number"},
        {"1.5\n#ДЕЛ/0!\n2\n", "line 2, column 1: '#ДЕЛ/0!' is not a finite number"},
        {"#WERT!;2\n1,5;4\n", "line 1, column 1: '#WERT!' is not a finite number"},
        {"1.5,2\n####,4\n", "line 2, column 1: '####' is not a finite number"},
        {"1.5,1e999\n", "line 1, column 2: '1e999' is not a finite number"},
        {"1.5,2+3i\n", "line 1, column 2: '2+3i' is complex"},
        {" (1e+00+2e+00j)  (3e+00+0e+00j)\n", "is complex"},
        {"1.5,2\n\"3,4\n5,6\n", "line 2: a quote is never closed"},
        {"1,5;2\n3.5;4\n", "line 2, column 1: '3.5' has '.' where line 1 has ','"},
        {"1;2\n1.234,5;4\n", "line 2, column 1: '1.234,5' is not a number"},
        {"1.5,2\n# caf\xE9\n", "line 2: the text is not UTF-8"},
        {"# past U+10FFFF: \xF5\x80\x80\x80\n1.5", "line 1: the text is not UTF-8"},
        {"# a surrogate: \xED\xA0\x80\n1.5", "line 1: the text is not UTF-8"},
        {"# overlong: \xC0\xAF\n1.5", "line 1: the text is not UTF-8"},
        {"just words\n", "holds no numbers"},
        {"", "holds no numbers"},
        {0}};
    expect_refusals("A.csv", ".", cases);
}

Test(csv, utf16_is_refused) {
    save_bytes("A.csv", "1\0,\0002\0\n\0", 8);
    expect_refusal(".", "A", "line 1: the text is not UTF-8");
}

Test(csv, what_is_ambiguous_is_refused) {
    const text_case cases[] = {
        {"0,5\n", "line 1: a row like 0,5 is ambiguous"},
        {"Q\n0,5\n1,25\n2,5E-03\n", "line 2: a row like 0,5 is ambiguous"},
        {"0,1\n-0.5,1.2\n", "line 1: a first row like 0,1,2 is ambiguous"},
        {"0\n0.5\n", "line 1: a first row like 0,1,2 is ambiguous"},
        {",0,1\n,-0.5,1.2\n", "line 1: it is ambiguous"},
        {",x,y\n0,1.5,\n1,2.5,\n", "line 1: it is ambiguous"},
        {"7,\"1,234\"\n\"1,234\",9\n", "line 1: numbers like 1,234 are ambiguous"},
        {"7;9\n1.234;9\n", "line 2: numbers like 1.234 are ambiguous"},
        {0}};
    expect_refusals("A.csv", ".", cases);
}

Test(csv, some_small_matrices_have_one_reading) {
    const text_case cases[] = {{"0,1,2\n", "[[0 1 2]]"},
                               {"1,-2\n", "[[1 -2]]"},
                               {"0.0,1.0\n-0.5,1.2\n", "[[0 1] [-0.5 1.2]]"},
                               {"0,5\n2\n1,5E-03\n", "[[0.5] [2] [0.0015]]"},
                               {"1,234;2\n", "[[1.234 2]]"},
                               {0}};
    expect_arrays("A.csv", ".", cases);
}

static bool is_square(void *folder) {
    io_error error;
    io_shape shape;
    return io_read_shape(folder, 0, &shape, &error) && shape.extent[0] == shape.extent[1];
}

Test(csv, the_reading_whose_shape_fits_is_taken_whatever_lies_beside_it) {
    static const struct {
        const char *text;
        int64_t order;
        double first;
    } cases[] = {{"0,5\n", 1, 0.5},
                 {"1,2\n2,1\n", 2, 1},
                 {"0,1\n-2,-3\n", 2, 0},
                 {"0,1\n1.5,-2.0\n3.0,4.25\n", 2, 1.5},
                 {"101,102\n1.5,-2.0\n3.0,4.25\n", 2, 1.5},
                 {"0\n0,5\n", 1, 0.5}};
    for (size_t i = 0; i < 2 * sizeof cases / sizeof *cases; i++) {
        save_text("A.csv", cases[i / 2].text);
        save_text("Q.csv", i % 2 ? "1;0,5\n0,5;1\n" : "0,1\n1.0,0.5\n0.5,1.0\n");
        io_error error = {0};
        io_source *folder = io_open(".", &error);
        cr_assert(folder && table_choose_readings(folder, is_square, folder, &error), "%s",
                  error.message);
        for (int visit = 0; visit < 2; visit++) {
            io_array A = {0};
            cr_assert(io_read(folder, 0, &A, &error), "%s", error.message);
            cr_expect(A.view.shape[0] == cases[i / 2].order && A.view.shape[1] == A.view.shape[0]);
            cr_expect_eq(*(const double *)A.view.data, cases[i / 2].first);
            io_array_free(&A);
        }
        io_close(folder);
    }
}

Test(csv, rows_keep_their_text_and_line) {
    save_text("table.csv", "# fleet\n\"pump, \"\"big\"\"\",,1,,\n\n\"two\n# lines\", x \n");
    io_error error = {0};
    csv_row row = {0};
    csv_reader *reader = csv_reader_open("table.csv", ',', &error);
    cr_assert(reader && csv_reader_next(reader, &row, &error));
    cr_assert(row.line == 2 && row.count == 3);
    cr_expect_str_eq(row.cells[0], "pump, \"big\"");
    cr_expect_str_eq(row.cells[1], "");
    cr_assert(csv_reader_next(reader, &row, &error));
    cr_assert(row.line == 4 && row.count == 2);
    cr_expect_str_eq(row.cells[0], "two\n# lines");
    cr_expect_str_eq(row.cells[1], "x");
    cr_assert(csv_reader_next(reader, &row, &error));
    cr_expect_eq(row.count, 0);
    csv_reader_close(reader);
}
