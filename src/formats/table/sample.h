/* The first rows of a text, from which its delimiter and its header are told. The sample is the
 * same however the text arrives, and whatever the memory. */
#ifndef WKI_TABLE_SAMPLE_H
#define WKI_TABLE_SAMPLE_H

#include "formats/table/values.h"

#define WKI_NO_ROW SIZE_MAX

enum { WKI_SAMPLE_ROWS = 200, WKI_SAMPLE_COLUMNS = 256 };

typedef struct {
    const char *at;
    size_t length;  /* without the line end */
    size_t end;     /* the offset past the line end */
    size_t cells;   /* all of them */
    size_t extent;  /* up to the last that is not empty */
    size_t filled;  /* those that are not empty */
    bool after_gap; /* a blank row, or one of empty cells, comes just before */
} wki_sample_row;

typedef struct {
    const wk_input *input;
    wki_text text;
    size_t begin; /* of the first row in it */
    wki_dialect dialect;
    size_t count; /* of rows that hold something */
    wki_sample_row rows[WKI_SAMPLE_ROWS];
    size_t width; /* the commonest extent in the later rows */
} wki_sample;

/* Peeks enough text for a few rows, even of the greatest length. */
wk_status wki_take_sample(const wk_input *input, wki_source *source, wki_sample *sample);

/* The same, but of many leading comments the sample has only the last few. */
wk_status wki_take_sample_past_comments(const wk_input *input, wki_source *source,
                                        wki_sample *sample);

/* Finds the sample's rows under a dialect. */
void wki_cut_sample(wki_sample *sample, wki_dialect dialect);

/* The traits of a row's first cells; 0 where it has none. */
void wki_sample_traits(const wki_sample *sample, size_t row, wki_traits traits[WKI_SAMPLE_COLUMNS]);

bool wki_is_comment(const wki_sample_row *row);
size_t wki_leading_comments(const wki_sample *sample);

/* How many of the first rows may be titles or the header. */
size_t wki_title_rows(const wki_sample *sample);

/* The rows from first on that begin with a number, less the *words that begin with something else.
 */
int wki_numbers_over_words(const wki_sample *sample, size_t first, int *words);

#endif
