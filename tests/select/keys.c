#include "keys.h"

static long double special_value(wk_type type)
{
    static const long double of_floats[] = {0.0, -0.0, NAN, -NAN, INFINITY, -INFINITY};
    if (is_float(type))
        return of_floats[random_below(WKI_COUNT_OF(of_floats))];
    long double end = ldexpl(1, 8 * (int)wk_type_size(type) - is_signed(type));
    return random_below(2) ? end - 1 : is_signed(type) ? -end : 0;
}

void copy_item(wk_type type, void *to, size_t to_index, const void *from, size_t from_index)
{
    size_t bytes = wk_type_size(type);
    memmove((char *)to + to_index * bytes, (const char *)from + from_index * bytes, bytes);
}

void *make_keys(wk_type type, size_t count, pattern how)
{
    void *keys = random_array(type, count, 64);
    size_t period = random_size(count + 1);
    for (size_t i = 0; i < count; i++) {
        if (how == FEW_VALUES)
            copy_item(type, keys, i, keys, random_below(wki_min(wki_min(period, 20), i + 1)));
        if (how == SPECIAL && random_below(1 + period % 40) == 0)
            set_element(type, keys, i, special_value(type));
        if (i > 0 && (how == ALL_EQUAL || (how == IN_RUNS && random_below(period))))
            copy_item(type, keys, i, keys, i - 1);
    }
    if (how != RISING && how != FALLING)
        return keys;
    size_t *order = stable_order(type, keys, count, how == FALLING);
    void *sorted = must_alloc(count * wk_type_size(type));
    for (size_t i = 0; i < count; i++)
        copy_item(type, sorted, i, keys, order[i]);
    free(order), free(keys);
    return sorted;
}

int compare_values(long double a, long double b, bool descending)
{
    if (isnan(a) || isnan(b))
        return (isnan(a) != 0) - (isnan(b) != 0);
    return descending ? (a < b) - (a > b) : (a > b) - (a < b);
}

typedef struct {
    long double value;
    size_t position;
} entry;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = compare_values(a->value, b->value, false);
    return order ? order : (a->position > b->position) - (a->position < b->position);
}

size_t *stable_order(wk_type type, const void *keys, size_t count, bool descending)
{
    entry *entries = must_alloc(count * sizeof *entries);
    size_t *order = must_alloc(count * sizeof *order);
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){element_of(type, keys, i) * (descending ? -1 : 1), i};
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++)
        order[i] = entries[i].position;
    free(entries);
    return order;
}

void for_cases(size_t cases, void (*check)(wk_type type, pattern how))
{
    size_t first = random_below(WK_BF16 + 1);
    for (size_t i = 0; i < (size_of_tests() == SMALL_TESTS ? cases / 4 : cases); i++) {
        vary_the_cpu();
        check((wk_type)((first + 5 * i) % (WK_BF16 + 1)), (pattern)random_below(PATTERNS));
    }
}

size_t random_size(size_t most)
{
    return wki_min((size_t)pow((double)most + 1, (double)random_below(1000) / 999), most);
}

placed blank(wk_type type, size_t count, void *want)
{
    void *filled = memset(must_alloc(count * wk_type_size(type)), 0x5A, count * wk_type_size(type));
    memcpy(want, &filled, sizeof filled);
    return place(type, filled, count);
}

void expect(placed array, void *want)
{
    release(array, want);
    free(want);
}
