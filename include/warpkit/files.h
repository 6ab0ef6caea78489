/* Reading and writing files of numbers and tables. docs/files.md describes the formats.
 *
 * An input is one or more files, read as one, and the options that say how to read them. Content
 * that is wrong or ambiguous gives WK_BAD_INPUT, with the file, the line, the cause and the option
 * that settles it; a message writes the option "decimal" as the command does, --decimal. */
#ifndef WARPKIT_FILES_H
#define WARPKIT_FILES_H

#include "output.h"
#include "vector.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum wk_format {
    WK_FORMAT_AUTO = 0, /* from the file's name, then its content */
    WK_FORMAT_NPY = 1,  /* NumPy's, versions 1 to 3 */
    WK_FORMAT_RAW = 2,  /* the elements alone, in this machine's byte order */
    WK_FORMAT_TEXT = 3, /* a number, or any text, on each line */
    WK_FORMAT_CSV = 4   /* a table, whatever its delimiter */
} wk_format;

/* "auto", "npy", "raw", "text" or "csv"; NULL for any other value. */
WK_API const char *wk_format_name(wk_format format);

/* What a file's name says, looking past .gz and .zst; WK_FORMAT_AUTO if nothing. Takes NULL. */
WK_API wk_format wk_format_of_path(const char *path);

/* ---- Inputs ---- */

typedef struct wk_input wk_input;

/* The context must outlive the input, and holds its messages. Nothing is read yet. */
WK_API wk_status wk_input_open(wk_context *context, wk_input **input);
WK_API void wk_input_close(wk_input *input); /* takes NULL */

/* path NULL or "-" is standard input. gzip and zstd are undone. */
WK_API wk_status wk_input_add_file(wk_input *input, const char *path);

/* A file's content, which must stay in place while the input is open. */
WK_API wk_status wk_input_add_bytes(wk_input *input, const char *name, const void *bytes,
                                    size_t count);

/* A column to read or to sort by: its name, or its number from 1. It may end in :asc or :desc, and
 * in a value of the option "type", as in "zip:text:desc". At most 32. */
WK_API wk_status wk_input_add_column(wk_input *input, const char *column);

/* Where an option has an effect. */
typedef enum wk_input_scope {
    WK_INPUT_DIALECT = 0, /* on any delimited text, a graph's too */
    WK_INPUT_TABLE = 1,   /* on arrays, lines and tables */
    WK_INPUT_KEYS = 2,    /* on keys; of these, an array takes only "type" */
    WK_INPUT_GNU = 3      /* GNU sort's: with these nothing is inferred, and rows are plain lines */
} wk_input_scope;

/* The library owns this record and may add fields at its end. */
typedef struct wk_input_option {
    const char *name;
    const char *value_name; /* NULL if it takes no value */
    const char *help;
    wk_input_scope scope;
    char letter;                      /* its short form in the command, or 0 */
    int repeats;                      /* every use counts, not just the last */
    const char *(*choice)(int index); /* if set, the values allowed; NULL past the last */
} wk_input_option;

/* The options of wk_input_set, from index 0; NULL past the last. docs/files.md explains them. */
WK_API const wk_input_option *wk_input_option_at(int index);

/* Each option overrides what would be inferred. Those without a value take NULL. */
WK_API wk_status wk_input_set(wk_input *input, const char *option, const char *value);

/* Where the output would replace one of the input's files, its commit syncs first, and fails if
 * that file has changed since it was added: rows appended meanwhile would be lost. A sort calls
 * this itself. */
WK_API wk_status wk_output_watch_input(wk_output *output, const wk_input *input);

/* ---- Arrays ---- */

/* The library owns this record and may add fields at its end. */
typedef struct wk_array {
    wk_type type;
    void *values; /* host memory, which the caller may change */
    size_t count;
    /* NULL, or a byte for each value: 1 where its cell was empty, NA or the like. The value there
     * is NaN, or 0 in an integer type. A cell that reads "nan" is a value, and not missing. */
    const uint8_t *missing;
    size_t missing_count;
    wk_format format; /* that was found */
    int dimensions;   /* above 1 only for .npy; the last axis varies fastest */
    const size_t *shape;
} wk_array;

/* Reads the whole input, or its one chosen column, as numbers. Unless a type is set, text gives
 * i64 if every value is an integer that fits, else u64 likewise, else f64. Blank lines give no
 * value. The array lives until the input is read again or closed. */
WK_API wk_status wk_input_read(wk_input *input, const wk_array **array);

/* Writes an array that the host can read. Text and CSV are a number a line, without a header.
 * WK_FORMAT_AUTO goes by the output's name, and is text where that says nothing. */
WK_API wk_status wk_output_write_array(wk_output *output, wk_format format, wk_type type,
                                       const void *values, size_t count);

/* values[index] of host memory, widened; *widened, unless NULL, gets WK_U64, WK_I64 or WK_F64.
 * With values NULL the number is 0. */
WK_API wk_number wk_number_at(wk_type type, const void *values, size_t index, wk_type *widened);

enum { WK_NUMBER_TEXT_BYTES = 32 };

/* The shortest text that reads back as exactly *value, in any locale; gives its length, or 0 for
 * a bad argument. Every NaN is "nan". */
WK_API size_t wk_number_text(wk_type type, const void *value, char text[WK_NUMBER_TEXT_BYTES]);

/* How many slips of the keyboard lie between what was typed and a lower-case name, for a "did you
 * mean". A word that holds the other is at most 2 away. SIZE_MAX if either is NULL. */
WK_API size_t wk_spelling_distance(const char *typed, const char *name);

#ifdef __cplusplus
}
#endif

#endif
