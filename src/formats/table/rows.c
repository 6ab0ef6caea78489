/* Whether a line end ends a row depends on every quote before it. So each chunk guesses that its
 * first one does, and is cut again if the chunk before it turns out to end elsewhere. A wrong guess
 * nearly always falls into step within the chunk, so the repairs run in parallel too. */
#include "formats/table/rows.h"

#include "formats/shares.h"

enum { PARALLEL_REPAIRS = 2, PREFETCH_BYTES = 2048 };

static bool is_space(const wki_dialect *d, char byte)
{
    return byte == ' ' || (byte == '\t' && d->delimiter != '\t');
}

static bool opens_cell(const wki_dialect *d, const char *row, const char *quote)
{
    if (d->delimiter == ' ')
        return quote == row || is_space(d, quote[-1]);
    while (quote > row && quote[-1] == ' ')
        quote--;
    return quote == row || quote[-1] == d->delimiter;
}

/* The end of the line end that starts at a CR; 0 if the text stops too soon to tell. CR CR LF comes
 * from programs on Windows that write CRLF in text mode. */
static size_t after_cr(wki_text text, size_t at)
{
    size_t left = text.size - at;
    if (left > 1 && text.bytes[at + 1] == '\n')
        return at + 2;
    if (left > 2 && text.bytes[at + 1] == '\r' && text.bytes[at + 2] == '\n')
        return at + 3;
    return left > 2 || text.ended ? at + 1 : 0;
}

typedef struct {
    size_t row;    /* where the current one starts */
    size_t resume; /* bytes before this have been dealt with */
    size_t rows, longest;
    bool quoted, has_breaks, has_others;
} progress;

WKI_INLINE void end_row(progress *p, size_t end, uint64_t *spans)
{
    if (spans)
        spans[p->rows] = wki_span(p->row, end - p->row);
    p->rows++;
    p->longest = wki_max(p->longest, end - p->row);
    p->row = end;
}

/* Takes blocks of 64 bytes that end before stop, while they hold neither of two other bytes, and
 * gives the first that it leaves. others may be NULL. Only a block's first row can be longer than
 * the block, and none is measured when the spans are written. */
WKI_FOR_AVX2 WKI_INLINE size_t take_plain_blocks(const char *text, size_t block, size_t stop,
                                                 char terminator, const char others[2], progress *p,
                                                 uint64_t *spans)
{
    size_t row = p->row, rows = p->rows, longest = wki_max(p->longest, 64);
    for (; block + 64 < stop; block += 64) {
        __builtin_prefetch(text + block + PREFETCH_BYTES);
        if (others && wki_wide_match64(text + block, others[0], others[1]))
            break;
        uint64_t ends = wki_wide_match64(text + block, terminator, terminator);
        if (!spans && ends) {
            longest = wki_max(longest, block + wki_lowest_bit(ends) + 1 - row);
            rows += (size_t)__builtin_popcountll(ends);
            row = block + 64 - (size_t)__builtin_clzll(ends);
        }
        for (; spans && ends; ends &= ends - 1) {
            size_t end = block + wki_lowest_bit(ends) + 1;
            spans[rows++] = wki_span(row, end - row);
            row = end;
        }
    }
    p->row = row;
    p->rows = rows;
    p->longest = longest;
    return block;
}

WKI_FOR_AVX2 static size_t pass_plain_blocks(const wki_dialect *d, const char *text, size_t block,
                                             size_t stop, progress *p, uint64_t *spans)
{
    const char terminator = wki_terminator(d), others[] = {"\"\r"[d->cr_ends], "\r\""[d->quotes]};
    if (!spans)
        return take_plain_blocks(text, block, stop, terminator,
                                 d->cr_ends || d->quotes ? others : NULL, p, NULL);
    return d->cr_ends || d->quotes
               ? take_plain_blocks(text, block, stop, terminator, others, p, spans)
               : take_plain_blocks(text, block, stop, terminator, NULL, p, spans);
}

/* Deals with a quote or a line end; false if the text stops too soon. */
WKI_INLINE bool meet(const wki_dialect *d, wki_text text, size_t at, progress *p, uint64_t *spans)
{
    char byte = text.bytes[at];
    p->has_others |= byte != wki_terminator(d);
    if (byte == '"') {
        if (!p->quoted)
            p->quoted = opens_cell(d, text.bytes + p->row, text.bytes + at);
        else if (at + 1 < text.size && text.bytes[at + 1] == '"')
            p->resume = at + 2;
        else
            p->quoted = false;
    } else if (!p->quoted) {
        p->resume = byte != '\r' ? at + 1 : after_cr(text, at);
        if (p->resume == 0)
            return false;
        end_row(p, p->resume, spans);
    } else {
        p->has_breaks = true;
    }
    return true;
}

WKI_INLINE void split(const wki_dialect *dialect, wki_text text, wki_chunk *chunk, uint64_t *spans)
{
    wki_dialect d = *dialect;
    /* Free text has stray quotes, which must not join its lines. */
    d.quotes = d.quotes && !d.open_ended;
    if (spans && !chunk->has_others)
        d.quotes = d.cr_ends = false;
    const char terminator = wki_terminator(&d);
    const size_t until = chunk->until, plain_stop = wki_min(until, text.size);
    const char other = "\"\r"[d.cr_ends];
    const char another = "\r\""[d.quotes];
    progress p = {.row = chunk->begin};
    bool going = true;
    for (size_t block = p.row; going && p.row < until && block < text.size; block += 64) {
        const char *bytes = text.bytes + block;
        uint64_t valid = wki_low_bits(text.size - block);
        uint64_t events = wki_match64(d.vector, bytes, terminator) & valid;
        uint64_t others =
            d.cr_ends || d.quotes ? wki_match64_either(d.vector, bytes, other, another) & valid : 0;
        __builtin_prefetch(bytes + PREFETCH_BYTES);
        if (d.vector && !others && !p.quoted && p.resume <= block && block + 64 < plain_stop) {
            progress plain = p; /* so that p stays in registers */
            block = pass_plain_blocks(&d, text.bytes, block, plain_stop, &plain, spans) - 64;
            p = plain;
            continue;
        }
        for (events |= others; events && going && p.row < until; events &= events - 1) {
            size_t at = block + wki_lowest_bit(events);
            going = at < p.resume || meet(&d, text, at, &p, spans);
        }
        going = going && block <= p.row + WKI_MOST_ROW_BYTES;
    }
    chunk->end = p.row;
    chunk->rows = p.rows;
    chunk->has_breaks = p.has_breaks;
    chunk->has_others = p.has_others;
    chunk->longest = spans ? chunk->longest : p.longest;
    chunk->stop = WKI_ROWS_WHOLE;
    if (p.row < until && p.row < text.size)
        chunk->stop = p.quoted ? WKI_QUOTE_OPEN : WKI_ROW_UNFINISHED;
}

void wki_split_chunk(const wki_dialect *d, wki_text text, wki_chunk *chunk, uint64_t *spans)
{
    if (spans)
        split(d, text, chunk, spans);
    else
        split(d, text, chunk, NULL);
}

static size_t guess_begin(const wki_dialect *d, wki_text text, size_t from, size_t until)
{
    const char *start = text.bytes + from - 1;
    const char *end = wki_find(d->vector, start, text.bytes + until, wki_terminator(d));
    if (d->cr_ends)
        end = wki_find(d->vector, start, end, '\r');
    size_t at = (size_t)(end - text.bytes);
    if (at == until)
        return until;
    return *end != '\r' ? at + 1 : wki_max(after_cr(text, at), at + 1);
}

/* Starts the chunk where the one before it ends; true, with rows at SIZE_MAX, if it must be cut
 * again. Empty chunks pass that end along, lest each in a long row scan the rest of it. */
static bool follow(const wki_chunk *before, wki_chunk *chunk)
{
    bool stopped = before->stop != WKI_ROWS_WHOLE;
    if (chunk->begin >= chunk->until && (stopped || before->end >= chunk->until)) {
        chunk->begin = chunk->end = stopped ? SIZE_MAX : before->end;
        chunk->stop = before->stop;
        return false;
    }
    if (stopped || chunk->begin == before->end)
        return false;
    chunk->begin = before->end;
    chunk->rows = SIZE_MAX;
    return true;
}

wk_status wki_cut_rows(wk_context *ctx, const wki_dialect *d, wki_text text, size_t chunk_bytes,
                       wki_buffer *buffer)
{
    size_t count = wki_divide_up(text.size, chunk_bytes);
    wk_status st = wki_buffer_fit(ctx, buffer, count * sizeof(wki_chunk));
    if (st != WK_OK)
        return st;
    wki_chunk *chunks = buffer->data;
    wki_tasks tasks = {.count = count, .bytes = text.size};
#pragma omp parallel num_threads(wki_team(ctx, text.size))
    for (size_t i = SIZE_MAX; wki_next_task(&tasks, &i);) {
        size_t until = wki_min((i + 1) * chunk_bytes, text.size);
        size_t begin = i ? guess_begin(d, text, i * chunk_bytes, until) : 0;
        chunks[i] = (wki_chunk){.begin = begin, .until = until};
        wki_split_chunk(d, text, &chunks[i], NULL);
    }

    for (int round = 0; round < PARALLEL_REPAIRS; round++) {
        size_t wrong = 0;
        for (size_t i = 1; i < count; i++)
            wrong += follow(&chunks[i - 1], &chunks[i]);
#pragma omp parallel for schedule(dynamic) num_threads(wrong > 1 ? wki_team(ctx, text.size) : 1)
        for (size_t i = 1; i < count; i++)
            if (chunks[i].rows == SIZE_MAX)
                wki_split_chunk(d, text, &chunks[i], NULL);
    }

    size_t good = wki_min(count, 1);
    for (; good < count && chunks[good - 1].stop == WKI_ROWS_WHOLE; good++) {
        if (chunks[good].begin != chunks[good - 1].end) {
            chunks[good].begin = chunks[good - 1].end;
            wki_split_chunk(d, text, &chunks[good], NULL);
        }
    }
    buffer->used = good * sizeof(wki_chunk);
    return WK_OK;
}

size_t wki_count_lines(const wki_dialect *d, const char *text, size_t count, int threads)
{
    size_t lines = 0;
#pragma omp parallel for reduction(+ : lines) num_threads(threads)
    for (size_t block = 0; block < count; block += 64) {
        uint64_t valid = wki_low_bits(count - block);
        uint64_t feeds = wki_match64(d->vector, text + block, wki_terminator(d)) & valid;
        uint64_t returns = d->cr_ends ? wki_match64(d->vector, text + block, '\r') & valid : 0;
        lines += (size_t)__builtin_popcountll(feeds);
        for (returns &= ~(feeds >> 1); returns; returns &= returns - 1) {
            size_t at = block + wki_lowest_bit(returns);
            lines += after_cr((wki_text){text, count, true}, at) == at + 1;
        }
    }
    return lines;
}

bool wki_is_blank(const wki_dialect *d, const char *content, size_t length)
{
    /* 0x1A marks the end of a file from DOS. */
    while (length > 0 && (is_space(d, *content) || *content == 0x1A))
        content++, length--;
    return length == 0;
}

bool wki_is_blank_row(const wki_dialect *d, const char *content, size_t length)
{
    while (length > 0 && d->delimiter && (*content == d->delimiter || is_space(d, *content)))
        content++, length--;
    return wki_is_blank(d, content, length);
}

static const char *end_of_cell(const wki_dialect *d, const char *at, const char *end)
{
    if (d->delimiter != ' ')
        return d->delimiter ? wki_find(d->vector, at, end, d->delimiter) : end;
    while (at < end && !is_space(d, *at))
        at++;
    return at;
}

const char *wki_next_cell(const wki_dialect *d, const char *at, const char *end, wki_cell *cell)
{
    bool by_spaces = d->delimiter == ' ';
    const char *first = at;
    while (first < end && (*first == ' ' || (by_spaces && *first == '\t')))
        first++;
    const char *after = NULL;
    if (d->quotes && first < end && *first == '"') {
        const char *close = wki_find(d->vector, first + 1, end, '"');
        while (end - close > 1 && close[1] == '"')
            close = wki_find(d->vector, close + 2, end, '"');
        const char *rest = close + (close < end);
        after = rest < end && *rest == d->delimiter ? rest : end_of_cell(d, rest, end);
        const char *last = after;
        while (last > rest && last[-1] == ' ')
            last--;
        *cell = (wki_cell){first + 1, (size_t)(close - first - 1), true, (size_t)(last - rest)};
    } else {
        after = end_of_cell(d, first, end);
        at = by_spaces ? first : at;
        *cell = (wki_cell){.at = at, .length = (size_t)(after - at)};
    }
    while (by_spaces && end - after > 1 && is_space(d, after[1]))
        after++;
    return end - after > (by_spaces ? 1 : 0) ? after + 1 : NULL;
}

/* The length of the space that starts at, or with backwards ends at, the cell's edge. */
static size_t space_length(wki_cell cell, bool backwards)
{
    /* No-break spaces, wide and narrow. */
    static const char *const spaces[] = {"\xC2\xA0", "\xE2\x80\xAF"};
    char edge = cell.at[backwards ? cell.length - 1 : 0];
    if (edge == ' ' || edge == '\t')
        return 1;
    for (size_t i = 0; i < WKI_COUNT_OF(spaces) && (edge & 0x80); i++) {
        size_t length = strlen(spaces[i]);
        if (length <= cell.length &&
            memcmp(cell.at + (backwards ? cell.length - length : 0), spaces[i], length) == 0)
            return length;
    }
    /* In Windows-1252 it is one byte, which in UTF-8 never follows ASCII. */
    bool alone = !backwards || cell.length == 1 || !(cell.at[cell.length - 2] & 0x80);
    return edge == '\xA0' && alone;
}

wki_cell wki_trim(wki_cell cell)
{
    if (cell.length == 0 ||
        ((signed char)*cell.at > ' ' && (signed char)cell.at[cell.length - 1] > ' '))
        return cell;
    size_t length = 0;
    while (cell.length > 0 && (length = space_length(cell, false)) > 0) {
        cell.at += length;
        cell.length -= length;
    }
    while (cell.length > 0 && (length = space_length(cell, true)) > 0)
        cell.length -= length;
    return cell;
}
