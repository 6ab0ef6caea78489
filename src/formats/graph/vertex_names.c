#include "formats/graph/vertex_names.h"

#include "formats/number_text.h"
#include "formats/table/scan.h"

#include <math.h>
#include <stdlib.h>

void wki_vertex_names_free(wki_vertex_names *names)
{
    free(names->keys);
    wki_buffer_free(&names->block);
    *names = (wki_vertex_names){0};
}

/* ---- Writing ---- */

/* The 8 digits of a value below 1e8, the first in the lowest byte. Each step divides all the lanes
 * of the word at once, by a multiplication that is exact over their range. */
static uint64_t spread_digits(uint64_t value)
{
    uint64_t fours = value / 10000 | value % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007F0000007FULL;
    uint64_t twos = high | (fours - 100 * high) << 16;
    high = (twos * 103 >> 10) & 0x000F000F000F000FULL;
    return high | (twos - 10 * high) << 8;
}

static void store_digits(uint64_t digits, char *to)
{
    digits |= WKI_EACH_BYTE('0');
    digits = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? digits : __builtin_bswap64(digits);
    memcpy(to, &digits, sizeof digits);
}

size_t wki_put_decimal(uint64_t value, char *to)
{
    if (value >= 100000000) {
        size_t length = wki_put_decimal(value / 100000000, to);
        store_digits(spread_digits(value % 100000000), to + length);
        return length + 8;
    }
    uint64_t digits = spread_digits(value);
    size_t zeros = wki_lowest_bit(digits | (uint64_t)1 << 56) / 8;
    store_digits(digits >> 8 * zeros, to);
    return 8 - zeros;
}

const char *wki_vertex_name(const wki_vertex_names *names, uint32_t vertex,
                            char spare[WKI_ID_TEXT_BYTES], size_t *length)
{
    uint32_t key = names->keys ? names->keys[vertex] : vertex;
    if (names->block.data) {
        const wki_name *name = wki_name_at(&names->block, key);
        *length = strlen(name->text);
        return name->text;
    }
    size_t side = names->right_from != 0;
    bool right = key >= names->right_from;
    *spare = "LR"[right];
    key -= right ? names->right_from : 0;
    *length = side + wki_put_decimal((uint64_t)key + names->base, spare + side);
    return spare;
}

/* ---- Order ---- */

bool wki_name_value(const char *text, size_t length, double *value)
{
    size_t plus = length > 1 && *text == '+' && text[1] != '-';
    bool may_be = length > 0 && *text >= '+' && *text <= '9';
    return may_be && wki_real_from_text(text + plus, length - plus, false, value) &&
           isfinite(*value);
}

/* An integer's digits without its sign and its leading zeros; NULL for any other number. */
static const char *significant_digits(const char *text, size_t *count)
{
    text += *text == '+' || *text == '-';
    while (*text == '0')
        text++;
    for (*count = 0; text[*count] >= '0' && text[*count] <= '9';)
        ++*count;
    return text[*count] ? NULL : text;
}

int wki_compare_close_numbers(const char *one, const char *other, double value)
{
    if (fabs(value) < 0x1p53)
        return 0;
    size_t count = 0;
    size_t other_count = 0;
    const char *digits = significant_digits(one, &count);
    const char *other_digits = significant_digits(other, &other_count);
    if (!digits || !other_digits)
        return !digits - !other_digits;
    int order = count == other_count ? strcmp(digits, other_digits) : count < other_count ? -1 : 1;
    return value < 0 ? -order : order;
}

/* ---- Finding ---- */

typedef struct {
    const wki_vertex_names *names;
    const char *text;
    double value;
} wanted;

static int by_id(const void *id, const void *key)
{
    return (*(const uint32_t *)id > *(const uint32_t *)key) -
           (*(const uint32_t *)id < *(const uint32_t *)key);
}

static int by_bytes(const void *sought, const void *key)
{
    const wanted *w = sought;
    return strcmp(w->text, wki_name_at(&w->names->block, *(const uint32_t *)key)->text);
}

static int by_value(const void *sought, const void *key)
{
    const wanted *w = sought;
    const wki_name *name = wki_name_at(&w->names->block, *(const uint32_t *)key);
    double value = 0;
    wki_name_value(name->text, strlen(name->text), &value);
    if (w->value != value)
        return w->value < value ? -1 : 1;
    return wki_compare_close_numbers(w->text, name->text, value);
}

static int by_value_then_bytes(const void *sought, const void *key)
{
    int order = by_value(sought, key);
    return order ? order : by_bytes(sought, key);
}

static bool search(const wki_vertex_names *names, const void *sought, size_t first, size_t end,
                   int (*compare)(const void *, const void *), uint32_t *vertex)
{
    const uint32_t *key = bsearch(sought, names->keys + first, end - first, sizeof *key, compare);
    *vertex = key ? (uint32_t)(key - names->keys) : 0;
    return key != NULL;
}

static bool find_id(const wki_vertex_names *names, const char *text, uint32_t *vertex)
{
    bool right = names->right_from && *text == 'R';
    if (names->right_from && !right && *text != 'L')
        return false;
    text += names->right_from != 0;
    double value = 0;
    if (!wki_name_value(text, strlen(text), &value) || value != floor(value) || value < names->base)
        return false;
    value += (right ? (double)names->right_from : 0) - names->base;
    if (value >= (names->right_from && !right ? names->right_from : 0x1p32))
        return false;
    uint32_t id = (uint32_t)value;
    *vertex = id;
    return names->keys ? search(names, &id, 0, names->count, by_id, vertex) : id < names->count;
}

bool wki_find_vertex(const wki_vertex_names *names, const char *text, uint32_t *vertex)
{
    if (!names->block.data)
        return find_id(names, text, vertex);
    wanted w = {names, text, 0};
    if (names->by_bytes || !wki_name_value(text, strlen(text), &w.value))
        return search(names, &w, names->numbers, names->count, by_bytes, vertex);
    return search(names, &w, 0, names->numbers, by_value_then_bytes, vertex) ||
           (names->numbers == names->count && search(names, &w, 0, names->count, by_value, vertex));
}
