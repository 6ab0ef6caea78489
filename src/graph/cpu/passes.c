/* Plain passes over edges, rows and results. */
#include "graph/cpu/methods.h"

void wki_cpu_fill_unreached(const wk_context *ctx, void *array, size_t bytes)
{
    size_t parts = array ? (size_t)wki_graph_threads(ctx, bytes / 64) : 0;
    if (parts == 1)
        memset(array, 0xFF, bytes);
    if (parts <= 1)
        return;
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++) {
        size_t begin = bytes * part / parts;
        memset((char *)array + begin, 0xFF, bytes * (part + 1) / parts - begin);
    }
}

void wki_cpu_draw_edges(const wk_context *ctx, const wki_recipe *recipe, uint32_t *from,
                        uint32_t *to, void *weights)
{
    const wki_recipe own = *recipe;
#pragma omp parallel for num_threads(wki_graph_threads(ctx, own.edge_count)) firstprivate(own)
    for (size_t at = 0; at < own.edge_count; at++)
        wki_draw_edge(&own, at, from, to, weights);
}

void wki_cpu_validate_edges(const wk_context *ctx, const wki_edges *edges,
                            wki_edge_summary *summary)
{
#pragma omp parallel num_threads(wki_graph_threads(ctx, edges->count))
    {
        wki_edge_summary mine = {WKI_NOWHERE, 0};
#pragma omp for nowait
        for (size_t at = 0; at < edges->count; at++)
            wki_validate_edge(edges, at, &mine);
        wki_lower_64(&summary->first_fault, mine.first_fault, true);
        __atomic_fetch_or(&summary->weight_bits, mine.weight_bits, __ATOMIC_RELAXED);
    }
}

static void join(wki_row_summary *all, wki_row_summary part)
{
    all->first_bad_row = wki_min(all->first_bad_row, part.first_bad_row);
    all->first_bad_entry = wki_min(all->first_bad_entry, part.first_bad_entry);
    all->first_negative = wki_min(all->first_negative, part.first_negative);
    all->max_degree = wki_max(all->max_degree, part.max_degree);
    all->self_loops += part.self_loops;
    all->asymmetry += part.asymmetry;
}

/* Whether none is negative or infinite, by the top 32 bits of each or all that it has. */
static bool has_plain_weights(const wki_rows *rows, size_t begin, size_t end)
{
    wk_type type = rows->weight_type;
    size_t width = wki_type_bytes(type);
    uint32_t signs = 0;
    uint32_t to_infinity = type == WK_F64 ? 1U << 20 : type == WK_F32 ? 1U << 23 : 0;
    if (wki_type_is_unsigned(type))
        return true;
    if (width == 8) {
        for (size_t at = begin; at < end; at++) {
            uint64_t bits = 0;
            memcpy(&bits, (const char *)rows->weights + 8 * at, sizeof bits);
            signs |= (uint32_t)(bits >> 32) | ((uint32_t)(bits >> 32) + to_infinity);
        }
    } else if (width == 4) {
        for (size_t at = begin; at < end; at++) {
            uint32_t bits = 0;
            memcpy(&bits, (const char *)rows->weights + 4 * at, sizeof bits);
            signs |= bits | (bits + to_infinity);
        }
    } else {
        for (size_t at = begin; at < end; at++)
            signs |= (uint32_t)wki_weight(rows->weights, type, at);
    }
    return signs >> 31 == 0;
}

/* Whether the targets are in range, and descend only where a row begins. */
static bool has_sound_targets(const wki_rows *rows, uint32_t first, uint32_t last)
{
    const uint32_t *targets = rows->targets;
    size_t begin = rows->offsets[first];
    size_t end = rows->offsets[last];
    uint32_t count = rows->vertex_count;
    uint32_t outside = begin < end && targets[begin] >= count;
    uint32_t descents = 0;
    for (size_t at = begin + 1; at < end; at++) {
        outside |= targets[at] >= count;
        descents += targets[at] <= targets[at - 1];
    }
    for (uint32_t vertex = first + 1; vertex < last; vertex++) {
        size_t at = rows->offsets[vertex];
        if (at > begin && at < rows->offsets[vertex + 1])
            descents -= targets[at] <= targets[at - 1];
    }
    return !outside && !descents && end - begin <= UINT32_MAX;
}

static bool has_self_loop(const wki_rows *rows, uint32_t vertex)
{
    size_t at = rows->offsets[vertex];
    size_t end = rows->offsets[vertex + 1];
    for (size_t count = end - at; count > 1; count -= count / 2)
        at += rows->targets[at + count / 2] <= vertex ? count / 2 : 0;
    return at < end && rows->targets[at] == vertex;
}

/* Of the rows from first to last. Vector loops pass those that have nothing to point at. */
static wki_row_summary validate_entries(const wki_rows *rows, uint32_t first, uint32_t last,
                                        wki_validation validation)
{
    wki_row_summary summary = wki_empty_row_summary();
    bool plain = validation != WKI_MIRRORED &&
                 has_plain_weights(rows, rows->offsets[first], rows->offsets[last]) &&
                 (validation == WKI_TRUSTED || has_sound_targets(rows, first, last));
    for (uint32_t vertex = first; vertex < last && plain; vertex++)
        summary.self_loops += has_self_loop(rows, vertex);
    for (uint32_t vertex = first; vertex < last && !plain; vertex++)
        for (size_t at = rows->offsets[vertex]; at < rows->offsets[vertex + 1]; at++)
            wki_validate_entry(rows, vertex, at, validation == WKI_MIRRORED, &summary);
    return summary;
}

static wki_row_summary validate_offsets(const wki_rows *rows, uint32_t first, uint32_t last,
                                        wki_validation validation)
{
    (void)validation;
    wki_row_summary summary = wki_empty_row_summary();
    for (uint32_t vertex = first; vertex < last; vertex++)
        wki_validate_row(rows, vertex, &summary);
    return summary;
}

static void validate_in_parts(int threads, const wki_rows *rows, wki_validation validation,
                              wki_row_summary (*of_part)(const wki_rows *, uint32_t, uint32_t,
                                                         wki_validation),
                              wki_row_summary *summary)
{
    enum { PART_ROWS = 1024 };
    uint32_t count = rows->vertex_count;
    if (count <= PART_ROWS) {
        join(summary, of_part(rows, 0, count, validation));
        return;
    }
#pragma omp parallel num_threads(threads)
    {
        wki_row_summary mine = wki_empty_row_summary();
#pragma omp for schedule(dynamic) nowait
        for (uint32_t first = 0; first < count; first += PART_ROWS)
            join(&mine,
                 of_part(rows, first, (uint32_t)wki_min(first + PART_ROWS, count), validation));
#pragma omp critical(wki_graph_summary)
        join(summary, mine);
    }
}

void wki_cpu_validate_rows(const wk_context *ctx, const wki_rows *rows, wki_validation validation,
                           wki_row_summary *summary)
{
    validate_in_parts(wki_graph_threads(ctx, rows->vertex_count), rows, validation,
                      validate_offsets, summary);
    if (summary->first_bad_row == WKI_NOWHERE)
        validate_in_parts(wki_graph_threads(ctx, rows->entry_count), rows, validation,
                          validate_entries, summary);
}

void wki_cpu_list_tails(const wk_context *ctx, const wki_rows *rows, uint32_t *tails)
{
#pragma omp parallel for num_threads(wki_graph_threads(ctx, rows->entry_count))                    \
    schedule(dynamic, 1024)
    for (uint32_t vertex = 0; vertex < rows->vertex_count; vertex++)
        for (size_t at = rows->offsets[vertex]; at < rows->offsets[vertex + 1]; at++)
            tails[at] = vertex;
}
