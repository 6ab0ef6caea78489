/* The links along one direction lie on parallel lines. In coordinates that are whole on those
 * lines, finding all that a triangle cuts is scan conversion, so the work is linear in the
 * triangles. */
#include "flow/trace.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    wk_context *ctx;
    int dims, q;
    const int64_t *first, *count;
    wki_flow_list *cuts;
    wk_status status;
} search;

/* The line at (u, v) has those coordinates along the other two axes where q's first axis is 0. */
static void note_cut(void *user, int64_t u, int64_t v, double height)
{
    search *s = user;
    int a = first_axis(s->q), b = (a + 1) % 3, c = (a + 2) % 3;
    /* A cut just before the box's first cell shows that cell to be on the surface. */
    if (!(height > -1e-4 && height < (double)s->count[a]) || s->status != WK_OK)
        return;
    int64_t at[3];
    at[a] = (int64_t)height;
    at[b] = u + lattice_c(s->q, b) * at[a];
    at[c] = v + lattice_c(s->q, c) * at[a];
    if (at[b] < 0 || at[b] >= s->count[b] || at[c] < 0 || at[c] >= s->count[c])
        return;
    s->status = wki_flow_reserve(s->ctx, s->cuts, 1, sizeof(wki_flow_crossing));
    size_t cell = (size_t)(at[0] + s->count[0] * (at[1] + s->count[1] * at[2]));
    if (s->status == WK_OK)
        ((wki_flow_crossing *)s->cuts->items)[s->cuts->count++] = (wki_flow_crossing){
            cell * MAX_DIRECTIONS + (size_t)s->q, (float)(height - (double)at[a])};
}

static void cut_links(void *user, const double corners[9])
{
    search *s = user;
    for (s->q = 1; s->q < direction_count(s->dims); s->q += 2) {
        int a = first_axis(s->q);
        double sheared[9];
        int64_t low[2], high[2];
        for (int i = 0; i < 2; i++) {
            int b = (a + 1 + i) % 3, slope = lattice_c(s->q, b);
            for (int c = 0; c < 9; c += 3) {
                sheared[c + 2] = corners[c + a] - 0.5 - (double)s->first[a];
                sheared[c + i] =
                    corners[c + b] - 0.5 - (double)s->first[b] - slope * sheared[c + 2];
            }
            low[i] = slope > 0 ? -s->count[a] : 0;
            high[i] = s->count[b] - 1 + (slope < 0 ? s->count[a] : 0);
        }
        wki_rasterise(sheared, low, high, note_cut, s);
    }
}

wk_status wki_find_cuts(wk_context *ctx, const wk_shape *shape, int dims, const int64_t first[3],
                        const int64_t count[3], wki_flow_list *cuts)
{
    search s = {ctx, dims, 0, first, count, cuts, WK_OK};
    wki_visit_surface(shape, (double)first[2] - 1, (double)(first[2] + count[2]) + 1, cut_links,
                      &s);
    wki_sort_crossings(cuts);
    return s.status;
}

static int by_link_then_distance(const void *a, const void *b)
{
    const wki_flow_crossing *x = a;
    const wki_flow_crossing *y = b;
    if (x->link != y->link)
        return x->link < y->link ? -1 : 1;
    return (x->distance > y->distance) - (x->distance < y->distance);
}

void wki_sort_crossings(wki_flow_list *crossings)
{
    if (crossings->count)
        qsort(crossings->items, crossings->count, sizeof(wki_flow_crossing), by_link_then_distance);
}

size_t wki_crossings_on(const wki_flow_list *crossings, size_t link,
                        const wki_flow_crossing **first)
{
    const wki_flow_crossing *all = crossings->items;
    size_t low = 0, count = 0;
    for (size_t high = crossings->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (all[middle].link < link)
            low = middle + 1;
        else
            high = middle;
    }
    while (low + count < crossings->count && all[low + count].link == link)
        count++;
    *first = count ? all + low : NULL;
    return count;
}
