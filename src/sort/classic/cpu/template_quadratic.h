/* Odd-even transposition and insertion, on one thread. */

/* About this many steps pass between reports of progress. */
enum { REPORT_STEPS = 1 << 26 };

/* Orders low[i] and high[i] for every i; *moved is set if any change places. */
WKI_SIMD_BODY void run_phase(packed_key *restrict low, packed_key *restrict high, size_t pairs,
                             bool *moved)
{
    packed_key changes = 0;
    for (size_t i = 0; i < pairs; i++) {
        packed_key held = low[i];
        order_pair(&low[i], &high[i]);
        changes |= held ^ low[i];
    }
    *moved |= changes != 0;
}
WKI_SIMD_VARIANTS(run_phase,
                  (packed_key *restrict low, packed_key *restrict high, size_t pairs, bool *moved),
                  (low, high, pairs, moved));

/* With the keys of the even and of the odd places in arrays of their own, a phase is the minimum
 * and the maximum of two arrays, which suits vector instructions. */
static wk_status odd_even(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    size_t count = packed->count;
    packed_key *evens = wki_layout_take(layout, (count + 1) / 2, sizeof(packed_key));
    packed_key *odds = wki_layout_take(layout, count / 2, sizeof(packed_key));
    if (wki_planning(layout))
        return WK_OK;
    packed_key *data = packed->data;
    for (size_t i = 0; i < count; i++)
        (i % 2 ? odds : evens)[i / 2] = data[i];
    wk_status st = WK_OK;
    bool moved = true;
    for (size_t turn = 1; moved && st == WK_OK; turn++) {
        moved = false;
        run_phase_variants[ctx->simd](evens, odds, count / 2, &moved);
        run_phase_variants[ctx->simd](odds, evens + 1, (count - 1) / 2, &moved);
        if (turn % (REPORT_STEPS / count + 1) == 0)
            st = wki_progress(ctx, "sort", wki_min(2 * turn, count), count);
    }
    for (size_t i = 0; i < count; i++)
        data[i] = (i % 2 ? odds : evens)[i / 2];
    return st;
}

static wk_status insertion(wk_context *ctx, const wki_packed_keys *packed, wki_layout *layout)
{
    packed_key *data = packed->data;
    wk_status st = WK_OK;
    size_t steps = 0;
    for (size_t sorted = 1; sorted < packed->count && st == WK_OK && !wki_planning(layout);
         sorted++) {
        packed_key next = data[sorted];
        if (data[sorted - 1] <= next)
            continue;
        size_t place = 0;
        for (size_t end = sorted; place < end;) {
            size_t probe = (place + end) / 2;
            if (data[probe] <= next)
                place = probe + 1;
            else
                end = probe;
        }
        memmove(data + place + 1, data + place, (sorted - place) * sizeof(packed_key));
        data[place] = next;
        steps += sorted - place;
        if (steps >= REPORT_STEPS) {
            steps = 0;
            st = wki_progress(ctx, "sort", sorted, packed->count);
        }
    }
    return st;
}
