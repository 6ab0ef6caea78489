/* What template.h needs, in plain C: a vector has one lane. */
#include "sort/cpu/codes.h"

#define TARGET
#define INLINE WKI_INLINE
#define LANE_FLOOR 0

typedef word vec;
enum { LANES = 1, WINDOW_VECTORS = 16, LANE_BITS = BITS };

INLINE vec lower(vec a, vec b)
{
    return a < b ? a : b;
}

INLINE vec upper(vec a, vec b)
{
    return a < b ? b : a;
}

INLINE vec partners(vec v, int mask)
{
    (void)mask;
    return v;
}

INLINE vec pick(vec a, vec b, int bit)
{
    (void)b;
    (void)bit;
    return a;
}

INLINE void zip(vec a, vec b, vec *out)
{
    out[0] = a;
    out[1] = b;
}

INLINE void stream(word *to, vec v)
{
    *to = v;
}

INLINE void end_streaming(void) {}
