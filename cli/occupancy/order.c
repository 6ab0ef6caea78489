/* For reports of many kernels: the worst first, and short names that still tell them apart. */
#include "report.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static bool same_kernel(const report_row *a, const report_row *b)
{
    return a->file == b->file && (!a->kernel || strcmp(a->kernel->name, b->kernel->name) == 0);
}

static int by_position(const void *a, const void *b)
{
    return COMPARE(((const report_row *)a)->position, ((const report_row *)b)->position);
}

static int by_kernel(const void *left, const void *right)
{
    const report_row *a = left;
    const report_row *b = right;
    int order = a->kernel ? strcmp(a->kernel->name, b->kernel->name) : 0;
    order = order ? order : COMPARE(a->file, b->file);
    return order ? order : by_position(a, b);
}

static int by_rank(const void *left, const void *right)
{
    const report_rank *a = &((const report_row *)left)->rank;
    const report_rank *b = &((const report_row *)right)->rank;
    int order = COMPARE(a->occupancy, b->occupancy);
    order = order ? order : COMPARE(b->spills, a->spills);
    order = order ? order : COMPARE(a->least_occupancy, b->least_occupancy);
    order = order ? order : COMPARE(a->position, b->position);
    return order ? order : by_position(left, right);
}

void report_sort(report *r, bool worst_first)
{
    if (worst_first && r->compares) {
        /* A kernel's rows stay together, at the rank of the worst. */
        qsort(r->rows, r->row_count, sizeof *r->rows, by_kernel);
        for (size_t first = 0, end; first < r->row_count; first = end) {
            end = report_kernel_end(r, first);
            const report_row *worst = &r->rows[first];
            for (size_t i = first; i < end; i++)
                worst = by_rank(&r->rows[i], worst) < 0 ? &r->rows[i] : worst;
            for (size_t i = first; i < end; i++)
                r->rows[i].rank = worst->rank;
        }
    }
    qsort(r->rows, r->row_count, sizeof *r->rows, worst_first ? by_rank : by_position);
}

size_t report_kernel_end(const report *r, size_t first)
{
    size_t end = first + 1;
    while (end < r->row_count && same_kernel(&r->rows[first], &r->rows[end]))
        end++;
    return end;
}

/* ---- Names ----
 * Names that fold to the same text are sorted, which puts them in the order of a trie of their
 * tokens. Each keeps the tokens at which its path through that trie branches. */

typedef struct {
    report_row *row;
    char *full;
    char *folded;
} name;

static bool in_token(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' ||
           c == '-' || c & 0x80;
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* Punctuation comes before letters and digits, so that equal tokens are neighbours. */
static int by_tokens(const void *left, const void *right)
{
    const name *a = left;
    const name *b = right;
    int order = strcmp(a->folded, b->folded);
    size_t at = common_length(a->full, b->full);
    order = order ? order : COMPARE(in_token(a->full[at]), in_token(b->full[at]));
    return order ? order : COMPARE(a->full[at], b->full[at]);
}

static size_t token_length(const char *text)
{
    size_t length = 0;
    while (in_token(text[length]))
        length++;
    return length ? length : *text != '\0';
}

/* label holds used characters: the folded name, and the tokens of the branches so far. */
static bool tell_apart(name *first, name *end, char *label, size_t used, bool has_branched)
{
    size_t at = common_length(first->full, end[-1].full);
    bool done = true;
    if (first->full[at] == end[-1].full[at] || used + 8 >= NAME_BYTES) {
        snprintf(label + used, NAME_BYTES - used, "%s", has_branched ? "]" : "");
        for (; first < end; first++)
            done &= (first->row->label = strdup(label)) != NULL;
        return done;
    }
    if (in_token(first->full[at]) || in_token(end[-1].full[at]))
        while (at > 0 && in_token(first->full[at - 1]))
            at--;
    for (name *next; done && first < end; first = next) {
        size_t length = token_length(first->full + at);
        for (next = first + 1; next < end && token_length(next->full + at) == length &&
                               memcmp(next->full + at, first->full + at, length) == 0;)
            next++;
        snprintf(label + used, NAME_BYTES - used - 2, "%s%.*s", has_branched ? " " : " [",
                 (int)length, first->full + at);
        done = tell_apart(first, next, label, strlen(label), true);
    }
    return done;
}

bool report_label(report *r)
{
    name *names = calloc(r->row_count, sizeof *names);
    bool done = names != NULL;
    char text[NAME_BYTES];
    for (size_t i = 0; done && i < r->row_count; i++) {
        const wk_kernel *kernel = r->rows[i].kernel;
        wk_kernel_readable_name(kernel ? kernel->name : "", text, sizeof text);
        names[i] = (name){&r->rows[i], strdup(text), NULL};
        if (names[i].full)
            shorten_name(names[i].full, LABEL_COLUMNS, text);
        names[i].folded = strdup(text);
        done = names[i].full && names[i].folded;
    }
    if (done)
        qsort(names, r->row_count, sizeof *names, by_tokens);
    for (size_t first = 0, end; done && first < r->row_count; first = end) {
        for (end = first + 1;
             end < r->row_count && !strcmp(names[end].folded, names[first].folded);)
            end++;
        snprintf(text, sizeof text, "%s", names[first].folded);
        done = tell_apart(names + first, names + end, text, strlen(text), false);
    }
    for (size_t i = 0; names && i < r->row_count; i++) {
        free(names[i].full);
        free(names[i].folded);
    }
    free(names);
    return done;
}
