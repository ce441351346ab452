/* A plot in gnuplot's language. */
#ifndef C3L_CLI_FRAME_PLOT_SCRIPT_H
#define C3L_CLI_FRAME_PLOT_SCRIPT_H

#include "cli/frame/plot.h"
#include <stdio.h>

/* The script reads its texts from this descriptor, and draws on standard output. */
enum { PLOT_TEXTS_DESCRIPTOR = 3 };

/* Without panels, the script only tries the format. A failed write leaves its mark on the file. */
void plot_write_script(const plot *picture, bool is_png, FILE *script, FILE *texts);

#endif
