#include "formats/graph/weights.h"

#include "formats/number_text.h"

#include <math.h>

/* As people write it, in a list or a table. Gives what is wrong with it, or NULL. */
static const char *read_written(const wki_edge_layout *layout, wki_cell cell, wki_number *number)
{
    bool comma = layout->decimal == ',';
    wki_traits traits =
        wki_read_number(cell.at, cell.length, (wki_number_style){.comma = comma}, number);
    if (!traits || (traits & WKI_PERCENT))
        return "is not a number: correct it, or say --unweighted";
    if (traits & (comma ? WKI_BY_POINT : WKI_BY_COMMA))
        return "has another decimal mark than was expected: correct it, or give --decimal";
    if (!layout->decimal && ((traits & WKI_ONE_COMMA) ||
                             ((traits & WKI_ONE_POINT) && layout->dialect.delimiter == ';')))
        return "could have a decimal mark or a thousands separator: say --decimal . or --decimal ,";
    return NULL;
}

bool wki_weight_value(const char *text, size_t length, double *value)
{
    if (wki_name_value(text, length, value))
        return true;
    if (length > WKI_PADDING)
        return false;
    char copy[2 * WKI_PADDING] = "";
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(wki_folded_alnum(text[i]) == 'd' ? 'e' : text[i]);
    return wki_name_value(copy, length, value);
}

/* C's notation; an integer only where the file says that its weights are real. */
static bool read_real(const wki_edge_layout *layout, const char *text, size_t length, double *real)
{
    bool vector = layout->dialect.vector;
    if (layout->decimal ? layout->decimal != '.' : layout->dialect.delimiter == ';')
        return false;
    wki_number number;
    if (wki_read_plain_real(vector, text, length, false, &number))
        return isfinite(*real = number.real);
    return (layout->real_weights || wki_find(vector, text, text + length, '.') < text + length) &&
           wki_weight_value(text, length, real);
}

bool wki_take_plain_real(const wki_graph_reader *r, const char *text, size_t length, size_t edge)
{
    double real = 0;
    if (!read_real(&r->layout, text, length, &real))
        return false;
    if (r->keeps_weights && r->as_reals)
        ((double *)r->weights)[edge] = real;
    return !r->keeps_weights || (r->as_reals && (real >= 0 || !r->file->lengths));
}

static const char *read_weight(const wki_edge_layout *layout, wki_cell cell, wki_number *number)
{
    number->whole = false;
    if (read_real(layout, cell.at, cell.length, &number->real))
        return NULL;
    if (layout->numbered && !wki_name_value(cell.at, cell.length, &number->real))
        return "is not a finite number";
    const char *fault = read_written(layout, cell, number);
    if (!fault && !isfinite(number->real))
        return "is not finite";
    if (!fault && number->whole && number->exact != (int64_t)number->exact)
        return "does not fit a signed integer of 64 bits: write it as a real, with a point";
    return fault;
}

bool wki_take_weight(const wki_graph_reader *r, wki_edge_chunk *chunk, wki_cell cell, size_t edge)
{
    if (cell.length == 0)
        return wki_chunk_fault(chunk, cell.at, "an edge has no weight: give it one%s",
                               r->layout.numbered ? "" : ", or say --unweighted");
    int64_t whole = 0;
    wki_number number = {.whole = true};
    if (wki_read_plain_integer(cell.at, cell.length, &whole)) {
        number.real = (double)whole;
    } else if (r->keeps_weights || !wki_real_from_text(cell.at, cell.length, false, &number.real)) {
        const char *fault = read_weight(&r->layout, cell, &number);
        if (fault)
            return wki_chunk_fault(chunk, cell.at, "the weight \"%s\" %s",
                                   wki_excerpt_of(cell.at, cell.length).text, fault);
        whole = number.whole ? (int64_t)number.exact : 0;
    }
    if (!r->keeps_weights)
        return true;
    if (number.real < 0 && r->file->lengths)
        return wki_chunk_fault(chunk, cell.at,
                               "the weight %s is negative, and shortest paths need weights from 0: "
                               "correct it, or say --unweighted to count edges",
                               wki_excerpt_of(cell.at, cell.length).text);
    if (r->as_reals)
        ((double *)r->weights)[edge] = number.real;
    else if (number.whole)
        ((int64_t *)r->weights)[edge] = whole;
    else
        chunk->needs_reals = true;
    return !chunk->needs_reals;
}
