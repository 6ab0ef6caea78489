#include "formats/table/delimiter.h"

#include "formats/names.h"
#include "formats/table/columns.h"

/* How well the sample, as it is now cut, bears out its delimiter; 0 if not at all. */
static size_t score_delimiter(const wki_sample *s)
{
    size_t split = 0;
    size_t agreeing = 0;
    bool named = false;
    for (size_t i = 0; i < s->count; i++) {
        size_t cells = s->rows[i].cells;
        split += cells > 1;
        agreeing += cells > 1 && cells == s->rows[s->count * 3 / 4].cells;
        named = named ||
                (cells > 1 && i < wki_title_rows(s) && wki_names_in_row(s, &s->rows[i], false));
    }
    size_t later = 0;
    for (size_t i = s->count / 2; i < s->count; i++)
        later += s->rows[i].cells > 1;
    if (!named && 2 * later <= s->count - s->count / 2)
        return 0;
    return split + agreeing + (named ? 2 * WKI_SAMPLE_ROWS : 0);
}

static bool is_aligned_by_spaces(wki_sample *s, wki_dialect dialect)
{
    dialect.delimiter = ' ';
    wki_cut_sample(s, dialect);
    for (size_t i = wki_leading_comments(s); i < s->count; i++)
        if (s->rows[i].cells != s->width)
            return false;
    return s->width > 1;
}

char wki_find_delimiter(wki_sample *s, wki_dialect dialect, wk_format format, const char *path)
{
    if (s->input->delimiter)
        return s->input->delimiter;
    wki_cut_sample(s, dialect);
    if (s->count == 0)
        return ',';
    const wki_sample_row *first = &s->rows[0];
    if (first->length == 5 && memcmp(first->at, "sep=", 4) == 0 && strchr(",;\t|", first->at[4]))
        return first->at[4];
    /* Under a header of one cell, 1,5 is a number. */
    bool lone_header = !memchr(first->at, ',', first->length) || s->input->decimal == ',';
    int words = 0;
    if (lone_header && wki_numbers_over_words(s, 1, &words) > 0 && words == 0)
        return 0;
    bool names_whole_row = first->cells == 1 && wki_names_in_row(s, first, false) > 0;

    /* In a tie the rarer character wins, as where semicolons part decimal commas. */
    char best = 0;
    size_t best_score = 0;
    for (const char *delimiter = names_whole_row ? "," : "\t;|,"; *delimiter; delimiter++) {
        if (!memchr(s->text.bytes, *delimiter, s->text.size))
            continue;
        dialect.delimiter = *delimiter;
        wki_cut_sample(s, dialect);
        size_t score = score_delimiter(s);
        if (score > best_score) {
            best = *delimiter;
            best_score = score;
        }
    }
    if (best)
        return best;
    bool may_be_spaced = format != WK_FORMAT_CSV && s->input->column_count && !names_whole_row;
    if (may_be_spaced && is_aligned_by_spaces(s, dialect))
        return ' ';
    return wki_has_extension(path, ".tsv") ? '\t' : ',';
}

bool wki_looks_like_table(const wki_sample *s)
{
    if (s->count < 2 || s->rows[0].cells < 2)
        return false;
    for (size_t i = 1; i < s->count; i++)
        if (s->rows[i].cells != s->rows[0].cells)
            return false;
    return wki_judge_row(s, 0) == WKI_LIKE_HEADER;
}
