/* An object gives its results by name, through its get_number, get_text and get_array calls. These
 * two list them, for a command line or a binding. `object` is the name of its type without "c3l_",
 * such as "steady". */
#ifndef C3L_RESULTS_H
#define C3L_RESULTS_H

#include <c3l/status.h>
#include <stdint.h>

/* NULL once `index` is past the last. A number and an array may have the same name. */
C3L_API const char *c3l_result_name(const char *object, int64_t index);

/* NULL if there is no such result or property.
 *   "description"   a sentence
 *   "type"          "real", "integer", "boolean" or "text"; a number is a double in each case
 *   "axes"          the object's numbers that are an array's shape, with spaces between; empty for
 *                   a number or a text */
C3L_API const char *c3l_result_describe(const char *object, int64_t index, const char *property);

#endif
