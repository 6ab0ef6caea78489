#include "primitives/search.h"

KERNEL(search)
{
    TAKE_JOB(job);
    if (get_global_id(0) >= job.query_count)
        return;
    wki_bound bound = wki_bound_of(job.type, &job, get_global_id(0));
    size_t high = wki_live_keys(&job), low = bound.takes_all ? high : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (wki_key_at(job.type, &job.order, job.keys, middle) < bound.limit)
            low = middle + 1;
        else
            high = middle;
    }
    wki_put_position(&job, get_global_id(0), low);
}
