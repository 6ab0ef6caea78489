/* What template.h needs, in plain C. */
#include "flow/lattice.h"
#include "primitives/half.h"

#include <tgmath.h>

#define TARGET
typedef real lanes __attribute__((vector_size(16)));
#define EACH_LANE for (size_t i = 0; i < sizeof(lanes) / sizeof(real); i++)

FLOW_INLINE lanes fused(lanes a, lanes b, lanes c)
{
    EACH_LANE c[i] = fma(a[i], b[i], c[i]);
    return c;
}

FLOW_INLINE lanes root(lanes v)
{
    EACH_LANE v[i] = sqrt(v[i]);
    return v;
}

__attribute__((noinline, unused)) static lanes widen(const void *halves)
{
    lanes v = {0};
    EACH_LANE v[i] = wki_half_to_float(((const uint16_t *)halves)[i]);
    return v;
}

__attribute__((noinline, unused)) static void narrow(void *halves, lanes v)
{
    EACH_LANE((uint16_t *)halves)[i] = wki_float_to_half((float)v[i]);
}
