#include "scale.h"

#include <math.h>

/* The SVG's own units. */
enum { WIDTH = 400, HEIGHT = 260, LEFT = 58, RIGHT = 382, TOP = 12, BOTTOM = 214 };

/* The series' colours are Okabe and Ito's (the yellow darkened), which stay distinct to
 * colour-blind eyes. */
static const char STYLE[] =
    ":root{color-scheme:light dark;--ink:#1c2128;--soft:#57606a;--rule:#d8dee4;--paper:#fff;"
    "--error:#cf222e;--warning:#9a6700}"
    "@media(prefers-color-scheme:dark){:root{--ink:#e6edf3;--soft:#9da7b3;--rule:#30363d;"
    "--paper:#0d1117;--error:#ff7b72;--warning:#d29922}}"
    "body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);"
    "max-width:1280px;margin:0 auto;padding:16px 24px}"
    "h1{font-size:24px;overflow-wrap:anywhere}h2{font-size:18px;margin-top:36px}"
    "h3{font-size:15px;margin:12px 0 4px}a{color:inherit}"
    "table{border-collapse:collapse;width:100%;font-size:14px}.wide{overflow-x:auto}"
    "th,td{text-align:left;vertical-align:top;padding:3px 8px;border-bottom:1px solid var(--rule)}"
    "th{color:var(--soft);font-weight:500}"
    ".number{text-align:right;font-variant-numeric:tabular-nums;white-space:nowrap}"
    ".name{font-family:ui-monospace,monospace;overflow-wrap:anywhere;min-width:16em}"
    ".charts,.cards{display:grid;grid-template-columns:repeat(auto-fill,minmax(300px,1fr));"
    "gap:8px 28px}.cards td{overflow-wrap:anywhere}"
    ".error{color:var(--error)}.warning{color:var(--warning)}.note{color:var(--soft)}"
    "figure{margin:12px 0;max-width:640px}figcaption{font-weight:600}"
    "svg{width:100%;font-size:12px}svg text{fill:var(--soft)}.grid{stroke:var(--rule)}"
    ".line{fill:none;stroke:currentColor;stroke-width:2}.point{fill:currentColor}"
    ".mark{fill:var(--error);stroke:var(--paper);stroke-width:2}"
    ".key{font-size:13px;margin-right:16px;display:inline-block}"
    ".s0{color:#0072b2}.s1{color:#e69f00}.s2{color:#009e73}.s3{color:#cc79a7}.s4{color:#56b4e9}"
    ".s5{color:#d55e00}.s6{color:#b8a800}.s7{color:var(--ink)}"
    "@media(min-width:700px){.pairs{grid-template-columns:1fr 1fr}}"
    ".bars{margin-top:6px}.bars th,.bars td{border:0;padding:1px 8px 1px 0;white-space:nowrap}"
    ".bars .track{width:100%;vertical-align:middle}.track div{height:12px;background:#0072b2}";

void html_text(FILE *out, const char *text)
{
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at == '<' || *at == '>' || *at == '&')
            fputs(*at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;", out);
        else if (*at == '"' || *at == '\'')
            fprintf(out, "&#%d;", *at);
        else
            fputc(*at < ' ' ? ' ' : *at, out);
    }
}

void html_element(FILE *out, const char *tag, const char *class_name, const char *text)
{
    if (class_name)
        fprintf(out, "<%s class=\"%s\">", tag, class_name);
    else
        fprintf(out, "<%s>", tag);
    html_text(out, text);
    fprintf(out, "</%s>", tag);
}

void html_begin(FILE *out, const char *title)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" "
          "content=\"default-src 'none';style-src 'unsafe-inline'\">\n",
          out);
    html_element(out, "title", NULL, title);
    fprintf(out, "\n<style>%s</style></head><body>\n", STYLE);
    html_element(out, "h1", NULL, title);
    fputc('\n', out);
}

void html_end(FILE *out)
{
    fputs("</body></html>\n", out);
}

static double across(double place)
{
    return LEFT + place * (RIGHT - LEFT);
}

static double down(double place)
{
    return BOTTOM - place * (BOTTOM - TOP);
}

static void write_label(FILE *out, double x, double y, const char *anchor, int degrees,
                        const char *text)
{
    fprintf(out, "<text transform=\"translate(%.1f %.1f)rotate(%d)\" text-anchor=\"%s\">", x, y,
            degrees, anchor);
    html_text(out, text);
    fputs("</text>", out);
}

static void write_axes(FILE *out, const scale *x, const scale *y)
{
    fputs("<path class=\"grid\" d=\"", out);
    for (int t = 0; t < x->tick_count; t++)
        fprintf(out, "M%.1f %dV%d", across(x->ticks[t]), TOP, BOTTOM);
    for (int t = 0; t < y->tick_count; t++)
        fprintf(out, "M%d %.1fH%d", LEFT, down(y->ticks[t]), RIGHT);
    fputs("\"/>", out);
    for (int t = 0; t < x->tick_count; t++)
        write_label(out, across(x->ticks[t]), BOTTOM + 18, "middle", 0, x->labels[t]);
    for (int t = 0; t < y->tick_count; t++)
        write_label(out, LEFT - 7, down(y->ticks[t]) + 4, "end", 0, y->labels[t]);
    write_label(out, across(0.5), HEIGHT - 8, "middle", 0, x->axis.label);
    write_label(out, 11, down(0.5), "middle", -90, y->axis.label);
}

/* A point that shows its values under the pointer. */
static void write_point(FILE *out, const scale *x, const scale *y, double at_x, double at_y,
                        const char *class_name, double radius)
{
    double place_x = scale_place(x, at_x);
    double place_y = scale_place(y, at_y);
    if (isnan(place_x + place_y))
        return;
    fprintf(out, "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%g\"><title>%.6g", class_name,
            across(place_x), down(place_y), radius, at_x * x->axis.factor);
    html_text(out, x->axis.unit ? x->axis.unit : "");
    fprintf(out, ": %.4g", at_y * y->axis.factor);
    html_text(out, y->axis.unit ? y->axis.unit : "");
    fputs("</title></circle>", out);
}

static void write_series(FILE *out, const scale *x, const scale *y, const chart_series *series)
{
    fputs("<path class=\"line\" d=\"", out);
    bool drawing = false;
    for (size_t i = 0; i < series->count; i++) {
        double at_x = across(scale_place(x, series->x[i]));
        double at_y = down(scale_place(y, series->y[i]));
        bool visible = !isnan(at_x + at_y);
        if (visible && drawing && series->steps)
            fprintf(out, "V%.1fH%.1f", at_y, at_x);
        else if (visible)
            fprintf(out, "%c%.1f %.1f", drawing ? 'L' : 'M', at_x, at_y);
        drawing = visible;
    }
    fputs("\"/>", out);
    for (size_t i = 0; i < series->count; i++)
        write_point(out, x, y, series->x[i], series->y[i], "point", 2.5);
}

static void write_key(FILE *out, const char *class_name, const char *name)
{
    fprintf(out, "<span class=\"key\"><span class=\"%s\">&#9679;</span> ", class_name);
    html_text(out, name);
    fputs("</span>", out);
}

void chart_write_svg(FILE *out, const chart *c)
{
    static const char *const CLASSES[CHART_MOST_SERIES] = {"s0", "s1", "s2", "s3",
                                                           "s4", "s5", "s6", "s7"};
    scale x = scale_fit(c, false, 8);
    scale y = scale_fit(c, true, 4);
    fputs("<figure>", out);
    html_element(out, "figcaption", NULL, c->title);
    fprintf(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", WIDTH, HEIGHT);
    html_text(out, c->title);
    fputs("\">", out);
    write_axes(out, &x, &y);
    for (size_t s = 0; s < c->series_count; s++) {
        fprintf(out, "<g class=\"%s\">", CLASSES[s % CHART_MOST_SERIES]);
        write_series(out, &x, &y, &c->series[s]);
        fputs("</g>", out);
    }
    if (c->mark)
        write_point(out, &x, &y, c->mark_x, c->mark_y, "mark", 6);
    fputs("</svg>", out);
    for (size_t s = 0; s < c->series_count; s++)
        if (c->series[s].name)
            write_key(out, CLASSES[s % CHART_MOST_SERIES], c->series[s].name);
    if (c->mark)
        write_key(out, "error", c->mark);
    fputs("</figure>\n", out);
}

void chart_write_bars(FILE *out, const char *title, const chart_bar *bars, size_t count)
{
    double longest = 0;
    for (size_t i = 0; i < count; i++)
        longest = fmax(longest, bars[i].value);
    fputs("<figure>", out);
    html_element(out, "figcaption", NULL, title);
    fputs("<table class=\"bars\">", out);
    for (size_t i = 0; i < count; i++) {
        fputs("<tr>", out);
        html_element(out, "th", NULL, bars[i].name);
        html_element(out, "td", "number", bars[i].text);
        fprintf(out, "<td class=\"track\"><div style=\"width:%.1f%%\"></div></td></tr>\n",
                bars[i].value > 0 ? fmax(100 * bars[i].value / longest, 0.3) : 0);
    }
    fputs("</table></figure>\n", out);
}
