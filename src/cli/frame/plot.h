/* Plots as SVG or PNG, by the file's extension, drawn by a gnuplot that is found at run time. */
#ifndef C3L_CLI_FRAME_PLOT_H
#define C3L_CLI_FRAME_PLOT_H

#include "cli/frame/job.h"

extern const flag_spec FLAG_PLOT;

typedef enum plot_style {
    PLOT_LINE,
    PLOT_DASHES,
    PLOT_POINTS,
    PLOT_BAND,  /* of thickness y, on top of the panel's earlier bands, whose x it must share */
    PLOT_BARS,  /* lying, of length x, from the top down, each beside its entry of `names` */
    PLOT_RANGES /* shades the panel from x[i] to y[i], both on the x axis */
} plot_style;

typedef enum plot_color {
    PLOT_NEXT_COLOR,
    PLOT_BLUE,
    PLOT_ORANGE,
    PLOT_GREEN,
    PLOT_RED,
    PLOT_PURPLE,
    PLOT_TEAL,
    PLOT_YELLOW,
    PLOT_BROWN,
    PLOT_GREY
} plot_color;

/* A point that is not finite, or not positive on a logarithmic axis, is left out. Of more points
 * than a picture can show, an evenly spaced sample is drawn. */
typedef struct plot_series {
    plot_style style;
    const char *label; /* NULL keeps it out of the key */
    int64_t count;
    const double *x, *y;
    const char *const *names;
    plot_color color;
} plot_series;

typedef struct plot_axis {
    const char *label;
    bool is_logarithmic;
} plot_axis;

enum { PLOT_MAX_SERIES = 12 };

typedef struct plot_panel {
    const char *title;
    plot_axis x, y;
    plot_series series[PLOT_MAX_SERIES]; /* those with a count of 0 are passed over */
} plot_panel;

/* Any text may be NULL, or hold any bytes: it reaches gnuplot as data, and never as a command. */
typedef struct plot {
    const char *title;
    const plot_panel *panels; /* row by row */
    int count;
    int columns; /* 0: all in one row */
} plot;

/* Whether gnuplot can draw that format, and the file can be written. The program asks this of
 * --plot before the work. A NULL path passes. */
bool plot_check(cli_job *job, const char *path);

bool plot_draw(cli_job *job, const char *path, const plot *picture);
/* Draws the file of --plot, and does nothing if the flag is absent. */
bool plot_output(cli_job *job, const plot *picture);

/* The summary's row on the file of --plot; nothing without it. */
void plot_summarize(const cli_job *job);

#endif
