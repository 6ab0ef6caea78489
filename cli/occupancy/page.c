/* The report as one HTML page. */
#include "report.h"

/* A section is about 20 KB, so a large library's page has them for its first kernels only. */
enum { MOST_SECTIONS = 100 };

static void write_table(FILE *out, report *r)
{
    fputs("<div class=\"wide\"><table><tr><th>kernel</th>", out);
    for (int c = 0; c < TABLE_COLUMNS; c++)
        html_element(out, "th", "number", table_headings[c]);
    fputs("</tr>\n", out);
    for (size_t i = 0; i < r->row_count; i++) {
        char cells[TABLE_COLUMNS][WORDS_BYTES];
        report_evaluate(r, &r->rows[i]);
        table_cells(r, cells);
        fprintf(out, "<tr class=\"%s\"><td class=\"name\">",
                has_warnings(r) ? level_name(wk_occupancy_advice(r->query, 0)->level) : "");
        if (i < MOST_SECTIONS)
            fprintf(out, "<a href=\"#kernel-%zu\">", i);
        html_text(out, r->row->kernel ? r->row->label : "as typed");
        fputs(i < MOST_SECTIONS ? "</a></td>" : "</td>", out);
        for (int c = 0; c < TABLE_COLUMNS; c++)
            html_element(out, "td", "number", cells[c]);
        fputs("</tr>\n", out);
    }
    fputs("</table></div>\n", out);
    html_element(out, "p", "note",
                 "A * marks a block size that is assumed, and a ? dynamic "
                 "shared memory that is not known.");
    if (r->row_count > MOST_SECTIONS)
        fprintf(out,
                "<p class=\"note\">Curves follow for the first %d kernels. Choose others with "
                "--kernel.</p>\n",
                MOST_SECTIONS);
}

static void write_parts(FILE *out, report *r)
{
    json_t *parts = report_parts(r);
    fputs("<div class=\"cards\">", out);
    for (size_t p = 0; p < json_array_size(parts); p++) {
        const json_t *part = json_array_get(parts, p);
        const json_t *rows = json_object_get(part, "rows");
        fputs("<section>", out);
        html_element(out, "h3", NULL, json_string_value(json_object_get(part, "title")));
        fputs("<table>", out);
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *row = json_array_get(rows, i);
            fputs("<tr>", out);
            html_element(out, "th", NULL, json_string_value(json_array_get(row, 0)));
            html_element(out, "td", NULL, json_string_value(json_array_get(row, 1)));
            fputs("</tr>", out);
        }
        fputs("</table></section>\n", out);
    }
    fputs("</div>\n", out);
    json_decref(parts);
}

static void write_section(FILE *out, report *r, size_t index)
{
    const char *name = r->rows[index].label;
    char limiters[WORDS_BYTES];
    char configuration[WORDS_BYTES];
    char occupancy[WORDS_BYTES];
    report_evaluate(r, &r->rows[index]);
    configuration_words(r, configuration);
    occupancy_words(r->result, occupancy);
    limiter_words(r->result, limiters);
    fprintf(out, "<h2 id=\"kernel-%zu\">", index);
    html_element(out, "span", "name", name);
    fputs(*name ? " on " : "On ", out);
    html_text(out, configuration);
    fprintf(out, ": %s, limited by %s</h2>\n<ul>", occupancy, limiters);
    const wk_advice *advice = NULL;
    for (size_t i = 0; (advice = wk_occupancy_advice(r->query, i)); i++)
        html_element(out, "li", level_name(advice->level), advice->text);
    fputs("</ul>\n<div class=\"charts\">", out);
    for (int i = 0; i < CURVES; i++) {
        chart_series series;
        chart curve = report_curve(r, i, &series);
        chart_write_svg(out, &curve);
    }
    fputs("</div>\n", out);
    write_parts(out, r);
}

static void write_comparison(FILE *out, report *r, size_t first, size_t end)
{
    static curve_set set;
    static char words[MOST_SECTIONS][2][WORDS_BYTES];
    chart_bar bars[MOST_SECTIONS];
    size_t count = 0;
    for (; first + count < end && count < MOST_SECTIONS; count++) {
        report_evaluate(r, &r->rows[first + count]);
        configuration_words(r, words[count][0]);
        occupancy_words(r->result, words[count][1]);
        bars[count] = (chart_bar){words[count][0], r->result->occupancy, words[count][1]};
    }
    fputs("<h2>", out);
    html_element(out, "span", "name", r->rows[first].label);
    fprintf(out, "%s</h2><div class=\"charts pairs\">",
            r->rows[first].kernel ? " compared" : "Compared");
    chart_write_bars(out, "Occupancy", bars, count);
    for (int i = 0; i < CURVES; i++) {
        chart curves = report_curves(r, first, end, i, &set);
        chart_write_svg(out, &curves);
    }
    fputs("</div>\n", out);
}

void print_page(FILE *out, report *r, const char *title)
{
    html_begin(out, title);
    for (size_t i = 0; i < json_array_size(r->notes); i++)
        html_element(out, "p", "note", json_string_value(json_array_get(r->notes, i)));
    if (r->rows[0].kernel || r->compares)
        write_table(out, r);
    for (size_t first = 0, end; r->compares && first < r->row_count && first < MOST_SECTIONS;
         first = end) {
        end = report_kernel_end(r, first);
        write_comparison(out, r, first, end);
    }
    for (size_t i = 0; i < r->row_count && i < MOST_SECTIONS; i++)
        write_section(out, r, i);
    html_end(out);
}
