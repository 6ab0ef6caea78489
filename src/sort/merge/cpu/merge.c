/* wk_merge on the CPU. By merge path, each thread finds where its stripe of the result begins and
 * ends in the inputs, and merges those parts alone. */
#include "sort/merge/merge.h"
#include "sort/classic/words.h"
#include "sort/cpu/codes.h"

#include <string.h>

static uint64_t code_at(const wki_merging *m, const void *keys, size_t i)
{
    return wki_sort_code_at(keys, m->key_bytes, m->order, i, m->value_size > 0);
}

static void move_items(const wki_merging *m, size_t place, const wki_merge_input *from,
                       size_t index, size_t count)
{
    if (count == 0)
        return;
    memcpy((char *)m->keys + place * m->key_bytes, (const char *)from->keys + index * m->key_bytes,
           count * m->key_bytes);
    if (m->value_size)
        memcpy((char *)m->values + place * m->value_size,
               (const char *)from->values + index * m->value_size, count * m->value_size);
}

wk_status wki_cpu_merge_by_rank(wk_context *ctx, const wki_merging *m, wki_layout *layout)
{
    size_t count = wki_planning(layout) ? 0 : m->a.count + m->b.count;
#pragma omp parallel for num_threads(wki_pass_threads(ctx, count))
    for (size_t item = 0; item < count; item++) {
        bool of_b = item >= m->a.count;
        const wki_merge_input *own = of_b ? &m->b : &m->a;
        const wki_merge_input *other = of_b ? &m->a : &m->b;
        size_t index = of_b ? item - m->a.count : item;
        uint64_t code = code_at(m, own->keys, index);
        size_t rank = 0;
        for (size_t end = other->count; rank < end;) {
            size_t probe = (rank + end) / 2;
            uint64_t rival = code_at(m, other->keys, probe);
            if (rival < code || (of_b && rival == code))
                rank = probe + 1;
            else
                end = probe;
        }
        move_items(m, index + rank, own, index, 1);
    }
    return WK_OK;
}

/* ---- By path ---- */

/* The number of a's items among the first taken of the result. */
static size_t split_at(const wki_merging *m, size_t taken)
{
    size_t low = taken - wki_min(taken, m->b.count);
    for (size_t high = wki_min(taken, m->a.count); low < high;) {
        size_t probe = (low + high) / 2;
        if (code_at(m, m->b.keys, taken - probe - 1) < code_at(m, m->a.keys, probe))
            high = probe;
        else
            low = probe + 1;
    }
    return low;
}

/* What is left of one stripe. Its next item goes to place a + b. */
typedef struct {
    size_t a, a_end, b, b_end;
} cursor;

static cursor cursor_over(const wki_merging *m, size_t first, size_t end)
{
    size_t a = split_at(m, first);
    /* Unsorted inputs can give splits that fall. */
    size_t a_end = a + wki_min(wki_max(split_at(m, end), a) - a, end - first);
    return (cursor){a, a_end, first - a, end - a_end};
}

static size_t safe_steps(cursor c)
{
    return wki_min(c.a_end - c.a, c.b_end - c.b);
}

/* second where mask is all ones, first where it is 0. Compilers turn ?: into a branch here. */
static const void *either(const void *first, const void *second, uintptr_t mask)
{
    return (const void *)((uintptr_t)first ^ (((uintptr_t)first ^ (uintptr_t)second) & mask));
}

/* m's sizes and the kind of its order are constants wherever this is inlined. */
WKI_INLINE void step(const wki_merging *m, cursor *c)
{
    size_t bytes = m->key_bytes;
    bool of_b = m->value_size ? wki_tie_at(m->b.keys, bytes, m->order, c->b) <
                                    wki_tie_at(m->a.keys, bytes, m->order, c->a)
                              : wki_code_at(m->b.keys, bytes, m->order, c->b) <
                                    wki_code_at(m->a.keys, bytes, m->order, c->a);
    uintptr_t mask = -(uintptr_t)of_b;
    memcpy((char *)m->keys + (c->a + c->b) * bytes,
           either((const char *)m->a.keys + c->a * bytes, (const char *)m->b.keys + c->b * bytes,
                  mask),
           bytes);
    size_t size = m->value_size;
    if (size) {
        const void *value = either((const char *)m->a.values + c->a * size,
                                   (const char *)m->b.values + c->b * size, mask);
        char *to = (char *)m->values + (c->a + c->b) * size;
        if (size == 4)
            memcpy(to, value, 4);
        else if (size == 8)
            memcpy(to, value, 8);
        else
            memcpy(to, value, size);
    }
    c->a += !of_b;
    c->b += of_b;
}

/* Each step waits for the one before, so two halves of the stripe go side by side. */
WKI_INLINE void merge_halves(const wki_merging *m, cursor halves[2])
{
    cursor one = halves[0];
    cursor other = halves[1];
    for (size_t steps; (steps = wki_min(safe_steps(one), safe_steps(other))) > 0;) {
        for (; steps > 0; steps--) {
            step(m, &one);
            step(m, &other);
        }
    }
    halves[0] = one;
    halves[1] = other;
    for (int half = 0; half < 2; half++) {
        for (one = halves[half]; safe_steps(one) > 0;)
            step(m, &one);
        halves[half] = one;
    }
}

WKI_INLINE void merge_sized(wki_merging m, size_t key_bytes, cursor halves[2])
{
    m.key_bytes = key_bytes;
    if (key_bytes >= 2 && m.order.infinity) {
        merge_halves(&m, halves);
        return;
    }
    m.order = (wki_order){.flip = m.order.flip};
    if (m.value_size) {
        merge_halves(&m, halves);
        return;
    }
    m.value_size = 0;
    merge_halves(&m, halves);
}

static void merge_stripe(const wki_merging *m, size_t first, size_t end)
{
    size_t middle = first + (end - first) / 2;
    cursor halves[] = {cursor_over(m, first, middle), cursor_over(m, middle, end)};
    if (m->key_bytes == 8)
        merge_sized(*m, 8, halves);
    else if (m->key_bytes == 4)
        merge_sized(*m, 4, halves);
    else if (m->key_bytes == 2)
        merge_sized(*m, 2, halves);
    else
        merge_sized(*m, 1, halves);
    for (const cursor *c = halves; c < halves + 2; c++) {
        move_items(m, c->a + c->b, &m->a, c->a, c->a_end - c->a);
        move_items(m, c->a + c->b, &m->b, c->b, c->b_end - c->b);
    }
}

wk_status wki_cpu_merge_by_path(wk_context *ctx, const wki_merging *m, wki_layout *layout)
{
    if (wki_planning(layout))
        return WK_OK;
    size_t count = m->a.count + m->b.count;
    int threads = wki_pass_threads(ctx, count);
    size_t stripe = wki_divide_up(count, (size_t)threads);
#pragma omp parallel for num_threads(threads)
    for (size_t first = 0; first < count; first += stripe)
        merge_stripe(m, first, wki_min(first + stripe, count));
    return WK_OK;
}

wk_status wki_cpu_find_disorder(wk_context *ctx, const wki_merging *m, const wki_merge_input *input,
                                wki_layout *layout, size_t *first)
{
    size_t count = wki_planning(layout) ? 0 : input->count;
    size_t found = SIZE_MAX;
#pragma omp parallel for reduction(min : found) num_threads(wki_pass_threads(ctx, count))
    for (size_t i = 1; i < count; i++)
        if (i < found && code_at(m, input->keys, i) < code_at(m, input->keys, i - 1))
            found = i;
    *first = found;
    return WK_OK;
}
