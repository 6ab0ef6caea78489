/* The two suites, and choosing from them by name. */
#include "bench/cases/cases.h"

#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_parts(const char *name, const char *parts)
{
    size_t length = strlen(parts);
    for (const char *at = name; length && (at = strstr(at, parts)); at++)
        if ((at == name || at[-1] == '/') && (at[length] == '\0' || at[length] == '/'))
            return true;
    return false;
}

void wki_offer(wki_suite *suite, const char *subject, const char *variant, wk_case job)
{
    char name[sizeof((wki_case *)0)->name];
    snprintf(name, sizeof name, "%s%s/%s", suite->classic ? "classic/" : "", subject, variant);
    job.name = name;
    char group[sizeof((wki_case *)0)->group];
    if (job.group && suite->classic) {
        snprintf(group, sizeof group, "%s (classic)", job.group);
        job.group = group;
    }
    bool wanted = suite->status == WK_OK && (!suite->wanted || has_parts(name, suite->wanted));
    suite->matches += wanted;
    if (wanted && !wki_bench_named(suite->bench, name)) {
        suite->status = wk_bench_add(suite->bench, &job, sizeof job);
        wki_case *added = wki_bench_named(suite->bench, name);
        if (added) {
            added->is_classic = suite->classic;
            memcpy(added->cpu_work, suite->cpu_work, sizeof added->cpu_work);
            for (int mode = 0; mode < WK_BENCH_KERNEL; mode++)
                snprintf(added->cpu_code[mode], sizeof added->cpu_code[mode], "%s",
                         suite->cpu_code[mode] ? suite->cpu_code[mode] : "");
        }
    }
    memset(suite->cpu_work, 0, sizeof suite->cpu_work);
    memset(suite->cpu_code, 0, sizeof suite->cpu_code);
}

wk_status wk_bench_add_suite(wk_bench *bench, const char *which, const char *name)
{
    if (!bench)
        return WK_BAD_ARGUMENT;
    which = which ? which : "default";
    wki_suite suite = {bench, strcmp(which, "classic") == 0, .wanted = name};
    if (!suite.classic && strcmp(which, "default") != 0)
        return wki_fail(bench->ctx, WK_BAD_ARGUMENT,
                        "there is no suite \"%.40s\": use default or classic", which);
    wki_offer_sorts(&suite);
    if (!suite.classic) {
        wki_offer_vectors(&suite);
        wki_offer_selections(&suite);
    }
    wki_offer_integrals(&suite);
    wki_offer_graphs(&suite);
    wki_offer_flows(&suite);
    if (suite.classic)
        wki_offer_compute(&suite);
    if (suite.matches == 0)
        return wki_fail(bench->ctx, WK_BAD_ARGUMENT,
                        "the %s suite has no case \"%.100s\": its subjects are sort, merge, %s, "
                        "integrate, graph and flow, and --list shows every case",
                        which, name, suite.classic ? "compute" : "vector, select");
    return suite.status;
}

wk_status wki_new_state(wk_trial *trial, size_t bytes)
{
    wk_status st = wki_alloc_array(trial->context, 1, bytes, &trial->state);
    if (st == WK_OK)
        memset(trial->state, 0, bytes);
    return st;
}

void wki_free_state(wk_trial *trial)
{
    free(trial->state);
}
