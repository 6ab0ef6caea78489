/* What travels in a stable sort. A value of 4 or 8 bytes is its key's payload. Otherwise the
 * payload is the key's position, and values are gathered by those at the end. So are keys whose
 * radix keys would lose the bits above key_bits, or what ties.h has no room to save. */
#include "sort/cpu/plan.h"
#include "sort/cpu/radix.h"
#include "sort/cpu/ties.h"
#include "sort/gather.h"

#include <stdatomic.h>

typedef struct {
    const wki_sort_kernels *kernels;
    const wki_items *items;
    size_t count;
    int stripes;
    atomic_bool loses_keys;
} key_check;

static void check_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    key_check *c = argument;
    wki_stripe stripe = wki_stripe_of(c->count, c->stripes, (int)index);
    if (!c->kernels->radix_keys_keep_keys(c->items, stripe.first, stripe.count))
        c->loses_keys = true;
}

static bool loses_keys(const wki_team *team, int threads, const wki_items *items, size_t count)
{
    if (threads == 1)
        return !team->kernels->radix_keys_keep_keys(items, 0, count);
    key_check check = {team->kernels, items, count, threads, false};
    wki_share_out(threads, (size_t)threads, check_stripe, &check);
    return check.loses_keys;
}

static const char *sort_and_gather(wki_cpu_plan *plan, int threads, size_t first, size_t count,
                                   bool gathers_keys)
{
    const wki_sort_shape *shape = plan->shape;
    const wki_sort_arrays *a = plan->arrays;
    const wki_team *team = &plan->team;
    wki_items *items = &plan->items;
    char *sorted_keys = items->sorted_keys;
    items->sorted_keys = gathers_keys ? NULL : sorted_keys;
    items->payload_bytes = plan->position_bytes;
    items->payloads = NULL;
    items->first_position = shape->order_from_zero ? first : 0;
    items->sorted_payloads = shape->order_bytes ? (char *)a->order + first * shape->order_bytes
                                                : team->workers[0].positions;
    const char *method = wki_sort_items(team, items, count);
    wki_cpu_permutation order = {items->sorted_payloads, items->payload_bytes,
                                 items->first_position, count};
    void *spare = team->workers[0].store.blocks;
    size_t value_offset = first * shape->value_size;
    if (gathers_keys)
        wki_cpu_permute(threads, &order, items->keys, sorted_keys, items->key_bytes, spare);
    if (shape->value_size)
        wki_cpu_permute(threads, &order, (const char *)a->values + value_offset,
                        (char *)a->sorted_values + value_offset, shape->value_size, spare);
    return method;
}

const char *wki_sort_span_stably(wki_cpu_plan *plan, size_t first, size_t count)
{
    const wki_sort_shape *shape = plan->shape;
    const wki_sort_arrays *a = plan->arrays;
    const wki_team *team = &plan->team;
    int threads = team->size > 1 && count > team->limits->direct_keys
                      ? wki_team_size(team->limits, team->size, count)
                      : 1;
    wki_items *items = &plan->items;
    items->keys = (const char *)a->keys + first * items->key_bytes;
    char *sorted_keys =
        shape->writes_keys ? (char *)a->sorted_keys + first * items->key_bytes : NULL;
    size_t value_offset = first * shape->value_size;
    items->sorted_keys = sorted_keys;
    items->payload_bytes = plan->values_travel ? shape->value_size : plan->position_bytes;
    if (plan->values_travel) {
        items->payloads = (const char *)a->values + value_offset;
        items->sorted_payloads = (char *)a->sorted_values + value_offset;
        /* Looking for lost bits would take a third as long again. */
        const char *method = plan->may_lose_keys
                                 ? wki_sort_if_plainly_few_values(team, threads, items, count)
                                 : NULL;
        if (method)
            return method;
    }
    bool loses = sorted_keys && plan->may_lose_keys && loses_keys(team, threads, items, count);
    /* Keys that are sorted in place are saved first, in the room of the unused positions. */
    wki_ties ties;
    bool in_place = sorted_keys == items->keys;
    bool restores_ties =
        loses && !shape->key_bits &&
        (!in_place ||
         (plan->values_travel && wki_save_ties(&ties, team, threads, items, count,
                                               team->workers[0].positions, plan->position_bytes)));
    bool gathers_keys = loses && !restores_ties;
    const char *method = plan->values_travel && !gathers_keys
                             ? wki_sort_items(team, items, count)
                             : sort_and_gather(plan, threads, first, count, gathers_keys);
    if (restores_ties && !in_place)
        wki_save_ties(&ties, team, threads, items, count, team->workers[0].store.blocks,
                      items->key_bytes);
    if (restores_ties)
        wki_restore_ties(&ties);
    return method;
}
