/* Short rows are ranked many at once, and each array then goes to its places.
 * No key is rebuilt from its radix key, so any type, order and key_bits will do. */
#include "primitives/cpu/parts.h"
#include "sort/cpu/plan.h"
#include "sort/shapes.h"

#include <string.h>

enum { MOST_ITEMS = WKI_RANKED_ROWS * WKI_LONGEST_RANKED_ROW };

WKI_INLINE void place_as(size_t bytes, char *to, const char *from, size_t length,
                         const uint32_t *places)
{
    for (size_t i = 0; i < length; i++, places += WKI_RANKED_ROWS) {
        const char *item = from + i * bytes;
#pragma GCC unroll 16
        for (size_t row = 0; row < WKI_RANKED_ROWS; row++, item += length * bytes)
            memcpy(to + places[row] * bytes, item, bytes);
    }
}

static void place(char *to, const char *from, size_t bytes, size_t length, const uint32_t *places)
{
    _Alignas(64) char copy[MOST_ITEMS * WKI_WIDEST_RANKED_VALUE];
    if (to == from)
        from = memcpy(copy, from, WKI_RANKED_ROWS * length * bytes);
    WKI_WITH_ITEM_SIZE(bytes, place_as, to, from, length, places);
}

/* The comparisons grow with the square of the length, and a network for keys alone is quick. */
static size_t longest_ranked(const wki_cpu_plan *plan, size_t lanes)
{
    if (plan->short_keys && !plan->position_bytes)
        return lanes == 1 ? 5 : plan->items.key_bytes == 4 ? 12 : 20;
    return lanes == 1 ? 20 : lanes == 16 && plan->short_keys ? 28 : WKI_LONGEST_RANKED_ROW;
}

size_t wki_sort_side_by_side(const wki_cpu_plan *plan, size_t first_row, size_t rows)
{
    const wki_sort_shape *shape = plan->shape;
    const wki_sort_arrays *a = plan->arrays;
    wki_items items = plan->items;
    items.keys = a->keys;
    const wki_sort_kernels *kernels = wki_sort_kernels_for(plan->team.simd, items.key_bytes);
    size_t length = shape->row_length;
    if (rows < WKI_RANKED_ROWS || length > longest_ranked(plan, kernels->lanes) ||
        shape->value_size > WKI_WIDEST_RANKED_VALUE || shape->order_from_zero)
        return 0;
    _Alignas(64) uint64_t positions[MOST_ITEMS];
    for (size_t row = 0; row < WKI_RANKED_ROWS && shape->order_bytes; row++)
        for (size_t i = 0; i < length; i++)
            wki_store_key(positions, shape->order_bytes, row * length + i, i);
    rows -= rows % WKI_RANKED_ROWS;
    for (size_t row = first_row; row < first_row + rows; row += WKI_RANKED_ROWS) {
        _Alignas(64) uint32_t places[MOST_ITEMS];
        size_t first = row * length;
        kernels->rank_rows(&items, first, length, places);
        if (shape->writes_keys)
            place((char *)a->sorted_keys + first * items.key_bytes,
                  items.keys + first * items.key_bytes, items.key_bytes, length, places);
        if (shape->value_size)
            place((char *)a->sorted_values + first * shape->value_size,
                  (const char *)a->values + first * shape->value_size, shape->value_size, length,
                  places);
        if (shape->order_bytes)
            place((char *)a->order + first * shape->order_bytes, (const char *)positions,
                  shape->order_bytes, length, places);
    }
    return rows;
}
