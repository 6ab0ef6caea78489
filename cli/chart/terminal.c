#include "scale.h"

#include <math.h>
#include <string.h>

enum { MOST_COLUMNS = 160, MOST_ROWS = 48, MARGIN = 8, COLUMNS_PER_TICK = 7, LINE_COLUMNS = 100 };
static const char SYMBOLS[] = "*o+x#%=~";
static const char MARK = '@';

typedef struct {
    int columns, rows;
    scale x, y;
    char cells[MOST_ROWS][MOST_COLUMNS + 1]; /* the bottom row first */
} canvas;

void terminal_text(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_c1 = at[0] == 0xC2 && at[1] >= 0x80 && at[1] < 0xA0;
        at += is_c1;
        fputc_unlocked(is_c1 || *at < ' ' || *at == 0x7F ? '?' : *at, out);
    }
}

static int cell_of(double place, int cells)
{
    return (int)lround(place * (cells - 1));
}

static void dot(canvas *v, double x, double y, char symbol)
{
    if (!isnan(x) && !isnan(y))
        v->cells[cell_of(y, v->rows)][cell_of(x, v->columns)] = symbol;
}

static void draw_series(canvas *v, const chart_series *series, char symbol)
{
    for (size_t i = 1; i < series->count; i++) {
        double x0 = scale_place(&v->x, series->x[i - 1]);
        double y0 = scale_place(&v->y, series->y[i - 1]);
        double x1 = scale_place(&v->x, series->x[i]);
        double y1 = scale_place(&v->y, series->y[i]);
        if (isnan(x0 + y0 + x1 + y1))
            continue;
        for (int column = cell_of(x0, v->columns) + 1; column < cell_of(x1, v->columns); column++) {
            double x = (double)column / (v->columns - 1);
            if (series->steps)
                dot(v, x, y1, symbol);
            else
                dot(v, x, y0 + (y1 - y0) * (x - x0) / (x1 - x0), '.');
        }
    }
    for (size_t i = 0; i < series->count; i++)
        dot(v, scale_place(&v->x, series->x[i]), scale_place(&v->y, series->y[i]), symbol);
}

static void print_trimmed(FILE *out, const char *line)
{
    size_t length = strlen(line);
    while (length && line[length - 1] == ' ')
        length--;
    fprintf(out, "%.*s\n", (int)length, line);
}

static void print_plot(FILE *out, const canvas *v)
{
    for (int row = v->rows - 1; row >= 0; row--) {
        const char *label = "";
        for (int t = 0; t < v->y.tick_count; t++)
            label = cell_of(v->y.ticks[t], v->rows) == row ? v->y.labels[t] : label;
        fprintf(out, "%*s %c", MARGIN - 2, label, *label ? '+' : '|');
        print_trimmed(out, v->cells[row]);
    }
    char rule[MOST_COLUMNS + 1] = "";
    char labels[MARGIN + MOST_COLUMNS + 2 * SCALE_LABEL_BYTES] = "";
    memset(rule, '-', (size_t)v->columns);
    memset(labels, ' ', sizeof labels - 1);
    for (int t = 0, free_from = 0; t < v->x.tick_count; t++) {
        int column = cell_of(v->x.ticks[t], v->columns);
        int length = (int)strlen(v->x.labels[t]);
        int start = MARGIN + column - length / 2;
        rule[column] = '+';
        if (start >= free_from) {
            memcpy(labels + start, v->x.labels[t], (size_t)length);
            free_from = start + length + 1;
        }
    }
    fprintf(out, "%*s%s\n", MARGIN, "+", rule);
    print_trimmed(out, labels);
}

static void print_key(FILE *out, char symbol, const char *name, size_t *column)
{
    if (*column + strlen(name) + 5 > LINE_COLUMNS)
        *column = (size_t)fprintf(out, "\n%*s", MARGIN - 3, "") - 1;
    *column += strlen(name) + 5;
    fprintf(out, "   %c ", symbol);
    terminal_text(out, name);
}

static int within(int value, int most)
{
    return value < 2 ? 2 : value > most ? most : value;
}

void chart_print(FILE *out, const chart *c, int columns, int rows)
{
    canvas v = {.columns = within(columns, MOST_COLUMNS), .rows = within(rows, MOST_ROWS)};
    v.x = scale_fit(c, false, within(v.columns / COLUMNS_PER_TICK, SCALE_MOST_TICKS - 3));
    v.y = scale_fit(c, true, within(v.rows / 3, SCALE_MOST_TICKS - 3));
    for (int row = 0; row < v.rows; row++)
        memset(v.cells[row], ' ', (size_t)v.columns);
    for (size_t s = 0; s < c->series_count; s++)
        draw_series(&v, &c->series[s], SYMBOLS[s % strlen(SYMBOLS)]);
    if (c->mark)
        dot(&v, scale_place(&v.x, c->mark_x), scale_place(&v.y, c->mark_y), MARK);

    terminal_text(out, c->title);
    fputc('\n', out);
    print_plot(out, &v);
    fprintf(out, "%*s", MARGIN, "");
    terminal_text(out, c->y.label);
    fputs(" against ", out);
    terminal_text(out, c->x.label);
    size_t column = MARGIN + strlen(c->y.label) + strlen(" against ") + strlen(c->x.label);
    for (size_t s = 0; s < c->series_count; s++)
        if (c->series[s].name)
            print_key(out, SYMBOLS[s % strlen(SYMBOLS)], c->series[s].name, &column);
    if (c->mark)
        print_key(out, MARK, c->mark, &column);
    fputc('\n', out);
}
