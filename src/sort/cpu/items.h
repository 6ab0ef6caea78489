/* What one CPU sort reads and writes. An item is a key, and in a stable sort also a payload that
 * travels with it: its value, or its position. */
#ifndef WKI_SORT_CPU_ITEMS_H
#define WKI_SORT_CPU_ITEMS_H

#include "sort/cpu/range.h"

typedef struct {
    const char *keys;
    char *sorted_keys; /* may be keys; NULL only if the payloads are positions */
    size_t key_bytes;
    wki_order order;
    uint64_t key_mask; /* the bits that are compared */

    size_t payload_bytes; /* 4 or 8, at any alignment; 0 for keys alone */
    const char *payloads; /* NULL for the positions from first_position on */
    char *sorted_payloads;
    uint64_t first_position;
    bool keys_by_position; /* item i has the key at keys[payloads[i] - first_position] */
} wki_items;

/* Field by field: a short sort would feel the stall of reading as vectors
 * what has just been written as words. */
WKI_INLINE void wki_set_keys(wki_items *items, const void *keys, void *sorted_keys,
                             size_t key_bytes, wki_order order)
{
    items->keys = keys;
    items->sorted_keys = sorted_keys;
    items->key_bytes = key_bytes;
    items->order.flip = order.flip;
    items->order.flip_if_negative = order.flip_if_negative;
    items->order.wrap = order.wrap;
    items->order.mirror = order.mirror;
    items->order.infinity = order.infinity;
    items->key_mask = UINT64_MAX;
    items->payload_bytes = 0;
    items->payloads = items->sorted_payloads = NULL;
    items->first_position = 0;
    items->keys_by_position = false;
}

static inline wki_items wki_keys_in_place(void *keys, size_t key_bytes, wki_order order)
{
    wki_items items;
    wki_set_keys(&items, keys, keys, key_bytes, order);
    return items;
}

static inline bool wki_items_are_in_place(const wki_items *items)
{
    return items->payloads == items->sorted_payloads &&
           (items->keys_by_position || items->keys == items->sorted_keys);
}

/* The items from place first on. They may not be keys_by_position. */
static inline wki_items wki_items_from(const wki_items *items, size_t first)
{
    wki_items rest = *items;
    rest.keys += first * items->key_bytes;
    rest.first_position += first;
    if (items->sorted_keys)
        rest.sorted_keys += first * items->key_bytes;
    if (items->payloads)
        rest.payloads += first * items->payload_bytes;
    if (items->payload_bytes)
        rest.sorted_payloads += first * items->payload_bytes;
    return rest;
}

/* The items that have been written from place first on, to be sorted again where they are. */
static inline wki_items wki_items_written(const wki_items *items, size_t first)
{
    wki_items again = *items;
    again.keys_by_position = !items->sorted_keys;
    if (items->sorted_keys)
        again.keys = again.sorted_keys += first * items->key_bytes;
    if (items->payload_bytes)
        again.payloads = again.sorted_payloads += first * items->payload_bytes;
    return again;
}

WKI_INLINE uint64_t wki_payload_at(const char *payloads, size_t bytes, size_t i)
{
    uint32_t narrow = 0;
    uint64_t wide = 0;
    /* NOLINTNEXTLINE(clang-analyzer-unix.cstring.NullArg): positions are there to be read. */
    __builtin_memcpy(bytes == 4 ? (void *)&narrow : (void *)&wide, payloads + i * bytes,
                     bytes == 4 ? 4 : 8);
    return bytes == 4 ? narrow : wide;
}

static inline uint64_t wki_item_radix_key(const wki_items *items, size_t i)
{
    if (items->keys_by_position)
        i = wki_payload_at(items->payloads, items->payload_bytes, i) - items->first_position;
    return items->key_mask & wki_compared_key_at(items->keys, items->key_bytes, items->order, i,
                                                 items->payload_bytes);
}

#endif
