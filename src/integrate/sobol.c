/* Sobol sequences, scrambled by a random lower triangular matrix and a digital shift (Matousek,
 * 1998). Both are linear in the bits, so they go into the direction numbers and cost a point
 * nothing. */
#include "integrate/integral.h"

/* The primitive polynomials and starting numbers of Joe and Kuo, "Constructing Sobol sequences with
 * better two-dimensional projections" (2008), set new-joe-kuo-6.21201. */
/* clang-format off */
static const struct {
    uint8_t polynomial, start[7];
} AXES[WKI_MAX_AXES] = {
    {1, {1}}, {3, {1}}, {7, {1, 3}}, {11, {1, 3, 1}}, {13, {1, 1, 1}}, {19, {1, 1, 3, 3}},
    {25, {1, 3, 5, 13}}, {37, {1, 1, 5, 5, 17}}, {41, {1, 1, 5, 5, 5}}, {47, {1, 1, 7, 11, 19}},
    {55, {1, 1, 5, 1, 1}}, {59, {1, 1, 1, 3, 11}}, {61, {1, 3, 5, 5, 31}},
    {67, {1, 3, 3, 9, 7, 49}}, {91, {1, 1, 1, 15, 21, 21}}, {97, {1, 3, 1, 13, 27, 49}},
    {103, {1, 1, 1, 15, 7, 5}}, {109, {1, 3, 1, 15, 13, 25}}, {115, {1, 1, 5, 5, 19, 61}},
    {131, {1, 3, 7, 11, 23, 15, 103}}, {137, {1, 3, 7, 13, 13, 15, 69}},
    {143, {1, 1, 3, 13, 7, 35, 63}}, {145, {1, 3, 5, 9, 1, 25, 53}},
    {157, {1, 3, 1, 13, 9, 35, 107}}, {167, {1, 3, 1, 5, 27, 61, 31}},
    {171, {1, 1, 5, 11, 19, 41, 61}}, {185, {1, 3, 5, 3, 3, 13, 69}},
    {191, {1, 1, 7, 13, 1, 19, 1}}, {193, {1, 3, 7, 5, 13, 19, 59}},
    {203, {1, 1, 3, 9, 25, 29, 41}}, {211, {1, 3, 5, 13, 23, 1, 55}},
    {213, {1, 3, 7, 3, 13, 59, 17}},
};
/* clang-format on */

/* As binary fractions: the top bit is a half. */
static void plain_directions(int axis, unsigned directions[WKI_SOBOL_BITS])
{
    unsigned polynomial = AXES[axis].polynomial;
    int degree = 31 - __builtin_clz(polynomial);
    for (int bit = 0; bit < WKI_SOBOL_BITS; bit++) {
        if (degree == 0 || bit < degree) {
            directions[bit] = (degree ? AXES[axis].start[bit] : 1U) << (31 - bit);
            continue;
        }
        directions[bit] = directions[bit - degree] >> degree;
        for (int back = 1; back <= degree; back++)
            if (polynomial >> (degree - back) & 1)
                directions[bit] ^= directions[bit - back];
    }
}

void wki_scrambled_sobol(uint64_t seed, int axis_count, unsigned *directions)
{
    uint64_t next = wki_random(seed);
    for (int axis = 0; axis < axis_count; axis++) {
        unsigned plain[WKI_SOBOL_BITS];
        plain_directions(axis, plain);
        for (int replicate = 0; replicate < WKI_REPLICATES; replicate++) {
            /* Each bit keeps itself and flips a random choice of the bits below it. */
            unsigned image[WKI_SOBOL_BITS];
            for (int bit = 0; bit < WKI_SOBOL_BITS; bit++)
                image[bit] = 1U << bit | ((unsigned)wki_random(next++) & ((1U << bit) - 1));
            unsigned *own = directions + replicate * WKI_SOBOL_ROWS * axis_count + axis;
            for (int row = 0; row < WKI_SOBOL_BITS; row++) {
                unsigned scrambled = 0;
                for (unsigned left = plain[row]; left; left &= left - 1)
                    scrambled ^= image[__builtin_ctz(left)];
                own[row * axis_count] = scrambled;
            }
            own[WKI_SOBOL_BITS * axis_count] = (unsigned)wki_random(next++);
        }
    }
}
