/* A Matrix Market file. */
#include "harness.h"

#include "io/sparse.h"
#include "io/text/market.h"

#include <math.h>

/* A few bytes may rightly describe a sparse matrix of any size. */
enum { MOST_ENTRIES = 1 << 16 };

bool try_input(const unsigned char *bytes, size_t size) {
    write_file("A.mtx", bytes, size);
    io_shape shape;
    io_error error = {0};
    if (!explained(market_read_shape("A.mtx", &shape, &(bool){false}, &error), &error))
        return false;
    REQUIRE(shape.rank == 2 && shape_count(shape) >= 0);
    io_array array = {0};
    bool is_read = shape_count(shape) <= MOST_ENTRIES &&
                   explained(market_read("A.mtx", &array, &error), &error) &&
                   explained(sparse_expand(&array, &error), &error) &&
                   explained(array_check_finite(&array, &error), &error);
    if (is_read) {
        REQUIRE(array.view.shape[0] == shape.extent[0] && array.view.shape[1] == shape.extent[1]);
        REQUIRE(array.relative_error <= 5e-4 && isfinite(array.absolute_error));
    }
    io_array_free(&array);
    return is_read;
}
