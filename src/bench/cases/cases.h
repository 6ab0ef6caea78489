/* The library's own cases. They reach each subject through its public header, take its variants
 * from its public table, and check answers with code that shares nothing with it. */
#ifndef WKI_BENCH_CASES_H
#define WKI_BENCH_CASES_H

#include "bench/bench.h"

typedef struct {
    wk_bench *bench;
    bool classic;
    const char *wanted;                    /* or NULL for all */
    const char *cpu_work[2], *cpu_code[2]; /* as in wki_case, for the next offer only */
    size_t matches;
    wk_status status; /* the first failure */
} wki_suite;

/* Values of cpu_code. Saved results are compared only where these are equal. */
#define WKI_ONE_CPU_METHOD "the CPU's one method"
#define WKI_FUSED_FLOW "the fused variant"

/* The next offer shares the CPU's times with all that give this work. code may be NULL. */
static inline void wki_share_cpu_work(wki_suite *suite, const char *work, const char *code)
{
    suite->cpu_work[WK_BENCH_SERIAL] = suite->cpu_work[WK_BENCH_PARALLEL] = work;
    suite->cpu_code[WK_BENCH_SERIAL] = suite->cpu_code[WK_BENCH_PARALLEL] = code;
}

/* Adds the case, if it is wanted, as "subject/variant", or with "classic/" before that. */
void wki_offer(wki_suite *suite, const char *subject, const char *variant, wk_case job);

#define WKI_SIZES(array) .sizes = (array), .size_count = WKI_COUNT_OF(array)

void wki_offer_sorts(wki_suite *suite);
void wki_offer_vectors(wki_suite *suite);
void wki_offer_selections(wki_suite *suite);
void wki_offer_integrals(wki_suite *suite);
void wki_offer_graphs(wki_suite *suite);
void wki_offer_flows(wki_suite *suite);
void wki_offer_compute(wki_suite *suite);

/* Zeroed memory as the trial's state, which wki_free_state frees. */
wk_status wki_new_state(wk_trial *trial, size_t bytes);
void wki_free_state(wk_trial *trial);

/* Threads for an untimed pass. Small inputs stay in the cache of the thread that works on them. */
static inline int wki_helpers(const wk_trial *trial)
{
    return trial->size < 1 << 17 ? 1 : wki_threads(trial->helper);
}

/* The index-th random number of this run. */
static inline uint64_t wki_drawn(const wk_trial *trial, size_t index)
{
    return wki_random((trial->seed << 44) + index);
}

#endif
