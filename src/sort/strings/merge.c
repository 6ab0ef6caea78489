/* Merging sorted runs of rows in pairs. Each thread finds its share of a pair by a binary search
 * along the merge path (Odeh et al., "Merge Path: parallel merging made simple", 2012). */
#include "sort/strings/sort.h"

enum { SLICE_ROWS = 1 << 16 };

typedef struct {
    const wki_row_keys *keys;
    const uint32_t *from; /* NULL while each place still holds its own row */
    size_t begin, middle, end;
} pair;

static inline size_t row_at(const pair *p, size_t place)
{
    return p->from ? p->from[place] : place;
}

static inline bool overtakes(const pair *p, size_t right, size_t left)
{
    return wki_compare_rows(p->keys, row_at(p, right), p->keys, row_at(p, left), p->keys->count) <
           0;
}

/* Writes the places [first, last) of the pair's result. */
static void merge_slice(pair p, size_t first, size_t last, uint32_t *to)
{
    size_t left = wki_max(p.begin, first - wki_min(first, p.end - p.middle));
    for (size_t high = wki_min(first, p.middle); left < high;) {
        size_t probe = left + (high - left) / 2;
        if (overtakes(&p, p.middle + (first - probe) - 1, probe))
            high = probe;
        else
            left = probe + 1;
    }
    for (size_t right = p.middle + (first - left); first < last; first++) {
        bool takes_right = left == p.middle || (right < p.end && overtakes(&p, right, left));
        to[first] = (uint32_t)row_at(&p, takes_right ? right : left);
        right += takes_right;
        left += !takes_right;
    }
}

void wki_merge_strings(const wki_string_sort *sort, size_t *starts, size_t runs, uint32_t *spare)
{
    int passes = 1;
    while ((size_t)1 << passes < runs)
        passes++;
    for (const uint32_t *from = NULL; passes-- > 0; runs = (runs + 1) / 2) {
        uint32_t *to = passes % 2 ? spare : sort->ids;
        for (size_t run = 0; run < runs; run += 2) {
            pair p = {sort->keys, from, starts[run], starts[run + 1],
                      starts[wki_min(run + 2, runs)]};
#pragma omp parallel for schedule(dynamic) num_threads(wki_string_threads(sort->ctx, sort->count))
            for (size_t first = p.begin; first < p.end; first += SLICE_ROWS)
                merge_slice(p, first, wki_min(first + SLICE_ROWS, p.end), to);
            starts[run / 2] = p.begin;
        }
        starts[(runs + 1) / 2] = sort->count;
        from = to;
    }
    if (!sort->repeats)
        return;
#pragma omp parallel for num_threads(wki_string_threads(sort->ctx, sort->count))
    for (size_t i = 1; i < sort->count; i++)
        sort->repeats[i] = !wki_compare_rows(sort->keys, sort->ids[i - 1], sort->keys, sort->ids[i],
                                             sort->keys->count);
}
