/* `c3l score`, and through its exact results, how DATA is read. */
#include "streams.h"

#include <math.h>

COMMAND_SUITE(score);

enum { STORED = 20 };

static dense prepared(const double *features) {
    dense x = dense_zeros(1, STREAM_WIDTH + 1);
    for (int j = 0; j <= STREAM_WIDTH; j++)
        x.at[j] = (j < STREAM_WIDTH ? features[j] : 1) / sqrt(STREAM_WIDTH + 1);
    return x;
}

/* log p(y | x) under the model of a memory whose X'X + cI is A and whose X'Y is B. */
static double log_density(dense A, dense B, dense x, dense y, double sigma) {
    double variance =
        sigma * sigma * (1 + dense_product(x, dense_solve(A, dense_transpose(x))).at[0]);
    double miss = dense_norm(dense_sum(y, -1, dense_product(x, dense_solve(A, B))));
    return -0.5 * (double)y.cols * log(2 * M_PI * variance) - miss * miss / (2 * variance);
}

static dense row_of(dense matrix, int64_t row) {
    return (dense){&AT(matrix, row, 0), 1, matrix.cols};
}

static dense plus_outer(dense sum, dense x, dense y) {
    return dense_sum(sum, 1, dense_product(dense_transpose(x), y));
}

/* MIC by its definition, of the rows after the first STORED against those. */
static dense refitted_mic(dense X, dense Y, double sigma, double ridge, double eta) {
    dense A = dense_scaled(ridge, dense_identity(STREAM_WIDTH + 1));
    dense B = dense_zeros(STREAM_WIDTH + 1, Y.cols);
    dense scores = dense_zeros(1, X.rows - STORED);
    for (int64_t row = 0; row < X.rows; row++) {
        dense x = prepared(&AT(X, row, 0));
        dense y = row_of(Y, row);
        dense next_A = plus_outer(A, x, x);
        dense next_B = plus_outer(B, x, y);
        if (row < STORED) {
            A = next_A, B = next_B;
        } else {
            scores.at[row - STORED] =
                eta * log_density(next_A, next_B, x, y, sigma) - log_density(A, B, x, y, sigma);
        }
    }
    return scores;
}

static dense one_hot(dense labels, int64_t classes) {
    dense Y = dense_zeros(labels.rows, classes);
    for (int64_t row = 0; row < labels.rows; row++)
        AT(Y, row, (int64_t)labels.at[row]) = 1;
    return Y;
}

static dense scores_of(const char *arguments) {
    run_summary("score %s --out scores.npz", arguments);
    return load("scores.npz", "score");
}

/* The memory lacks the last class, which must count all the same. */
Test(score, equals_a_refit_in_every_format) {
    stream rows = draw_stream();
    save_stream("memory.npz", rows, 0, STORED);
    save_stream("data.mat", rows, STORED, STREAM_ROWS);
    write_stream_csv("memory.csv", rows, 0, STORED);
    write_stream_csv("data.csv", rows, STORED, STREAM_ROWS);
    dense Y = one_hot(rows.y, STREAM_CLASSES);
    dense mic = refitted_mic(rows.X, Y, 0.3, 0.1, 1);
    expect_matrix(scores_of("data.mat --memory memory.npz"), mic, 1e-10);
    expect_matrix(scores_of("data.csv --memory memory.csv"), mic, 1e-10);
    expect_matrix(scores_of("data.csv --memory memory.csv --criterion surprise"),
                  refitted_mic(rows.X, Y, 0.3, 0.1, 0), 1e-10);
    expect_matrix(scores_of("data.mat --memory memory.npz --classes 5 --sigma 2 --ridge 3 --eta 4"),
                  refitted_mic(rows.X, one_hot(rows.y, 5), 2, 3, 4), 1e-10);

    json_t *report = run_json("score data.csv --memory memory.csv --out scores.csv");
    expect_value(report, "rows", "220");
    expect_value(report, "ignored", "[\"sample_weight\"]");
    cr_expect_geq(number(json_object_get(report, "seconds"), "score"), 0);
    expect_phrases(run_summary("score data.csv --memory memory.csv --out scores.csv"),
                   "Features a, b, c|20 rows of memory.csv|mic, in nats|Wrote score to scores.csv");
}

Test(score, takes_real_targets) {
    stream rows = draw_stream();
    uint64_t seed = 1;
    for (int64_t columns = 1; columns <= 2; columns++) {
        dense Y = dense_gaussian(STREAM_ROWS, columns, &seed);
        SAVE("memory.npz", {"X", dense_view((dense){rows.X.at, STORED, STREAM_WIDTH})},
             {"y", dense_view((dense){Y.at, STORED, columns})});
        SAVE("all.mat", {"X", dense_view(rows.X)}, {"y", dense_view(Y)});
        dense found = scores_of("all.mat --memory memory.npz");
        expect_matrix((dense){found.at + STORED, 1, STREAM_ROWS - STORED},
                      refitted_mic(rows.X, Y, 0.3, 0.1, 1), 1e-10);
        expect_value(run_json("select all.mat --slots 2"), "class_counts", "[]");
    }
    expect_refusal(2, "all.mat|herding|labels", "select all.mat --slots 2 --policy herding");
    expect_refusal(2, "2 targets|--classes", "select all.mat --slots 2 --classes 2");
}

/* More rows than one call of the library gets. With x = 1 stored, q = x^2 / 2. */
Test(score, a_long_file_keeps_its_order) {
    enum { ROWS = 40000 };
    dense X = dense_zeros(1, ROWS);
    dense expected = dense_zeros(1, ROWS);
    for (int row = 0; row < ROWS; row++) {
        X.at[row] = (double)row / ROWS;
        expected.at[row] = log1p(X.at[row] * X.at[row] / 2) / 2;
    }
    SAVE("long.npz", {"X", c3l_array_vector(X.at, ROWS)}, {"y", dense_view(dense_zeros(1, ROWS))});
    write_json("one.json", "'X': 1, 'y': 0");
    expect_matrix(scores_of("long.npz --memory one.json --criterion er --raw-features --ridge 1"),
                  expected, 1e-12);
}

Test(score, reads_a_table_as_people_save_it) {
    static const char *const tables[] = {
        "\xEF\xBB\xBFMy animals\r\n\r\nB;Label;A\r\n2;cat;0,5\r\n;;\r\n-1,25;dog ;3\r\n1;cat;1\r\n",
        ("day,a,b,label,file\n2024-01-31,.5,2,cat,1.png\n"
         "2024-02-01,3,-1.25,dog,2.png\n2024-02-01,1,1,cat,3.png\n"),
        ",a,b,label\n0,0.5,2,cat\n1,3,-1.25,dog\n2,1,1,cat\n",
        "id\ta\tb\tlabel\tnote\n7\t.5\t2\tcat\n8\t3\t-1.25\tdog\t2.png\n9\t1\t1\tcat\n",
        "# exported\nlabel,sample_weight,a,b\n\"cat\",,0.5,2\n\"dog\",-1,3,-1.25\n\"cat\",1,1,1\n"};
    write_text("clean.csv", "a,b,label\n0.5,2,cat\n3,-1.25,dog\n1,1,cat\n");
    write_json("clean.json", "'X': [[0.5, 2], [3, -1.25], [1, 1]], 'y': [0, 1, 0]");
    dense expected = scores_of("clean.json --memory clean.json");
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        write_text("saved.csv", tables[i]);
        expect_matrix(scores_of("saved.csv --memory clean.csv"), expected, 1e-14);
    }
    write_text("codes.csv", "a,b,label\n0.5,2,AA\n3,-1.25,Aa\n1,1,AA\n");
    expect_matrix(scores_of("codes.csv --memory codes.csv"), expected, 1e-14);
    write_text("numbered.csv", "a,class,b\n0.5,0.0,2\n3,1.0,-1.25\n1,0,1\n");
    expect_matrix(scores_of("numbered.csv --label class --memory clean.json"), expected, 1e-14);
}

Test(score, bad_tables_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"a,label\n1,0\nnan,1\n", "line 3, column a|'nan' is not a finite number"},
        {"a,label\n1,0\n\n1.2x,1\n", "line 4, column a|'1.2x'"},
        {"a,b,label\n1,2,0\n3,,1\n", "line 3, column b|empty"},
        {"a,note,b,label\n1,,3 mm,0\n2,x,4 mm,1\n", "line 2, column b|'3 mm'|no units"},
        {"a,b,label\n1,$3,0\n2,$4,1\n", "line 2, column b|'$3'|remove it"},
        {"a,label\n1,cat\n2,Cat\n", "line 3: the label 'Cat'|earlier 'cat'"},
        {"a,label\n1,cat\n2,\n", "line 3, column label|empty"},
        {"a,label\n1,0\n2,NA\n", "line 3: the label is 'NA'"},
        {"a,label\n1,1\n2,-1\n", "line 3: the label is -1|renumber"},
        {"a,label\n1,0\n2,1.5\n3,1\n", "line 3: the label is 1.5"},
        {"a,label\n1,0\n2,32000\n", "line 3: the label 32000 is out of range|limit"},
        {"a,label\n1,0\n1e200,1\n", "line 3"},
        {"a,class\n1,0\n", "no column 'label' among a, class|--label COLUMN"},
        {"1,0\n2,1\n", "no row names the columns"},
        {"name,label\nTom,cat\n", "there are no features"},
        {"a,label\n", "no rows"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_text("bad.csv", cases[i][0]);
        expect_refusal(2, cases[i][1], "select bad.csv --slots 2 --batch 1");
    }
    const char *weighted = "select bad.csv --slots 2 --policy weighted";
    write_text("bad.csv", "a,label\n1,0\n2,2\n");
    expect_refusal(2, "no column 'sample_weight'", "%s", weighted);
    expect_refusal(2, "line 3: the label 2 is out of range for 2 classes",
                   "select bad.csv --slots 2 --classes 2");
    write_text("bad.csv", "a,label,sample_weight\n1,0,1\n2,1,-2\n");
    expect_refusal(2, "line 3: sample_weight is -2", "%s", weighted);
    write_text("bad.csv", "a,label,sample_weight\n1,0,1\n2,1,\n");
    expect_refusal(2, "line 3, column sample_weight|empty", "%s", weighted);
}

Test(score, bad_arrays_are_refused_with_their_row) {
    static const char *const cases[][2] = {
        {"'X': [[1], [2]], 'Z': 0", "y is missing|holds X, Z"},
        {"'X': [[1, 2, 3], [4, 5, 6]], 'y': [0, 1, 0]", "X is 2 x 3 and y is 3 x 1|transpose X"},
        {"'X': [[[1]], [[2]]], 'y': [0, 1]", "three dimensions|flatten"},
        {"'X': [], 'y': []", "X is empty"},
        {"'X': [[1], [2]], 'y': [0, -3]", "bad.json: row 2: the label is -3"},
        {"'X': [[1, 2]], 'y': [0]", "a row has 2 features, but those of good.json have 1"},
        {"'X': [[1]], 'y': [[2, 1]]", "a row has 2 targets, but good.json calls for one label"}};
    write_json("good.json", "'X': [[1], [2]], 'y': [0, 1]");
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        write_json("bad.json", cases[i][0]);
        expect_refusal(2, cases[i][1], "score bad.json --memory good.json");
    }
    stream rows = draw_stream();
    AT(rows.X, 200, 1) = NAN;
    save_stream("nan.npz", rows, 0, STREAM_ROWS);
    expect_refusal(2, "nan.npz|X|201", "score good.json --memory nan.npz");
    expect_refusal(2, "sample_weight is missing", "select good.json --slots 1 --policy weighted");
    expect_refusal(2, "score needs --memory DATA", "score good.json");
    expect_failure(run("score good.json --memory nan.npz --out nan.npz"), 2, "would overwrite");
}
