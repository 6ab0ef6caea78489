/* Monte Carlo integration and counting primes: much arithmetic, and next to no memory. */
#include "bench/cases/compute.h"

#include "bench/cases/cases.h"
#include "core/device.h"

#include <math.h>
#include <stdlib.h>

enum { PIECE = 1024 };

static uint64_t count_hits(wki_question question, size_t count, int threads)
{
    uint64_t hits = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : hits) schedule(static, 1)
    for (size_t first = 0; first < count; first += PIECE) {
        size_t end = wki_min(first + PIECE, count);
        for (size_t i = first; question == WKI_IS_PRIME && i < end; i++)
            hits += wki_is_prime((uint32_t)i);
        for (size_t i = first; question == WKI_IN_CIRCLE && i < end; i++)
            hits += wki_in_circle(i);
    }
    return hits;
}

/* By Eratosthenes' sieve. */
static wk_status count_primes(wk_context *ctx, size_t limit, uint64_t *primes)
{
    uint8_t *crossed = calloc(limit / 8 + 1, 1);
    if (!crossed)
        return wki_fail(ctx, WK_OUT_OF_MEMORY, "out of host memory");
    for (size_t n = 2; n < limit; n++) {
        if (crossed[n / 8] >> n % 8 & 1)
            continue;
        ++*primes;
        for (size_t multiple = n * n; multiple < limit; multiple += n)
            crossed[multiple / 8] |= (uint8_t)(1U << multiple % 8);
    }
    free(crossed);
    return WK_OK;
}

/* The state is the count to expect. */
static wk_status set_up(wk_trial *t)
{
    wk_status st = wki_new_state(t, sizeof(uint64_t));
    if (st == WK_OK)
        st = wk_trial_add_array(t, 1, sizeof(uint64_t), WK_WRITTEN);
    t->traffic_bytes = 0;
    t->operations = t->variant == WKI_IN_CIRCLE ? (double)t->size : 0;
    if (st == WK_OK && t->variant == WKI_IS_PRIME)
        return count_primes(t->context, t->size, t->state);
    if (st == WK_OK)
        *(uint64_t *)t->state = count_hits(WKI_IN_CIRCLE, t->size, wki_helpers(t));
    return st;
}

static wk_status count_on_cpu(wk_trial *t)
{
    *(uint64_t *)t->arrays[0] = count_hits((wki_question)t->variant, t->size, t->threads);
    return WK_OK;
}

static wk_status count_on_gpu(wk_trial *t)
{
    wk_context *ctx = t->context;
    wk_status st = wki_gpu_enter_for(ctx, "this case", WKI_NEEDS_CUDA);
    if (st != WK_OK)
        return st;
    static wk_status (*const counters[WKI_BACKENDS])(
        wk_context *, wki_question, size_t, uint64_t *) = {WKI_ON_CPU(NULL),
                                                           WKI_ON_CUDA(wki_cuda_count_hits)};
    return wki_gpu_leave(
        ctx, counters[ctx->backend->id](ctx, (wki_question)t->variant, t->size, t->arrays[0]));
}

/* The circle's share must also be a quarter of pi, within six standard errors. */
static int check(wk_trial *t)
{
    uint64_t hits = *(const uint64_t *)t->outputs[0];
    double points = (double)t->size;
    return hits == *(uint64_t *)t->state &&
           (t->variant == WKI_IS_PRIME ||
            fabs((double)hits - M_PI_4 * points) <= 6 * sqrt(points * M_PI_4 * (1 - M_PI_4)));
}

void wki_offer_compute(wki_suite *suite)
{
    static const size_t POINTS[] = {1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    static const size_t LIMITS[] = {1000, 10000, 100000, 1000000, 10000000};
    const wk_case both[] = {
        {.name = "monte-carlo",
         .about = "the area of a quarter circle, by random points",
         .unit = "points",
         WKI_SIZES(POINTS),
         .max_size = (size_t)1 << 35,
         .variant = WKI_IN_CIRCLE,
         .operation = "samples"},
        {.name = "primes",
         .about = "the primes below a limit, by trial division",
         .unit = "numbers",
         WKI_SIZES(LIMITS),
         .max_size = INT32_MAX,
         .growth = 1.5,
         .variant = WKI_IS_PRIME},
    };
    for (size_t i = 0; i < WKI_COUNT_OF(both); i++) {
        wk_case job = both[i];
        job.setup = set_up;
        job.serial = job.parallel = count_on_cpu;
        job.gpu = count_on_gpu;
        job.check = check;
        job.teardown = wki_free_state;
        wki_offer(suite, "compute", job.name, job);
    }
}
