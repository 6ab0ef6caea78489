/* Charts for the terminal and for a self-contained HTML page. Any text given here may come
 * from a user's file, and stays text. */
#ifndef CLI_CHART_H
#define CLI_CHART_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

typedef struct {
    const char *label;
    const char *unit; /* follows each tick's number, as "%" does; may be NULL */
    double factor;    /* values are shown multiplied by this; 0 stands for 1 */
    double low, high; /* as shown; if they are equal, the axis fits the data */
    bool logarithmic; /* values that are not above 0 are left out */
    bool binary;      /* ticks are powers of two apart */
} chart_axis;

/* x ascends. A point that is not finite breaks the line. */
typedef struct {
    const char *name; /* for the legend, or NULL */
    size_t count;
    const double *x, *y;
    bool steps; /* each y holds from the x before it; otherwise points are marked and joined */
} chart_series;

enum { CHART_MOST_SERIES = 8 }; /* beyond these, colours and symbols repeat */

typedef struct {
    const char *title;
    chart_axis x, y;
    const chart_series *series;
    size_t series_count;
    const char *mark; /* if set, what the point (mark_x, mark_y) is */
    double mark_x, mark_y;
} chart;

/* In ASCII, with a plot of that many columns and rows. */
void chart_print(FILE *out, const chart *c, int columns, int rows);

/* A <figure> with inline SVG, for a page that html_begin started. */
void chart_write_svg(FILE *out, const chart *c);

typedef struct {
    const char *name;
    double value;     /* from 0 */
    const char *text; /* beside the bar */
} chart_bar;

/* A <figure> of horizontal bars. */
void chart_write_bars(FILE *out, const char *title, const chart_bar *bars, size_t count);

/* The page has no script and loads nothing. Its classes: "charts" (a row of figures; with "pairs",
 * of two), "cards" (a row of sections), "number" (a cell), "name" (code that may wrap), "error",
 * "warning", "note". */
void html_begin(FILE *out, const char *title);
void html_end(FILE *out);
void html_text(FILE *out, const char *text);

/* <tag class="class_name">text</tag>; class_name may be NULL. */
void html_element(FILE *out, const char *tag, const char *class_name, const char *text);

/* Text with its control characters replaced, so that it cannot command a terminal. */
void terminal_text(FILE *out, const char *text);

#endif
