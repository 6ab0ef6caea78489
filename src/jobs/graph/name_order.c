/* From names of text to vertices. Numbers are sorted by their doubles, and those that tie are then
 * compared in full. Words go to the string sort. */
#include "jobs/graph/load.h"

#include "core/memory.h"
#include "sort/order.h"
#include "sort/strings/sort.h"
#include "warpkit/sort.h"

#include <stdlib.h>

enum { AHEAD = 16 };

/* The sort takes 17 bytes of scratch memory for each name. A piece of one name for so many edges
 * keeps that near 2 bytes an edge, and most graphs have no more names than that. */
enum { EDGES_PER_SORTED_NAME = 8, LEAST_PIECE_NAMES = 4096, PIVOT_SAMPLES = 31 };

typedef struct {
    wki_graph_reader *reader;
    wk_context *sorter;
    wki_buffer *block;
    uint32_t *places;
    uint64_t *keys; /* for numbers, the bits of doubles */
} sorting;

static int team(const sorting *s, size_t names)
{
    return wki_team(s->reader->ctx, 32 * names);
}

static double value_at(const sorting *s, size_t i)
{
    double value = 0;
    memcpy(&value, &s->keys[i], sizeof value);
    return value;
}

static const char *text_at(const sorting *s, size_t i)
{
    return wki_name_at(s->block, s->places[i])->text;
}

static int compare_words(const void *one, const void *other, void *block)
{
    return strcmp(wki_name_at(block, *(const uint32_t *)one)->text,
                  wki_name_at(block, *(const uint32_t *)other)->text);
}

typedef struct {
    wki_buffer *block;
    double value;
} tie;

static int compare_numbers(const void *one, const void *other, void *context)
{
    const tie *t = context;
    int order =
        wki_compare_close_numbers(wki_name_at(t->block, *(const uint32_t *)one)->text,
                                  wki_name_at(t->block, *(const uint32_t *)other)->text, t->value);
    return order ? order : compare_words(one, other, t->block);
}

/* ---- Sorting by the keys ---- */

/* The names come in the order of a seeded hash, so the first ones are a fair sample. */
static uint64_t choose_pivot(const sorting *s, wki_order order, size_t first)
{
    uint64_t sample[PIVOT_SAMPLES];
    for (size_t i = 0; i < PIVOT_SAMPLES; i++) {
        uint64_t radix_key = wki_encode64(order, s->keys[first + i]);
        size_t at = i;
        for (; at > 0 && sample[at - 1] > radix_key; at--)
            sample[at] = sample[at - 1];
        sample[at] = radix_key;
    }
    return sample[PIVOT_SAMPLES / 2];
}

/* Moves the names whose codes are below the pivot, or with or_equal not above it, to the front, and
 * gives the end of them. */
static size_t partition(const sorting *s, wki_order order, size_t first, size_t end, uint64_t pivot,
                        bool or_equal)
{
    uint64_t *keys = s->keys;
    uint32_t *places = s->places;
    for (size_t i = first; i < end; i++) {
        uint64_t key = keys[i], radix_key = wki_encode64(order, key);
        uint32_t place = places[i];
        keys[i] = keys[first];
        places[i] = places[first];
        keys[first] = key;
        places[first] = place;
        first += or_equal ? radix_key <= pivot : radix_key < pivot;
    }
    return first;
}

/* Leaves equal keys in any order. */
static wk_status sort_by_keys(const sorting *s, wk_type type, size_t first, size_t end)
{
    size_t piece = wki_max(s->reader->count / EDGES_PER_SORTED_NAME, LEAST_PIECE_NAMES);
    wki_order order = wki_order_for(type, false);
    wk_status st = WK_OK;
    while (st == WK_OK && end - first > piece) {
        uint64_t pivot = choose_pivot(s, order, first);
        size_t middle = partition(s, order, first, end, pivot, false);
        if (middle > first)
            st = sort_by_keys(s, type, first, middle);
        first = middle > first ? middle : partition(s, order, first, end, pivot, true);
    }
    return st == WK_OK ? wk_sort_pairs(s->sorter, type, s->keys + first, s->places + first,
                                       sizeof *s->places, end - first, 0)
                       : st;
}

/* ---- Sorting the names ---- */

static size_t end_of_ties(const sorting *s, size_t first, size_t end)
{
    size_t stop = first + 1;
    while (stop < end && s->keys[stop] == s->keys[first])
        stop++;
    return stop;
}

/* Orders each run of numbers that share a double. */
static void settle_ties(const sorting *s, size_t end)
{
#pragma omp parallel for schedule(dynamic, 4096) num_threads(team(s, end))
    for (size_t i = 0; i < end; i++) {
        size_t count = i > 0 && s->keys[i] == s->keys[i - 1] ? 0 : end_of_ties(s, i, end) - i;
        if (count > 1)
            qsort_r(s->places + i, count, sizeof *s->places, compare_numbers,
                    &(tie){s->block, value_at(s, i)});
    }
}

static uint64_t span_of_name(const char *block, size_t place)
{
    const wki_name *name = wki_name_at(&(wki_buffer){.data = (char *)block}, (uint32_t)place);
    return wki_span((size_t)(name->text - block), name->length);
}

/* No two words are equal, so this need not be stable. */
static wk_status sort_range(void *words, size_t begin, size_t end, bool first)
{
    (void)first;
    return sort_by_keys(words, WK_U64, begin, end);
}

static wk_status sort_words(const sorting *s, size_t first, size_t end)
{
    sorting words = {s->reader, s->sorter, s->block, s->places + first, s->keys + first};
    wki_row_keys keys = {s->block->data, .span_of = span_of_name, 1, {{.is_text = true}}};
    wki_thread_contexts contexts;
    wki_thread_contexts_begin(&contexts, s->sorter);
    wki_string_sort sort = {.ctx = s->sorter,
                            .contexts = &contexts,
                            .keys = &keys,
                            .count = end - first,
                            .needed = end - first,
                            .ids = words.places,
                            .digits = words.keys,
                            .sort_range = sort_range,
                            .user = &words};
    wk_status st = wki_load_first_digits(&sort) ? wki_sort_strings(&sort) : WK_OK;
    wki_thread_contexts_close(&contexts);
    return st;
}

/* Moves the numbers to the front with their keys, and gives how many there are. */
static size_t gather_numbers(const sorting *s, size_t count)
{
    const uint64_t no_number = UINT64_MAX;
#pragma omp parallel for num_threads(team(s, count))
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(text_at(s, wki_min(i + AHEAD, count - 1)));
        const wki_name *name = wki_name_at(s->block, s->places[i]);
        double value = 0;
        s->keys[i] = no_number;
        if (wki_name_value(name->text, name->length, &value))
            memcpy(&s->keys[i], &(double){value == 0 ? 0 : value}, sizeof value);
    }
    size_t numbers = 0;
    for (size_t i = 0; i < count; i++) {
        if (s->keys[i] == no_number)
            continue;
        uint32_t place = s->places[i];
        s->places[i] = s->places[numbers];
        s->places[numbers] = place;
        s->keys[numbers++] = s->keys[i];
    }
    return numbers;
}

static wk_status sort_names(sorting *s, wki_vertex_names *names)
{
    names->numbers = names->by_bytes ? 0 : gather_numbers(s, names->count);
    wk_status st = wki_open_sorter(s->reader, &s->sorter);
    if (st == WK_OK)
        st = sort_by_keys(s, WK_F64, 0, names->numbers);
    if (st == WK_OK) {
        settle_ties(s, names->numbers);
        st = sort_words(s, names->numbers, names->count);
    }
    return wki_close_sorter(s->reader, s->sorter, st);
}

/* ---- From names to vertices ---- */

static wki_excerpt excerpt_at(const sorting *s, size_t i)
{
    return wki_excerpt_of(text_at(s, i), strlen(text_at(s, i)));
}

/* Gives each name its vertex. Two spellings of one number may share one, under the shorter. */
static wk_status assign_vertices(const sorting *s, wki_vertex_names *names)
{
    wki_graph_reader *r = s->reader;
    bool merges = r->file->name_kind == WKI_NUMBERS;
    size_t words = names->count - names->numbers;
    if (merges && words > 0)
        return wki_fail(r->ctx, WK_BAD_INPUT,
                        "%s has the name \"%s\", which is not a number: omit --names",
                        r->origin->name, excerpt_at(s, names->numbers).text);
    if (words > 0 && words < names->numbers)
        wki_add_note(r, "%zu of the names are numbers, but not \"%s\"%s", names->numbers,
                     excerpt_at(s, names->numbers).text, words > 1 ? " and some others" : "");
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        __builtin_prefetch(text_at(s, wki_min(i + AHEAD, names->count - 1)));
        wki_name *name = wki_name_at(s->block, s->places[i]);
        bool repeats =
            words == 0 && i > 0 && s->keys[i] == s->keys[i - 1] &&
            wki_compare_close_numbers(text_at(s, count - 1), name->text, value_at(s, i)) == 0;
        if (repeats && !merges)
            return wki_fail(
                r->ctx, WK_BAD_INPUT,
                "%s has the names \"%s\" and \"%s\": say --names numbers if they are one "
                "vertex, or --names text if they are two",
                r->origin->name, excerpt_at(s, i - 1).text, excerpt_at(s, i).text);
        count += !repeats;
        if (!repeats || name->length < strlen(text_at(s, count - 1)))
            s->places[count - 1] = s->places[i];
        names->longest = wki_max(names->longest, name->length);
        name->vertex = (uint32_t)count - 1;
    }
    names->numbers -= names->count - count;
    names->count = count;
    return WK_OK;
}

wk_status wki_number_names(wki_graph_reader *r)
{
    wki_vertex_names *names = &r->file->names;
    wk_status st = wki_dictionary_list(r->ctx, r->dictionary, &names->keys, &names->count);
    names->block = r->dictionary->block;
    r->dictionary->block = (wki_buffer){0};
    names->by_bytes = r->file->name_kind == WKI_WORDS;
    sorting s = {r, NULL, &names->block, names->keys, NULL};
    if (st == WK_OK)
        st = wki_alloc_array(r->ctx, names->count, sizeof *s.keys, (void **)&s.keys);
    if (st == WK_OK)
        st = sort_names(&s, names);
    if (st == WK_OK)
        st = assign_vertices(&s, names);
    wki_free_pages(s.keys, s.keys ? names->count * sizeof *s.keys : 0);
    for (int end = WKI_FROM; end <= WKI_TO && st == WK_OK; end++) {
        uint32_t *places = r->ends[end];
#pragma omp parallel for num_threads(wki_team(r->ctx, r->count * sizeof *places))
        for (size_t i = 0; i < r->count; i++)
            places[i] = wki_name_at(&names->block, places[i])->vertex;
    }
    return st;
}
