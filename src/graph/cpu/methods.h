/* What the CPU does for graphs. */
#ifndef WKI_GRAPH_CPU_METHODS_H
#define WKI_GRAPH_CPU_METHODS_H

#include "graph/job.h"
#include "graph/recipe.h"
#include "graph/validate.h"

void wki_cpu_draw_edges(const wk_context *ctx, const wki_recipe *recipe, uint32_t *from,
                        uint32_t *to, void *weights);

/* Both add to a summary that starts empty. */
void wki_cpu_validate_edges(const wk_context *ctx, const wki_edges *edges,
                            wki_edge_summary *summary);
void wki_cpu_validate_rows(const wk_context *ctx, const wki_rows *rows, wki_validation validation,
                           wki_row_summary *summary);

/* Writes the row of each entry. */
void wki_cpu_list_tails(const wk_context *ctx, const wki_rows *rows, uint32_t *tails);

/* Sorts sound edges into rows, with weights of the stored type. With owned, it frees each of the
 * edges' arrays that it has finished with, and clears its pointer. */
wk_status wki_cpu_build_rows(wk_context *ctx, wki_edges *edges, wk_type stored, bool owned,
                             wki_rows *rows);

/* The topological order goes to label. wki_cpu_count_hops gives distances without weights. */
wki_graph_method wki_cpu_dfs, wki_cpu_topological_order, wki_cpu_strong_components;
wki_graph_method wki_cpu_bfs, wki_cpu_count_hops, wki_cpu_shortest_paths, wki_cpu_components;
wki_graph_method wki_cpu_degrees, wki_cpu_component_sizes, wki_cpu_nearest_sources,
    wki_cpu_pagerank;

/* Sets every bit of an array, which may be NULL: the mark for "not reached". */
void wki_cpu_fill_unreached(const wk_context *ctx, void *array, size_t bytes);

/* Threads for so many steps of a few nanoseconds. Waking one costs some thousands of them. */
static inline int wki_graph_threads(const wk_context *ctx, size_t steps)
{
    return steps < 16384 ? 1 : wki_threads(ctx);
}

/* Lowers *place to value, if that is less, and gives what was there. Other threads may do the same
 * if it is shared.
 * NOLINTBEGIN(bugprone-macro-parentheses): a type takes none. */
#define WKI_DEFINE_LOWER(name, type)                                                               \
    static inline type name(type *place, type value, bool shared)                                  \
    {                                                                                              \
        type old = __atomic_load_n(place, __ATOMIC_RELAXED);                                       \
        if (!shared)                                                                               \
            *place = value < old ? value : old;                                                    \
        while (shared && value < old &&                                                            \
               !__atomic_compare_exchange_n(place, &old, value, true, __ATOMIC_RELAXED,            \
                                            __ATOMIC_RELAXED)) {                                   \
        }                                                                                          \
        return old;                                                                                \
    }
WKI_DEFINE_LOWER(wki_lower_32, uint32_t)
WKI_DEFINE_LOWER(wki_lower_64, uint64_t)
/* NOLINTEND(bugprone-macro-parentheses) */

/* One thread's additions to a list of vertices that several threads fill. */
typedef struct {
    uint32_t *list;
    size_t *length;
    size_t held;
    uint32_t vertices[512];
} wki_appender;

static inline void wki_start_appending(wki_appender *appender, uint32_t *list, size_t *length)
{
    appender->list = list;
    appender->length = length;
    appender->held = 0;
}

static inline void wki_flush(wki_appender *appender)
{
    size_t at = __atomic_fetch_add(appender->length, appender->held, __ATOMIC_RELAXED);
    memcpy(appender->list + at, appender->vertices, appender->held * sizeof(uint32_t));
    appender->held = 0;
}

static inline void wki_append(wki_appender *appender, uint32_t vertex)
{
    appender->vertices[appender->held++] = vertex;
    if (appender->held == WKI_COUNT_OF(appender->vertices))
        wki_flush(appender);
}

#endif
