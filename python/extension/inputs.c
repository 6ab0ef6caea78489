/* The inputs of a call. */
#include "bools.h"
#include "family.h"
#include "times.h"

static bool check_content(call *c, const array *a, unsigned how)
{
    if (a->holds & how & KEYS)
        return true;
    PyObject *dtype = dtype_of(c, a);
    if (dtype && PyObject_HasAttrString(dtype, "hasobject") &&
        hold(c, PyObject_GetAttrString(dtype, "hasobject")) == Py_True)
        return refuse(PyExc_TypeError, "%s holds Python objects, not numbers of one type", a->name);
    return dtype && ((a->holds & how) ||
                     refuse(PyExc_TypeError, "%s holds %S: convert it to a float or integer type",
                            a->name, dtype));
}

bool as_axis(const array *a, PyObject *given, int *axis)
{
    long long rank = a->shape.rank, which = 0;
    if (rank == 0)
        return refuse(PyExc_ValueError, "%s is a single number, with no axis", a->name);
    bool done = as_whole("axis", given, -rank, rank - 1, &which);
    *axis = (int)(which < 0 ? which + rank : which);
    return done;
}

static bool swap_axis(call *c, PyObject *axis, unsigned how, array *a, int *flags)
{
    int which = 0;
    if (!as_axis(a, axis, &which))
        return false;
    a->swapped_with = how & AXIS_FIRST ? 0 : a->shape.rank - 1;
    if (which == a->swapped_with)
        return true;
    a->axis = which;
    if (!describe(c, swap_axes(c, a->native, a), a, flags))
        return false;
    a->keeps_layout = *flags & ROW_MAJOR;
    return true;
}

/* Makes bools and times mean to the library what they do to the caller. */
static bool make_numbers(call *c, unsigned how, array *a)
{
    if (a->holds == BOOLS)
        return (how & ANY_TRUE) || normalise_bools(c, a);
    a->shifted = a->holds == TIMES && (how & NAT_LAST) && has_nat(a);
    if (a->shifted && !a->is_copy && !replace_by_copy(c, a, dtype_of(c, a)))
        return false;
    if (a->shifted)
        shift_times(a, UINT64_MAX);
    return true;
}

/* axis is NULL where the axes stay. */
static bool take_input(call *c, const char *name, PyObject *given, PyObject *axis, unsigned how,
                       array *a)
{
    memset(a, 0, offsetof(array, shape.lengths));
    a->name = name;
    a->axis = -1;
    int flags = 0;
    if (!describe(c, native_of(c, name, given, false), a, &flags) || !check_content(c, a, how))
        return false;
    if ((how & VECTOR) && a->shape.rank != 1)
        return shape_tuple(c, &a->shape) &&
               refuse(PyExc_ValueError, "%s has the shape %S, and must have one dimension", name,
                      shape_tuple(c, &a->shape));
    if (axis && !swap_axis(c, axis, how, a, &flags))
        return false;
    a->transposed = (how & TRANSPOSED) ||
                    ((how & ANY_ORDER) && (flags & (ROW_MAJOR | COLUMN_MAJOR)) == COLUMN_MAJOR);
    if (a->transposed) {
        a->column_major = true;
        reverse(&a->shape);
        flags = (flags & ~ROW_MAJOR) | (flags & COLUMN_MAJOR ? ROW_MAJOR : 0);
    }
    if (c->on_gpu && !(flags & ALIGNED))
        return refuse(PyExc_ValueError,
                      "%s is not aligned to its elements, so the GPU cannot read it", name);
    if ((flags & PACKED) != PACKED && !replace_by_copy(c, a, dtype_of(c, a)))
        return false;
    bool is_only_moved = (how & OTHERS) || (axis && (how & BY_ROW) && row_length(a) < 2);
    if (!is_only_moved && !make_numbers(c, how, a))
        return false;
    if (how & FLAT)
        set_vector(a, a->count);
    return note_range(c, a);
}

bool take(call *c, const char *name, PyObject *given, unsigned how, array *a)
{
    return take_input(c, name, given, NULL, how, a);
}

bool take_rows(call *c, const char *name, PyObject *given, PyObject *axis, unsigned how, array *a)
{
    return axis == Py_None ? take_input(c, name, given, NULL, how | FLAT, a)
                           : take_input(c, name, given, axis, how & ~(unsigned)ANY_ORDER, a);
}

bool take_keys(call *c, const char *name, PyObject *given, PyObject *axis, unsigned how,
               unsigned flags, array *a)
{
    how |= KEYS | (flags & WK_DESCENDING ? 0 : NAT_LAST);
    return axis ? take_rows(c, name, given, axis, how | BY_ROW, a) : take(c, name, given, how, a);
}

bool take_like(call *c, const char *name, PyObject *given, const array *other, array *a)
{
    return take(c, name, given, ANYTHING | (other->transposed ? TRANSPOSED : 0), a) &&
           same_type(c, other, a) && shapes_agree(c, other, a);
}
