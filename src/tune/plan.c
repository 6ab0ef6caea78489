/* From the description to the list of trials. */
#include "tune/plan.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_COUNT (UINT64_C(1) << 48)

static const char *const USUAL_SHAPES[] = {"64,128,256,512,1024", "8x8,32x4,16x16,32x8,32x16,32x32",
                                           "8x8x4,16x4x4,32x4x2,8x8x8,32x4x4"};

static size_t item_count(const char *list)
{
    size_t count = 1;
    for (; *list; list++)
        count += *list == ',';
    return count;
}

static const char *item_at(const char *list, size_t index, size_t *length)
{
    for (; index > 0; index--)
        list += strcspn(list, ",") + 1;
    *length = strcspn(list, ",");
    return list;
}

static wki_scope size_scope(const wki_plan *plan)
{
    static const char *const NAMES[] = {"nx", "ny", "nz"};
    wki_scope scope = {0};
    wki_scope_add(&scope, "n", 1,
                  (double)plan->size[0] * (double)plan->size[1] * (double)plan->size[2]);
    for (int d = 0; d < 3; d++)
        wki_scope_add(&scope, NAMES[d], 2, (double)plan->size[d]);
    return scope;
}

static wk_status read_count(wk_context *ctx, const char *what, const char *text, uint64_t least,
                            uint64_t most, const wki_scope *scope, int *count)
{
    wki_scanner s = wki_scan(ctx, what, text, scope);
    *count = (int)wki_scan_count(&s, least, most);
    return wki_scan_end(&s);
}

static wk_status read_real(wk_context *ctx, const char *what, const char *text, double *real)
{
    if (!text)
        return WK_OK;
    wki_scanner s = wki_scan(ctx, what, text, NULL);
    *real = wki_scan_formula(&s);
    if (!(*real >= 0 && isfinite(*real)))
        wki_scan_fail(&s, "it must be a number from 0");
    return wki_scan_end(&s);
}

static wk_status read_settings(wk_context *ctx, wki_plan *plan)
{
    plan->tolerance = -1;
    plan->timeout_s = 10;
    wk_status st = read_count(ctx, "the repeats", wki_plan_text(plan, WK_TUNE_REPEATS, "21"), 1,
                              10000, NULL, &plan->repeats);
    if (st == WK_OK)
        st = read_count(ctx, "the GPU", wki_plan_text(plan, WK_TUNE_GPU, "0"), 0, INT32_MAX, NULL,
                        &plan->gpu_index);
    if (st == WK_OK)
        st = read_real(ctx, "the tolerance", wki_plan_text(plan, WK_TUNE_TOLERANCE, NULL),
                       &plan->tolerance);
    if (st == WK_OK)
        st = read_real(ctx, "the timeout", wki_plan_text(plan, WK_TUNE_TIMEOUT_S, NULL),
                       &plan->timeout_s);
    const char *target = wki_plan_text(plan, WK_TUNE_PREDICT_FOR, NULL);
    const wk_capability *known = NULL;
    if (st == WK_OK && target)
        st = wk_occupancy_find_capability(ctx, target, &known);
    if (st == WK_OK && target)
        wki_parse_gpu(target, &plan->arch);
    return st;
}

static wk_status check_macro(wk_context *ctx, const wki_strings *macros, size_t index)
{
    const char *macro = macros->items[index];
    size_t length =
        strspn(macro, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
    if (length == 0 || isdigit((unsigned char)*macro) || macro[length] != '=' || !macro[length + 1])
        return wki_fail(ctx, WK_BAD_ARGUMENT, "the macro \"%.100s\" must look like TILE=8,16,32",
                        macro);
    for (size_t i = 0; i < index; i++)
        if (strncmp(macros->items[i], macro, length + 1) == 0)
            return wki_fail(ctx, WK_BAD_ARGUMENT,
                            "the macro %.*s is given twice: list all its values at once",
                            (int)length, macro);
    return WK_OK;
}

static wk_status count_trials(wk_context *ctx, wki_plan *plan)
{
    const wki_strings *macros = &plan->texts[WK_TUNE_MACRO];
    if (macros->count > WKI_MOST_MACROS)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "at most %d macros can vary", WKI_MOST_MACROS);
    double variants = (double)item_count(wki_plan_text(plan, WK_TUNE_MAX_REGISTERS, "0"));
    for (size_t i = 0; i < macros->count; i++) {
        wk_status st = check_macro(ctx, macros, i);
        if (st != WK_OK)
            return st;
        variants *= (double)item_count(macros->items[i]);
    }
    plan->shape_count = item_count(plan->shapes);
    if (variants * (double)plan->shape_count > WKI_MOST_TRIALS)
        return wki_fail(ctx, WK_BAD_ARGUMENT, "that makes %.0f combinations, and the limit is %d",
                        variants * (double)plan->shape_count, WKI_MOST_TRIALS);
    plan->variant_count = (size_t)variants;
    plan->trial_count = plan->variant_count * plan->shape_count;
    return WK_OK;
}

wk_status wki_plan_read(wk_context *ctx, wki_plan *plan)
{
    const char *size = wki_plan_text(plan, WK_TUNE_SIZE, NULL);
    const char *arguments = wki_plan_text(plan, WK_TUNE_ARGUMENTS, NULL);
    wk_status st = read_settings(ctx, plan);
    if (st != WK_OK)
        return st;
    if (!plan->arch.number && (!size || !arguments))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "tuning needs the problem's size and the kernel's arguments");
    wki_scanner s = wki_scan(ctx, "the size", size ? size : "1", NULL);
    int dimensions = wki_scan_shape(&s, LARGEST_COUNT, plan->size);
    plan->shapes = wki_plan_text(plan, WK_TUNE_BLOCKS, USUAL_SHAPES[dimensions - 1]);
    st = wki_scan_end(&s);
    wki_scope scope = size_scope(plan);
    if (st == WK_OK && arguments)
        st = wki_read_arguments(ctx, arguments, &scope, plan);
    return st == WK_OK ? count_trials(ctx, plan) : st;
}

/* ---- One variant, one trial ---- */

typedef struct {
    const char *name, *value;
    size_t name_length, value_length;
} macro_choice;

/* Takes the macro's digit off a variant's index. */
static macro_choice choose(const char *macro, size_t *index)
{
    macro_choice choice = {.name = macro, .name_length = strcspn(macro, "=")};
    size_t count = item_count(macro);
    choice.value = item_at(macro + choice.name_length + 1, *index % count, &choice.value_length);
    *index /= count;
    return choice;
}

static wki_scanner scan_item(wk_context *ctx, const char *what, const char *list, size_t index,
                             const wki_scope *scope)
{
    size_t length = 0;
    wki_scanner s = wki_scan(ctx, what, list, scope);
    s.at = item_at(list, index, &length);
    return s;
}

static wk_status end_item(wki_scanner *s)
{
    return wki_scan_takes(s, ",") ? s->status : wki_scan_end(s);
}

static wk_status read_cap(wk_context *ctx, const wki_plan *plan, size_t index, int *cap)
{
    wki_scanner s = scan_item(ctx, "the register caps",
                              wki_plan_text(plan, WK_TUNE_MAX_REGISTERS, "0"), index, NULL);
    *cap = (int)wki_scan_count(&s, 0, 255);
    return end_item(&s);
}

wk_status wki_plan_variant(wk_context *ctx, const wki_plan *plan, size_t index,
                           wki_strings *options)
{
    const wki_strings *macros = &plan->texts[WK_TUNE_MACRO];
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < macros->count; i++) {
        macro_choice c = choose(macros->items[i], &index);
        st = wki_strings_format(ctx, options, "-D%.*s=%.*s", (int)c.name_length, c.name,
                                (int)c.value_length, c.value);
    }
    int cap = 0;
    if (st == WK_OK)
        st = read_cap(ctx, plan, index, &cap);
    return st == WK_OK && cap ? wki_strings_format(ctx, options, "--maxrregcount=%d", cap) : st;
}

static double number_or_nan(const macro_choice *choice)
{
    wk_context quiet = {0};
    wki_scanner s = wki_scan(&quiet, "", choice->value, NULL);
    double value = wki_scan_formula(&s);
    return end_item(&s) == WK_OK ? value : NAN;
}

static wk_status read_grid(wk_context *ctx, const wki_plan *plan, const wki_scope *scope,
                           wk_tune_result *trial)
{
    const char *grid = wki_plan_text(plan, WK_TUNE_GRID, NULL);
    wki_scanner s = grid ? wki_scan(ctx, "the grid", grid, scope)
                         : wki_scan(ctx, "the share of a block",
                                    wki_plan_text(plan, WK_TUNE_PER_BLOCK, "bx x by x bz"), scope);
    uint64_t shape[3];
    wki_scan_shape(&s, LARGEST_COUNT, shape);
    for (int d = 0; d < 3; d++)
        trial->grid[d] =
            (unsigned)wki_min(grid ? shape[d] : wki_divide_up(plan->size[d], shape[d]), UINT32_MAX);
    return wki_scan_end(&s);
}

wk_status wki_plan_trial(wk_context *ctx, const wki_plan *plan, size_t index, int sms,
                         wk_tune_result *trial)
{
    static const char *const NAMES[] = {"bx", "by", "bz"};
    *trial = (wk_tune_result){0};
    wki_scope scope = size_scope(plan);
    const wki_strings *macros = &plan->texts[WK_TUNE_MACRO];
    size_t variant = index / plan->shape_count;
    for (size_t i = 0; i < macros->count; i++) {
        macro_choice c = choose(macros->items[i], &variant);
        size_t used = strlen(trial->macros);
        snprintf(trial->macros + used, sizeof trial->macros - used, "%s%.*s=%.*s", i ? " " : "",
                 (int)c.name_length, c.name, (int)c.value_length, c.value);
        wki_scope_add(&scope, c.name, c.name_length, number_or_nan(&c));
    }
    wki_scanner s = scan_item(ctx, "the blocks", plan->shapes, index % plan->shape_count, &scope);
    uint64_t block[3];
    wki_scan_shape(&s, UINT16_MAX, block);
    for (int d = 0; d < 3; d++) {
        trial->block[d] = (unsigned)block[d];
        wki_scope_add(&scope, NAMES[d], 2, (double)block[d]);
    }
    wki_scope_add(&scope, "sms", 3, sms);

    wk_status st = end_item(&s);
    if (st == WK_OK)
        st = read_cap(ctx, plan, variant, &trial->max_registers);
    if (st == WK_OK)
        st = read_grid(ctx, plan, &scope, trial);
    if (st == WK_OK)
        st = read_count(ctx, "the dynamic shared memory",
                        wki_plan_text(plan, WK_TUNE_DYNAMIC_SHARED, "0"), 0, INT32_MAX, &scope,
                        &trial->dynamic_shared_bytes);
    return st;
}
