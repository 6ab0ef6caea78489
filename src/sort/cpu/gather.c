#include "sort/gather.h"

#include "sort/cpu/team.h"

#include <string.h>

/* Far enough ahead to cover a miss in every cache, which fewer bytes than the second do not cause.
 */
enum { LOOK_AHEAD = 32, CACHED_BYTES = 256 * 1024 };

typedef struct {
    wki_cpu_permutation order;
    const char *from;
    char *to;
    size_t item_bytes;
    int stripes;
} gathering;

/* An item of between one and two parts is copied as two that overlap. */
WKI_INLINE void copy_item(char *to, const char *from, size_t bytes, size_t part_bytes)
{
    memcpy(to, from, part_bytes);
    if (bytes != part_bytes)
        memcpy(to + bytes - part_bytes, from + bytes - part_bytes, part_bytes);
}

WKI_INLINE void gather(gathering g, wki_stripe stripe, size_t position_bytes, size_t bytes,
                       size_t part_bytes)
{
    const char *positions = g.order.positions;
    size_t end = stripe.first + stripe.count;
    bool fetches = g.order.count * bytes > CACHED_BYTES;
    for (size_t i = stripe.first; i < end; i++) {
        if (fetches && i + LOOK_AHEAD < end) {
            const char *ahead =
                g.from + (wki_payload_at(positions, position_bytes, i + LOOK_AHEAD) -
                          g.order.first_position) *
                             bytes;
            __builtin_prefetch(ahead, 0, 2);
            if (bytes > 8)
                __builtin_prefetch(ahead + bytes - 1, 0, 2);
        }
        size_t index = wki_payload_at(positions, position_bytes, i) - g.order.first_position;
        copy_item(g.to + i * bytes, g.from + index * bytes, bytes, part_bytes);
    }
}

WKI_INLINE void gather_any_size(const gathering *g, wki_stripe stripe, size_t position_bytes)
{
    size_t bytes = g->item_bytes;
    if (bytes == 4)
        gather(*g, stripe, position_bytes, 4, 4);
    else if (bytes == 8)
        gather(*g, stripe, position_bytes, 8, 8);
    else if (bytes <= 2)
        gather(*g, stripe, position_bytes, bytes, 1);
    else if (bytes > 8 && bytes < 16)
        gather(*g, stripe, position_bytes, bytes, 8);
    else if (bytes >= 16 && bytes <= 32)
        gather(*g, stripe, position_bytes, bytes, 16);
    else if (bytes > 32 && bytes <= 64)
        gather(*g, stripe, position_bytes, bytes, 32);
    else
        gather(*g, stripe, position_bytes, bytes, bytes);
}

static void gather_items(const gathering *g, wki_stripe stripe)
{
    if (g->order.position_bytes == 4)
        gather_any_size(g, stripe, 4);
    else
        gather_any_size(g, stripe, 8);
}

static void gather_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const gathering *g = argument;
    gather_items(g, wki_stripe_of(g->order.count, g->stripes, (int)index));
}

static void copy_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const gathering *g = argument;
    wki_stripe stripe = wki_stripe_of(g->order.count * g->item_bytes, g->stripes, (int)index);
    memcpy(g->to + stripe.first, g->from + stripe.first, stripe.count);
}

void wki_cpu_permute(int threads, const wki_cpu_permutation *order, const void *items, void *sorted,
                     size_t item_bytes, void *spare)
{
    gathering g = {*order, items, sorted == items ? spare : sorted, item_bytes, threads};
    if (threads == 1) { /* spares a few items the divisions into stripes */
        gather_items(&g, (wki_stripe){0, order->count});
        if (sorted == items)
            memcpy(sorted, spare, order->count * item_bytes);
        return;
    }
    wki_share_out(threads, (size_t)threads, gather_stripe, &g);
    if (sorted != items)
        return;
    g.from = spare;
    g.to = sorted;
    wki_share_out(threads, (size_t)threads, copy_stripe, &g);
}
