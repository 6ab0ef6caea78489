/* Merging on the CPU. By merge path (Odeh and others, 2012), each thread finds where its stripe of
 * the result begins and ends in the inputs, and merges those parts alone. */
#include "sort/merge/merge.h"
#include "sort/classic/words.h"
#include "sort/cpu/kernels.h"

#include <string.h>

/* Whether key i of one array belongs before key j of another. */
WKI_INLINE bool is_below(const wki_merging *m, const void *one, size_t i, const void *other,
                         size_t j)
{
    if (m->key_bytes == 16)
        return ((const wki_uint128 *)one)[i] < ((const wki_uint128 *)other)[j];
    return (wki_compared_key_at(one, m->key_bytes, m->order, i, m->value_size) | m->ignored_bits) <
           (wki_compared_key_at(other, m->key_bytes, m->order, j, m->value_size) | m->ignored_bits);
}

/* The same outside the inner loop, where one copy of the code serves every type. */
static __attribute__((noinline)) bool belongs_before(const wki_merging *m, const void *one,
                                                     size_t i, const void *other, size_t j)
{
    return is_below(m, one, i, other, j);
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
        size_t rank = 0;
        for (size_t end = other->count; rank < end;) {
            size_t probe = (rank + end) / 2;
            if (of_b ? !belongs_before(m, own->keys, index, other->keys, probe)
                     : belongs_before(m, other->keys, probe, own->keys, index))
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
        if (belongs_before(m, m->b.keys, taken - probe - 1, m->a.keys, probe))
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
    bool of_b = is_below(m, m->b.keys, c->b, m->a.keys, c->a);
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

/* Steps between two looks for a run of one input, and the least such run that is copied. */
enum { STEPS = 64, RUN_KEYS = 8 };

/* Whether so many of the next items all come from b, or from a. */
static bool has_run(const wki_merging *m, const cursor *c, bool of_b, size_t count)
{
    if (of_b)
        return count <= c->b_end - c->b &&
               belongs_before(m, m->b.keys, c->b + count - 1, m->a.keys, c->a);
    return count <= c->a_end - c->a &&
           !belongs_before(m, m->b.keys, c->b, m->a.keys, c->a + count - 1);
}

/* Galloping: while the inputs take turns in long runs, as keys with few values do, copies those. */
static void copy_runs(const wki_merging *m, cursor *c)
{
    while (safe_steps(*c) > 0) {
        bool of_b = has_run(m, c, true, 1);
        size_t count = RUN_KEYS;
        if (!has_run(m, c, of_b, count))
            return;
        while (has_run(m, c, of_b, 2 * count))
            count *= 2;
        for (size_t more = count / 2; more > 0; more /= 2)
            count += has_run(m, c, of_b, count + more) ? more : 0;
        move_items(m, c->a + c->b, of_b ? &m->b : &m->a, of_b ? c->b : c->a, count);
        c->a += of_b ? 0 : count;
        c->b += of_b ? count : 0;
    }
}

/* Each step waits for the one before, so two cursors go side by side while both have work. */
WKI_INLINE void take_steps(const wki_merging *m, cursor *one, cursor *other, size_t steps)
{
    cursor first = *one;
    cursor second = other ? *other : first;
#pragma GCC unroll 1
    for (; steps > 0; steps--) {
        step(m, &first);
        if (other)
            step(m, &second);
    }
    *one = first;
    if (other)
        *other = second;
}

WKI_INLINE void take_sized_steps(const wki_merging *given, size_t key_bytes, cursor *one,
                                 cursor *other, size_t steps)
{
    wki_merging m = *given;
    m.key_bytes = key_bytes;
    if (key_bytes >= 2 && key_bytes <= 8 && m.order.infinity) {
        m.ignored_bits = 0;
        take_steps(&m, one, other, steps);
        return;
    }
    m.order = (wki_order){.flip = m.order.flip};
    take_steps(&m, one, other, steps);
}

static __attribute__((noinline)) void advance(const wki_merging *m, cursor *one, cursor *other,
                                              size_t steps)
{
    if (m->key_bytes == 16)
        take_sized_steps(m, 16, one, other, steps);
    else if (m->key_bytes == 8)
        take_sized_steps(m, 8, one, other, steps);
    else if (m->key_bytes == 4)
        take_sized_steps(m, 4, one, other, steps);
    else if (m->key_bytes == 2)
        take_sized_steps(m, 2, one, other, steps);
    else
        take_sized_steps(m, 1, one, other, steps);
}

static void finish(const wki_merging *m, cursor c)
{
    for (size_t steps; (steps = wki_min(safe_steps(c), STEPS)) > 0;) {
        advance(m, &c, NULL, steps);
        copy_runs(m, &c);
    }
    move_items(m, c.a + c.b, &m->a, c.a, c.a_end - c.a);
    move_items(m, c.a + c.b, &m->b, c.b, c.b_end - c.b);
}

void wki_cpu_merge_part(const wki_merging *m, size_t first, size_t end)
{
    size_t middle = end - first > 2 * STEPS ? first + (end - first) / 2 : end;
    cursor one = cursor_over(m, first, middle);
    cursor other = middle < end ? cursor_over(m, middle, end) : (cursor){0, 0, 0, 0};
    for (size_t steps; (steps = wki_min(wki_min(safe_steps(one), safe_steps(other)), STEPS)) > 0;) {
        advance(m, &one, &other, steps);
        copy_runs(m, &one);
        copy_runs(m, &other);
    }
    finish(m, one);
    finish(m, other);
}

void wki_cpu_merge(int threads, const wki_merging *m)
{
    size_t count = m->a.count + m->b.count;
    size_t stripe = wki_divide_up(count, (size_t)threads);
    if (threads == 1) {
        wki_cpu_merge_part(m, 0, count);
        return;
    }
#pragma omp parallel for num_threads(threads)
    for (size_t first = 0; first < count; first += stripe)
        wki_cpu_merge_part(m, first, wki_min(first + stripe, count));
}

wk_status wki_cpu_merge_by_path(wk_context *ctx, const wki_merging *m, wki_layout *layout)
{
    if (!wki_planning(layout))
        wki_cpu_merge(wki_pass_threads(ctx, m->a.count + m->b.count), m);
    return WK_OK;
}

/* ---- Checking the order ---- */

enum { CHECKED_KEYS = 512 };

/* Of the keys from first up to end, the first that is below the one before it; or SIZE_MAX. */
static size_t find_fall(const wk_context *ctx, const wki_merging *m, const char *keys, size_t first,
                        size_t end)
{
    const wki_sort_kernels *kernels = wki_sort_kernels_for(ctx->simd, wki_max(m->key_bytes, 4));
    _Alignas(64) uint64_t radix_keys[CHECKED_KEYS + 1];
    for (; first < end; first += CHECKED_KEYS) {
        size_t count = wki_min(CHECKED_KEYS, end - first) + 1;
        kernels->widen(keys + (first - 1) * m->key_bytes, m->key_bytes, count, m->order,
                       m->value_size, radix_keys);
        if (kernels->count_steps(radix_keys, count).falls)
            break;
    }
    for (; first < end; first++)
        if (belongs_before(m, keys, first, keys, first - 1))
            return first;
    return SIZE_MAX;
}

wk_status wki_cpu_find_disorder(wk_context *ctx, const wki_merging *m, const wki_merge_input *input,
                                wki_layout *layout, size_t *first)
{
    size_t count = wki_planning(layout) ? 0 : input->count;
    int threads = wki_pass_threads(ctx, count);
    if (threads == 1) {
        *first = find_fall(ctx, m, input->keys, 1, count);
        return WK_OK;
    }
    size_t stripe = wki_divide_up(count, (size_t)threads);
    size_t found = SIZE_MAX;
#pragma omp parallel for reduction(min : found) num_threads(threads)
    for (size_t at = 1; at < count; at += stripe)
        found = wki_min(found, find_fall(ctx, m, input->keys, at, wki_min(at + stripe, count)));
    *first = found;
    return WK_OK;
}
