/* Part of template.h: short rows side by side, a lane for each. Every two items of a row are
 * compared once, and the later in order gains a place. */

TARGET static void rank_rows(const wki_items *items, size_t first, size_t length, uint32_t *places)
{
    _Alignas(64) word given[WKI_RANKED_ROWS * WKI_LONGEST_RANKED_ROW];
    _Alignas(64) word across[WKI_LONGEST_RANKED_ROW][WKI_RANKED_ROWS];
    load_items(items, first, WKI_RANKED_ROWS * length, given, NULL);
    for (size_t i = 0; i < length; i++) {
        const word *from = given + i;
        UNROLLED
        for (size_t row = 0; row < WKI_RANKED_ROWS; row++, from += length) {
            __asm__("" : "+r"(from)); /* keeps the loop scalar */
            across[i][row] = *from;
        }
    }
    for (size_t row = 0; row < WKI_RANKED_ROWS; row += LANES) {
        vec gained[WKI_LONGEST_RANKED_ROW];
        vec last_place = (load(lane_number) + (word)(row + 1)) * (word)length - 1;
        for (size_t i = 0; i < length; i++)
            gained[i] = last_place - (word)i;
        for (size_t i = 0; i < length; i++) {
            vec own = load(across[i] + row);
            vec place = gained[i];
            for (size_t later = i + 1; later < length; later++) {
                vec step = less_if_at_most(splat(0), 1, own, load(across[later] + row));
                place += step;
                gained[later] -= step;
            }
            store_low_halves(places + i * WKI_RANKED_ROWS + row, place);
        }
    }
}
