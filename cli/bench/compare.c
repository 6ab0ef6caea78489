/* `warpkit bench --compare`. */
#include "parts.h"

#include <string.h>

static const char *const CHANGES[] = {"not_comparable", "unchanged", "faster", "slower"};

typedef struct {
    cli_run *run;
    double threshold;
    size_t counts[WK_SLOWER + 1];
    json_t *changes;
} tally;

static bool was_measured(const wk_measurement *m)
{
    return m && m->outcome == WK_MEASURED;
}

static void note(tally *t, const char *name, const wk_measurement *before,
                 const wk_measurement *after)
{
    wk_change change = wk_bench_change(before, after, t->threshold);
    t->counts[change]++;
    if (change < WK_FASTER)
        return;
    double ratio = after->median_ms / before->median_ms;
    const char *mode = wk_bench_mode_name(after->mode);
    if (t->run->json) {
        json_array_append_new(t->changes,
                              json_pack("{ss sI ss ss sf sf so}", "name", name, "size",
                                        (json_int_t)after->size, "mode", mode, "change",
                                        CHANGES[change], "before", before->median_ms, "after",
                                        after->median_ms, "ratio", cli_json_real(ratio)));
        return;
    }
    if (t->counts[WK_FASTER] + t->counts[WK_SLOWER] == 1)
        cli_print(t->run, "%-34s %10s %-9s %8s %8s\n", "case", "size", "mode", "before", "after");
    cli_print(t->run, "%-34s %10zu %-9s %8s %8s  %s %s\n", name, after->size, mode,
              wk_bench_format_time(before).text, wk_bench_format_time(after).text,
              wk_bench_format_ratio(ratio < 1 ? 1 / ratio : ratio, " x").text, CHANGES[change]);
}

/* The other file's measurement of the same code at the same size, or NULL. */
static const wk_measurement *counterpart(const wk_bench *other, const wk_case_result *c,
                                         const wk_measurement *m)
{
    const wk_case_result *namesake = NULL;
    for (size_t i = 0; m->mode < WK_BENCH_KERNEL && (namesake = wk_bench_case(other, i)); i++)
        if (strcmp(namesake->name, c->name) == 0 &&
            strcmp(namesake->cpu_code[m->mode], c->cpu_code[m->mode]) != 0)
            return NULL;
    return wk_bench_find(other, c->name, m->size, m->mode);
}

/* Goes through what one file measured. The earlier adds only what the later lacks. */
static void go_through(tally *t, const wk_bench *one, const wk_bench *other, bool is_later)
{
    for (size_t i = 0; wk_bench_case(one, i); i++) {
        const wk_case_result *c = wk_bench_case(one, i);
        for (size_t s = 0; s < c->size_count; s++) {
            for (wk_bench_mode mode = 0; wk_bench_mode_name(mode); mode++) {
                const wk_measurement *m = wk_bench_measurement(one, i, s, mode);
                const wk_measurement *match = counterpart(other, c, m);
                if (was_measured(m) && is_later)
                    note(t, c->name, match, m);
                else if (was_measured(m) && !was_measured(match))
                    t->counts[WK_NOT_COMPARABLE]++;
                if (is_later && m->outcome == WK_WRONG_ANSWER)
                    cli_note("%s gave a wrong answer at size %zu in the later results", c->name,
                             m->size);
            }
        }
    }
}

static int compare(cli_run *run, const wk_bench *before, const wk_bench *after)
{
    const wk_bench_machine *a = wk_bench_describe(before);
    const wk_bench_machine *b = wk_bench_describe(after);
    bool alike = strcmp(a->cpu, b->cpu) == 0 && strcmp(a->gpu, b->gpu) == 0 &&
                 a->cpu_threads == b->cpu_threads;
    if (!alike)
        cli_note("the results differ in their CPU, their GPU or their number of threads");
    tally t = {run, cli_real(run, "threshold") / 100, {0}, run->json ? json_array() : NULL};
    go_through(&t, after, before, true);
    go_through(&t, before, after, false);
    if (t.counts[WK_UNCHANGED] + t.counts[WK_FASTER] + t.counts[WK_SLOWER] == 0) {
        json_decref(t.changes);
        return cli_fail("%s and %s share no case and size with 6 runs or more in both",
                        run->operands[0], run->operands[1]);
    }
    if (!run->json) {
        cli_print(run, "%zu slower, %zu faster, %zu within noise, %zu not comparable\n",
                  t.counts[WK_SLOWER], t.counts[WK_FASTER], t.counts[WK_UNCHANGED],
                  t.counts[WK_NOT_COMPARABLE]);
        return CLI_DONE;
    }
    json_t *all = json_pack("{sb so}", "same_hardware", alike, "changes", t.changes);
    for (int change = 0; change <= WK_SLOWER; change++)
        json_object_set_new(all, CHANGES[change], json_integer((json_int_t)t.counts[change]));
    return cli_print_json(run, all);
}

int bench_compare(cli_run *run)
{
    if (cli_real(run, "threshold") < 0)
        return cli_usage_error(run, "--threshold is a percentage from 0");
    wk_bench *both[2] = {NULL, NULL};
    int code = CLI_DONE;
    for (int i = 0; i < 2 && code == CLI_DONE; i++)
        code = cli_check(run, wk_bench_read(run->ctx, run->operands[i], &both[i]));
    if (code == CLI_DONE)
        code = compare(run, both[0], both[1]);
    wk_bench_close(both[0]);
    wk_bench_close(both[1]);
    return code;
}
