/* Any text as a compile command, and its lines as the options of a tuning run. */
#include "support/fuzz.h"

#include "jobs/kernels/flags.h"
#include "tune/plan.h"

#include <stdlib.h>
#include <string.h>

static void as_command(wk_context *ctx, const char *text)
{
    /* No file of options is read, since it could be any on this machine. */
    wki_flags flags = {.ctx = ctx, .option_files = 1000};
    wki_strings words = {0};
    if (wki_split_command(ctx, text, &words) != WK_OK ||
        wki_flags_take(&flags, &words, "/project", false) != WK_OK)
        abort();
    for (size_t i = 0; i < flags.arguments.count; i++)
        if (strpbrk(flags.arguments.items[i], "$`\"'\\\n;&|<>*?!") ||
            strcmp(flags.arguments.items[i], "-ccbin") == 0)
            abort();
    wki_strings_free(&words);
    wki_flags_free(&flags);
}

static void as_description(wk_context *ctx, char *text)
{
    wki_strings texts[WKI_TUNE_OPTIONS] = {0};
    for (int option = WK_TUNE_SIZE; text && option <= WK_TUNE_DYNAMIC_SHARED; option++) {
        const char *line = strsep(&text, "\n");
        if (*line && wki_strings_add(ctx, &texts[option], line, strlen(line)) != WK_OK)
            abort();
    }
    wki_plan plan = {.texts = texts};
    wk_tune_result trial;
    if (wki_plan_read(ctx, &plan) == WK_OK) {
        wki_plan_trial(ctx, &plan, plan.trial_count - 1, 100, &trial);
        for (size_t i = 0; i < plan.argument_count; i++) {
            uint64_t values[4];
            plan.arguments[i].count = wki_min(plan.arguments[i].count, WKI_COUNT_OF(values));
            wki_fill_argument(&plan.arguments[i], i, values);
        }
    }
    for (int i = 0; i < WKI_TUNE_OPTIONS; i++)
        wki_strings_free(&texts[i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wk_context *ctx = NULL;
    char *text = strndup(size ? (const char *)data : "", size);
    wk_open(&ctx, "cpu");
    as_command(ctx, text);
    as_description(ctx, text);
    wk_close(ctx);
    free(text);
    return 0;
}
