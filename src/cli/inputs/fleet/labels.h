/* What the summary and the plot call things. */
#ifndef C3L_CLI_INPUTS_FLEET_LABELS_H
#define C3L_CLI_INPUTS_FLEET_LABELS_H

#include "cli/frame/report.h"
#include <math.h>
#include <stdio.h>

typedef struct size_label {
    char text[40];
} size_label;

/* Of an entry of the report's "share_sizes". */
static inline size_label label_of_size(const json_t *size) {
    double from = report_number(size, "from_bits");
    double to = report_number(size, "to_bits");
    size_label label = {"none"};
    if (isinf(to)) {
        (void)snprintf(label.text, sizeof label.text, "%g bits or more", from);
    } else if (to > 0) {
        (void)snprintf(label.text, sizeof label.text, "%g to %g bit%s", from, to,
                       to > 1 ? "s" : "");
    }
    return label;
}

#endif
