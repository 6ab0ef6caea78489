/* No two words are equal and ties fall to the position, so any sort of the words is stable.
 *
 * Where code and position need more than 64 bits, a word holds only the top of the code's distance
 * from the least code. Each run of words that agree in it is then refilled with the bits that come
 * next, and sorted again. Keys and values move once, at the end. */
#include "sort/cpu/stable.h"

#include "sort/cpu/words.h"
#include "sort/shapes.h"

#include <string.h>

/* Far enough ahead to cover a miss in every cache. */
enum { LOOK_AHEAD = 32 };

typedef struct {
    const wki_team *team;
    const char *keys;
    size_t key_bytes;
    wki_order order;
    uint64_t low; /* no code is less */
    int position_bits;
    uint64_t position_mask;
    int lowest_bit; /* below it, all codes agree */
} packing;

/* Words that hold the bits of their codes from shift upwards, as many as fit. */
typedef struct {
    const packing *p;
    uint64_t *words;
    size_t count;
    int shift;
    int stripes;
} word_span;

static uint64_t pack(const packing *p, uint64_t code, int shift, uint64_t position)
{
    return (code - p->low) >> shift << p->position_bits | position;
}

static bool tied(const packing *p, uint64_t a, uint64_t b)
{
    return (a ^ b) <= p->position_mask;
}

static const char *key_of(const packing *p, uint64_t word)
{
    return p->keys + (word & p->position_mask) * p->key_bytes;
}

static wki_stripe stripe_of(const word_span *span, size_t index)
{
    return wki_stripe_of(span->count, span->stripes, (int)index);
}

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

static void measure_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const word_span *span = argument;
    const packing *p = span->p;
    const wki_sort_kernels *kernels = p->team->kernels;
    wki_stripe stripe = stripe_of(span, index);
    uint64_t first_code = wki_tie_at(p->keys, p->key_bytes, p->order, 0);
    extent found = {WKI_EMPTY_RANGE, 0};
    for (size_t done = 0; done < stripe.count; done += WKI_BATCH_KEYS) {
        uint64_t codes[WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, stripe.count - done);
        kernels->widen(p->keys + (stripe.first + done) * p->key_bytes, p->key_bytes, size, p->order,
                       true, codes);
        found.range =
            wki_range_union(found.range, kernels->survey(codes, size, WKI_PLAIN_ORDER).range);
        for (size_t i = 0; i < size; i++)
            found.varying_bits |= codes[i] ^ first_code;
    }
    memcpy(note_of(p->team, index), &found, sizeof found);
}

/* Sets the least code and the lowest bit, and gives the shift that makes the codes fit. */
static int fit_codes(packing *p, word_span *all)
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
    return shift > p->lowest_bit ? shift : p->lowest_bit;
}

static void pack_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const word_span span = *(const word_span *)argument;
    const packing p = *span.p;
    wki_stripe stripe = stripe_of(&span, index);
    size_t end = stripe.first + stripe.count;
    for (size_t first = stripe.first; first < end; first += WKI_BATCH_KEYS) {
        uint64_t codes[WKI_BATCH_KEYS];
        size_t size = wki_min(WKI_BATCH_KEYS, end - first);
        p.team->kernels->widen(p.keys + first * p.key_bytes, p.key_bytes, size, p.order, true,
                               codes);
        for (size_t i = 0; i < size; i++)
            span.words[first + i] = pack(&p, codes[i], span.shift, first + i);
    }
}

/* ---- Breaking the ties that the missing bits leave ---- */

static void break_ties(const wki_team *team, word_span span);

static void refill_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const word_span run = *(const word_span *)argument;
    const packing p = *run.p;
    wki_stripe stripe = stripe_of(&run, index);
    uint64_t *words = run.words + stripe.first;
    for (size_t i = 0; i < stripe.count; i++) {
        __builtin_prefetch(key_of(&p, words[wki_min(i + LOOK_AHEAD, stripe.count - 1)]));
        uint64_t position = words[i] & p.position_mask;
        words[i] =
            pack(&p, wki_tie_at(p.keys, p.key_bytes, p.order, position), run.shift, position);
    }
}

static void sort_by_insertion(uint64_t *words, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint64_t word = words[i];
        size_t at = i;
        for (; at > 0 && words[at - 1] > word; at--)
            words[at] = words[at - 1];
        words[at] = word;
    }
}

/* Puts count tied words of the span, from first on, in their final order. */
static void sort_run(const wki_team *team, const word_span *span, size_t first, size_t count)
{
    const packing *p = span->p;
    int shift = span->shift - (64 - p->position_bits);
    word_span run = {p, span->words + first, count, shift > p->lowest_bit ? shift : p->lowest_bit,
                     team->size};
    if (run.stripes == 1)
        refill_stripe(&run, 0, 0);
    else
        wki_share_out(run.stripes, (size_t)run.stripes, refill_stripe, &run);
    if (count <= 8)
        sort_by_insertion(run.words, count);
    else
        wki_sort_words(team, run.words, count, WKI_PLAIN_ORDER);
    if (run.shift > p->lowest_bit)
        break_ties(team, run);
}

/* The words from first up to end, which begin and end with whole runs. */
static void break_ties_alone(const wki_team *one, const word_span *span, size_t first, size_t end)
{
    const packing p = *span->p;
    const uint64_t *words = span->words;
    for (size_t at = first; at + 1 < end; at++) {
        if (at + LOOK_AHEAD + 2 < end) {
            const uint64_t *ahead = words + at + LOOK_AHEAD;
            if (tied(&p, ahead[0], ahead[1])) {
                __builtin_prefetch(key_of(&p, ahead[0]));
                __builtin_prefetch(key_of(&p, ahead[1]));
            }
        }
        if (!tied(&p, words[at], words[at + 1]))
            continue;
        size_t stop = at + 2;
        while (stop < end && tied(&p, words[at], words[stop]))
            stop++;
        /* The steps that the run skips would have asked for these. */
        for (size_t i = wki_max(at + 2 + LOOK_AHEAD, stop); i <= stop + LOOK_AHEAD && i < end; i++)
            __builtin_prefetch(key_of(&p, words[i]));
        sort_run(one, span, at, stop - at);
        at = stop - 1;
    }
}

/* The first of the sorted words that is greater than limit. */
static size_t first_above(const word_span *span, uint64_t limit)
{
    size_t low = 0;
    for (size_t high = span->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (span->words[middle] > limit)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* The runs that begin in a stripe. Only the last can be longer than a stripe; it is then left to
 * the whole team, and lies between end and the next share's first. */
typedef struct {
    size_t first, end;
} share;

typedef struct {
    const wki_team *team;
    word_span span;
    share *shares;
} tie_break;

static share share_of(const word_span *span, size_t index, size_t first, size_t *next)
{
    uint64_t mask = span->p->position_mask;
    wki_stripe stripe = stripe_of(span, index);
    *next = first;
    if (first >= stripe.first + stripe.count)
        return (share){first, first};
    uint64_t last = span->words[stripe.first + stripe.count - 1];
    size_t last_run = last > mask ? first_above(span, (last & ~mask) - 1) : 0;
    *next = first_above(span, last | mask);
    return (share){first, *next - last_run > stripe_of(span, 0).count ? last_run : *next};
}

static void break_ties_in_share(void *argument, size_t index, int worker)
{
    const tie_break *t = argument;
    wki_team one = wki_team_of_one(t->team, worker);
    break_ties_alone(&one, &t->span, t->shares[index].first, t->shares[index].end);
}

static void break_ties_together(const wki_team *team, word_span span)
{
    share shares[WKI_MAX_THREADS + 1];
    size_t stripes = (size_t)span.stripes;
    for (size_t index = 0, first = 0; index < stripes; index++)
        shares[index] = share_of(&span, index, first, &first);
    shares[stripes].first = span.count;
    tie_break t = {team, span, shares};
    wki_share_out(span.stripes, stripes, break_ties_in_share, &t);
    for (size_t index = 0; index < stripes; index++)
        if (shares[index].end < shares[index + 1].first)
            sort_run(team, &span, shares[index].end, shares[index + 1].first - shares[index].end);
}

static void break_ties(const wki_team *team, word_span span)
{
    if (span.stripes == 1)
        break_ties_alone(team, &span, 0, span.count);
    else
        break_ties_together(team, span);
}

/* ---- Reading the result off the words ---- */

static void keep_positions(void *argument, size_t index, int worker)
{
    (void)worker;
    const word_span *span = argument;
    wki_stripe stripe = stripe_of(span, index);
    uint64_t *words = span->words + stripe.first;
    uint64_t mask = span->p->position_mask;
    for (size_t i = 0; i < stripe.count; i++)
        words[i] &= mask;
}

/* For integers whose words hold the whole code. */
static void rewrite_keys(void *argument, size_t index, int worker)
{
    (void)worker;
    const word_span span = *(const word_span *)argument;
    const packing p = *span.p;
    wki_stripe stripe = stripe_of(&span, index);
    for (size_t i = stripe.first; i < stripe.first + stripe.count; i++) {
        uint64_t code = (span.words[i] >> p.position_bits << span.shift) + p.low;
        wki_store_key((char *)p.keys, p.key_bytes, i, code ^ p.order.flip);
    }
}

typedef struct {
    const word_span *span;
    char *items, *spare;
    size_t item_bytes;
} permutation;

static inline void gather(const permutation *m, wki_stripe stripe, size_t item_bytes)
{
    const uint64_t *words = m->span->words + stripe.first;
    uint64_t mask = m->span->p->position_mask;
    const char *items = m->items;
    char *to = m->spare + stripe.first * item_bytes;
    for (size_t i = 0; i < stripe.count; i++) {
        uint64_t ahead = words[wki_min(i + LOOK_AHEAD, stripe.count - 1)] & mask;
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
    wki_stripe stripe = stripe_of(m->span, index);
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
    wki_stripe stripe = stripe_of(m->span, index);
    size_t offset = stripe.first * m->item_bytes;
    memcpy(m->items + offset, m->spare + offset, stripe.count * m->item_bytes);
}

static void permute(const word_span *span, void *items, size_t item_bytes)
{
    permutation m = {span, items, span->p->team->workers[0].store.blocks, item_bytes};
    wki_share_out(span->stripes, (size_t)span->stripes, gather_stripe, &m);
    wki_share_out(span->stripes, (size_t)span->stripes, copy_back_stripe, &m);
}

const char *wki_sort_stably(const wki_team *team, const wki_sort_job *job, uint64_t *words)
{
    packing p = {.team = team,
                 .keys = job->keys,
                 .key_bytes = wki_type_bytes(job->type),
                 .order = wki_order_for(job->type, job->descending),
                 .position_bits = wki_bit_length(job->count - 1)};
    if (p.position_bits < team->limits->position_bits)
        p.position_bits = team->limits->position_bits;
    p.position_mask = ((uint64_t)1 << p.position_bits) - 1;
    word_span all = {&p, words, job->count, 0, team->size};
    size_t stripes = (size_t)all.stripes;
    if (8 * (int)p.key_bytes + p.position_bits > 64)
        all.shift = fit_codes(&p, &all);
    bool whole_codes = all.shift == p.lowest_bit;

    wki_share_out(all.stripes, stripes, pack_stripe, &all);
    const char *method = wki_sort_words(team, words, all.count, WKI_PLAIN_ORDER);
    if (!whole_codes) {
        break_ties(team, all);
        method = "radix, in rounds";
    }
    if (job->kind == WKI_SORT_ORDER) {
        wki_share_out(all.stripes, stripes, keep_positions, &all);
        return method;
    }
    if (whole_codes && !wki_type_is_float(job->type))
        wki_share_out(all.stripes, stripes, rewrite_keys, &all);
    else
        permute(&all, job->keys, p.key_bytes);
    permute(&all, job->values, job->value_size);
    return method;
}
