#include "core/types.h"
#include "sort/further/further.h"

#include <math.h>
#include <stdio.h>

enum { MOST_FIELDS = 10 };

/* The reference's stable sort by each field in turn, from the last to the first. */
static char *sorted_records(const char *records, size_t count, size_t size, const wk_field *fields,
                            size_t field_count, unsigned flags)
{
    char *sorted = memcpy(must_alloc(count * size), records, count * size);
    for (size_t f = field_count; f-- > 0;) {
        size_t bytes = wk_type_size(fields[f].type);
        char *keys = must_alloc(count * bytes);
        for (size_t i = 0; i < count; i++)
            memcpy(keys + i * bytes, sorted + i * size + fields[f].offset, bytes);
        int64_t *order =
            reference_order(fields[f].type, keys, count, fields[f].flags ^ flags, true);
        char *next = in_order(sorted, size, order, count);
        free(order);
        free(keys);
        free(sorted);
        sorted = next;
    }
    return sorted;
}

/* The fields as columns give the order that the reference puts the records in, with their numbers.
 */
static void check_lexsort(const char *records, size_t count, size_t size, const wk_field *fields,
                          size_t field_count, unsigned flags)
{
    size_t wide = size + sizeof(int64_t);
    char *numbered = must_alloc(count * wide), *keys = must_alloc(count * sizeof(uint64_t));
    for (size_t i = 0; i < count; i++) {
        memcpy(numbered + i * wide, records + i * size, size);
        memcpy(numbered + i * wide + size, &(int64_t){(int64_t)i}, sizeof(int64_t));
    }
    wk_column columns[MOST_FIELDS];
    placed copies[MOST_FIELDS];
    for (size_t f = 0; f < field_count; f++) {
        size_t bytes = wk_type_size(fields[f].type);
        for (size_t i = 0; i < count; i++)
            memcpy(keys + i * bytes, records + i * size + fields[f].offset, bytes);
        copies[f] = place(keys, count * bytes, random_memory(), 0);
        columns[f] = (wk_column){copies[f].data, fields[f].type, fields[f].flags};
    }
    placed order = place(memset(keys, 0x5A, count * sizeof(int64_t)), count * sizeof(int64_t),
                         random_memory(), 0);
    assert_ok(wk_lexsort(ctx, columns, field_count, count, (void *)order.data,
                         flags | (random_below(2) ? WK_NO_WAIT : 0)));
    char *sorted = sorted_records(numbered, count, wide, fields, field_count, flags);
    for (size_t i = 0; i < count; i++)
        memcpy(keys + i * sizeof(int64_t), sorted + i * wide + size, sizeof(int64_t));
    expect_and_free(order, keys, "the order of columns");
    for (size_t f = 0; f < field_count; f++)
        expect_and_free(copies[f], NULL, "a column");
    free(sorted), free(keys), free(numbered);
}

void records_match_the_reference(void **state)
{
    (void)state;
    static const char *const shapes[] = {"distinct-16", "all-equal", "half-one-value", "any-bits"};
    for (size_t turn = 0; turn < by_size(8, 40, 100); turn++) {
        size_t count = random_count(by_size(1500, 80000, 150000));
        size_t size = turn % 2 ? 8 * random_count(6) : 8 + random_below(40);
        char *records = random_bytes(count * size);
        wk_field fields[MOST_FIELDS];
        size_t field_count = random_count(WKI_COUNT_OF(fields));
        for (size_t f = 0; f < field_count; f++) {
            sort_case c = random_sort_case(count);
            c.shape = shapes[random_below(WKI_COUNT_OF(shapes))];
            size_t bytes = wk_type_size(c.type);
            size_t offset = random_below(size - bytes + 1);
            fields[f] = (wk_field){turn % 2 ? offset / bytes * bytes : offset, c.type, c.flags};
            char *keys = generate_keys(c);
            for (size_t i = 0; i < count; i++)
                memcpy(records + i * size + fields[f].offset, keys + i * bytes, bytes);
            free(keys);
        }
        unsigned flags = turn % 3 ? 0 : WK_DESCENDING;
        check_lexsort(records, count, size, fields, field_count, flags);
        placed copy = place(records, count * size, random_memory(), turn % 2 ? 0 : random_below(8));
        wk_set_threads(ctx, (int)random_below(5));
        assert_ok(wk_sort_records(ctx, copy.data, count, size, fields, field_count, flags));

        char what[128];
        snprintf(what, sizeof what, "%zu records of %zu bytes by %zu fields", count, size,
                 field_count);
        char *want = sorted_records(records, count, size, fields, field_count, flags);
        expect_and_free(copy, want, what);
        free(want);
        free(records);
    }
    wk_set_threads(ctx, 0);
}

typedef struct {
    double magnitude;
    int32_t year, number;
} quake;

static int by_year_then_falling_magnitude(const void *one, const void *other)
{
    const quake *a = one;
    const quake *b = other;
    if (a->year != b->year)
        return a->year < b->year ? -1 : 1;
    if (isnan(a->magnitude) != isnan(b->magnitude))
        return isnan(a->magnitude) ? 1 : -1;
    if (a->magnitude > b->magnitude || a->magnitude < b->magnitude)
        return a->magnitude > b->magnitude ? -1 : 1;
    return a->number - b->number;
}

void records_as_qsort_leaves_them(void **state)
{
    (void)state;
    enum { COUNT = 2000 };
    static const double magnitudes[] = {-1.5, -0.0, 0.0, 2.5, 7, INFINITY, NAN, -NAN};
    static quake ours[COUNT];
    static quake theirs[COUNT];
    for (int i = 0; i < COUNT; i++)
        ours[i] = theirs[i] = (quake){magnitudes[random_below(8)], (int)random_below(9) - 4, i};
    wk_field by[] = {{offsetof(quake, year), WK_I32, 0},
                     {offsetof(quake, magnitude), WK_F64, WK_DESCENDING}};
    assert_ok(wk_sort_records(ctx, ours, COUNT, sizeof *ours, by, 2, 0));
    qsort(theirs, COUNT, sizeof *theirs, by_year_then_falling_magnitude);
    assert_memory_equal(ours, theirs, sizeof ours);
}

void records_refuse_bad_fields(void **state)
{
    (void)state;
    uint64_t records[] = {2, 1};
    static const struct {
        wk_field field;
        const char *words;
    } faults[] = {{{5, WK_U32, 0}, "does not fit a record of 8"},
                  {{SIZE_MAX, WK_U16, 0}, "does not fit"},
                  {{0, (wk_type)77, 0}, "no wk_type"},
                  {{0, WK_U8, 2}, "unknown bits 0x2"}};
    for (size_t i = 0; i < WKI_COUNT_OF(faults); i++)
        assert_refused(wk_sort_records(ctx, records, 2, 8, &faults[i].field, 1, 0), WK_BAD_ARGUMENT,
                       faults[i].words);
    wk_field whole = {0, WK_U64, 0};
    assert_refused(wk_sort_records(ctx, records, 2, 0, &whole, 1, 0), WK_BAD_ARGUMENT, "not fit");
    assert_refused(wk_sort_records(ctx, records, 2, 8, &whole, 0, 0), WK_BAD_ARGUMENT, "empty");
    assert_refused(wk_sort_records(ctx, NULL, 2, 8, &whole, 1, 0), WK_BAD_ARGUMENT, "NULL");
    assert_ok(wk_sort_records(ctx, NULL, 0, 8, &whole, 1, 0));
    int64_t order[2] = {7, 7};
    wk_column columns[] = {{order, WK_I64, 0}, {records, WK_U64, 0}};
    assert_refused(wk_lexsort(ctx, columns, 2, 2, order, 0), WK_BAD_ARGUMENT,
                   "columns[0] and order");
    assert_refused(wk_lexsort(ctx, NULL, 2, 2, order, 0), WK_BAD_ARGUMENT, "columns is empty");
    assert_refused(wk_lexsort(ctx, columns + 1, 1, 2, NULL, 0), WK_BAD_ARGUMENT, "NULL");
    assert_int_equal(order[0], 7);
    assert_int_equal(records[0], 2);
}
