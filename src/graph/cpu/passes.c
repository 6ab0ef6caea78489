/* Plain passes over edges, rows and results. */
#include "graph/cpu/methods.h"

void wki_cpu_fill_unreached(const wk_context *ctx, void *array, size_t bytes)
{
    size_t parts = array ? (size_t)wki_graph_threads(ctx, bytes / 64) : 0;
#pragma omp parallel for num_threads(wki_max(parts, 1))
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

void wki_cpu_survey_edges(const wk_context *ctx, const wki_edges *edges, wki_edge_survey *survey)
{
#pragma omp parallel num_threads(wki_graph_threads(ctx, edges->count))
    {
        wki_edge_survey mine = {WKI_NOWHERE, 0};
#pragma omp for nowait
        for (size_t at = 0; at < edges->count; at++)
            wki_survey_edge(edges, at, &mine);
        wki_lower_64(&survey->first_fault, mine.first_fault, true);
        __atomic_fetch_or(&survey->weight_bits, mine.weight_bits, __ATOMIC_RELAXED);
    }
}

static void join(wki_survey *all, wki_survey mine)
{
#pragma omp critical(wki_graph_survey)
    {
        all->first_bad_row = wki_min(all->first_bad_row, mine.first_bad_row);
        all->first_bad_entry = wki_min(all->first_bad_entry, mine.first_bad_entry);
        all->first_negative = wki_min(all->first_negative, mine.first_negative);
        all->max_degree = wki_max(all->max_degree, mine.max_degree);
        all->self_loops += mine.self_loops;
        all->asymmetry += mine.asymmetry;
    }
}

static inline void survey_entries(const wki_rows *rows, uint32_t vertex, wki_scrutiny scrutiny,
                                  wki_survey *survey)
{
    size_t begin = rows->offsets[vertex];
    size_t end = rows->offsets[vertex + 1];
    if (scrutiny != WKI_TRUSTED || !wki_type_is_unsigned(rows->weight_type)) {
        for (size_t at = begin; at < end; at++)
            wki_survey_entry(rows, vertex, at, scrutiny == WKI_MIRRORED, survey);
        return;
    }
    /* Only a self loop is left to find. */
    for (size_t count = end - begin; count > 1; count -= count / 2)
        begin += rows->targets[begin + count / 2] <= vertex ? count / 2 : 0;
    survey->self_loops += begin < end && rows->targets[begin] == vertex;
}

void wki_cpu_survey_rows(const wk_context *ctx, const wki_rows *rows, wki_scrutiny scrutiny,
                         wki_survey *survey)
{
#pragma omp parallel num_threads(wki_graph_threads(ctx, rows->vertex_count))
    {
        wki_survey mine = wki_empty_survey();
#pragma omp for nowait
        for (uint32_t vertex = 0; vertex < rows->vertex_count; vertex++)
            wki_survey_row(rows, vertex, &mine);
        join(survey, mine);
    }
    if (survey->first_bad_row != WKI_NOWHERE)
        return;
#pragma omp parallel num_threads(wki_graph_threads(ctx, rows->entry_count))
    {
        wki_survey mine = wki_empty_survey();
#pragma omp for schedule(dynamic, 1024) nowait
        for (uint32_t vertex = 0; vertex < rows->vertex_count; vertex++)
            survey_entries(rows, vertex, scrutiny, &mine);
        join(survey, mine);
    }
}

void wki_cpu_list_tails(const wk_context *ctx, const wki_rows *rows, uint32_t *tails)
{
#pragma omp parallel for num_threads(wki_graph_threads(ctx, rows->entry_count))                    \
    schedule(dynamic, 1024)
    for (uint32_t vertex = 0; vertex < rows->vertex_count; vertex++)
        for (size_t at = rows->offsets[vertex]; at < rows->offsets[vertex + 1]; at++)
            tails[at] = vertex;
}
