/* Part of template.h: sorting networks (Batcher, "Sorting networks and their applications", 1968).
 *
 * The words stand in 1 to 16 vectors, the rows, and are numbered down the columns, so that most
 * comparisons are between whole vectors. Each column is sorted first; bitonic merges then join 2,
 * 4, ... columns; a transposition ends it. Every loop unrolls, leaving the rows in registers. */

enum { MAX_ROWS = 16, LEAF_KEYS = MAX_ROWS * LANES };

/* On AMD's processors, one of AVX2's masked stores takes as long as many plain ones. */
enum { SLOW_MASKS = sizeof(vec) == 32 };

/* Instrumented and unrolled, the networks take minutes to compile. */
#ifdef __has_feature
#define HAS_FEATURE(feature) __has_feature(feature)
#else
#define HAS_FEATURE(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#define UNROLLED _Pragma("GCC unroll 1")
#else
#define UNROLLED _Pragma("GCC unroll 64")
#endif

/* The odd-even merge sort of 16 rows. Its first 1, 5 and 19 steps sort 2, 4 and 8. */
static const unsigned char column_steps[63][2] = {
    {0, 1},   {2, 3},   {0, 2},   {1, 3},   {1, 2},   {4, 5},  {6, 7},   {4, 6},   {5, 7},
    {5, 6},   {0, 4},   {2, 6},   {2, 4},   {1, 5},   {3, 7},  {3, 5},   {1, 2},   {3, 4},
    {5, 6},   {8, 9},   {10, 11}, {8, 10},  {9, 11},  {9, 10}, {12, 13}, {14, 15}, {12, 14},
    {13, 15}, {13, 14}, {8, 12},  {10, 14}, {10, 12}, {9, 13}, {11, 15}, {11, 13}, {9, 10},
    {11, 12}, {13, 14}, {0, 8},   {4, 12},  {4, 8},   {2, 10}, {6, 14},  {6, 10},  {2, 4},
    {6, 8},   {10, 12}, {1, 9},   {5, 13},  {5, 9},   {3, 11}, {7, 15},  {7, 11},  {3, 5},
    {7, 9},   {11, 13}, {1, 2},   {3, 4},   {5, 6},   {7, 8},  {9, 10},  {11, 12}, {13, 14}};

INLINE void sort_columns(vec *rows, int row_bits)
{
    static const int step_counts[] = {0, 1, 5, 19, 63};
    int steps = step_counts[row_bits];
    UNROLLED
    for (int i = 0; i < steps; i++)
        order_rows(&rows[column_steps[i][0]], &rows[column_steps[i][1]]);
}

/* Sorts each column, which must be bitonic. */
INLINE void order_bitonic_rows(vec *rows, int row_bits)
{
    int count = 1 << row_bits;
    UNROLLED
    for (int bit = row_bits - 1; bit >= 0; bit--) {
        UNROLLED
        for (int r = 0; r < count; r++) {
            if (!(r >> bit & 1))
                order_rows(&rows[r], &rows[r + (1 << bit)]);
        }
    }
}

/* The steps of a bitonic merge that are between lanes less than 2^bits apart. */
INLINE vec order_bitonic_lanes(vec v, int bits)
{
    UNROLLED
    for (int bit = bits - 1; bit >= 0; bit--)
        v = order_lanes(v, 1 << bit);
    return v;
}

/* Makes one sorted sequence of each two, which take 2^half_bits columns each. */
INLINE void merge_columns(vec *rows, int row_bits, int half_bits)
{
    int count = 1 << row_bits;
    int half = 1 << half_bits;
    UNROLLED
    for (int r = 0; r < (count + 1) / 2; r++) {
        vec least = rows[r];
        vec most = partners(rows[count - 1 - r], 2 * half - 1);
        order_rows(&least, &most);
        rows[count - 1 - r] = partners(pick(most, least, half), 2 * half - 1);
        rows[r] = pick(least, most, half);
    }
    UNROLLED
    for (int bit = half_bits - 1; bit >= 0; bit--) {
        UNROLLED
        for (int r = 0; r < count; r++)
            rows[r] = order_lanes(rows[r], 1 << bit);
    }
    order_bitonic_rows(rows, row_bits);
}

INLINE void transpose(vec *rows, int row_bits)
{
    int half = (1 << row_bits) / 2;
    UNROLLED
    for (int round = 0; round < row_bits; round++) {
        vec zipped[MAX_ROWS];
        UNROLLED
        for (int r = 0; r < half; r++)
            zip(rows[r], rows[r + half], &zipped[2 * r]);
        UNROLLED
        for (int r = 0; r < 2 * half; r++)
            rows[r] = zipped[r];
    }
}

INLINE void sort_rows(vec *rows, int row_bits)
{
    int column_bits = __builtin_ctz(LANES);
    sort_columns(rows, row_bits);
    UNROLLED
    for (int half_bits = 0; half_bits < column_bits; half_bits++)
        merge_columns(rows, row_bits, half_bits);
    if (LANES > 1)
        transpose(rows, row_bits);
}

/* Sorts LANES << row_bits radix keys within LANE_SPAN of low. */
INLINE void run_network(const word *from, word *to, int row_bits, word low)
{
    vec rows[MAX_ROWS];
    int count = 1 << row_bits;
    UNROLLED
    for (int r = 0; r < count; r++)
        rows[r] = to_lanes(load(from + r * LANES), low);
    sort_rows(rows, row_bits);
    UNROLLED
    for (int r = 0; r < count; r++)
        store(to + r * LANES, from_lanes(rows[r], low));
}

/* Writes the first words of the rows: more than half, unless there is one row. Without masks, the
 * rows that do not fit go to the last vector's place, which is then written again. */
INLINE void store_rows(word *to, vec *rows, int row_bits, size_t size, word low,
                       const wki_order *decoding)
{
    int count = 1 << row_bits;
    UNROLLED
    for (int r = 0; r < count; r++)
        rows[r] = from_lanes(rows[r], low);
    if (decoding) {
        UNROLLED
        for (int r = 0; r < count; r++)
            rows[r] = decode_vector(decoding, rows[r]);
    }
    vec held[MAX_ROWS];
    UNROLLED
    for (int r = 0; r < count; r++) {
        if (SLOW_MASKS && r + 1 >= count / 2)
            held[r] = rows[r];
        if (r < count / 2)
            store(to + r * LANES, rows[r]);
        else if (SLOW_MASKS && count > 1)
            store(to + wki_min((size_t)r * LANES, size - LANES), rows[r]);
        else
            store_lanes(to + r * LANES, rows[r], first_lanes((ptrdiff_t)size - r * LANES));
    }
    if (!SLOW_MASKS || count == 1)
        return;
    size_t row = (size - 1) / LANES;
    store(to + size - LANES,
          permute_two(held[row - 1], held[row], load(lane_number) + (word)(size - row * LANES)));
}

/* Of as many as store_rows takes. */
INLINE void run_padded(const word *from, word *to, size_t size, int row_bits, word low,
                       const wki_order *encoding, const wki_order *decoding)
{
    vec rows[MAX_ROWS];
    int count = 1 << row_bits;
    ptrdiff_t left = (ptrdiff_t)size;
    UNROLLED
    for (int r = 0; r < count; r++)
        rows[r] = r < count / 2 ? load(from + r * LANES)
                                : load_lanes(from + r * LANES, first_lanes(left - r * LANES));
    if (encoding) {
        UNROLLED
        for (int r = 0; r < count; r++)
            rows[r] = encode_vector(encoding, rows[r]);
    }
    UNROLLED
    for (int r = 0; r < count; r++) {
        rows[r] = to_lanes(rows[r], low);
        if (r >= count / 2)
            rows[r] = keep_lanes(rows[r], first_lanes(left - r * LANES), splat(LAST_IN_LANES));
    }
    sort_rows(rows, row_bits);
    store_rows(to, rows, row_bits, size, low, decoding);
}

/* Sorts up to LEAF_KEYS radix keys within LANE_SPAN of low. from and to may overlap. With an
 * encoding it reads keys, and with a decoding it writes them; neither may mirror. */
TARGET static void sort_leaf(const word *from, word *to, size_t count, word low,
                             const wki_order *encoding, const wki_order *decoding)
{
    if (count > 8 * LANES)
        run_padded(from, to, count, 4, low, encoding, decoding);
    else if (count > 4 * LANES)
        run_padded(from, to, count, 3, low, encoding, decoding);
    else if (count > 2 * LANES)
        run_padded(from, to, count, 2, low, encoding, decoding);
    else if (count > LANES)
        run_padded(from, to, count, 1, low, encoding, decoding);
    else
        run_padded(from, to, count, 0, low, encoding, decoding);
}

/* Sorts more than one and a half times LEAF_KEYS radix keys, up to twice, as two leaves and a
 * bitonic merge. */
TARGET static void sort_two_leaves(const word *from, word *to, size_t count, word low,
                                   const wki_order *decoding)
{
    _Alignas(64) word halves[2 * LEAF_KEYS];
    ptrdiff_t rest = (ptrdiff_t)count - LEAF_KEYS;
    sort_leaf(from, halves, LEAF_KEYS, low, NULL, NULL);
    sort_leaf(from + LEAF_KEYS, halves + LEAF_KEYS, (size_t)rest, low, NULL, NULL);
    vec rows[MAX_ROWS];
    vec upper[MAX_ROWS];
    UNROLLED
    for (int r = 0; r < MAX_ROWS; r++) {
        int mirror = MAX_ROWS - 1 - r;
        vec other = to_lanes(load(halves + LEAF_KEYS + mirror * LANES), low);
        rows[r] = to_lanes(load(halves + r * LANES), low);
        upper[r] = partners(
            keep_lanes(other, first_lanes(rest - mirror * LANES), splat(LAST_IN_LANES)), LANES - 1);
        order_rows(&rows[r], &upper[r]);
    }
#pragma GCC unroll 1
    for (ptrdiff_t left = (ptrdiff_t)count; left > 0; left -= LEAF_KEYS, to += LEAF_KEYS) {
        order_bitonic_rows(rows, 4);
        UNROLLED
        for (int r = 0; r < MAX_ROWS; r++)
            rows[r] = order_bitonic_lanes(rows[r], __builtin_ctz(LANES));
        store_rows(to, rows, 4, wki_min((size_t)left, LEAF_KEYS), low, decoding);
        UNROLLED
        for (int r = 0; r < MAX_ROWS; r++)
            rows[r] = upper[r];
    }
}
