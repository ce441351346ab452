#include "cli/frame/plot_script.h"

#include "cli/frame/report.h"
#include <math.h>
#include <stdarg.h>

enum {
    PANEL_WIDTH = 560,
    PANEL_HEIGHT = 440,
    TITLE_HEIGHT = 30,
    PNG_SCALE = 2,
    MOST_POINTS = 4000
};

static const char *const COLORS[] = {
    [PLOT_BLUE] = "3b6fb6",   [PLOT_ORANGE] = "ee8d2f", [PLOT_GREEN] = "4c9f5b",
    [PLOT_RED] = "d4504c",    [PLOT_PURPLE] = "8d6bb8", [PLOT_TEAL] = "4db3b0",
    [PLOT_YELLOW] = "e3bf3c", [PLOT_BROWN] = "9c755f",  [PLOT_GREY] = "7b828c"};

static const char SHADE[] = "e4e6ea";

static const char THEME[] = "set border 3 front lc rgb '#7b828c'\n"
                            "set tics nomirror out scale 0.6,0.3 textcolor rgb '#444a52'\n"
                            "set grid back lt 1 lw 0.7 lc rgb '#d9dce1'\n"
                            "set key bmargin center horizontal Left reverse\n"
                            "set key samplen 1.6 spacing 1.25 height 0.5\n"
                            "set rmargin 4\n"
                            "set format '%g'\n";

typedef struct writer {
    FILE *script, *texts;
    int text_count;
} writer;

__attribute__((format(printf, 2, 3))) static void say(writer *out, const char *format, ...) {
    va_list values;
    va_start(values, format);
    (void)vfprintf(out->script, format, values);
    va_end(values);
}

/* Adds a line to the texts, and returns the i for which the script has it as phrase(i). */
static int add_text(writer *out, const char *text) {
    json_t *printable = report_text(text ? text : "");
    (void)fputc('>', out->texts); /* so that no line is blank, quoted or a comment */
    for (const char *byte = json_string_value(printable); byte && *byte; byte++) {
        if (*byte == '\\')
            (void)fputc('\\', out->texts);
        (void)fputc(*byte == '"' ? '\'' : *byte, out->texts);
    }
    (void)fputc('\n', out->texts);
    json_decref(printable);
    return ++out->text_count;
}

static int count_texts(const plot *picture) {
    int count = 1;
    for (int i = 0; i < picture->count; i++) {
        count += 3 + PLOT_MAX_SERIES;
        for (int s = 0; s < PLOT_MAX_SERIES; s++) {
            const plot_series *series = &picture->panels[i].series[s];
            count += series->style == PLOT_BARS ? (int)series->count : 0;
        }
    }
    return count;
}

/* The values that an axis must cover. */
typedef struct span {
    bool is_logarithmic;
    double low, high;
} span;

static bool can_show(const span *axis, double value) {
    return isfinite(value) && (value > 0 || !axis->is_logarithmic);
}

static void cover(span *axis, double value) {
    if (can_show(axis, value)) {
        axis->low = fmin(axis->low, value);
        axis->high = fmax(axis->high, value);
    }
}

/* Adds shares of the span's length at its ends, and gives a length to one that has none. */
static span padded(span axis, double below, double above) {
    if (axis.low > axis.high)
        axis.low = axis.high = 1;
    /* Over a short span, powers of ten would be too few marks. */
    axis.is_logarithmic = axis.is_logarithmic && axis.high > 20 * axis.low;
    double low = axis.is_logarithmic ? log(axis.low) : axis.low;
    double high = axis.is_logarithmic ? log(axis.high) : axis.high;
    double length = high - low;
    if (length <= 1e-9 * fabs(high)) {
        length = high == 0 ? 1 : fabs(high);
        below = above = 0.1;
    }
    low -= below * length;
    high += above * length;
    return axis.is_logarithmic ? (span){true, exp(low), exp(high)}
                               : (span){false, axis.low < 0 ? low : fmax(low, 0), high};
}

static double band_base(const plot_panel *panel, int band, int64_t point) {
    double base = 0;
    for (int s = 0; s < band; s++) {
        const plot_series *below = &panel->series[s];
        base += below->style == PLOT_BAND && point < below->count ? below->y[point] : 0;
    }
    return base;
}

/* A row is x, y and the base of a band. A blank one breaks the line. */
static void write_points(writer *out, const plot_panel *panel, int s, span *x, span *y) {
    const plot_series *series = &panel->series[s];
    int64_t shown = series->count < MOST_POINTS ? series->count : MOST_POINTS;
    for (int64_t k = 0; k < shown; k++) {
        int64_t i = k ? k * (series->count - 1) / (shown - 1) : 0;
        double base = series->style == PLOT_BAND ? band_base(panel, s, i) : 0;
        double top = base + series->y[i];
        if (!can_show(x, series->x[i]) || !can_show(y, top)) {
            say(out, "\n");
            continue;
        }
        say(out, "%.17g %.17g %.17g\n", series->x[i], top, base);
        cover(x, series->x[i]);
        cover(y, top);
        cover(y, series->style == PLOT_BAND ? base : top);
    }
}

/* A row is the length, the place and the name's text. */
static void write_bars(writer *out, const plot_series *series, span *x, span *y) {
    for (int64_t i = 0; i < series->count; i++) {
        double length = can_show(x, series->x[i]) ? series->x[i] : NAN;
        say(out, "%.17g %.0f %d\n", length, (double)-i, add_text(out, series->names[i]));
        cover(x, length);
        cover(x, x->is_logarithmic ? length / 2 : 0);
    }
    cover(y, 0.5);
    cover(y, 0.5 - (double)series->count);
}

static void write_data(writer *out, const plot_panel *panel, int s, span *x, span *y) {
    const plot_series *series = &panel->series[s];
    say(out, "$series%d << END\n", s);
    if (series->style == PLOT_BARS)
        write_bars(out, series, x, y);
    else if (series->style != PLOT_RANGES)
        write_points(out, panel, s, x, y);
    for (int64_t i = 0; series->style == PLOT_RANGES && i < series->count; i++) {
        cover(x, series->x[i]);
        cover(x, series->y[i]);
    }
    say(out, "END\n");
}

static bool has_style(const plot_panel *panel, plot_style style) {
    for (int s = 0; s < PLOT_MAX_SERIES; s++)
        if (panel->series[s].count && panel->series[s].style == style)
            return true;
    return false;
}

static void write_axis(writer *out, char name, const plot_axis *axis, span range) {
    say(out, "%s logscale %c\n", range.is_logarithmic ? "set" : "unset", name);
    say(out, "set %crange [%.17e:%.17e]\n", name, range.low, range.high);
    say(out, "set %clabel phrase(%d)\n", name, add_text(out, axis->label));
    say(out, "set %ctics autofreq\n", name);
}

static void write_ranges(writer *out, const plot_series *series) {
    for (int64_t i = 0; i < series->count; i++) {
        say(out,
            "set object rectangle from first %.17e, graph 0 to first %.17e, graph 1 behind "
            "fc rgb '#%s' fs solid noborder\n",
            series->x[i], series->y[i], SHADE);
    }
}

static void write_clause(writer *out, const plot_series *series, int s, plot_color color, span x) {
    switch (series->style) {
    case PLOT_LINE:
        say(out, "$series%d using 1:2 with lines lw %s", s, series->count > 120 ? "1.3" : "2.2");
        break;
    case PLOT_DASHES:
        say(out, "$series%d using 1:2 with lines lw 1.5 dt (6,5)", s);
        break;
    case PLOT_POINTS:
        say(out, "$series%d using 1:2 with points pt 7 ps %s", s,
            series->count > 100 ? "0.25" : "0.55");
        break;
    case PLOT_BAND:
        say(out, "$series%d using 1:2:3 with filledcurves fs solid noborder", s);
        break;
    case PLOT_BARS:
        say(out,
            "$series%d using 1:2:(%.17e):1:($2-0.36):($2+0.36):ytic(phrase(int($3))) "
            "with boxxyerror fs solid noborder",
            s, x.is_logarithmic ? x.low : 0);
        break;
    case PLOT_RANGES:
        say(out, "keyentry with boxes fs solid noborder");
        break;
    }
    say(out, " lc rgb '#%s' title phrase(%d), ",
        series->style == PLOT_RANGES ? SHADE : COLORS[color], add_text(out, series->label));
}

static void write_plot_command(writer *out, const plot_panel *panel, span x) {
    int colors_taken = 0;
    say(out, "plot ");
    for (int s = 0; s < PLOT_MAX_SERIES; s++) {
        const plot_series *series = &panel->series[s];
        plot_color color = series->style == PLOT_RANGES ? PLOT_GREY : series->color;
        if (series->count) {
            color = color ? color : (plot_color)(PLOT_BLUE + colors_taken++ % (PLOT_GREY - 1));
            write_clause(out, series, s, color, x);
        }
    }
    say(out, "NaN notitle\nunset object\n");
}

static void write_panel(writer *out, const plot_panel *panel) {
    span x = {panel->x.is_logarithmic, INFINITY, -INFINITY};
    span y = {panel->y.is_logarithmic, INFINITY, -INFINITY};
    for (int s = 0; s < PLOT_MAX_SERIES; s++)
        write_data(out, panel, s, &x, &y);
    bool has_bars = has_style(panel, PLOT_BARS);
    double margin = has_bars || has_style(panel, PLOT_POINTS) ? 0.02 : 0;
    x = padded(x, margin, margin);
    y = has_bars ? y : padded(y, 0.05, has_style(panel, PLOT_BAND) ? 0 : 0.05);
    write_axis(out, 'x', &panel->x, x);
    write_axis(out, 'y', &panel->y, y);
    say(out, "set grid %sytics\n", has_bars ? "no" : "");
    say(out, "set title phrase(%d) font 'sans-serif:Bold,11'\n", add_text(out, panel->title));
    for (int s = 0; s < PLOT_MAX_SERIES; s++)
        if (panel->series[s].style == PLOT_RANGES)
            write_ranges(out, &panel->series[s]);
    write_plot_command(out, panel, x);
}

static void write_terminal(writer *out, bool is_png, int width, int height) {
    if (is_png) {
        say(out, "set terminal pngcairo size %d,%d fontscale %.2f linewidth %d pointscale %d",
            PNG_SCALE * width, PNG_SCALE * height, PNG_SCALE * 0.8, PNG_SCALE, PNG_SCALE);
    } else {
        say(out, "set terminal svg size %d,%d dynamic fontscale 1.1", width, height);
    }
    say(out, " noenhanced font 'sans-serif,10' background rgb 'white'\n");
}

static void write_text_loader(writer *out, const plot *picture) {
    say(out, "array texts[%d]\nphrase(i) = texts[i][2:]\n", count_texts(picture));
    say(out, "set datafile separator tab\nset datafile commentschars ''\n");
    say(out, "stats '/dev/fd/%d' using (texts[$0+1] = strcol(1), 0) nooutput\n",
        PLOT_TEXTS_DESCRIPTOR);
    say(out, "set datafile separator whitespace\n");
}

/* In lines of text, and the same for all panels, so that their axes line up. */
static double bottom_margin(const plot *picture) {
    int most = 0;
    for (int i = 0; i < picture->count; i++) {
        int labels = 0;
        for (int s = 0; s < PLOT_MAX_SERIES; s++)
            labels += picture->panels[i].series[s].count && picture->panels[i].series[s].label;
        most = labels > most ? labels : most;
    }
    return most ? 4.7 + 1.25 * ceil(most / 2.0) : 4;
}

void plot_write_script(const plot *picture, bool is_png, FILE *script, FILE *texts) {
    writer out = {script, texts, 0};
    int count = picture->count ? picture->count : 1;
    int columns = picture->columns ? picture->columns : count;
    int rows = (count + columns - 1) / columns;
    say(&out, "set encoding utf8\n");
    write_terminal(&out, is_png, columns * PANEL_WIDTH,
                   rows * PANEL_HEIGHT + (picture->title ? TITLE_HEIGHT : 0));
    if (!picture->count)
        return;
    write_text_loader(&out, picture);
    say(&out, "%sset bmargin %.2f\n", THEME, bottom_margin(picture));
    say(&out, "set multiplot layout %d,%d", rows, columns);
    if (picture->title)
        say(&out, " title phrase(%d) font 'sans-serif:Bold,13'", add_text(&out, picture->title));
    say(&out, "\n");
    for (int i = 0; i < picture->count; i++)
        write_panel(&out, &picture->panels[i]);
    say(&out, "unset multiplot\n");
}
