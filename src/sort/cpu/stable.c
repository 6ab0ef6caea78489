/* No two words are equal and ties fall to the position, so any sort of the words is stable.
 *
 * Where code and position need more than 64 bits, a word holds only the top of the code's distance
 * from the least code, and ties.c finishes the order. Where the codes are few, the words are
 * counted straight into their places. Keys and values move once, at the end. */
#include "sort/cpu/stable.h"

#include "sort/cpu/packing.h"
#include "sort/cpu/words.h"
#include "sort/shapes.h"

#include <string.h>

/* Each is a stream of writes, whose last line must stay in the cache. */
enum { MOST_COUNTED_CODES = 2048 };
_Static_assert(MOST_COUNTED_CODES * sizeof(size_t) <= WKI_LINE_BYTES << WKI_MIN_BUCKET_BITS,
               "the counts take the place of the lines");

/* ---- Making the words ---- */

/* What a stripe's codes are like. */
typedef struct {
    wki_range range;
    uint64_t varying_bits;
} extent;

/* A worker's counters are free between sorts. */
static void *note_of(const wki_team *team, size_t worker)
{
    return team->workers[worker].bench.counters;
}

static void load_codes(const wki_packing *p, size_t first, size_t count, uint64_t *codes)
{
    p->team->kernels->widen(p->keys + first * p->key_bytes, p->key_bytes, count, p->order, true,
                            codes);
    for (size_t i = 0; i < count; i++)
        codes[i] &= p->key_mask;
}

static void measure_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_word_span *span = argument;
    const wki_packing *p = span->p;
    const wki_sort_kernels *kernels = p->team->kernels;
    wki_stripe stripe = wki_span_stripe(span, index);
    uint64_t first_code = wki_tie_at(p->keys, p->key_bytes, p->order, 0) & p->key_mask;
    extent found = {WKI_EMPTY_RANGE, 0};
    for (size_t done = 0; done < stripe.count; done += WKI_BATCH_KEYS) {
        uint64_t codes[WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, stripe.count - done);
        load_codes(p, stripe.first + done, size, codes);
        found.range = wki_range_union(found.range, kernels->range_of(codes, size));
        for (size_t i = 0; i < size; i++)
            found.varying_bits |= codes[i] ^ first_code;
    }
    memcpy(note_of(p->team, index), &found, sizeof found);
}

/* Sets the least code, the lowest bit and the shift that makes the codes fit. Gives the greatest
 * value that the code bits of a word then take. */
static uint64_t fit_codes(wki_packing *p, wki_word_span *all)
{
    wki_share_out(all->stripes, (size_t)all->stripes, measure_stripe, all);
    extent whole = {WKI_EMPTY_RANGE, 0};
    for (size_t stripe = 0; stripe < (size_t)all->stripes; stripe++) {
        extent part;
        memcpy(&part, note_of(p->team, stripe), sizeof part);
        whole.range = wki_range_union(whole.range, part.range);
        whole.varying_bits |= part.varying_bits;
    }
    p->low = whole.range.low;
    p->lowest_bit = whole.varying_bits ? __builtin_ctzll(whole.varying_bits) : 0;
    int shift = wki_shift_to_fit(whole.range.high - whole.range.low, 64 - p->position_bits);
    all->shift = shift > p->lowest_bit ? shift : p->lowest_bit;
    return (whole.range.high - whole.range.low) >> all->shift;
}

/* Whether the first keys leave hope that the codes are few. */
static bool begins_narrowly(const wki_packing *p, size_t count)
{
    uint64_t codes[WKI_BATCH_KEYS];
    size_t size = wki_min(WKI_BATCH_KEYS, count);
    load_codes(p, 0, size, codes);
    wki_range range = p->team->kernels->range_of(codes, size);
    return range.high - range.low < MOST_COUNTED_CODES;
}

typedef enum { IN_KEY_ORDER, ONLY_COUNTED, AS_COUNTED } placement;

static size_t *places_of(const wki_packing *p, size_t stripe)
{
    return p->team->workers[stripe].bench.spare;
}

WKI_INLINE void make_words(const wki_word_span *shared, size_t index, placement how)
{
    const wki_word_span span = *shared;
    const wki_packing p = *span.p;
    wki_stripe stripe = wki_span_stripe(&span, index);
    size_t *places = places_of(&p, index);
    size_t end = stripe.first + stripe.count;
    for (size_t first = stripe.first; first < end; first += WKI_BATCH_KEYS) {
        uint64_t codes[WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, end - first);
        load_codes(&p, first, size, codes);
        for (size_t i = 0; i < size; i++) {
            size_t at =
                how == IN_KEY_ORDER ? first + i : places[(codes[i] - p.low) >> span.shift]++;
            if (how == AS_COUNTED)
                __builtin_prefetch(span.words + wki_min(at + 8, span.count), 1, 2);
            if (how != ONLY_COUNTED)
                span.words[at] = wki_pack(&p, codes[i], span.shift, first + i);
        }
    }
}

static void pack_stripe(void *span, size_t index, int worker)
{
    (void)worker;
    make_words(span, index, IN_KEY_ORDER);
}

static void count_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_word_span *span = argument;
    memset(places_of(span->p, index), 0, MOST_COUNTED_CODES * sizeof(size_t));
    make_words(span, index, ONLY_COUNTED);
}

static void place_stripe(void *span, size_t index, int worker)
{
    (void)worker;
    make_words(span, index, AS_COUNTED);
}

static void count_into_place(wki_word_span *all, size_t code_count)
{
    size_t stripes = (size_t)all->stripes;
    wki_share_out(all->stripes, stripes, count_stripe, all);
    size_t total = 0;
    for (size_t code = 0; code < code_count; code++) {
        for (size_t stripe = 0; stripe < stripes; stripe++) {
            size_t *place = &places_of(all->p, stripe)[code];
            total += *place;
            *place = total - *place;
        }
    }
    wki_share_out(all->stripes, stripes, place_stripe, all);
}

static const char *make_sorted_words(wki_packing *p, wki_word_span *all)
{
    const wki_team *team = p->team;
    bool large = all->count > team->limits->direct_keys;
    uint64_t greatest = p->key_mask;
    if (greatest > UINT64_MAX >> p->position_bits ||
        (large && greatest >= MOST_COUNTED_CODES && begins_narrowly(p, all->count)))
        greatest = fit_codes(p, all);
    const char *method = "counting";
    if (large && greatest < MOST_COUNTED_CODES) {
        count_into_place(all, greatest + 1);
    } else {
        wki_share_out(all->stripes, (size_t)all->stripes, pack_stripe, all);
        method = wki_sort_words(team, all->words, all->count, WKI_PLAIN_ORDER);
    }
    if (all->shift == p->lowest_bit)
        return method;
    wki_break_ties(team, *all);
    return "radix, in rounds";
}

/* ---- Reading the result off the words ---- */

static void keep_positions(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_word_span *span = argument;
    wki_stripe stripe = wki_span_stripe(span, index);
    uint64_t *words = span->words + stripe.first;
    uint64_t mask = span->p->position_mask;
    for (size_t i = 0; i < stripe.count; i++)
        words[i] &= mask;
}

/* For integers whose words hold the whole code. */
static void rewrite_keys(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_word_span span = *(const wki_word_span *)argument;
    const wki_packing p = *span.p;
    wki_stripe stripe = wki_span_stripe(&span, index);
    for (size_t i = stripe.first; i < stripe.first + stripe.count; i++) {
        uint64_t code = (span.words[i] >> p.position_bits << span.shift) + p.low;
        wki_store_key((char *)p.keys, p.key_bytes, i, code ^ p.order.flip);
    }
}

typedef struct {
    const wki_word_span *span;
    char *items, *spare;
    size_t item_bytes;
} permutation;

WKI_INLINE void gather(const permutation *m, wki_stripe stripe, size_t item_bytes)
{
    const uint64_t *words = m->span->words + stripe.first;
    uint64_t mask = m->span->p->position_mask;
    const char *items = m->items;
    char *to = m->spare + stripe.first * item_bytes;
    for (size_t i = 0; i < stripe.count; i++) {
        uint64_t ahead = words[wki_min(i + WKI_LOOK_AHEAD, stripe.count - 1)] & mask;
        __builtin_prefetch(items + ahead * item_bytes, 0, 2);
        if (item_bytes > 8)
            __builtin_prefetch(items + ahead * item_bytes + item_bytes - 1, 0, 2);
        memcpy(to + i * item_bytes, items + (words[i] & mask) * item_bytes, item_bytes);
    }
}

static void gather_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const permutation *m = argument;
    wki_stripe stripe = wki_span_stripe(m->span, index);
    switch (m->item_bytes) {
    case 4:
        gather(m, stripe, 4);
        break;
    case 8:
        gather(m, stripe, 8);
        break;
    case 16:
        gather(m, stripe, 16);
        break;
    default:
        gather(m, stripe, m->item_bytes);
    }
}

static void copy_back_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const permutation *m = argument;
    wki_stripe stripe = wki_span_stripe(m->span, index);
    size_t offset = stripe.first * m->item_bytes;
    memcpy(m->items + offset, m->spare + offset, stripe.count * m->item_bytes);
}

static void permute(const wki_word_span *span, const void *items, void *sorted, size_t item_bytes)
{
    void *spare = span->p->team->workers[0].store.blocks;
    permutation m = {span, (char *)items, sorted == items ? spare : sorted, item_bytes};
    wki_share_out(span->stripes, (size_t)span->stripes, gather_stripe, &m);
    if (sorted == items)
        wki_share_out(span->stripes, (size_t)span->stripes, copy_back_stripe, &m);
}

const char *wki_sort_stably(const wki_team *team, const wki_sort_shape *shape,
                            const wki_sort_arrays *arrays, uint64_t *words)
{
    size_t key_bytes = wki_type_bytes(shape->type);
    wki_packing p = {.team = team,
                     .keys = arrays->keys,
                     .key_bytes = key_bytes,
                     .order = wki_order_for(shape->type, shape->descending),
                     .key_mask =
                         UINT64_MAX >> (64 - (shape->key_bits ? shape->key_bits : 8 * key_bytes)),
                     .position_bits = wki_bit_length(shape->count - 1)};
    if (p.position_bits < team->limits->position_bits)
        p.position_bits = team->limits->position_bits;
    p.position_mask = ((uint64_t)1 << p.position_bits) - 1;
    wki_word_span all = {&p, words, shape->count, 0, team->size};
    size_t stripes = (size_t)all.stripes;
    const char *method = make_sorted_words(&p, &all);
    if (arrays->sorted_keys == arrays->keys && all.shift == p.lowest_bit &&
        !wki_type_is_float(shape->type) && !shape->key_bits)
        wki_share_out(all.stripes, stripes, rewrite_keys, &all);
    else if (shape->writes_keys)
        permute(&all, arrays->keys, arrays->sorted_keys, key_bytes);
    if (shape->value_size)
        permute(&all, arrays->values, arrays->sorted_values, shape->value_size);
    if (shape->order_bytes == 8)
        wki_share_out(all.stripes, stripes, keep_positions, &all);
    for (size_t i = 0; i < shape->count && shape->order_bytes == 4; i++)
        ((uint32_t *)arrays->order)[i] = (uint32_t)(words[i] & p.position_mask);
    return method;
}
