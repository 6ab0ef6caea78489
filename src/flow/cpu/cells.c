/* Filling and moving populations that lie in host memory. */
#include "flow/solver.h"

#include <string.h>

/* Below this a thread's share of a step is shorter than the barriers around it. */
enum { LEAST_CELLS_A_THREAD = 2048 };

int wki_flow_host_threads(const wk_flow *flow, size_t cells)
{
    return (int)wki_max(wki_min((size_t)wki_threads(flow->ctx), cells / LEAST_CELLS_A_THREAD), 1);
}

void wki_flow_host_fill(const wk_flow *flow, const void *populations)
{
    const wki_flow_grid *grid = &flow->grid;
    size_t bytes = flow->info.population_bytes;

    /* Each page is first touched by about the thread that will use it. */
    size_t chunks = grid->direction_stride / ROW_ALIGNMENT;
    for (size_t q = 0; q < (size_t)flow->info.directions; q++) {
        char chunk[ROW_ALIGNMENT * sizeof(double)];
        for (size_t i = 0; i < ROW_ALIGNMENT; i++)
            memcpy(chunk + i * bytes, (const char *)populations + q * bytes, bytes);
        char *first = (char *)grid->populations + q * grid->direction_stride * bytes;
#pragma omp parallel for num_threads(wki_flow_host_threads(flow, wki_flow_cell_count(flow) / 64))
        for (size_t i = 0; i < chunks; i++)
            memcpy(first + i * ROW_ALIGNMENT * bytes, chunk, ROW_ALIGNMENT * bytes);
    }
}

/* A row is copied in up to three runs, since it may wrap in either grid. */
void wki_flow_host_copy_direction(const wki_flow_copy *copy, int q, size_t population_bytes)
{
    const int *to_first = copy->to_first, *from_first = copy->from_first;
    for (int x = 0, run = 0; x < copy->count[0]; x += run) {
        int to_x = stored_at(&copy->to, q, 0, to_first[0] + x);
        int from_x = stored_at(&copy->from, q, 0, from_first[0] + x);
        run = (int)wki_min(
            (size_t)(copy->count[0] - x),
            wki_min((size_t)(copy->to.size[0] - to_x), (size_t)(copy->from.size[0] - from_x)));
        char *to = (char *)copy->to.populations + (size_t)to_x * population_bytes;
        const char *from = (char *)copy->from.populations + (size_t)from_x * population_bytes;
        for (int z = 0; z < copy->count[2]; z++)
            for (int y = 0; y < copy->count[1]; y++)
                memcpy(to + row_index(&copy->to, q, to_first[1] + y, to_first[2] + z) *
                                population_bytes,
                       from + row_index(&copy->from, q, from_first[1] + y, from_first[2] + z) *
                                  population_bytes,
                       (size_t)run * population_bytes);
    }
}

wk_status wki_flow_host_copy(wk_flow *flow, const wki_flow_copy *copy)
{
#pragma omp parallel for num_threads(wki_flow_host_threads(flow, cells_copied(copy)))
    for (int q = 0; q < flow->info.directions; q++)
        wki_flow_host_copy_direction(copy, q, flow->info.population_bytes);
    return WK_OK;
}

FLOW_INLINE void exchange_cell(int dims, size_t bytes, const wki_flow_grid *grid, const int at[3],
                               char *own, bool to_grid)
{
    FLOW_UNROLL
    for (int q = 0; q < direction_count(dims); q++, own += bytes) {
        char *stored = (char *)grid->populations + population_index(grid, q, at) * bytes;
        char *to = to_grid ? stored : own;
        const char *from = to_grid ? own : stored;
        if (bytes == sizeof(float))
            memcpy(to, from, sizeof(float));
        else
            memcpy(to, from, bytes == sizeof(double) ? sizeof(double) : 2);
    }
}

wk_status wki_flow_host_exchange(wk_flow *flow, const wki_flow_cells *cells, void *array,
                                 wk_memory kind, bool to_grid)
{
    (void)kind;
    const wki_flow_grid grid = flow->grid;
    size_t bytes = flow->info.population_bytes;
#pragma omp parallel for num_threads(wki_flow_host_threads(flow, cells->length))
    for (size_t i = 0; i < cells->length; i++) {
        int at[3];
        chosen_cell(&grid, cells, i, at);
        char *own = (char *)array + i * (size_t)flow->info.directions * bytes;
        if (flow->info.dimensions == 2)
            exchange_cell(2, bytes, &grid, at, own, to_grid);
        else
            exchange_cell(3, bytes, &grid, at, own, to_grid);
    }
    return WK_OK;
}
