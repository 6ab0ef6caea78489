/* Merging by merge path: a work-item finds its one item of the result by a search along its
 * diagonal. */
#include "sort/keys.h"
#include "sort/merge/opencl/job.h"

INLINE ulong radix_key_at(const wki_merging *job, const global void *keys, size_t i)
{
    return wki_compared_key_at(keys, job->key_bytes, job->order, i, job->value_size > 0);
}

INLINE void move(global void *to, size_t place, const global void *from, size_t i, size_t bytes)
{
    copy_item((global char *)to + place * bytes, (const global char *)from + i * bytes, bytes);
}

KERNEL(merge)
{
    TAKE_JOB(job);
    const wki_merging *m = &job.merging;
    size_t place = get_global_id(0);
    if (place >= m->a.count + m->b.count)
        return;
    size_t a = place - wki_min(place, m->b.count);
    for (size_t high = wki_min(place, m->a.count); a < high;) {
        size_t middle = a + (high - a) / 2;
        if (radix_key_at(m, m->a.keys, middle) <= radix_key_at(m, m->b.keys, place - 1 - middle))
            a = middle + 1;
        else
            high = middle;
    }
    size_t b = place - a;
    bool takes_a = b == m->b.count || (a < m->a.count && radix_key_at(m, m->a.keys, a) <=
                                                             radix_key_at(m, m->b.keys, b));
    move(m->keys, place, takes_a ? m->a.keys : m->b.keys, takes_a ? a : b, m->key_bytes);
    move(m->values, place, takes_a ? m->a.values : m->b.values, takes_a ? a : b, m->value_size);
}

KERNEL(find_disorder)
{
    TAKE_JOB(job);
    const wki_merging *m = &job.merging;
    size_t i = get_global_id(0) + 1;
    if (i < m->a.count && radix_key_at(m, m->a.keys, i) < radix_key_at(m, m->a.keys, i - 1))
        report_least(job.reports, i);
}
