/* Each run of words that agree in their code bits is refilled with the bits that come next, and
 * sorted again. One such round is enough for up to 2^32 keys. */
#include "sort/cpu/packing.h"
#include "sort/cpu/words.h"

static bool tied(const wki_packing *p, uint64_t a, uint64_t b)
{
    return (a ^ b) <= p->position_mask;
}

static const char *key_of(const wki_packing *p, uint64_t word)
{
    return p->keys + (word & p->position_mask) * p->key_bytes;
}

static void refill_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const wki_word_span run = *(const wki_word_span *)argument;
    const wki_packing p = *run.p;
    wki_stripe stripe = wki_span_stripe(&run, index);
    uint64_t *words = run.words + stripe.first;
    for (size_t i = 0; i < stripe.count; i++) {
        __builtin_prefetch(key_of(&p, words[wki_min(i + WKI_LOOK_AHEAD, stripe.count - 1)]));
        uint64_t position = words[i] & p.position_mask;
        words[i] =
            wki_pack(&p, wki_tie_at(p.keys, p.key_bytes, p.order, position), run.shift, position);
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
static void sort_run(const wki_team *team, const wki_word_span *span, size_t first, size_t count)
{
    const wki_packing *p = span->p;
    int shift = span->shift - (64 - p->position_bits);
    wki_word_span run = {p, span->words + first, count,
                         shift > p->lowest_bit ? shift : p->lowest_bit, team->size};
    if (run.stripes == 1)
        refill_stripe(&run, 0, 0);
    else
        wki_share_out(run.stripes, (size_t)run.stripes, refill_stripe, &run);
    if (count <= 8)
        sort_by_insertion(run.words, count);
    else
        wki_sort_words(team, run.words, count, WKI_PLAIN_ORDER);
    if (run.shift > p->lowest_bit)
        wki_break_ties(team, run);
}

/* The words from first up to end, which begin and end with whole runs. */
static void break_ties_alone(const wki_team *one, const wki_word_span *span, size_t first,
                             size_t end)
{
    const wki_packing p = *span->p;
    const uint64_t *words = span->words;
    for (size_t at = first; at + 1 < end; at++) {
        if (at + WKI_LOOK_AHEAD + 2 < end) {
            const uint64_t *ahead = words + at + WKI_LOOK_AHEAD;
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
        for (size_t i = wki_max(at + 2 + WKI_LOOK_AHEAD, stop);
             i <= stop + WKI_LOOK_AHEAD && i < end; i++)
            __builtin_prefetch(key_of(&p, words[i]));
        sort_run(one, span, at, stop - at);
        at = stop - 1;
    }
}

/* The first of the sorted words that is greater than limit. */
static size_t first_above(const wki_word_span *span, uint64_t limit)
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
    wki_word_span span;
    share *shares;
} tie_break;

static share share_of(const wki_word_span *span, size_t index, size_t first, size_t *next)
{
    uint64_t mask = span->p->position_mask;
    wki_stripe stripe = wki_span_stripe(span, index);
    *next = first;
    if (first >= stripe.first + stripe.count)
        return (share){first, first};
    uint64_t last = span->words[stripe.first + stripe.count - 1];
    size_t last_run = last > mask ? first_above(span, (last & ~mask) - 1) : 0;
    *next = first_above(span, last | mask);
    return (share){first, *next - last_run > wki_span_stripe(span, 0).count ? last_run : *next};
}

static void break_ties_in_share(void *argument, size_t index, int worker)
{
    const tie_break *t = argument;
    wki_team one = wki_team_of_one(t->team, worker);
    break_ties_alone(&one, &t->span, t->shares[index].first, t->shares[index].end);
}

static void break_ties_together(const wki_team *team, wki_word_span span)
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

void wki_break_ties(const wki_team *team, wki_word_span span)
{
    if (span.stripes == 1)
        break_ties_alone(team, &span, 0, span.count);
    else
        break_ties_together(team, span);
}
