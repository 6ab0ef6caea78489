/* Rows and segments on the CPU. The threads share out the short ones, and then take each long one
 * together. */
#include "sort/segments.h"
#include "sort/cpu/moves.h"
#include "sort/cpu/plan.h"

enum { SHARES_A_THREAD = 8, WAYS = 8 };

typedef struct {
    const wki_cpu_plan *plan;
    size_t count; /* of segments */
    size_t shares, share_keys;
    size_t longest_shared;
} segments;

static size_t offset_at(const segments *s, size_t i)
{
    const wki_sort_shape *shape = s->plan->shape;
    if (shape->row_length || s->count == 0)
        return i * shape->row_length;
    return wki_payload_at(s->plan->arrays->offsets, shape->offset_bytes, i);
}

/* Position i is first_position + i * step. */
static void copy_unsorted(const wki_cpu_plan *plan, size_t first, size_t end, size_t first_position,
                          size_t step)
{
    const wki_sort_arrays *a = plan->arrays;
    size_t order_bytes = plan->shape->order_bytes;
    wki_move move = {first, first, end - first};
    wki_move_column(a->sorted_keys, a->keys, plan->items.key_bytes, move);
    wki_move_column(a->sorted_values, a->values, plan->shape->value_size, move);
    if (order_bytes)
        wki_write_positions(plan->team.simd, (char *)a->order + first * order_bytes, order_bytes,
                            move.count, first_position, step);
}

/* A load waits for an earlier masked store that reaches over it, so short rows are not taken in
 * their order: every WAYS-th of a block first, and so on. */
static void sort_rows(wki_cpu_plan *alone, wki_stripe rows)
{
    size_t length = alone->shape->row_length;
    size_t end = rows.first + rows.count;
    size_t ways = length < 256 ? WAYS : 1;
    size_t first = rows.first + wki_sort_side_by_side(alone, rows.first, rows.count);
    for (size_t block = first; block < end; block += WAYS * WAYS)
        for (size_t way = 0; way < ways; way++)
            for (size_t row = block + way; row < wki_min(block + WAYS * WAYS, end); row += ways)
                wki_sort_span(alone, row * length, length);
}

/* A share is some rows, or the segments that begin within its stretch of the keys. */
static void sort_share(void *argument, size_t share, int worker)
{
    const segments s = *(const segments *)argument;
    wki_cpu_plan alone = *s.plan;
    alone.team = wki_team_of_one(&s.plan->team, worker);
    if (alone.shape->row_length) {
        sort_rows(&alone, wki_stripe_of(s.count, (int)s.shares, (int)share));
        return;
    }
    size_t i = 0;
    for (size_t end = s.count; i < end;) {
        size_t middle = i + (end - i) / 2;
        if (offset_at(&s, middle) < share * s.share_keys)
            i = middle + 1;
        else
            end = middle;
    }
    for (size_t first = offset_at(&s, i); i < s.count && first < (share + 1) * s.share_keys;) {
        size_t end = offset_at(&s, ++i);
        if (end > first && end - first <= s.longest_shared)
            wki_sort_span(&alone, first, end - first);
        first = end;
    }
}

wk_status wki_sort_each_segment(wk_context *ctx, wki_cpu_plan *plan)
{
    const wki_sort_shape *shape = plan->shape;
    const wki_team *team = &plan->team;
    if (shape->row_length == 1) {
        copy_unsorted(plan, 0, shape->count, 0, shape->order_from_zero);
        return WK_OK;
    }
    size_t shares = team->size == 1 ? 1 : SHARES_A_THREAD * (size_t)team->size;
    segments s = {.plan = plan,
                  .count =
                      shape->row_length ? shape->count / shape->row_length : shape->segment_count,
                  .shares = shares,
                  .share_keys = shape->count / shares + 1};
    s.longest_shared = wki_max(2 * s.share_keys, team->limits->direct_keys);
    if (plan->items.key_bytes >= 4 || plan->position_bytes)
        s.longest_shared = wki_min(s.longest_shared, team->stripe_keys);
    size_t longest = shape->row_length;
    for (size_t i = 0; i < shape->segment_count; i++) {
        if (!wki_segment_is_sound(offset_at(&s, i), offset_at(&s, i + 1), shape->count))
            return wki_refuse_segment(ctx, i, offset_at(&s, i), offset_at(&s, i + 1), shape->count);
        longest = wki_max(longest, offset_at(&s, i + 1) - offset_at(&s, i));
    }
    size_t end = offset_at(&s, s.count);
    copy_unsorted(plan, 0, offset_at(&s, 0), 0, 1);
    copy_unsorted(plan, end, shape->count, end, 1);
    if (shape->row_length <= s.longest_shared)
        wki_share_out(team->size, shares, sort_share, &s);
    for (size_t i = 0; i < s.count && longest > s.longest_shared; i++)
        if (offset_at(&s, i + 1) - offset_at(&s, i) > s.longest_shared)
            wki_sort_span(plan, offset_at(&s, i), offset_at(&s, i + 1) - offset_at(&s, i));
    return WK_OK;
}
