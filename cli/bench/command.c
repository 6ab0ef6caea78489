#include "parts.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const double CLASSIC_BUDGET_S = 165;

static const char *suite_choice(int index)
{
    return index == 0 ? "default" : index == 1 ? "classic" : NULL;
}

static int set_sizes(cli_run *run, wk_bench *bench)
{
    size_t sizes[WK_MAX_BENCH_SIZES];
    size_t count = 0;
    for (const char *at = cli_text(run, "sizes"); at;) {
        size_t length = strcspn(at, ",");
        char word[64];
        snprintf(word, sizeof word, "%.*s", (int)length, at);
        uint64_t size = 0;
        if (length >= sizeof word || !cli_parse_count(word + strspn(word, " "), &size) || !size)
            return cli_usage_error(
                run, "--sizes has \"%s\": give whole numbers above 0, as in 1000,1e6,2^24", word);
        if (count == WK_MAX_BENCH_SIZES)
            return cli_usage_error(run, "--sizes takes at most %d sizes", WK_MAX_BENCH_SIZES);
        sizes[count++] = size;
        at = at[length] ? at + length + 1 : NULL;
    }
    return cli_check(run, wk_bench_set_sizes(bench, sizes, count));
}

static int set_up(cli_run *run, wk_bench *bench)
{
    const char *suite = cli_text(run, "suite");
    uint64_t runs = cli_count(run, "runs");
    wk_status st = wk_bench_set_device(bench, cli_text(run, "device"));
    if (st == WK_OK)
        st = wk_bench_set_runs(bench, runs < INT_MAX ? (int)runs : INT_MAX);
    if (st == WK_OK && cli_given(run, "budget"))
        st = wk_bench_set_budget(bench, cli_real(run, "budget"));
    else if (st == WK_OK && strcmp(suite, "classic") == 0)
        st = wk_bench_set_budget(bench, CLASSIC_BUDGET_S);
    if (st == WK_OK && (cli_given(run, "energy") || cli_given(run, "window")))
        st = wk_bench_set_energy(bench, cli_real(run, "window"));
    if (st == WK_OK && run->operand_count == 0)
        st = wk_bench_add_suite(bench, suite, NULL);
    for (int i = 0; st == WK_OK && i < run->operand_count; i++)
        st = wk_bench_add_suite(bench, suite, run->operands[i]);
    return st == WK_OK ? set_sizes(run, bench) : cli_check(run, st);
}

static int list_cases(cli_run *run, const wk_bench *bench)
{
    json_t *cases = run->json ? json_array() : NULL;
    for (size_t i = 0; wk_bench_case(bench, i); i++) {
        const wk_case_result *c = wk_bench_case(bench, i);
        if (run->json)
            json_array_append_new(cases, json_pack("{ss ss ss}", "name", c->name, "about", c->about,
                                                   "unit", c->unit));
        else
            cli_print(run, "%-33s %s\n", c->name, c->about);
    }
    return run->json ? cli_print_json(run, json_pack("{so}", "cases", cases)) : CLI_DONE;
}

/* ---- Results ---- */

static const char *const SIDE_FILES[] = {"save", "csv", "html"};
enum { SIDE_FILE_COUNT = sizeof SIDE_FILES / sizeof *SIDE_FILES };

/* So that a bad path is known before minutes of work. */
static int try_outputs(cli_run *run)
{
    wk_output *output = NULL;
    int code = cli_output(run, &output);
    for (int i = 0; i < SIDE_FILE_COUNT && code == CLI_DONE; i++) {
        const char *path = cli_text(run, SIDE_FILES[i]);
        struct stat file;
        if (path && strcmp(path, "-") == 0)
            return cli_usage_error(run, "--%s needs a file's name", SIDE_FILES[i]);
        /* To open a pipe and close it again would end its reader. */
        if (!path || (stat(path, &file) == 0 && S_ISFIFO(file.st_mode)))
            continue;
        code = cli_check(run, wk_output_open(run->ctx, path, &output));
        wk_output_close(output);
    }
    return code;
}

static int save_as(cli_run *run, const wk_bench *bench, const char *option, wk_bench_format format)
{
    if (!cli_given(run, option))
        return CLI_DONE;
    wk_output *memory = NULL;
    int code = cli_check(run, wk_output_open_memory(run->ctx, &memory));
    if (code == CLI_DONE)
        code = cli_check(run, wk_bench_write(bench, format, memory));
    if (code == CLI_DONE) {
        size_t count = 0;
        const void *bytes = wk_output_bytes(memory, &count);
        code = cli_write_file(run, cli_text(run, option), bytes, count);
    }
    wk_output_close(memory);
    return code;
}

static int save_page(cli_run *run, const wk_bench *bench)
{
    if (!cli_given(run, "html"))
        return CLI_DONE;
    char *text = NULL;
    size_t count = 0;
    FILE *out = open_memstream(&text, &count);
    if (!out)
        return cli_fail("out of memory");
    bench_write_page(out, bench);
    bool written = !ferror(out);
    int code = fclose(out) == 0 && written ? cli_write_file(run, cli_text(run, "html"), text, count)
                                           : cli_fail("out of memory");
    free(text);
    return code;
}

/* One output that fails does not cost the others. */
static int show(cli_run *run, const wk_bench *bench)
{
    cli_clear_progress();
    int codes = save_as(run, bench, "save", WK_BENCH_JSON);
    codes |= save_as(run, bench, "csv", WK_BENCH_CSV);
    codes |= save_page(run, bench);
    wk_output *output = NULL;
    int code = cli_output(run, &output);
    if (code == CLI_DONE)
        code = cli_check(run,
                         wk_bench_write(bench, run->json ? WK_BENCH_JSON : WK_BENCH_TABLE, output));
    if (code == CLI_DONE)
        code = cli_commit(run);
    return codes | code ? CLI_FAILED : CLI_DONE;
}

static int measure(cli_run *run, wk_bench *bench)
{
    int code = try_outputs(run);
    if (code != CLI_DONE)
        return code;
    wk_status st = wk_bench_run(bench);
    char message[1024];
    snprintf(message, sizeof message, "%s", wk_error(run->ctx));
    /* Without a date it never began. Otherwise what was measured is worth having. */
    if (!*wk_bench_describe(bench)->date)
        return cli_check(run, st);
    code = show(run, bench);
    return st == WK_OK ? code : cli_fail("%s", message);
}

/* The first of these options that was given, or NULL. */
static const char *first_given(const cli_run *run, const char *const *names)
{
    while (*names && !cli_given(run, *names))
        names++;
    return *names;
}

static int check_options(const cli_run *run)
{
    static const char *const TO_MEASURE[] = {"suite",  "sizes",  "runs", "budget",
                                             "energy", "window", "list", NULL};
    static const char *const TO_REPORT[] = {"show", "save", "csv", "html", NULL};
    bool compares = cli_given(run, "compare");
    const char *task = compares ? "compare" : cli_given(run, "show") ? "show" : NULL;
    const char *stray = task ? first_given(run, TO_MEASURE) : NULL;
    if (!stray && (compares || cli_given(run, "list"))) {
        task = compares ? "compare" : "list";
        stray = first_given(run, TO_REPORT);
    }
    if (stray)
        return cli_usage_error(run, "--%s does not go with --%s", stray, task);
    if (!compares && cli_given(run, "threshold"))
        return cli_usage_error(run, "--threshold is for --compare");
    if (compares && run->operand_count != 2)
        return cli_usage_error(run, "--compare takes two files of results, the earlier first");
    if (cli_given(run, "show") && run->operand_count)
        return cli_usage_error(run, "--show takes one file, and no names");
    return CLI_DONE;
}

static int run_bench(cli_run *run)
{
    int code = check_options(run);
    if (code != CLI_DONE)
        return code;
    if (cli_given(run, "compare"))
        return bench_compare(run);
    wk_bench *bench = NULL;
    if (cli_given(run, "show")) {
        code = cli_check(run, wk_bench_read(run->ctx, cli_text(run, "show"), &bench));
        if (code == CLI_DONE)
            code = try_outputs(run);
        if (code == CLI_DONE)
            code = show(run, bench);
    } else {
        code = cli_check(run, wk_bench_open(run->ctx, &bench));
        if (code == CLI_DONE)
            code = set_up(run, bench);
        if (code == CLI_DONE)
            code = cli_given(run, "list") ? list_cases(run, bench) : measure(run, bench);
    }
    wk_bench_close(bench);
    return code;
}

static const cli_option options[] = {
    {"suite", 0, CLI_TEXT, "S", "every algorithm, or the textbook experiments", "default",
     .choice = suite_choice},
    {"list", .help = "list the cases, and run none"},
    {"sizes", 0, CLI_TEXT, "N,N...", .help = "these sizes, in place of each case's own"},
    {"runs", 0, CLI_COUNT, "N", "timed runs after the warm-up", .fallback = "30"},
    {"budget", 0, CLI_REAL, "SECONDS",
     .help = "for all cases together; 120, or 165 for the classic suite; 0 for no limit"},
    {"energy", .help = "also measure power and energy, which takes time beyond the budget"},
    {"window", 0, CLI_REAL, "SECONDS", "for each measurement of power; implies --energy",
     .fallback = "0.6"},
    {"save", 0, CLI_PATH, "FILE", .help = "also write the results as JSON"},
    {"csv", 0, CLI_PATH, "FILE", .help = "also write them as CSV"},
    {"html", 0, CLI_PATH, "FILE", .help = "also write a report with charts, as one page"},
    {"show", 0, CLI_PATH, "FILE", .help = "take saved results, and measure nothing"},
    {"compare", .help = "list the changes beyond noise between two files of saved results"},
    {"threshold", 0, CLI_REAL, "PERCENT", "the least change that --compare lists", .fallback = "5"},
    {0},
};

static const cli_example examples[] = {
    {"bench --html report.html", "Measures everything, in about two minutes."},
    {"bench sort/radix scan --sizes 1e4,1e6,1e8 --energy", "Measures two cases, and their energy."},
    {"bench --suite classic --save classic.json", "Reruns the textbook experiments."},
    {"bench --compare before.json after.json", "Shows what has become faster or slower."},
    {0},
};

const cli_command cli_bench = {
    .name = "bench",
    .summary = "measure whether the GPU is worth it on this machine",
    .operands = "[NAME]...",
    .most_operands = CLI_ANY_NUMBER,
    .description =
        "Times each algorithm on one CPU thread, on all of them, and on the GPU "
        "with and without its transfers. Every answer is checked, and a wrong one fails the "
        "command. It gives a verdict for each size, and the size from which the GPU wins.\n"
        "A NAME is a subject (sort, merge, vector, select, integrate, graph, flow), a case such as "
        "sort/quick, or a part of one such as dfs. Without a GPU, the CPU is still measured.",
    .options = {options},
    .examples = examples,
    .ignores_device = true, /* the benchmark opens it, to time CUDA's start */
    .run = run_bench,
};
