/* From the ids in a file to vertices: each id becomes its rank among those that appear. */
#include "jobs/graph/load.h"

#include "core/memory.h"
#include "warpkit/sort.h"

#include <stdlib.h>

/* Up to so many ids for each edge, a bit for each takes 3 bytes an edge with its counts. */
enum { DENSE_IDS_PER_EDGE = 16, LEAST_DENSE_IDS = 1 << 16, BLOCK_EDGES = 64 };
enum { SPELLING_EDGES = 1 << 18 };

wk_status wki_open_sorter(const wki_graph_reader *r, wk_context **sorter)
{
    wk_status st = wk_open(sorter, "cpu");
    return st == WK_OK ? wk_set_threads(*sorter, wki_threads(r->ctx)) : st;
}

wk_status wki_close_sorter(const wki_graph_reader *r, wk_context *sorter, wk_status status)
{
    if (status != WK_OK)
        wki_set_error(r->ctx, "%s", wk_error(sorter));
    wk_close(sorter);
    return status;
}

static int team(const wki_graph_reader *r)
{
    return wki_team(r->ctx, r->count * sizeof(uint32_t));
}

/* ---- Ids that lie close: a bit for each ---- */

typedef struct {
    _Atomic uint32_t present; /* a bit for each of 32 ids */
    uint32_t before;          /* the ids below those */
} word;

/* Without an instruction for it, __builtin_popcount is a call. */
WKI_INLINE uint32_t count_bits(uint32_t bits)
{
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

WKI_INLINE uint32_t present(word *w)
{
    return atomic_load_explicit(&w->present, memory_order_relaxed);
}

static void mark(const wki_graph_reader *r, word *words)
{
    for (int end = WKI_FROM; end <= WKI_TO; end++) {
        const uint32_t *ids = r->ends[end];
#pragma omp parallel for firstprivate(ids, words) num_threads(team(r))
        for (size_t i = 0; i < r->count; i++) {
            uint32_t id = ids[i];
            if (!(present(&words[id / 32]) >> id % 32 & 1))
                atomic_fetch_or(&words[id / 32].present, 1U << id % 32);
        }
    }
}

static void rank_by_bits(wki_graph_reader *r, word *words, size_t word_count, uint32_t *keys)
{
#pragma omp parallel for num_threads(team(r))
    for (size_t w = 0; w < word_count; w++) {
        uint32_t vertex = words[w].before;
        for (uint32_t bits = present(&words[w]); bits; bits &= bits - 1)
            keys[vertex++] = (uint32_t)(32 * w + wki_lowest_bit(bits));
    }
    for (int end = WKI_FROM; end <= WKI_TO; end++) {
        uint32_t *ids = r->ends[end];
#pragma omp parallel for num_threads(team(r))
        for (size_t i = 0; i < r->count; i++) {
            word *w = &words[ids[i] / 32];
            ids[i] = w->before + count_bits(present(w) & ((1U << ids[i] % 32) - 1));
        }
    }
}

static wk_status number_dense(wki_graph_reader *r, wki_vertex_names *names)
{
    size_t word_count = (size_t)r->greatest_id / 32 + 1;
    word *words = NULL;
    wk_status st = wki_alloc_array(r->ctx, word_count, sizeof *words, (void **)&words);
    if (st != WK_OK)
        return st;
    memset((void *)words, 0, word_count * sizeof *words);
    mark(r, words);
    for (size_t w = 0; w < word_count; w++) {
        words[w].before = (uint32_t)names->count;
        names->count += count_bits(present(&words[w]));
    }
    if (names->count <= r->greatest_id) {
        st = wki_alloc_array(r->ctx, names->count, sizeof *names->keys, (void **)&names->keys);
        if (st == WK_OK)
            rank_by_bits(r, words, word_count, names->keys);
    }
    wki_free_pages(words, word_count * sizeof *words);
    return st;
}

/* ---- Ids that lie far apart: sorted, and found through their top bits ---- */

static wk_status sort_distinct(wk_context *sorter, uint32_t *ids, size_t *count)
{
    wk_status st = wk_sort(sorter, WK_U32, ids, *count, 0);
    size_t kept = 0;
    for (size_t i = 1; st == WK_OK && i < *count; i++) {
        kept += ids[i] != ids[kept];
        ids[kept] = ids[i];
    }
    *count = kept + 1;
    return st;
}

static wk_status list_ids(const wki_graph_reader *r, wki_vertex_names *names)
{
    wk_status st =
        wki_alloc_array(r->ctx, 2 * r->count, sizeof *names->keys, (void **)&names->keys);
    if (st != WK_OK)
        return st;
    wk_context *sorter = NULL;
    st = wki_open_sorter(r, &sorter);
    for (int end = WKI_FROM; end <= WKI_TO && st == WK_OK; end++) {
        memcpy(names->keys + names->count, r->ends[end], r->count * sizeof *names->keys);
        names->count += r->count;
        st = sort_distinct(sorter, names->keys, &names->count);
    }
    st = wki_close_sorter(r, sorter, st);
    return st == WK_OK
               ? wki_resize_array(r->ctx, names->count, sizeof *names->keys, (void **)&names->keys)
               : st;
}

static wk_status number_sparse(wki_graph_reader *r, wki_vertex_names *names)
{
    wk_status st = list_ids(r, names);
    if (st != WK_OK)
        return st;
    const uint32_t *keys = names->keys;
    uint32_t least = keys[0];
    size_t range = keys[names->count - 1] - least;
    unsigned shift = 0;
    while (range >> shift > names->count / 2)
        shift++;
    size_t bucket_count = (range >> shift) + 1;
    uint32_t *starts = NULL;
    st = wki_alloc_array(r->ctx, bucket_count + 1, sizeof *starts, (void **)&starts);
    if (st != WK_OK)
        return st;
    memset(starts, 0, (bucket_count + 1) * sizeof *starts);
    for (size_t v = 0; v < names->count; v++)
        starts[((size_t)(keys[v] - least) >> shift) + 1]++;
    for (size_t b = 0; b < bucket_count; b++)
        starts[b + 1] += starts[b];
    for (int end = WKI_FROM; end <= WKI_TO; end++) {
        uint32_t *ids = r->ends[end];
#pragma omp parallel for num_threads(team(r))
        for (size_t block = 0; block < r->count; block += BLOCK_EDGES) {
            size_t stop = wki_min(block + BLOCK_EDGES, r->count);
            for (size_t i = block; i < stop; i++)
                __builtin_prefetch(&keys[starts[(size_t)(ids[i] - least) >> shift]]);
            for (size_t i = block; i < stop; i++) {
                const uint32_t *start = &starts[(size_t)(ids[i] - least) >> shift];
                uint32_t at = start[0];
                for (uint32_t left = start[1] - at; left > 1; left -= left / 2)
                    at += keys[at + left / 2] <= ids[i] ? left / 2 : 0;
                ids[i] = at;
            }
        }
    }
    wki_free_pages(starts, bucket_count * sizeof *starts);
    return WK_OK;
}

wk_status wki_number_ids(wki_graph_reader *r)
{
    const wki_edge_layout *layout = &r->layout;
    wki_vertex_names *names = &r->file->names;
    names->base = layout->numbered;
    names->right_from = layout->bipartite ? layout->limits[WKI_FROM] : 0;
    if (layout->all_vertices)
        names->count = (size_t)names->right_from + layout->limits[WKI_TO];
    if (layout->all_vertices || r->count == 0)
        return WK_OK;
    bool is_dense = r->greatest_id < wki_max(DENSE_IDS_PER_EDGE * r->count, LEAST_DENSE_IDS);
    return is_dense ? number_dense(r, names) : number_sparse(r, names);
}

/* ---- Ids that turn out to be among other names ---- */

static void spell(wki_dictionary *dictionary, uint32_t *ids, size_t count)
{
    char texts[WKI_BATCH_NAMES][WKI_ID_TEXT_BYTES];
    wki_name_batch batch = {.dictionary = dictionary};
    for (size_t i = 0; i < count; i++) {
        wki_cell cell = {.at = texts[i], .length = wki_put_decimal(ids[i], texts[i])};
        wki_batch_add(&batch, cell, &ids[i]);
    }
    wki_batch_flush(&batch);
}

wk_status wki_spell_ids(wki_graph_reader *r)
{
    r->as_text = true;
    for (size_t first = 0; first < r->count; first += SPELLING_EDGES) {
        size_t stop = wki_min(first + SPELLING_EDGES, r->count);
        size_t names = 2 * (stop - first);
        wk_status st =
            wki_dictionary_reserve(r->ctx, r->dictionary, names, names * WKI_ID_TEXT_BYTES);
        if (st != WK_OK)
            return st;
#pragma omp parallel for num_threads(team(r))
        for (size_t i = first; i < stop; i += WKI_BATCH_NAMES)
            for (int end = WKI_FROM; end <= WKI_TO; end++)
                spell(r->dictionary, r->ends[end] + i, wki_min(WKI_BATCH_NAMES, stop - i));
    }
    return WK_OK;
}
