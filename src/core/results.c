#include "core/results.h"

#include <string.h>

static void fail_unknown_result(c3l_context *context, const result_table *table, result_kind kind,
                                const char *name) {
    char known[400] = "";
    for (const result_spec *row = table->rows; row->name; row++) {
        size_t used = strlen(known);
        if (row->kind == kind)
            (void)snprintf(known + used, sizeof known - used, "%s%s", used ? ", " : "", row->name);
    }
    fail_unknown_name(context, name, known);
}

c3l_status get_result(backend *be, const result_table *table, result_kind kind, const void *object,
                      const char *name, void *to) {
    c3l_context *context = be->context;
    if ((kind != ARRAY_RESULT && call_open(context) != C3L_OK) ||
        !require_pointer(context, name, "name") ||
        !require_pointer(context, to, kind == TEXT_RESULT ? "text" : "value"))
        return call_end(context);
    const result_spec *row = table->rows;
    while (row->name && (row->kind != kind || strcmp(row->name, name) != 0))
        row++;
    if (row->name)
        table->get(be, object, (int)(row - table->rows), to);
    else
        fail_unknown_result(context, table, kind, name);
    return call_end(context);
}
