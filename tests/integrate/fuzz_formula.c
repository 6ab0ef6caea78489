/* Any text either gets a column, or gives steps that a stack of the promised depth can run. */
#include "expr/interval.h"
#include "support/fuzz.h"

#include <stdlib.h>
#include <string.h>

static bool is_sound(wki_formula formula)
{
    int depth = 0;
    for (int i = 0; i < formula.count; i++) {
        depth -= formula.steps[i].operands;
        if (depth < 0 || ++depth > WKI_STACK_DEPTH)
            return false;
    }
    static const double points[2 * WKI_BLOCK_POINTS] = {0.5, -2};
    double values[2];
    wki_evaluate_f64(WKI_PORTABLE, formula, points, 2, values);
    const wki_interval box[] = {{0, INFINITY}, {-2, 1}};
    static wki_interval witnessed[WKI_FORMULA_STEPS];
    wki_add_witness(formula, box, true, witnessed);
    wki_roughness roughness =
        wki_bound_roughness(formula, (wki_sampling){box, 0, 2, witnessed, true, false});
    wki_formula arguments[2];
    wki_coupled_arguments(formula, 0, 2, arguments, 2);
    return depth == 1 && roughness.range.low <= roughness.range.high && roughness.unresolved >= 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const variables[] = {"x", "y"};
    char *text = strndup((const char *)data, size);
    wk_context *ctx = NULL;
    if (!text || wk_open(&ctx, "cpu") != WK_OK)
        abort();
    wki_formula formula;
    wk_status st = wki_parse_formula(ctx, text, variables, 2, &formula);
    if (st == WK_OK ? !is_sound(formula) : strncmp(wk_error(ctx), "column ", 7) != 0)
        abort();
    free(formula.steps);
    free(text);
    wk_close(ctx);
    return 0;
}
