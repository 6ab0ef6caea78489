/* One pass counts the rises and falls between neighbours. With few falls, the items at fault are
 * set aside (outliers.h). After a long first run, the rest is sorted and merged into it. */
#include "sort/cpu/presorted.h"

#include "sort/cpu/moves.h"
#include "sort/cpu/outliers.h"
#include "sort/cpu/radix.h"
#include "sort/merge/merge.h"

#include <stdatomic.h>

/* More threads sort everything sooner than one moves it. */
enum { MOST_IDLE_THREADS = 4 };

typedef struct {
    const wki_team *team;
    const wki_sort_kernels *kernels;
    const wki_items *items;
    size_t count;
    int stripes;
    size_t most_falls;
    atomic_size_t rises, falls;
    atomic_size_t first_fall, last_fall; /* the starts of their batches */
} inspection;

static bool is_hopeless(const inspection *s, size_t rises, size_t falls)
{
    return rises > 0 && falls > s->most_falls;
}

static void inspect_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    inspection *s = argument;
    wki_stripe stripe = wki_stripe_of(s->count - 1, s->stripes, (int)index);
    size_t end = stripe.first + stripe.count;
    wki_steps own = {0, 0};
    for (size_t at = stripe.first; at < end; at += WKI_BATCH_KEYS) {
        if (at > s->first_fall && is_hopeless(s, own.rises + s->rises, own.falls + s->falls))
            break;
        wki_steps found =
            s->kernels->count_item_steps(s->items, at, wki_min(WKI_BATCH_KEYS, end - at));
        size_t seen = s->first_fall;
        while (found.falls && at < seen && !atomic_compare_exchange_weak(&s->first_fall, &seen, at))
            continue;
        seen = s->last_fall;
        while (found.falls && at > seen && !atomic_compare_exchange_weak(&s->last_fall, &seen, at))
            continue;
        own = (wki_steps){own.rises + found.rises, own.falls + found.falls};
    }
    s->rises += own.rises;
    s->falls += own.falls;
}

static void copy_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const inspection *s = argument;
    wki_stripe stripe = wki_stripe_of(s->count, s->stripes, (int)index);
    wki_move_items(s->team->simd, s->items, (wki_move){stripe.first, stripe.first, stripe.count});
}

static void reverse_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const inspection *s = argument;
    wki_reverse_items(s->team->simd, s->items, s->count, s->stripes, (int)index);
}

static size_t end_of_first_run(const inspection *s)
{
    _Alignas(64) uint64_t radix_keys[WKI_BATCH_KEYS + 1];
    size_t size = wki_min(WKI_BATCH_KEYS + 1, s->count - s->first_fall);
    s->kernels->load(s->items, s->first_fall, size, radix_keys, NULL);
    return s->first_fall + s->kernels->end_of_run(radix_keys, size);
}

/* ---- A long first run ---- */

typedef struct {
    const wki_sort_kernels *kernels;
    wki_items from, to;
    size_t count;
    int stripes;
} copying;

static void copy_aside_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const copying *c = argument;
    wki_stripe stripe = wki_stripe_of(c->count, c->stripes, (int)index);
    for (size_t done = 0; done < stripe.count; done += WKI_BATCH_KEYS) {
        _Alignas(64) uint64_t radix_keys[WKI_BATCH_KEYS];
        _Alignas(64) uint64_t payloads[WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, stripe.count - done);
        c->kernels->load(&c->from, stripe.first + done, size, radix_keys, payloads);
        c->kernels->store(&c->to, stripe.first + done, size, radix_keys, payloads);
    }
}

static wki_merge_input take_aside(const wki_items *items, size_t count, wki_layout *layout)
{
    void *keys = wki_layout_take(layout, count, items->key_bytes);
    return (wki_merge_input){keys, wki_layout_take(layout, count, items->payload_bytes), count};
}

static void copy_aside(const inspection *s, int threads, wki_items from, wki_merge_input to)
{
    copying c = {s->kernels, from, from, to.count, threads};
    c.to.sorted_keys = (char *)to.keys;
    c.to.sorted_payloads = (char *)to.values;
    wki_share_out(threads, (size_t)threads, copy_aside_stripe, &c);
}

/* One thread merges into the first run where it is; many need it out of their way. False, with
 * nothing written, if the spare memory is too small. */
static bool sort_rest_and_merge(const inspection *s, size_t first, wki_spare spare)
{
    const wki_items *items = s->items;
    int threads = s->stripes > MOST_IDLE_THREADS ? s->stripes : 1;
    wki_layout layout = {spare.start, 0};
    wki_merging m = {.order = items->order,
                     .key_bytes = items->key_bytes,
                     .value_size = items->payload_bytes,
                     .a = {items->keys, items->payloads, first},
                     .keys = items->sorted_keys,
                     .values = items->sorted_payloads,
                     .ignored_bits = ~items->key_mask};
    size_t copied = threads > 1 ? s->count : s->count - first;
    if (items->keys_by_position ||
        copied * (items->key_bytes + items->payload_bytes) + 4 * WKI_SCRATCH_ALIGNMENT >
            spare.bytes)
        return false;
    wki_items rest = wki_items_from(items, first);
    if (s->falls > 1) {
        wki_sort_part(s->team, &rest, s->count - first);
        rest = wki_items_written(&rest, 0);
    }
    m.b = take_aside(items, s->count - first, &layout);
    copy_aside(s, threads, rest, m.b);
    if (threads > 1) {
        m.a = take_aside(items, first, &layout);
        copy_aside(s, threads, *items, m.a);
    } else if (items->payload_bytes && !items->payloads) {
        wki_write_positions(s->team->simd, items->sorted_payloads, items->payload_bytes, first,
                            items->first_position, 1);
        m.a.values = items->sorted_payloads;
    }
    wki_cpu_merge(s->team->simd, threads, &m);
    return true;
}

bool wki_is_in_order(const wki_team *team, int threads, const wki_items *items, size_t count)
{
    inspection s = {
        .kernels = team->kernels, .items = items, .count = count, .stripes = threads, .rises = 1};
    wki_share_out(threads, (size_t)threads, inspect_stripe, &s);
    return s.falls == 0;
}

/* A fall costs as much as a hundred items of a short sort of 4-byte keys alone, and as fewer of a
 * longer or wider one. */
static size_t most_falls_for(const wki_items *items, size_t count, int threads)
{
    size_t weight = items->key_bytes + items->payload_bytes > 4 ? 3 : 2;
    return threads > MOST_IDLE_THREADS
               ? 0
               : count * weight * (size_t)wki_bit_length(count) / 2000 / (size_t)threads;
}

/* A few items follow the first run, or one more run that overlaps it by too many to set aside. */
static bool is_plainly_a_merge(const inspection *s, size_t first, size_t most_outliers)
{
    size_t depth = most_outliers / 2;
    if (s->items->keys_by_position) /* which cannot be merged */
        return false;
    if (s->count - first <= most_outliers)
        return true;
    return s->falls == 1 && depth < first &&
           wki_item_radix_key(s->items, first + depth) <
               wki_item_radix_key(s->items, first - 1 - depth);
}

const char *wki_sort_if_presorted(const wki_team *team, int threads, const wki_items *items,
                                  size_t count, wki_spare spare)
{
    size_t most_outliers =
        wki_min(wki_room_for_outliers(spare), 2 * most_falls_for(items, count, threads));
    inspection s = {.team = team,
                    .kernels = team->kernels,
                    .items = items,
                    .count = count,
                    .stripes = threads,
                    .most_falls = wki_max(most_outliers / 2, spare.start != NULL),
                    .first_fall = SIZE_MAX};
    wki_share_out(threads, (size_t)threads, inspect_stripe, &s);
    if (s.falls == 0) {
        if (!wki_items_are_in_place(items))
            wki_share_out(threads, (size_t)threads, copy_stripe, &s);
        return "already in order";
    }
    if (s.rises == 0 && (!items->payload_bytes || s.falls == count - 1)) {
        wki_share_out(threads, (size_t)threads, reverse_stripe, &s);
        return "reversal";
    }
    if (!spare.start)
        return NULL;
    size_t first = end_of_first_run(&s);
    if (s.falls <= most_outliers / 2 && !is_plainly_a_merge(&s, first, most_outliers) &&
        wki_sort_around_outliers(team, items, count, first, s.last_fall + WKI_BATCH_KEYS,
                                 most_outliers, spare.start))
        return "nearly in order";
    bool merging_pays =
        s.falls == 1 || first >= (threads <= MOST_IDLE_THREADS ? count / 4 : count - count / 8);
    return merging_pays && sort_rest_and_merge(&s, first, spare) ? "merging runs" : NULL;
}
