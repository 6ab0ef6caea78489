/* Sorts particles into the cells of a grid, as a neighbour search does at every step. */
#include <inttypes.h>
#include <stdio.h>
#include <warpkit.h>

enum { SIDE = 2, CELLS = SIDE * SIDE, CELL_BITS = 2, COUNT = 6 };

typedef struct {
    float x, y; /* from 0 to 1 */
} particle;

int main(void)
{
    const particle particles[COUNT] = {{0.9F, 0.8F}, {0.1F, 0.2F}, {0.7F, 0.1F},
                                       {0.6F, 0.6F}, {0.3F, 0.4F}, {0.8F, 0.9F}};
    uint32_t cells[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        cells[i] = (uint32_t)(particles[i].y * SIDE) * SIDE + (uint32_t)(particles[i].x * SIDE);

    /* The same call takes device memory. key_bits spares the passes over bits that are always 0. */
    particle sorted[COUNT];
    uint32_t ids[COUNT];
    wk_sort_args args = {.type = WK_U32,
                         .count = COUNT,
                         .keys = cells,
                         .sorted_keys = cells,
                         .key_bits = CELL_BITS,
                         .values = particles,
                         .sorted_values = sorted,
                         .value_size = sizeof(particle),
                         .order = ids,
                         .order_type = WK_U32};
    uint32_t starts[CELLS + 1];
    wk_context *ctx = NULL;
    wk_status st = wk_open(&ctx, "auto");
    if (st == WK_OK)
        st = wk_sort_with(ctx, &args, sizeof args);
    if (st == WK_OK)
        st = wk_key_bounds(ctx, WK_U32, cells, COUNT, NULL, CELLS, WK_U32, starts);
    if (st != WK_OK)
        fprintf(stderr, "%s\n", wk_error(ctx));
    for (uint32_t cell = 0; st == WK_OK && cell < CELLS; cell++) {
        printf("cell %" PRIu32 ":", cell);
        for (uint32_t i = starts[cell]; i < starts[cell + 1]; i++)
            printf(" %" PRIu32 " at %g %g.", ids[i], sorted[i].x, sorted[i].y);
        putchar('\n');
    }
    wk_close(ctx);
    return st != WK_OK;
}
