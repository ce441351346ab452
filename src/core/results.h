/* Each object lists its results once, in a macro of three kinds of row:
 *
 *     NUMBER(name, type, value, description)
 *     TEXT(name, value, description)
 *     ARRAY(name, type, axes, statement, description)
 *
 * A value is an expression in `self`. A statement also has `be`, `name` and `out`, and fills `out`.
 * The axes name the object's numbers that give the shape. The list drives the C getters, and
 * through <c3l/results.h> the command, Python and the reference. */
#ifndef C3L_CORE_RESULTS_H
#define C3L_CORE_RESULTS_H

#include "core/arrays.h"

typedef enum result_kind { NUMBER_RESULT, TEXT_RESULT, ARRAY_RESULT } result_kind;

typedef struct result_spec {
    result_kind kind;
    const char *name, *type, *axes, *description;
} result_spec;

typedef struct result_table {
    const char *object;
    const result_spec *rows; /* the last has no name */
    /* `to` is a double, a const char * or a c3l_array, by the row's kind. */
    void (*get)(backend *be, const void *object, int row, void *to);
} result_table;

/* A whole call. An array's must have entered `be`; the others are opened here. */
c3l_status get_result(backend *be, const result_table *table, result_kind kind, const void *object,
                      const char *name, void *to);

#define GIVE(X) store(be, name, X, out)

#define SPEC_OF_NUMBER(id, type, value, about) {NUMBER_RESULT, #id, #type, "", about},
#define SPEC_OF_TEXT(id, value, about) {TEXT_RESULT, #id, "text", "", about},
#define SPEC_OF_ARRAY(id, type, axes, statement, about) {ARRAY_RESULT, #id, #type, axes, about},
#define GET_NUMBER(id, type, value, about)                                                         \
    if (row-- == 0)                                                                                \
        *(double *)to = (double)(value);
#define GET_TEXT(id, value, about)                                                                 \
    if (row-- == 0)                                                                                \
        *(const char **)to = (value);
#define GET_ARRAY(id, type, axes, statement, about)                                                \
    if (row-- == 0) {                                                                              \
        const char *name = #id;                                                                    \
        c3l_array out = *(c3l_array *)to;                                                          \
        (void)name, statement;                                                                     \
    }

/* Defines KIND_results, for objects of the type c3l_KIND. */
#define DEFINE_RESULTS(kind, LIST)                                                                 \
    static void get_##kind##_result(backend *be, const void *object, int row, void *to) {          \
        const c3l_##kind *self = object;                                                           \
        (void)be;                                                                                  \
        LIST(GET_NUMBER, GET_TEXT, GET_ARRAY)                                                      \
    }                                                                                              \
    static const result_spec kind##_rows[] = {                                                     \
        LIST(SPEC_OF_NUMBER, SPEC_OF_TEXT, SPEC_OF_ARRAY){0}};                                     \
    const result_table kind##_results = {#kind, kind##_rows, get_##kind##_result}

#endif
