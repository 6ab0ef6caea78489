#include "formats/table/delimiter.h"

#include "formats/names.h"
#include "formats/table/columns.h"
#include "formats/table/header.h"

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

/* As uniq -c and wc write them: each row begins with a count, and all end at one place. */
static bool begins_with_counts(const wki_sample *s)
{
    size_t usual = 0;
    bool indented = false;
    for (size_t i = 0; i < s->count; i++) {
        const wki_sample_row *row = &s->rows[i];
        size_t at = 0;
        while (at < row->length && row->at[at] == ' ')
            at++;
        size_t blanks = at;
        while (at < row->length && row->at[at] >= '0' && row->at[at] <= '9')
            at++;
        if (at == blanks || at == row->length || row->at[at] != ' ' || (i && blanks && at != usual))
            return false;
        usual = blanks ? at : usual ? usual : at;
        indented |= blanks > 0;
    }
    return indented;
}

/* The rows, past the comments and the first, that have more than one cell and begin with a trait.
 */
static bool most_rows_split(const wki_sample *s, wki_traits first_cell)
{
    size_t first = wki_min(wki_leading_comments(s) + 1, s->count - 1);
    size_t count = 0;
    for (size_t i = first; i < s->count; i++) {
        wki_traits traits[WKI_SAMPLE_COLUMNS];
        wki_sample_traits(s, i, traits);
        count += s->rows[i].cells > 1 && (traits[0] & first_cell);
    }
    return 2 * count > s->count - first;
}

/* As in /etc/passwd. Times have colons too, but then every row has a space as well. */
static bool is_parted_by_colons(wki_sample *s, wki_dialect dialect)
{
    dialect.delimiter = ':';
    wki_cut_sample(s, dialect);
    bool spaceless = false;
    for (size_t i = wki_leading_comments(s); i < s->count; i++) {
        if (s->rows[i].cells < 4 || s->rows[i].cells != s->rows[s->count - 1].cells)
            return false;
        spaceless |= !memchr(s->rows[i].at, ' ', s->rows[i].length);
    }
    return spaceless;
}

static bool has_names(const wki_sample *s)
{
    for (size_t i = 0; i < wki_title_rows(s); i++)
        if (s->rows[i].cells > 1 && wki_names_in_row(s, &s->rows[i], false))
            return true;
    return false;
}

static bool are_times(wki_sample *s, wki_dialect dialect)
{
    wki_cut_sample(s, dialect);
    for (size_t i = s->count > 1; i < s->count; i++) {
        wki_traits traits[WKI_SAMPLE_COLUMNS];
        wki_sample_traits(s, i, traits);
        if (!(traits[0] & WKI_TIME))
            return false;
    }
    return true;
}

wki_dialect wki_find_dialect(wki_sample *s, wki_dialect plain, wk_format format, const char *path)
{
    const wk_input *in = s->input;
    wki_dialect found = plain;
    found.delimiter = wki_find_delimiter(s, plain, format, path);
    wki_dialect words = plain;
    words.delimiter = ' ';
    wki_dialect open_words = words;
    open_words.open_ended = true;
    wki_cut_sample(s, plain);
    if (in->delimiter == ' ' && !in->ragged && !in->row_names && s->count > 0)
        return is_aligned_by_spaces(s, plain) ? words : open_words;
    if (in->delimiter || in->column_count == 0 || s->count == 0 ||
        (s->rows[0].cells == 1 && wki_names_in_row(s, s->rows, false) > 0))
        return found;

    bool past_first = wki_names_wanted(in, 1) > 0;
    if (found.delimiter && begins_with_counts(s))
        return is_aligned_by_spaces(s, plain) ? words : open_words;
    bool whole_times = !past_first && are_times(s, plain);
    wki_cut_sample(s, found);
    /* Those hold spaces and commas, unless a header shows that these part cells. */
    if (whole_times && (s->count == 0 || s->rows[0].cells != s->width || s->width == 1 ||
                        wki_judge_row(s, 0) != WKI_LIKE_HEADER))
        return plain;
    if (s->count == 0 || has_names(s))
        return found;
    bool splits = s->width > 1 || (found.delimiter && score_delimiter(s) > 0);
    /* 170 160 is one number only where the rows have different numbers of such groups. */
    if (!found.delimiter)
        return is_aligned_by_spaces(s, plain) ? words : found;
    if (past_first &&
        (!splits || s->rows[wki_min(wki_leading_comments(s), s->count - 1)].cells == 1) &&
        is_parted_by_colons(s, plain)) {
        found.delimiter = ':';
        return found;
    }
    if (splits) {
        /* Commas in free text, below a header of words that has the names. */
        wki_cut_sample(s, open_words);
        size_t top = wki_leading_comments(s);
        bool named = top < s->count && wki_names_in_row(s, &s->rows[top], false) &&
                     !memchr(s->rows[top].at, found.delimiter, s->rows[top].length);
        return found.delimiter == ',' && named ? open_words : found;
    }
    wki_cut_sample(s, open_words);
    bool spaced = format != WK_FORMAT_CSV && s->count > 0 &&
                  most_rows_split(s, past_first ? ~(wki_traits)0 : WKI_NUMBER | WKI_TIME);
    return spaced ? open_words : found;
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
