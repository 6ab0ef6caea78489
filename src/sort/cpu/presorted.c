/* One pass counts the rises and falls between neighbours. With few falls, both items of each are
 * set aside until the rest is in order, which takes at most twice the fewest that would do
 * (Levcopoulos and Petersson, "Splitsort", 1991). Those are sorted, and the rest moves in blocks to
 * let them in. Two long runs are merged. */
#include "sort/cpu/presorted.h"

#include "sort/merge/merge.h"

#include <stdatomic.h>
#include <string.h>

/* The memory for an item that is set aside: its radix key, payload and index as read and as sorted,
 * the sort's spare words and counters, a kept run, and two blocks. */
enum { OUTLIER_BYTES = 192, FIXED_BYTES = 6144 };
enum { FIRST_KEYS = 32, MOST_FIRST_FALLS = 3 };

typedef struct {
    const wki_team *team;
    const wki_sort_kernels *kernels;
    const wki_items *items;
    wki_items moved; /* the same, with keys that are their own radix keys */
    size_t count;
    int stripes;
    size_t most_falls;
    atomic_size_t rises, falls, first_fall;
} inspection;

/* Of up to WKI_BATCH_KEYS steps, from the item at first. */
static wki_steps steps_from(const inspection *s, size_t first, size_t steps)
{
    _Alignas(64) uint64_t radix_keys[WKI_BATCH_KEYS + 1];
    s->kernels->load(s->items, first, steps + 1, radix_keys, NULL);
    return s->kernels->count_steps(radix_keys, steps + 1);
}

static bool starts_in_disorder(const wki_sort_kernels *kernels, const wki_items *items,
                               size_t count)
{
    _Alignas(64) uint64_t radix_keys[FIRST_KEYS];
    kernels->load(items, 0, wki_min(count, FIRST_KEYS), radix_keys, NULL);
    wki_steps start = kernels->count_steps(radix_keys, wki_min(count, FIRST_KEYS));
    return start.rises && start.falls > MOST_FIRST_FALLS;
}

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
    for (size_t at = stripe.first;
         at < end && !is_hopeless(s, own.rises + s->rises, own.falls + s->falls);
         at += WKI_BATCH_KEYS) {
        wki_steps found = steps_from(s, at, wki_min(WKI_BATCH_KEYS, end - at));
        size_t seen = s->first_fall;
        while (found.falls && at < seen && !atomic_compare_exchange_weak(&s->first_fall, &seen, at))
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

typedef struct {
    _Alignas(64) uint64_t radix_keys[WKI_BATCH_KEYS];
    _Alignas(64) uint64_t payloads[WKI_BATCH_KEYS];
} batch;

static void move_block(const inspection *s, block b)
{
    if (b.from == b.to && wki_items_are_in_place(&s->moved))
        return;
    for (size_t done = 0; done < b.count; done += WKI_BATCH_KEYS) {
        batch held;
        size_t size = wki_min(WKI_BATCH_KEYS, b.count - done);
        size_t at = b.to > b.from ? b.count - done - size : done;
        s->kernels->load(&s->moved, b.from + at, size,
                         s->moved.sorted_keys ? held.radix_keys : NULL, held.payloads);
        s->kernels->store(&s->moved, b.to + at, size, held.radix_keys, held.payloads);
    }
}

static void copy_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const inspection *s = argument;
    wki_stripe stripe = wki_stripe_of(s->count, s->stripes, (int)index);
    move_block(s, (block){stripe.first, stripe.first, stripe.count});
}

/* The item in the middle belongs to both halves. */
static void reverse_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const inspection *s = argument;
    wki_stripe stripe = wki_stripe_of((s->count + 1) / 2, s->stripes, (int)index);
    for (size_t done = 0; done < stripe.count; done += WKI_BATCH_KEYS) {
        batch ends[2];
        batch reversed;
        size_t size = wki_min(WKI_BATCH_KEYS, stripe.count - done);
        size_t places[] = {stripe.first + done, s->count - stripe.first - done - size};
        for (int end = 0; end < 2; end++)
            s->kernels->load(&s->moved, places[end], size,
                             s->moved.sorted_keys ? ends[end].radix_keys : NULL,
                             ends[end].payloads);
        for (int end = 0; end < 2; end++) {
            if (s->moved.sorted_keys)
                s->kernels->reverse(ends[end].radix_keys, size, reversed.radix_keys);
            if (s->items->payload_bytes)
                s->kernels->reverse(ends[end].payloads, size, reversed.payloads);
            s->kernels->store(&s->moved, places[!end], size, reversed.radix_keys,
                              reversed.payloads);
        }
    }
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
    for (size_t steps = 8; first + 1 < s->count; steps = wki_min(4 * steps, WKI_BATCH_KEYS)) {
        steps = wki_min(steps, s->count - 1 - first);
        if (steps_from(s, first, steps).falls)
            break;
        first += steps;
    }
    while (first + 1 < s->count &&
           wki_item_radix_key(s->items, first) <= wki_item_radix_key(s->items, first + 1))
        first++;
    return first + 1;
}

/* False if more than most items would be left out. */
static bool find_kept_runs(const inspection *s, outliers *o, size_t most)
{
    size_t at = end_of_run(s, s->first_fall);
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

static bool sort_around_outliers(const inspection *s, size_t most, void *spare)
{
    wki_layout layout = {spare, 0};
    outliers o = {.kept = wki_layout_take(&layout, most / 2 + 1, sizeof(run)),
                  .radix_keys = wki_layout_take(&layout, most, sizeof(uint64_t))};
    o.indices = wki_layout_take(&layout, most, sizeof(uint64_t));
    o.payloads = wki_layout_take(&layout, most, sizeof(uint64_t));
    block *blocks = wki_layout_take(&layout, 2 * most, sizeof(block));
    if (!find_kept_runs(s, &o, most))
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

/* ---- Two runs ---- */

/* The inputs that the result would overwrite move to the spare memory; false if they do not fit. */
static bool merge_two_runs(const inspection *s, char *spare, size_t spare_bytes)
{
    const wki_items *items = s->items;
    size_t payload_bytes = s->count * items->payload_bytes;
    size_t key_bytes = s->count * items->key_bytes;
    if (items->keys_by_position || wki_round_up(payload_bytes, 8) + key_bytes > spare_bytes)
        return false;
    char *spare_keys = spare + wki_round_up(payload_bytes, 8);
    const char *keys = items->keys == items->sorted_keys
                           ? memcpy(spare_keys, items->keys, key_bytes)
                           : items->keys;
    if (items->payload_bytes) {
        inspection aside = *s;
        aside.moved.sorted_keys = NULL;
        aside.moved.sorted_payloads = spare;
        wki_share_out(s->stripes, (size_t)s->stripes, copy_stripe, &aside);
    }
    size_t first = end_of_run(s, s->first_fall);
    wki_cpu_merge(s->stripes,
                  &(wki_merging){.order = items->order,
                                 .key_bytes = items->key_bytes,
                                 .value_size = items->payload_bytes,
                                 .a = {keys, spare, first},
                                 .b = {keys + first * items->key_bytes,
                                       spare + first * items->payload_bytes, s->count - first},
                                 .keys = items->sorted_keys ? items->sorted_keys : spare_keys,
                                 .values = items->sorted_payloads,
                                 .ignored_bits = ~items->key_mask});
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
                                  size_t count, void *spare, size_t spare_bytes)
{
    /* An outlier costs as much as some hundred items of a whole sort, which many threads share. */
    size_t most_outliers = threads > 4 || spare_bytes < FIXED_BYTES
                               ? 0
                               : wki_min((spare_bytes - FIXED_BYTES) / OUTLIER_BYTES, count / 128);
    if (starts_in_disorder(team->kernels, items, count))
        return NULL;
    inspection s = {.team = team,
                    .kernels = team->kernels,
                    .items = items,
                    .count = count,
                    .stripes = threads,
                    .most_falls = wki_max(most_outliers / 2, spare != NULL),
                    .first_fall = SIZE_MAX};
    wki_share_out(threads, (size_t)threads, inspect_stripe, &s);
    s.moved = *items;
    s.moved.order = WKI_PLAIN_ORDER;
    if (s.falls == 0) {
        if (!wki_items_are_in_place(items))
            wki_share_out(threads, (size_t)threads, copy_stripe, &s);
        return "already in order";
    }
    if (s.rises == 0 && (!items->payload_bytes || s.falls == count - 1)) {
        wki_share_out(threads, (size_t)threads, reverse_stripe, &s);
        return "reversal";
    }
    if (!spare)
        return NULL;
    if (s.falls <= most_outliers / 2 && sort_around_outliers(&s, most_outliers, spare))
        return "nearly in order";
    return s.falls == 1 && merge_two_runs(&s, spare, spare_bytes) ? "two runs" : NULL;
}
