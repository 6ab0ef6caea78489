/* Top k by radix selection: the threshold is found a digit at a time from the top, and the keys up
 * to it are then collected in the order of their positions. Macro: TYPE, a key class. */
#include "select/opencl/top_k_job.h"

enum { DIGITS = WKI_SELECT_DIGITS, ITEMS = WKI_SELECT_ITEM_KEYS };

typedef struct {
    size_t row, row_start, first, end;
} stripe;

INLINE stripe own_stripe(const wki_top_k_launch *job)
{
    stripe s;
    s.row = get_group_id(0) / job->stripes;
    s.row_start = s.row * job->top.row_length;
    s.first = get_group_id(0) % job->stripes * job->stripe_keys;
    s.end = wki_min(s.first + job->stripe_keys, wki_live_length(&job->top));
    return s;
}

INLINE ulong key_at(const wki_top_k_launch *job, stripe s, size_t position)
{
    return wki_key_at(TYPE, &job->top.order, job->top.keys, s.row_start + position);
}

KERNEL(count_digits)
{
    TAKE_JOB(job);
    local uint counts[DIGITS];
    stripe s = own_stripe(&job);
    global wki_threshold *threshold = job.thresholds + s.row;
    ulong prefix = threshold->prefix;
    for (uint digit = item_in_group(); digit < DIGITS; digit += GROUP)
        counts[digit] = 0;
    SYNC();
#pragma unroll 8
    for (size_t i = s.first + item_in_group(); i < s.end; i += GROUP) {
        ulong digits = key_at(&job, s, i) >> job.shift;
        if (digits / DIGITS == prefix)
            atomic_inc(counts + digits % DIGITS);
    }
    SYNC();
    for (uint digit = item_in_group(); digit < DIGITS; digit += GROUP)
        if (counts[digit])
            atomic_add(threshold->counts + digit, counts[digit]);
}

/* A work-item for each row. */
KERNEL(choose_digit)
{
    TAKE_JOB(job);
    if (get_global_id(0) >= job.top.rows)
        return;
    global wki_threshold *threshold = job.thresholds + get_global_id(0);
    bool is_first = job.shift == 8 * (wki_type_bytes(TYPE) - 1);
    ulong wanted = is_first ? wki_min(job.top.k, wki_live_length(&job.top)) : threshold->wanted;
    uint before = 0, chosen = 0, below = 0;
#pragma unroll 16
    for (uint digit = 0; digit < DIGITS; digit++) {
        chosen = before < wanted ? digit : chosen;
        below = before < wanted ? before : below;
        before += threshold->counts[digit];
    }
    for (uint digit = 0; digit < DIGITS; digit++)
        threshold->counts[digit] = 0;
    threshold->prefix = threshold->prefix * DIGITS + chosen;
    threshold->wanted = wanted - below;
}

KERNEL(count_kept)
{
    TAKE_JOB(job);
    stripe s = own_stripe(&job);
    ulong threshold = job.thresholds[s.row].prefix;
    uint below = 0, at = 0;
#pragma unroll 8
    for (size_t i = s.first + item_in_group(); i < s.end; i += GROUP) {
        below += key_at(&job, s, i) < threshold;
        at += key_at(&job, s, i) == threshold;
    }
    if (below)
        atomic_add(job.kept + 2 * get_group_id(0), below);
    if (at)
        atomic_add(job.kept + 2 * get_group_id(0) + 1, at);
}

INLINE void keep(const wki_top_k_job *top, stripe s, size_t place, size_t position)
{
    place += s.row * top->k;
    wki_put_integer(TYPE, top->top_keys, place,
                    wki_integer_at(TYPE, top->keys, s.row_start + position));
    wki_put_integer(top->position_type, top->positions, place, position);
}

KERNEL(collect)
{
    TAKE_JOB(job);
    local uint words[SCAN_WORDS];
    stripe s = own_stripe(&job);
    ulong threshold = job.thresholds[s.row].prefix;
    uint wanted = job.thresholds[s.row].wanted;
    size_t all_below = wki_min(job.top.k, wki_live_length(&job.top)) - wanted;
    uint own_below = 0, own_at = 0, below = 0, at = 0;
    for (size_t i = s.row * job.stripes + item_in_group(); i < get_group_id(0); i += GROUP) {
        own_below += job.kept[2 * i];
        own_at += job.kept[2 * i + 1];
    }
    group_scan(own_below, words, &below);
    group_scan(own_at, words, &at);
    uint last_below = below + job.kept[2 * get_group_id(0)];
    uint last_at = min(at + job.kept[2 * get_group_id(0) + 1], wanted);
    for (size_t tile = s.first; below < last_below || at < last_at; tile += GROUP * ITEMS) {
        size_t first = tile + item_in_group() * ITEMS;
        uint is_below = 0, is_at = 0, total = 0;
#pragma unroll
        for (uint k = 0; k < ITEMS; k++) {
            is_below |= (uint)(first + k < s.end && key_at(&job, s, first + k) < threshold) << k;
            is_at |= (uint)(first + k < s.end && key_at(&job, s, first + k) == threshold) << k;
        }
        uint before = group_scan(popcount(is_below) | popcount(is_at) << 16, words, &total);
        own_below = below + (before & 0xFFFF);
        own_at = at + (before >> 16);
        for (uint k = 0; k < ITEMS; k++) {
            if (is_below >> k & 1)
                keep(&job.top, s, own_below++, first + k);
            if (is_at >> k & 1 && own_at < wanted)
                keep(&job.top, s, all_below + own_at++, first + k);
        }
        below += total & 0xFFFF;
        at += total >> 16;
    }
}
