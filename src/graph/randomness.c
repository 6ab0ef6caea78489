#include "graph/query.h"

#include <string.h>

enum { SAMPLES = 8, MOST_FOLLOWED = 16, SLOTS = 2 * MOST_FOLLOWED * MOST_FOLLOWED };

/* False if it was there already. */
static bool add_to_set(uint32_t slots[SLOTS], uint32_t vertex)
{
    size_t at = wki_random(vertex) % SLOTS;
    while (slots[at] != WK_NO_VERTEX && slots[at] != vertex)
        at = (at + 1) % SLOTS;
    bool is_new = slots[at] != vertex;
    slots[at] = vertex;
    return is_new;
}

static uint64_t end_of_sample(const wki_rows *rows, uint32_t vertex)
{
    return wki_min(rows->offsets[vertex + 1], rows->offsets[vertex] + MOST_FOLLOWED);
}

/* In a mesh or a social network, many walks of two steps end at the same vertex. */
bool wki_graph_looks_random(const wk_graph *graph)
{
    const wki_rows *rows = &graph->rows[WKI_CPU];
    size_t degree = graph->entry_count / wki_max(graph->info.vertices, 1);
    if (!rows->offsets || graph->info.directed || degree < 8 || degree > 32 ||
        graph->info.max_degree > 4 * degree)
        return false;
    size_t walks = 0;
    size_t repeats = 0;
    for (uint64_t sample = 0; sample < SAMPLES; sample++) {
        uint32_t ends[SLOTS];
        memset(ends, 0xFF, sizeof ends);
        uint32_t start = (uint32_t)(wki_random(sample) % graph->info.vertices);
        for (uint64_t first = rows->offsets[start]; first < end_of_sample(rows, start); first++) {
            uint32_t middle = rows->targets[first];
            for (uint64_t e = rows->offsets[middle]; e < end_of_sample(rows, middle); e++) {
                walks++;
                repeats += rows->targets[e] != start && !add_to_set(ends, rows->targets[e]);
            }
        }
    }
    return 100 * repeats < walks;
}
