/* Quantiles, as a back end gets them, and the arithmetic that all back ends share. */
#ifndef WKI_SELECT_QUANTILES_H
#define WKI_SELECT_QUANTILES_H

#include "core/memory.h"
#include "primitives/keys.h"

WKI_BEGIN_C

typedef struct {
    wk_type type;
    wki_key_order order; /* ascending */
    bool skip_nan;
    size_t rows, row_length, q_count;
    WKI_GLOBAL const void *x;
    const double *q; /* host memory */
    WKI_GLOBAL double *results;
} wki_quantile_job;

/* A quantile lies that far from the value of that rank, from 0, towards the next. */
typedef struct {
    bool is_nan; /* and then there is no such value */
    size_t rank;
    double fraction;
} wki_quantile_place;

WKI_FOLDED wki_quantile_place wki_place_quantile(const wki_quantile_job *job, double q, size_t nans)
{
    size_t count = job->row_length - nans;
    wki_quantile_place place = {count == 0 || (nans && !job->skip_nan), 0, 0};
    if (!place.is_nan) {
        double at = q * (double)(count - 1);
        place.rank = wki_min((size_t)at, count - 1);
        place.fraction = place.rank + 1 < count ? at - (double)place.rank : 0;
    }
    return place;
}

/* NumPy's formula, which is exact at both ends and never falls as the fraction rises. Where the
 * difference is not finite it would give NaN or overflow, and the weighted mean takes over. */
WKI_FOLDED double wki_interpolate(const wki_quantile_job *job, wki_quantile_place place,
                                  uint64_t key, uint64_t next_key)
{
    if (place.is_nan)
        return (double)NAN;
    double low = wki_value_of_key(job->type, &job->order, key);
    double t = place.fraction;
    if (t == 0 || key == next_key)
        return low;
    double high = wki_value_of_key(job->type, &job->order, next_key);
    double span = high - low;
    return wki_plain_double(0.0 + (isinf(span) ? low * (1 - t) + high * t
                                   : t < 0.5   ? low + span * t
                                               : high - span * (1 - t)));
}

WKI_FOLDED double wki_quantile_of_sorted(const wki_quantile_job *job, size_t row, double q)
{
    size_t first = row * job->row_length;
    size_t numbers = job->row_length;
    for (size_t low = 0; job->order.sign_bit && low < numbers;) {
        size_t middle = numbers == job->row_length ? numbers - 1 : low + (numbers - low) / 2;
        if (wki_key_at(job->type, &job->order, job->x, first + middle) == job->order.nan_key)
            numbers = middle;
        else
            low = middle + 1;
    }
    wki_quantile_place place = wki_place_quantile(job, q, job->row_length - numbers);
    size_t at = first + place.rank;
    return wki_interpolate(job, place, wki_key_at(job->type, &job->order, job->x, at),
                           wki_key_at(job->type, &job->order, job->x, at + (place.fraction > 0)));
}

#ifndef WKI_OPENCL_C
wk_status wki_check_quantiles(wk_context *ctx, const double *q, size_t q_count);

typedef struct {
    /* Shorter rows, or more quantiles, are found faster by sorting. */
    size_t least_row_length, most_quantiles;
    wk_status (*select)(wk_context *ctx, const wki_quantile_job *job, wki_layout *scratch);
    wk_status (*read_sorted)(wk_context *ctx, const wki_quantile_job *job);
} wki_quantile_operations;

wk_status wki_cpu_select_quantiles(wk_context *ctx, const wki_quantile_job *job,
                                   wki_layout *scratch);
wk_status wki_cpu_read_quantiles(wk_context *ctx, const wki_quantile_job *job);
wk_status wki_cuda_select_quantiles(wk_context *ctx, const wki_quantile_job *job,
                                    wki_layout *scratch);
wk_status wki_opencl_read_quantiles(wk_context *ctx, const wki_quantile_job *job);
wk_status wki_cuda_read_quantiles(wk_context *ctx, const wki_quantile_job *job);
#endif

WKI_END_C

#endif
