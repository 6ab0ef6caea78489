/* One pass counts the rises and falls between neighbours. With few falls, both items of each are
 * set aside until the rest is in order, which takes at most twice the fewest that would do
 * (Levcopoulos and Petersson, "Splitsort", 1991). Those are sorted, and the rest moves in blocks to
 * let them in. After a long first run, the rest is sorted and merged into it. */
#include "sort/cpu/presorted.h"

#include "core/simd.h"
#include "sort/cpu/radix.h"
#include "sort/merge/merge.h"

#include <stdatomic.h>
#include <string.h>

/* The memory for an item that is set aside: its radix key, payload and index as read and as sorted,
 * the sort's spare words and counters, a kept run, and two blocks. */
enum { OUTLIER_BYTES = 192, FIXED_BYTES = 6144 };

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

/* ---- Moving items ---- */

typedef struct {
    size_t from, to, count;
} block;

WKI_SIMD_BODY void write_positions(char *to, size_t bytes, size_t count, uint64_t first,
                                   uint64_t step)
{
    uint32_t narrow = (uint32_t)first;
    if (bytes == 8)
        for (size_t i = 0; i < count; i++, first += step)
            ((uint64_t *)to)[i] = first;
    else
        for (size_t i = 0; i < count; i++, narrow += (uint32_t)step)
            ((uint32_t *)to)[i] = narrow;
}
WKI_SIMD_VARIANTS(write_positions,
                  (char *to, size_t bytes, size_t count, uint64_t first, uint64_t step),
                  (to, bytes, count, first, step));

static void move_column(char *to, const char *from, size_t bytes, block b)
{
    if (to && to + b.to * bytes != from + b.from * bytes)
        memmove(to + b.to * bytes, from + b.from * bytes, b.count * bytes);
}

static void move_block(const inspection *s, block b)
{
    const wki_items *items = s->items;
    size_t bytes = items->payload_bytes;
    move_column(items->sorted_keys, items->keys, items->key_bytes, b);
    if (items->payloads)
        move_column(items->sorted_payloads, items->payloads, bytes, b);
    else if (bytes)
        write_positions_variants[s->team->simd](items->sorted_payloads + b.to * bytes, bytes,
                                                b.count, items->first_position + b.from, 1);
}

static void copy_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const inspection *s = argument;
    wki_stripe stripe = wki_stripe_of(s->count, s->stripes, (int)index);
    move_block(s, (block){stripe.first, stripe.first, stripe.count});
}

/* Each of the places in the first half trades with its mirror image. */
WKI_SIMD_BODY void reverse_as(char *to, const char *from, size_t bytes, size_t count,
                              wki_stripe places)
{
#define TRADE(type)                                                                                \
    _Pragma("omp simd") for (size_t i = places.first; i < places.first + places.count; i++)        \
    {                                                                                              \
        type front;                                                                                \
        type back;                                                                                 \
        memcpy(&front, from + i * sizeof front, sizeof front);                                     \
        memcpy(&back, from + (count - 1 - i) * sizeof back, sizeof back);                          \
        memcpy(to + i * sizeof back, &back, sizeof back);                                          \
        memcpy(to + (count - 1 - i) * sizeof front, &front, sizeof front);                         \
    }
    if (bytes == 8) { /* NOLINT(bugprone-branch-clone): the types differ */
        TRADE(uint64_t)
    } else if (bytes == 4) {
        TRADE(uint32_t)
    } else if (bytes == 2) {
        TRADE(uint16_t)
    } else {
        TRADE(uint8_t)
    }
#undef TRADE
}
WKI_SIMD_VARIANTS(reverse_as,
                  (char *to, const char *from, size_t bytes, size_t count, wki_stripe places),
                  (to, from, bytes, count, places));

static void reverse_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const inspection *s = argument;
    const wki_items *items = s->items;
    wki_simd simd = s->team->simd;
    size_t bytes = items->payload_bytes;
    wki_stripe half = wki_stripe_of((s->count + 1) / 2, s->stripes, (int)index);
    wki_stripe whole = wki_stripe_of(s->count, s->stripes, (int)index);
    if (items->sorted_keys)
        reverse_as_variants[simd](items->sorted_keys, items->keys, items->key_bytes, s->count,
                                  half);
    if (items->payloads)
        reverse_as_variants[simd](items->sorted_payloads, items->payloads, bytes, s->count, half);
    else if (bytes)
        write_positions_variants[simd](
            items->sorted_payloads + whole.first * bytes, bytes, whole.count,
            items->first_position + s->count - 1 - whole.first, UINT64_MAX);
}

/* ---- Outliers ---- */

typedef struct {
    size_t first, end;
} run;

typedef struct {
    run *kept; /* together they are in order */
    size_t kept_count;
    size_t count;
    uint64_t *radix_keys, *indices, *payloads;
} outliers;

/* The first item after this one that is below the one before it, or the count. */
static size_t end_of_run(const inspection *s, size_t first)
{
    for (size_t most = 32; first < s->last_fall + WKI_BATCH_KEYS; most = WKI_BATCH_KEYS / 2) {
        _Alignas(64) uint64_t radix_keys[WKI_BATCH_KEYS / 2];
        size_t size = wki_min(most, s->count - first);
        s->kernels->load(s->items, first, size, radix_keys, NULL);
        size_t length = s->kernels->end_of_run(radix_keys, size);
        if (length < size || first + size == s->count)
            return first + length;
        first += size - 1;
    }
    return s->count;
}

/* The first run ends at that place. False if more than most items would be left out. */
static bool find_kept_runs(const inspection *s, size_t at, outliers *o, size_t most)
{
    o->kept[o->kept_count++] = (run){0, at};
    for (size_t left_out = 0; at < s->count;) {
        run *last = o->kept_count ? &o->kept[o->kept_count - 1] : NULL;
        if (!last ||
            wki_item_radix_key(s->items, last->end - 1) <= wki_item_radix_key(s->items, at)) {
            o->kept[o->kept_count] = (run){at, end_of_run(s, at)};
            at = o->kept[o->kept_count++].end;
            continue;
        }
        o->kept_count -= --last->end == last->first;
        at++;
        left_out += 2;
        if (left_out > most)
            return false;
    }
    return true;
}

static void sort_outliers(const inspection *s, outliers *o, wki_layout layout)
{
    for (size_t r = 0, at = 0; r <= o->kept_count; r++) {
        for (; at < (r < o->kept_count ? o->kept[r].first : s->count); at++) {
            o->radix_keys[o->count] = wki_item_radix_key(s->items, at);
            o->indices[o->count++] = at;
        }
        at = r < o->kept_count ? o->kept[r].end : at;
    }
    wki_items pairs = wki_keys_in_place(o->radix_keys, sizeof *o->radix_keys, WKI_PLAIN_ORDER);
    pairs.payload_bytes = sizeof *o->indices;
    pairs.payloads = pairs.sorted_payloads = (char *)o->indices;
    wki_workspace workspace = {
        wki_layout_take(&layout, o->count, wki_spare_words(true, false) * sizeof(uint64_t)),
        wki_layout_take(&layout, wki_counters_for(o->count), sizeof(uint32_t)), false};
    s->team->wide_kernels->sort(&pairs, o->count, &workspace);
    for (size_t i = 0; i < o->count; i++)
        s->team->wide_kernels->load(s->items, o->indices[i], 1, &o->radix_keys[i], &o->payloads[i]);
}

static bool goes_before(const inspection *s, size_t index, const outliers *o, size_t outlier)
{
    uint64_t radix_key = wki_item_radix_key(s->items, index);
    return radix_key < o->radix_keys[outlier] ||
           (radix_key == o->radix_keys[outlier] && index < o->indices[outlier]);
}

/* Cuts the kept runs into blocks where outliers come between, and turns each outlier's index into
 * its place. Gives the number of blocks. */
static size_t plan_blocks(const inspection *s, outliers *o, block *blocks)
{
    size_t block_count = 0;
    size_t next = 0;
    size_t place = 0;
    for (const run *r = o->kept; r < o->kept + o->kept_count; r++) {
        for (size_t first = r->first; first < r->end;) {
            size_t end = r->end;
            if (next < o->count && !goes_before(s, end - 1, o, next)) {
                size_t low = first;
                while (low < end) {
                    size_t middle = low + (end - low) / 2;
                    if (goes_before(s, middle, o, next))
                        low = middle + 1;
                    else
                        end = middle;
                }
            }
            blocks[block_count++] = (block){first, place, end - first};
            place += end - first;
            first = end;
            if (end < r->end)
                o->indices[next++] = place++;
        }
    }
    while (next < o->count)
        o->indices[next++] = place++;
    return block_count;
}

static bool sort_around_outliers(const inspection *s, size_t first_run, size_t most, void *spare)
{
    wki_layout layout = {spare, 0};
    outliers o = {.kept = wki_layout_take(&layout, most / 2 + 1, sizeof(run)),
                  .radix_keys = wki_layout_take(&layout, most, sizeof(uint64_t))};
    o.indices = wki_layout_take(&layout, most, sizeof(uint64_t));
    o.payloads = wki_layout_take(&layout, most, sizeof(uint64_t));
    block *blocks = wki_layout_take(&layout, 2 * most, sizeof(block));
    if (!find_kept_runs(s, first_run, &o, most))
        return false;
    sort_outliers(s, &o, layout);
    size_t block_count = plan_blocks(s, &o, blocks);
    /* The blocks keep their order, so in these two passes none lands on one that has yet to move.
     */
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].to <= blocks[i].from)
            move_block(s, blocks[i]);
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i].to > blocks[i].from)
            move_block(s, blocks[i]);
    for (size_t i = 0; i < o.count; i++)
        s->team->wide_kernels->store(s->items, o.indices[i], 1, &o.radix_keys[i], &o.payloads[i]);
    return true;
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
        write_positions_variants[s->team->simd](items->sorted_payloads, items->payload_bytes, first,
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

const char *wki_sort_if_presorted(const wki_team *team, int threads, const wki_items *items,
                                  size_t count, wki_spare spare)
{
    /* An outlier costs as much as some hundred items of a whole sort. */
    size_t most_outliers = threads > MOST_IDLE_THREADS || spare.bytes < FIXED_BYTES
                               ? 0
                               : wki_min((spare.bytes - FIXED_BYTES) / OUTLIER_BYTES, count / 128);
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
    size_t first = end_of_run(&s, s.first_fall);
    if (s.falls <= most_outliers / 2 && sort_around_outliers(&s, first, most_outliers, spare.start))
        return "nearly in order";
    bool merging_pays =
        s.falls == 1 || first >= (threads <= MOST_IDLE_THREADS ? count / 4 : count - count / 8);
    return merging_pays && sort_rest_and_merge(&s, first, spare) ? "merging runs" : NULL;
}
