#include "sort/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    union {
        uint64_t natural;
        int64_t whole;
        double real;
    };
    int64_t position;
} entry;

typedef struct {
    wk_type type;
    const void *keys;
    bool descending, stable;
} rules;

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

static double value_of_half(uint16_t bits, int fraction_bits)
{
    int most_exponent = 0x7FFF >> fraction_bits;
    int exponent = (bits & 0x7FFF) >> fraction_bits;
    double fraction = ldexp(bits % (1 << fraction_bits), -fraction_bits);
    double size = exponent ? ldexp(1 + fraction, exponent - most_exponent / 2)
                           : ldexp(fraction, 1 - most_exponent / 2);
    if (exponent == most_exponent)
        size = fraction > 0 ? NAN : INFINITY;
    return bits >> 15 ? -size : size;
}

static entry entry_at(const rules *r, int64_t i)
{
    switch (r->type) {
    case WK_U8:
        return (entry){.natural = ((const uint8_t *)r->keys)[i], .position = i};
    case WK_U16:
        return (entry){.natural = ((const uint16_t *)r->keys)[i], .position = i};
    case WK_U32:
        return (entry){.natural = ((const uint32_t *)r->keys)[i], .position = i};
    case WK_U64:
        return (entry){.natural = ((const uint64_t *)r->keys)[i], .position = i};
    case WK_I8:
        return (entry){.whole = (int64_t)((const int8_t *)r->keys)[i], .position = i};
    case WK_I16:
        return (entry){.whole = ((const int16_t *)r->keys)[i], .position = i};
    case WK_I32:
        return (entry){.whole = ((const int32_t *)r->keys)[i], .position = i};
    case WK_I64:
        return (entry){.whole = ((const int64_t *)r->keys)[i], .position = i};
    case WK_F16:
    case WK_BF16:
        return (entry){
            .real = value_of_half(((const uint16_t *)r->keys)[i], r->type == WK_F16 ? 10 : 7),
            .position = i};
    case WK_F32:
        return (entry){.real = ((const float *)r->keys)[i], .position = i};
    default:
        return (entry){.real = ((const double *)r->keys)[i], .position = i};
    }
}

/* Read from the key itself, since widening a float may change a NaN's payload. */
static int compare_nans(const rules *r, const entry *a, const entry *b)
{
    size_t key_bytes = wk_type_size(r->type);
    uint64_t sign = (uint64_t)1 << (8 * key_bytes - 1);
    uint64_t a_bits = 0;
    uint64_t b_bits = 0;
    memcpy(&a_bits, (const char *)r->keys + (size_t)a->position * key_bytes, key_bytes);
    memcpy(&b_bits, (const char *)r->keys + (size_t)b->position * key_bytes, key_bytes);
    if ((a_bits ^ b_bits) & sign)
        return a_bits & sign ? 1 : -1;
    return a_bits & sign ? THREE_WAY(b_bits, a_bits) : THREE_WAY(a_bits, b_bits);
}

static int compare(const rules *r, const entry *a, const entry *b)
{
    int rising = 0;
    if (r->type >= WK_F32) {
        if (isnan(a->real) && isnan(b->real))
            return r->stable ? 0 : compare_nans(r, a, b);
        if (isnan(a->real) || isnan(b->real))
            return isnan(a->real) ? 1 : -1;
        rising = THREE_WAY(a->real, b->real);
        if (rising == 0 && !r->stable)
            rising = THREE_WAY(!signbit(a->real), !signbit(b->real));
    } else if (r->type >= WK_I8) {
        rising = THREE_WAY(a->whole, b->whole);
    } else {
        rising = THREE_WAY(a->natural, b->natural);
    }
    return r->descending ? -rising : rising;
}

static void merge_sort(const rules *r, entry *entries, entry *spare, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    merge_sort(r, entries, spare, half);
    merge_sort(r, entries + half, spare, count - half);
    memcpy(spare, entries, half * sizeof *spare);
    for (size_t left = 0, right = half, out = 0; left < half; out++) {
        bool take_right = right < count && compare(r, &entries[right], &spare[left]) < 0;
        entries[out] = take_right ? entries[right++] : spare[left++];
    }
}

int64_t *reference_order(wk_type type, const void *keys, size_t count, bool descending, bool stable)
{
    rules r = {type, keys, descending, stable};
    entry *entries = must_alloc((count + count / 2) * sizeof *entries);
    for (size_t i = 0; i < count; i++)
        entries[i] = entry_at(&r, (int64_t)i);
    merge_sort(&r, entries, entries + count, count);
    int64_t *order = must_alloc(count * sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = entries[i].position;
    free(entries);
    return order;
}
