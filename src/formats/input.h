/* An input as the readers see it: its files, its columns and its options. */
#ifndef WKI_FORMATS_INPUT_H
#define WKI_FORMATS_INPUT_H

#include "formats/npy.h"
#include "formats/table/gnu_keys.h"
#include "warpkit/files.h"

enum { WKI_MOST_KEYS = 32, WKI_MOST_MISSING_WORDS = 32, WKI_UNSET = -1 };

typedef enum { WKI_ANY_KIND, WKI_NUMBERS, WKI_TIMES, WKI_WORDS } wki_kind;

/* What the user said a column holds. */
typedef struct {
    wki_kind kind;
    bool has_type; /* numbers, and of this type */
    wk_type type;
    bool natural; /* words, in which runs of digits compare as numbers */
} wki_declared;

/* False if word is no name of a type. */
bool wki_declare(const char *word, size_t length, wki_declared *declared);

struct wk_input {
    wk_context *ctx;
    wki_buffer origins;  /* of wki_origin */
    wki_buffer statuses; /* struct stat: of each file, when it was added */
    int column_count, missing_count;
    char *columns[WKI_MOST_KEYS];
    const char *column_option; /* what messages call the option that chooses one */
    char *missing[WKI_MOST_MISSING_WORDS];

    wk_format format;
    wki_declared declared;
    wki_encoding encoding;
    char delimiter, decimal; /* or 0 */
    char date_order;         /* 'd', 'm' or 0 */
    char clock;              /* what 48:30 begins with: 'h', 'm' or 0 */
    bool assume_utc, ragged, no_quotes, row_names;
    int64_t header_rows, skip, footer; /* or WKI_UNSET */

    struct {
        bool chosen; /* by any of its options but -s and -t */
        bool stable, zero_ends, has_separator;
        char separator;
        int key_count;
        wki_gnu_key global, keys[WKI_MOST_KEYS];
    } gnu;

    wk_array array; /* from wk_input_read, over the next three */
    wki_buffer values, missing_mask;
    size_t shape[WKI_MOST_DIMENSIONS];
};

const wk_input_option *wki_input_option_named(const char *name); /* or NULL */

/* Appends a copy of text to a list that has room for most; what names its items in a refusal. */
wk_status wki_add_to_list(wk_input *input, const char *what, const char *text, char **list,
                          int *count, int most);

/* Whether GNU sort's rules hold. Beside a named column, its -t is only the delimiter. */
static inline bool wki_is_verbatim(const wk_input *input)
{
    return input->gnu.chosen || (input->gnu.has_separator && input->column_count == 0);
}

static inline size_t wki_origin_count(const wk_input *input)
{
    return input->origins.used / sizeof(wki_origin);
}

static inline const wki_origin *wki_origin_at(const wk_input *input, size_t index)
{
    return (const wki_origin *)input->origins.data + index;
}

#endif
