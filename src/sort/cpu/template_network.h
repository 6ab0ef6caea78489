/* Part of template.h: sorting networks (Batcher, "Sorting networks and their applications", 1968).
 *
 * The words stand in 1 to 16 vectors, the rows, and are numbered down the columns, so that most
 * comparisons are between whole vectors. Each column is sorted first; bitonic merges then join 2,
 * 4, ... columns; a transposition ends it. Every loop unrolls, leaving the rows in registers. */

enum { MAX_ROWS = 16, LEAF_KEYS = MAX_ROWS * LANES };

/* Instrumented and unrolled, the networks take minutes to compile. */
#ifdef __SANITIZE_ADDRESS__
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

INLINE void order_rows(vec *a, vec *b)
{
    vec least = lower(*a, *b);
    *b = upper(*a, *b);
    *a = least;
}

INLINE void sort_columns(vec *rows, int row_bits)
{
    static const int step_counts[] = {0, 1, 5, 19, 63};
    int steps = step_counts[row_bits];
    UNROLLED
    for (int i = 0; i < steps; i++)
        order_rows(&rows[column_steps[i][0]], &rows[column_steps[i][1]]);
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
        for (int r = 0; r < count; r++) {
            vec other = partners(rows[r], 1 << bit);
            rows[r] = pick(lower(rows[r], other), upper(rows[r], other), 1 << bit);
        }
    }
    UNROLLED
    for (int bit = row_bits - 1; bit >= 0; bit--) {
        UNROLLED
        for (int r = 0; r < count; r++) {
            if (!(r >> bit & 1))
                order_rows(&rows[r], &rows[r + (1 << bit)]);
        }
    }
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

/* What moves the codes from low upwards to where the lanes can compare them. */
INLINE word bias_for(word low)
{
    return LANE_BITS == BITS ? 0 : LANE_FLOOR - low;
}

INLINE bool lanes_can_compare(word span)
{
    return wki_bit_length(span) <= LANE_BITS;
}

/* Sorts LANES << row_bits codes. to may equal from. */
INLINE void run_network(const word *from, word *to, int row_bits, word bias)
{
    vec rows[MAX_ROWS];
    int count = 1 << row_bits;
    int column_bits = __builtin_ctz(LANES);
    UNROLLED
    for (int r = 0; r < count; r++)
        rows[r] = load(from + r * LANES) + bias;
    sort_columns(rows, row_bits);
    UNROLLED
    for (int half_bits = 0; half_bits < column_bits; half_bits++)
        merge_columns(rows, row_bits, half_bits);
    if (LANES > 1)
        transpose(rows, row_bits);
    UNROLLED
    for (int r = 0; r < count; r++)
        store(to + r * LANES, rows[r] - bias);
}

INLINE void run_padded(const word *from, word *to, size_t count, int row_bits, word bias)
{
    word padded[LEAF_KEYS];
    vec last = splat(LANE_FLOOR + (WORD_MAX >> (BITS - LANE_BITS)) - bias);
    int rows = 1 << row_bits;
    UNROLLED
    for (int r = rows / 2; r < rows; r++)
        store(padded + r * LANES, last);
    memcpy(padded, from, count * sizeof(word));
    run_network(padded, padded, row_bits, bias);
    memcpy(to, padded, count * sizeof(word));
}

/* Sorts up to LEAF_KEYS codes. to may equal from. */
TARGET static void sort_leaf(const word *from, word *to, size_t count, word bias)
{
    if (count <= LANES)
        run_padded(from, to, count, 0, bias);
    else if (count <= 2 * LANES)
        run_padded(from, to, count, 1, bias);
    else if (count <= 4 * LANES)
        run_padded(from, to, count, 2, bias);
    else if (count <= 8 * LANES)
        run_padded(from, to, count, 3, bias);
    else
        run_padded(from, to, count, 4, bias);
}
