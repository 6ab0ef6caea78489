/* From a formula to GPU source. It is built from the operations, the variables' indices and the
 * bits of the numbers, so nothing that a user typed reaches the compiler. */
#include "expr/formula.h"

#include <inttypes.h>
#include <string.h>

#define EXPRESSION(code, name, operands, expression) [WKI_OP_##code] = #expression,
static const char *const EXPRESSIONS[] = {WKI_EACH_OPERATION(EXPRESSION)};

/* Place d of the stack is the variable s[d], which the compiler keeps in a register. */
void wki_write_formula_code(FILE *out, wki_formula formula)
{
    int depth = 0;
    for (int i = 0; i < formula.count; i++, depth++) {
        wki_step step = formula.steps[i];
        depth -= step.operands;
        uint64_t bits = 0;
        memcpy(&bits, &step.number, sizeof bits);
        if (step.operands == 2)
            fprintf(out, "b = s[%d]; ", depth + !step.swapped);
        if (step.operands > 0)
            fprintf(out, "a = s[%d]; s[%d] = %s;\n", depth + step.swapped, depth,
                    EXPRESSIONS[step.operation]);
        else if (step.operation == WKI_OP_VARIABLE)
            fprintf(out, "s[%d] = x[%d];\n", depth, step.variable);
        else
            fprintf(out, "s[%d] = (real)__longlong_as_double(0x%" PRIx64 "ULL);\n", depth, bits);
    }
}
