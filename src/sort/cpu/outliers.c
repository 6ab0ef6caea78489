/* At each fall one item is set aside, or both where neither alone would mend it (Levcopoulos and
 * Petersson, "Splitsort", 1991). Those are sorted, and the rest moves in blocks to let them in. */
#include "sort/cpu/outliers.h"

#include "sort/cpu/moves.h"
#include "sort/shapes.h"

#include <string.h>

typedef struct {
    size_t first, end;
} run;

/* An outlier has a radix key, an index and a cut, may end a run, and needs the sort's spare
 * words and then two blocks in their place. */
enum {
    OUTLIER_BYTES = 3 * sizeof(uint64_t) + sizeof(run) + 2 * sizeof(wki_move),
    FIXED_BYTES = 5 * WKI_SCRATCH_ALIGNMENT + sizeof(run) + sizeof(wki_move),
    SEARCHES = 16,
};

typedef struct {
    const wki_team *team;
    wki_items items;
    size_t item_count;
    run *kept; /* together they are in order */
    size_t kept_count;
    size_t count;
    uint64_t *radix_keys, *indices;
    uint64_t *cuts; /* the index of the first kept item that goes after each */
} outliers;

size_t wki_room_for_outliers(wki_spare spare)
{
    return spare.bytes > FIXED_BYTES ? (spare.bytes - FIXED_BYTES) / OUTLIER_BYTES : 0;
}

/* The radix keys of the items from first up to end. */
typedef struct {
    _Alignas(64) char radix_keys[WKI_BATCH_KEYS * sizeof(uint64_t)];
    size_t first, end;
    size_t sorted_from;
} window;

/* The first item after this one that is below the one before it, or the count. */
static size_t end_of_run(const outliers *o, window *w, size_t at)
{
    const wki_sort_kernels *kernels = o->team->kernels;
    for (; at < w->sorted_from && at + 1 < o->item_count; at = w->end - 1) {
        if (at + 1 >= w->end) {
            w->first = at;
            w->end = wki_min(at + WKI_BATCH_KEYS, o->item_count);
            kernels->load(&o->items, at, w->end - at, w->radix_keys, NULL);
        }
        size_t end = at + kernels->end_of_run(w->radix_keys + (at - w->first) * kernels->word_bytes,
                                              w->end - at);
        if (end < w->end)
            return end;
    }
    return o->item_count;
}

/* The first run ends at that place. */
static bool find_kept_runs(outliers *o, size_t at, size_t sorted_from, size_t most)
{
    const wki_items items = o->items;
    window w;
    w.first = w.end = 0;
    w.sorted_from = sorted_from;
    run *next = o->kept;
    *next++ = (run){0, at};
    for (size_t left_out = 0; at < o->item_count;) {
        run *last = next - (next > o->kept);
        uint64_t top = next > o->kept ? wki_item_radix_key(&items, last->end - 1) : 0;
        uint64_t radix_key = wki_item_radix_key(&items, at);
        if (top <= radix_key) {
            *next = (run){at, end_of_run(o, &w, at)};
            at = next++->end;
            continue;
        }
        /* Whether it would do to leave out the item before the fall, or the one after it. */
        bool is_peak =
            last->end - last->first > 1 && wki_item_radix_key(&items, last->end - 2) <= radix_key;
        bool is_dip =
            !is_peak && at + 1 < o->item_count && top <= wki_item_radix_key(&items, at + 1);
        last->end -= !is_dip;
        next -= last->end == last->first;
        at += !is_peak;
        left_out += (size_t)(2 - is_peak - is_dip);
        if (left_out > most)
            return false;
    }
    o->kept_count = (size_t)(next - o->kept);
    return true;
}

static void sort_outliers(outliers *o, void *spare)
{
    const wki_items items = o->items;
    for (size_t r = 0, at = 0; r <= o->kept_count; r++) {
        for (; at < (r < o->kept_count ? o->kept[r].first : o->item_count); at++) {
            o->radix_keys[o->count] = wki_item_radix_key(&items, at);
            o->indices[o->count++] = at;
        }
        at = r < o->kept_count ? o->kept[r].end : at;
    }
    wki_items pairs = wki_keys_in_place(o->radix_keys, sizeof *o->radix_keys, WKI_PLAIN_ORDER);
    pairs.payload_bytes = sizeof *o->indices;
    pairs.payloads = pairs.sorted_payloads = (char *)o->indices;
    o->team->wide_kernels->sort(&pairs, o->count, &(wki_workspace){spare, NULL, false});
}

WKI_INLINE bool goes_before(const wki_items *items, size_t index, const outliers *o, size_t outlier)
{
    uint64_t radix_key = wki_item_radix_key(items, index);
    return (radix_key < o->radix_keys[outlier]) |
           ((radix_key == o->radix_keys[outlier]) & (index < o->indices[outlier]));
}

/* Several binary searches go side by side, so that their loads wait together. */
static void find_cuts(outliers *o)
{
    const wki_items items = o->items;
    const run *r = o->kept;
    for (size_t first = 0; first < o->count; first += SEARCHES) {
        size_t group = wki_min(SEARCHES, o->count - first);
        uint64_t *cuts = o->cuts + first;
        size_t sizes[SEARCHES];
        size_t longest = 0;
        for (size_t i = 0; i < group; i++) {
            while (r < o->kept + o->kept_count && goes_before(&items, r->end - 1, o, first + i))
                r++;
            bool is_last = r == o->kept + o->kept_count;
            cuts[i] = is_last ? o->item_count : r->first;
            sizes[i] = is_last ? 1 : r->end - r->first;
            longest = wki_max(longest, sizes[i]);
        }
        for (; longest > 1; longest -= longest / 2) {
            for (size_t i = 0; i < group; i++) {
                size_t half = sizes[i] / 2;
                cuts[i] += half & -(size_t)goes_before(
                                      &items, cuts[i] + half - (cuts[i] + half > 0), o, first + i);
                sizes[i] -= half;
            }
        }
    }
}

/* Cuts the kept runs into blocks, and turns each outlier's cut into its place. Gives the number of
 * blocks. */
static size_t plan_blocks(outliers *o, wki_move *blocks)
{
    size_t block_count = 0;
    size_t next = 0;
    size_t place = 0;
    for (const run *r = o->kept; r < o->kept + o->kept_count; r++) {
        for (size_t first = r->first; first < r->end;) {
            size_t end = next < o->count ? wki_min(o->cuts[next], r->end) : r->end;
            blocks[block_count] = (wki_move){first, place, end - first};
            block_count += end > first;
            place += end - first;
            first = end;
            if (end < r->end)
                o->cuts[next++] = place++;
        }
    }
    while (next < o->count)
        o->cuts[next++] = place++;
    return block_count;
}

/* Each outlier's index gives way to its payload. */
static void take_payloads(outliers *o)
{
    const wki_items items = o->items;
    for (size_t i = 0; i < o->count && items.payload_bytes; i++)
        o->indices[i] = items.payloads
                            ? wki_payload_at(items.payloads, items.payload_bytes, o->indices[i])
                            : items.first_position + o->indices[i];
}

static void put_outliers(const outliers *o)
{
    const wki_items items = o->items;
    for (size_t i = 0; i < o->count; i++) {
        if (items.sorted_keys)
            wki_store_key(items.sorted_keys, items.key_bytes, o->cuts[i],
                          wki_decode_key(items.key_bytes, items.order, o->radix_keys[i]));
        if (items.payload_bytes == 8)
            memcpy(items.sorted_payloads + o->cuts[i] * 8, &o->indices[i], 8);
        else if (items.payload_bytes)
            memcpy(items.sorted_payloads + o->cuts[i] * 4, &(uint32_t){(uint32_t)o->indices[i]}, 4);
    }
}

bool wki_sort_around_outliers(const wki_team *team, const wki_items *items, size_t count,
                              size_t first_run, size_t sorted_from, size_t most, void *spare)
{
    outliers o = {.team = team, .items = *items, .item_count = count, .kept = spare};
    if (!find_kept_runs(&o, first_run, sorted_from, most))
        return false;
    wki_layout layout = {spare, 0};
    wki_layout_take(&layout, o.kept_count, sizeof(run));
    o.radix_keys = wki_layout_take(&layout, most, sizeof(uint64_t));
    o.indices = wki_layout_take(&layout, most, sizeof(uint64_t));
    o.cuts = wki_layout_take(&layout, most, sizeof(uint64_t));
    wki_move *blocks = wki_layout_take(&layout, 2 * most + 1, sizeof(wki_move));
    sort_outliers(&o, blocks);
    find_cuts(&o);
    take_payloads(&o);
    size_t block_count = plan_blocks(&o, blocks);
    /* The blocks keep their order, so in these two passes none lands on one yet to move. */
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].to <= blocks[i].from)
            wki_move_items(team->simd, items, blocks[i]);
    for (size_t i = block_count; i-- > 0;)
        if (blocks[i].to > blocks[i].from)
            wki_move_items(team->simd, items, blocks[i]);
    put_outliers(&o);
    return true;
}
