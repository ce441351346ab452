/* Numbers in text: their values, and the rounding that their digits show. */
#include "files.h"

#include "io/text/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

SUITE_IN_SCRATCH_FOLDER(numbers);

static void expect_as_strtod(const char *text) {
    number parsed;
    if (!number_parse(text, &parsed) || parsed.value != strtod(text, NULL))
        cr_assert_fail("%s was misread", text);
}

Test(numbers, values_are_rounded_as_strtod_rounds_them) {
    const char *const hard[] = {"9007199254740993",
                                "9007199254740993.00000000000000000000000000000000000001",
                                "1e23",
                                "4.9e-324",
                                "1.7976931348623157e308",
                                "0e99999999999",
                                "0.1000000000000000055511151231257827021181583404541015625"};
    for (size_t i = 0; i < sizeof hard / sizeof *hard; i++)
        expect_as_strtod(hard[i]);
    for (int i = 0; i < 300000; i++) {
        char text[64];
        (void)snprintf(text, sizeof text, "%.*e", i % 21, sin(i) * pow(10, i % 61 - 30));
        expect_as_strtod(text);
    }
}

Test(numbers, other_spellings_have_the_same_values) {
    const char *const pairs[][2] = {{"1,25", "1.25"},  {"-,5e3", "-500"},  {"1.5D-03", "1.5e-3"},
                                    {"+2d2", "200"},   {"−1e−7", "-1e-7"}, {"1,5E+300", "1.5e300"},
                                    {"1,0e-999", "0"}, {"0.001e-322", "0"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        number parsed;
        cr_expect(number_parse(pairs[i][0], &parsed) && parsed.value == strtod(pairs[i][1], NULL),
                  "%s", pairs[i][0]);
    }
}

Test(numbers, spreadsheet_errors_in_any_language_are_attempted_values) {
    const char *const errors[] = {"#NV",  "#WERT!", "#¡DIV/0!", "#¿NOMBRE?", "#N/D",
                                  "#Н/Д", "#ЗНАЧ!", "#YOK",     "Err:502",   "#SPILL!"};
    const char *const others[] = {"#", "#!", "#12", "#1/2", "#wow!", "# NOTE!", "#FF00AA", "Error"};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        cr_expect(number_is_attempted(errors[i]), "%s", errors[i]);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        cr_expect_not(number_is_attempted(others[i]), "%s", others[i]);
}

Test(numbers, other_text_is_not_a_number) {
    const char *const texts[] = {"",     "-",   ".",     "e5", "1e",    "1e+",
                                 "0x10", "1 2", "1.2.3", "5%", "1e309", "1,8e308"};
    number parsed;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        cr_expect_not(number_parse(texts[i], &parsed), "%s", texts[i]);
}

enum { COUNT = 16 };

typedef struct text_format {
    const char *file, *source, *before, *between, *after;
} text_format;

static const text_format formats[] = {
    {"A.csv", ".", "", ",", "\n"},
    {"A.mtx", ".", "%%MatrixMarket matrix array real general\n4 4\n", "\n", "\n"},
    {"plant.json", "plant.json", "{\"A\": [", ", ", "]}"}};

/* Entry i of the 4 x 4 covariance v v', of rank one. */
static double covariance_entry(int i, double scale) {
    const double v[] = {1 / 3.0, -M_SQRT2, M_PI / 100, M_E};
    return scale * v[i / 4] * v[i % 4];
}

static io_array read_printed(text_format format, const char *conversion, double scale) {
    char text[2048];
    size_t used = 0;
    for (int i = 0; i < COUNT; i++) {
        used += snprintf(text + used, sizeof text - used, "%s", i ? format.between : format.before);
        used += snprintf(text + used, sizeof text - used, conversion, covariance_entry(i, scale));
    }
    (void)snprintf(text + used, sizeof text - used, "%s", format.after);
    save_text(format.file, text);
    io_array array = must_read(format.source, "A");
    cr_assert_eq(remove(format.file), 0);
    return array;
}

/* The bound covers every entry's error, and is not far above the largest. */
static void expect_tight_bound(text_format format, const char *conversion, double scale) {
    io_array array = read_printed(format, conversion, scale);
    const double *values = array.view.data;
    double largest_error = 0, largest_bound = 0;
    for (int i = 0; i < COUNT; i++) {
        double error = fabs(values[i] - covariance_entry(i, scale));
        double bound = array.relative_error * fabs(values[i]) + array.absolute_error;
        cr_expect_leq(error, bound, "%s, %s at scale %g", format.file, conversion, scale);
        largest_error = fmax(largest_error, error);
        largest_bound = fmax(largest_bound, bound);
    }
    cr_expect_leq(largest_bound, 100 * largest_error, "%s, %s", format.file, conversion);
    io_array_free(&array);
}

Test(numbers, the_digits_shown_bound_the_rounding) {
    const char *const conversions[] = {"%.6g", "%.5g", "%.4g", "%.6f", "%.4f", "%.7e", "%.10g"};
    const double scales[] = {1e-2, 1, 100};
    for (size_t f = 0; f < sizeof formats / sizeof *formats; f++)
        for (size_t c = 0; c < sizeof conversions / sizeof *conversions; c++)
            for (size_t s = 0; s < sizeof scales / sizeof *scales; s++)
                expect_tight_bound(formats[f], conversions[c], scales[s]);
}

static void expect_exact(io_array array) {
    cr_expect(array.relative_error == 0 && array.absolute_error == 0);
    io_array_free(&array);
}

Test(numbers, full_precision_is_exact) {
    for (size_t f = 0; f < sizeof formats / sizeof *formats; f++)
        expect_exact(read_printed(formats[f], "%.17g", 1));
}

Test(numbers, what_people_type_is_exact) {
    const char *const texts[] = {"1 2\n2 1",
                                 "1 0.5\n0.4 1",
                                 "1.0 0.999\n0.999 1.0",
                                 "10000 20001\n20001 10000",
                                 "1e-6 2e-6\n2e-6 1.5e-6",
                                 "0.0001 0.0002\n0.0002 0.0001"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        save_text("A.txt", texts[i]);
        expect_exact(must_read(".", "A"));
    }
}
