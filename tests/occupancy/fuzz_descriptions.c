/* Any text as a compile command, as the options of a tuning run, and as each kind of text that
 * tells of launches. */
#include "support/fuzz.h"

#include "formats/kernels/launches.h"
#include "formats/kernels/reader.h"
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

static void as_launches(wk_context *ctx, const char *text)
{
    static const char LOG[] = "ptxas info : Compiling entry function '_Z1kPf' for 'sm_90'\n"
                              "ptxas info : Used 8 registers\n";
    wki_kernel_reader reader = {.ctx = ctx};
    char *assembly = strdup(text);
    if (wk_kernels_read_bytes(ctx, "log", LOG, strlen(LOG), &reader.kernels) != WK_OK)
        abort();
    wki_read_ptx(&reader, text, 0);
    wki_read_host_code(reader.kernels, assembly, "probe.cu");
    wk_kernels_set_launch(reader.kernels, text, NULL);
    const wk_kernel_launch *launch = NULL;
    for (size_t i = 0; (launch = wk_kernel_launch_at(wk_kernels_at(reader.kernels, 0), i)); i++)
        if (launch->threads < 0 || launch->dynamic_shared_bytes < WK_NOT_STATED || launch->grid < 0)
            abort();
    wk_kernels_close(reader.kernels);
    free(assembly);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    wk_context *ctx = NULL;
    char *text = strndup(size ? (const char *)data : "", size);
    wk_open(&ctx, "cpu");
    as_command(ctx, text);
    as_launches(ctx, text);
    as_description(ctx, text);
    wk_close(ctx);
    free(text);
    return 0;
}
