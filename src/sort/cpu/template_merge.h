/* Part of template.h: a merge by bitonic networks (Inoue and others, "AA-Sort", 2007).
 *
 * The next two vectors of one input are compared with those of the other in reverse. The lesser of
 * each lane are the next of the result, and their origins say how far each input moves on, so no
 * step waits for the network of the one before. */

TARGET static void merge(void *one, size_t a_count, void *other, size_t b_count, void *merged)
{
    word *a = one;
    word *b = other;
    word *to = merged;
    fill(a + a_count, 2 * LANES, splat(WORD_MAX));
    fill(b + b_count, 2 * LANES, splat(WORD_MAX));
    for (size_t i = 0, k = 0, done = 0; done < a_count + b_count; done += 2 * LANES) {
        vec lows[2] = {load(a + i), load(a + i + LANES)};
        vec highs[2] = {partners(load(b + k + LANES), LANES - 1), partners(load(b + k), LANES - 1)};
        size_t taken =
            count_lanes(at_most(lows[0], highs[0])) + count_lanes(at_most(lows[1], highs[1]));
        i = wki_min(i + taken, a_count);
        k = wki_min(k + 2 * LANES - taken, b_count);
        order_rows(&lows[0], &highs[0]);
        order_rows(&lows[1], &highs[1]);
        order_rows(&lows[0], &lows[1]);
        store(to + done, order_bitonic_lanes(lows[0], __builtin_ctz(LANES)));
        store(to + done + LANES, order_bitonic_lanes(lows[1], __builtin_ctz(LANES)));
    }
}
