/* The panels that show a curve. */
#ifndef C3L_CLI_COMMANDS_SWEEP_CHART_H
#define C3L_CLI_COMMANDS_SWEEP_CHART_H

#include "cli/commands/sweep/curve.h"
#include "cli/frame/plot.h"

/* The panels borrow from the chart and its curve. */
typedef struct chart {
    plot_panel loss, allocation, ratios;
    double *bands;
    double ends[2], kalman[2];
} chart;

/* The bands are of groups of states or, if there is just one, of modes. Free the chart even after a
 * failure. */
bool chart_create(cli_job *job, curve *traced, chart *self);
void chart_free(chart *self);

#endif
