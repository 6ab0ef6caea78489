#include "bools.h"

#include "family.h"

bool normalise_bools(call *c, array *bools)
{
    if (c->on_gpu)
        return true;
    uint8_t *bytes = bools->data, seen = 0;
    const size_t count = bools->count;
    PyThreadState *thread = release_gil_for(bools);
    for (size_t i = 0; i < count; i++)
        seen |= bytes[i];
    regain_gil(thread);
    if (seen <= 1)
        return true;
    if (!bools->is_copy && !replace_by_copy(c, bools, dtype_of(c, bools)))
        return false;
    bytes = bools->data;
    for (size_t i = 0; i < count; i++)
        bytes[i] = bytes[i] != 0;
    return true;
}

/* count if there is none. */
static size_t first_true(const uint8_t *bytes, size_t count)
{
    static const uint8_t NONE[4096];
    size_t at = 0;
    for (size_t block = sizeof NONE; block > 1 && !bytes[0]; block /= 16)
        while (at + block <= count && memcmp(bytes + at, NONE, block) == 0)
            at += block;
    while (at < count && !bytes[at])
        at++;
    return at;
}

static size_t first_false(const uint8_t *bytes, size_t count)
{
    const uint8_t *found = memchr(bytes, 0, count);
    return found ? (size_t)(found - bytes) : count;
}

void search_bools(const array *bools, size_t rows, wk_op op, void *results)
{
    const bool wanted = op == WK_OP_MAX || op == WK_OP_ARGMAX;
    const size_t length = rows ? bools->count / rows : 0;
    const uint8_t *row = bools->data;
    PyThreadState *thread = release_gil_for(bools);
    for (size_t i = 0; i < rows; i++, row += length) {
        size_t at = wanted ? first_true(row, length) : first_false(row, length);
        if (op == WK_OP_MIN || op == WK_OP_MAX)
            ((uint8_t *)results)[i] = (at < length) == wanted;
        else
            ((int64_t *)results)[i] = at < length ? (int64_t)at : 0;
    }
    regain_gil(thread);
    note_run_on_cpu("search that ends early");
}
