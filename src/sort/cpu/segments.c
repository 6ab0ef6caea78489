/* The CPU's entry. Rows and segments are each sorted as a whole array is. The threads share out the
 * short ones, and then take each long one together. */
#include "sort/segments.h"
#include "sort/cpu/team.h"

#include <string.h>

enum { SHARES_A_THREAD = 8 };

typedef struct {
    const wk_context *one_thread;
    const wki_sort_shape *shape;
    const wki_sort_arrays *arrays;
    size_t segment_count;
    int threads;
    size_t longest_shared, share_keys;
    char *scratch;
    size_t thread_bytes;
} plan;

static size_t offset_at(const plan *p, size_t i)
{
    if (p->shape->row_length || p->segment_count == 0)
        return i * p->shape->row_length;
    return p->shape->offset_bytes == 4 ? ((const uint32_t *)p->arrays->offsets)[i]
                                       : ((const uint64_t *)p->arrays->offsets)[i];
}

static size_t scratch_for(const wk_context *ctx, wki_sort_shape shape, size_t count)
{
    shape.count = count;
    return wki_cpu_sort_scratch_bytes_under(ctx, &shape, &wki_usual_cpu_limits);
}

static size_t scratch_up_to(const wk_context *ctx, const wki_sort_shape *shape, size_t count)
{
    return 2 * scratch_for(ctx, *shape, count) + scratch_for(ctx, *shape, wki_min(count, 131071));
}

static plan make_plan(const wk_context *ctx, const wk_context *one_thread,
                      const wki_sort_shape *shape)
{
    plan p = {.one_thread = one_thread, .shape = shape};
    p.segment_count = shape->row_length ? shape->count / shape->row_length : shape->segment_count;
    p.threads = wki_team_size(&wki_usual_cpu_limits, wki_threads(ctx), shape->count);
    p.share_keys = shape->count / (SHARES_A_THREAD * (size_t)p.threads) + 1;
    p.longest_shared =
        wki_min(wki_max(p.share_keys, wki_usual_cpu_limits.direct_keys), wki_longest_sort(shape));
    p.thread_bytes = scratch_up_to(one_thread, shape, p.longest_shared);
    return p;
}

static void *from(const void *array, size_t first, size_t item_bytes)
{
    return array ? (char *)array + first * item_bytes : NULL;
}

static wki_sort_arrays arrays_from(const plan *p, size_t first)
{
    const wki_sort_arrays *a = p->arrays;
    size_t key_bytes = wki_type_bytes(p->shape->type);
    return (wki_sort_arrays){.keys = from(a->keys, first, key_bytes),
                             .values = from(a->values, first, p->shape->value_size),
                             .sorted_keys = from(a->sorted_keys, first, key_bytes),
                             .sorted_values = from(a->sorted_values, first, p->shape->value_size),
                             .order = from(a->order, first, p->shape->order_bytes)};
}

static void copy_unsorted(const plan *p, size_t first, size_t end)
{
    wki_sort_arrays a = arrays_from(p, first);
    if (a.sorted_keys && a.sorted_keys != a.keys)
        memcpy(a.sorted_keys, a.keys, (end - first) * wki_type_bytes(p->shape->type));
    if (a.sorted_values != a.values)
        memcpy(a.sorted_values, a.values, (end - first) * p->shape->value_size);
    for (size_t i = first; i < end && a.order; i++)
        memcpy(from(p->arrays->order, i, p->shape->order_bytes), &i, p->shape->order_bytes);
}

static void sort_one(const wk_context *ctx, const plan *p, size_t first, size_t count,
                     void *scratch)
{
    wki_sort_shape shape = *p->shape;
    shape.count = count;
    wki_sort_arrays arrays = arrays_from(p, first);
    wki_cpu_sort_under(ctx, &shape, &arrays, &wki_usual_cpu_limits, scratch);
    for (size_t i = 0; i < count && shape.order_from_zero && shape.order_bytes; i++)
        ((int64_t *)arrays.order)[i] += (int64_t)first;
}

/* A share is the segments that begin within its stretch of the keys. */
static void sort_share(void *argument, size_t share, int worker)
{
    const plan *p = argument;
    size_t i = 0;
    for (size_t end = p->segment_count; i < end;) {
        size_t middle = i + (end - i) / 2;
        if (offset_at(p, middle) < share * p->share_keys)
            i = middle + 1;
        else
            end = middle;
    }
    void *scratch = p->thread_bytes ? p->scratch + (size_t)worker * p->thread_bytes : NULL;
    for (; i < p->segment_count && offset_at(p, i) < (share + 1) * p->share_keys; i++) {
        size_t count = offset_at(p, i + 1) - offset_at(p, i);
        if (count > 0 && count <= p->longest_shared)
            sort_one(p->one_thread, p, offset_at(p, i), count, scratch);
    }
}

size_t wki_cpu_sort_scratch_bytes(const wk_context *ctx, const wki_sort_shape *shape)
{
    if (wki_sort_is_whole(shape))
        return scratch_for(ctx, *shape, shape->count);
    wk_context one_thread = *ctx;
    one_thread.threads = 1;
    plan p = make_plan(ctx, &one_thread, shape);
    return wki_max((size_t)p.threads * p.thread_bytes,
                   scratch_up_to(ctx, shape, wki_longest_sort(shape)));
}

wk_status wki_cpu_sort(wk_context *ctx, const wki_sort_shape *shape, const wki_sort_arrays *arrays,
                       void *scratch, const char **method)
{
    if (!shape->row_length && !shape->offset_bytes) {
        wki_sort_shape live = *shape;
        live.count =
            shape->has_live_count ? wki_min(*arrays->live_count, shape->count) : shape->count;
        *method = "nothing to sort";
        if (live.count)
            *method = wki_cpu_sort_under(ctx, &live, arrays, &wki_usual_cpu_limits,
                                         scratch_for(ctx, live, live.count) ? scratch : NULL);
        return WK_OK;
    }
    wk_context one_thread = *ctx;
    one_thread.threads = 1;
    plan p = make_plan(ctx, &one_thread, shape);
    p.arrays = arrays;
    p.scratch = scratch;
    for (size_t i = 0; i < shape->segment_count; i++)
        if (!wki_segment_is_sound(offset_at(&p, i), offset_at(&p, i + 1), shape->count))
            return wki_refuse_segment(ctx, i, offset_at(&p, i), offset_at(&p, i + 1), shape->count);
    copy_unsorted(&p, 0, offset_at(&p, 0));
    copy_unsorted(&p, offset_at(&p, p.segment_count), shape->count);
    wki_share_out(p.threads, SHARES_A_THREAD * (size_t)p.threads, sort_share, &p);
    for (size_t i = 0; i < p.segment_count; i++)
        if (offset_at(&p, i + 1) - offset_at(&p, i) > p.longest_shared)
            sort_one(ctx, &p, offset_at(&p, i), offset_at(&p, i + 1) - offset_at(&p, i), scratch);
    *method = "segments shared among threads";
    return WK_OK;
}
