/* The types that a wk_op takes and gives, as NumPy has them. */
#ifndef WARPKIT_PYTHON_REDUCTION_H
#define WARPKIT_PYTHON_REDUCTION_H

#include "call.h"

/* How to take the values. NaT counts as NaN: it wins, unless it is to be skipped. */
static inline unsigned reducible(wk_op op, unsigned flags)
{
    bool least = op == WK_OP_MIN || op == WK_OP_ARGMIN;
    if (!least && op != WK_OP_MAX && op != WK_OP_ARGMAX)
        return NUMBERS | BOOLS;
    return KEYS | (least == ((flags & WK_SKIP_NAN) != 0) ? NAT_LAST : 0);
}

/* For an output like x: that of the wk_numbers which the library writes. */
static inline void set_reduced_type(const call *c, wk_op op, const array *x, array *out)
{
    if (op == WK_OP_MEAN || op == WK_OP_NORM)
        set_type(out, WK_F64);
    else if (op == WK_OP_COUNT || op == WK_OP_ARGMIN || op == WK_OP_ARGMAX)
        set_type(out, WK_I64);
    else if (x->holds != TIMES)
        set_type(out, sum_type(c, x));
}

/* Floats keep their type, and so does an element. */
static inline bool keeps_type(wk_op op, const array *x)
{
    return op == WK_OP_MIN || op == WK_OP_MAX ||
           (is_float(x->type) && (op == WK_OP_SUM || op == WK_OP_MEAN || op == WK_OP_NORM));
}

static inline bool narrow_reduced(call *c, wk_op op, const array *x, array *out)
{
    return !keeps_type(op, x) || narrow(c, out, x);
}

#endif
