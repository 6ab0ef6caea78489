/* The one reader of numbers and tables: gives an input piece by piece, within a budget of memory.
 *
 * A column's reading is decided from all that has been seen so far, so a later piece can overturn
 * it. The reader then says that it is stale, and whoever has used the earlier pieces reads to the
 * end, rewinds, and gets them all again under the reading that the whole column has settled. */
#ifndef WKI_FORMATS_READER_H
#define WKI_FORMATS_READER_H

#include "formats/body.h"
#include "formats/table/evidence.h"

typedef struct {
    wki_body body;
    wki_purpose purpose;
    wki_keys keys;
    wki_evidence evidence[WKI_MOST_KEYS];

    /* A piece's data, with item_bytes more for each element or row, stays within memory_bytes. */
    size_t memory_bytes, item_bytes;

    wki_piece piece;
    bool last;             /* the piece is the input's last, and every column is settled */
    bool stale;            /* earlier pieces were given under a reading that no longer holds */
    bool printed_integers; /* the piece's rows could be printed again from their radix keys */
    wki_spool blank_rows;
    wki_buffer footer;

    bool settled;      /* on the second pass */
    size_t consumed;   /* of the piece's data; the rest begins the next piece */
    size_t rows_cut;   /* from that much, blank ones too */
    bool has_breaks;   /* some of them are several lines */
    uint64_t offset;   /* of the piece, in the body */
    uint64_t line;     /* on which it begins */
    uint64_t position; /* of the next piece's first item */
    size_t usual_row_bytes;
    size_t touched_bytes; /* the most that the piece's present buffer has held */
    double parse_began;
    wki_buffer chunks;
    wki_example in_utf8, in_windows; /* among several files, the first text in each encoding */
    uint64_t next_unknown;           /* files that begin before this offset have shown theirs */
    wki_example total_row;           /* the last row so far, if it looks like one */
} wki_reader;

/* Learns the format, and sets no limit on memory. Close the reader after a failure as well. */
wk_status wki_reader_open(wk_input *input, wki_purpose purpose, const char *temporary_folder,
                          wki_reader **reader);
void wki_reader_close(wki_reader *reader);

/* The same for an input that must be one column of numbers. */
wk_status wki_reader_open_array(wk_input *input, const char *temporary_folder, wki_reader **reader);

/* Sets the type, values and missing cells of the input's array, from the current piece's rows. */
wk_status wki_rows_to_array(wk_input *input, const wki_reader *reader);

/* Reads the next piece, which may be empty. Rows come with their parts, if read for their order. */
wk_status wki_reader_next(wki_reader *reader);

wk_status wki_reader_rewind(wki_reader *reader);

/* Where a row of the current piece is; for an element, line is its index in its file. */
wki_example wki_reader_locate(const wki_reader *reader, size_t item);

/* A number that items of the current piece share if they come from one file. */
uint64_t wki_reader_file_of(const wki_reader *reader, size_t item);

/* The first item after this one that comes from another file, or the piece's count. */
size_t wki_reader_end_of_file(const wki_reader *reader, size_t item);

/* What one key is read for. */
static inline wki_purpose wki_purpose_of(const wki_reader *reader, int key)
{
    bool operand = reader->keys.has_operand && key + 1 == reader->body.table.key_count;
    return operand ? WKI_FOR_VALUES : reader->purpose;
}

#endif
