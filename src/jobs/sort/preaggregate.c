/* Each thread keeps a hash table of the groups that it has met, while the input streams by in
 * pieces that stay in the cache. A table may hold one group several times, as when the reading of a
 * column changes, and other tables hold it too: the sort of their first rows brings those together.
 */
#include "jobs/sort/groups.h"

#include "core/memory.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    /* Every thread meets most groups, so many threads gain less from large tables. */
    LEAST_TABLE_BYTES = 16 << 20,
    ALL_TABLE_BYTES = 128 << 20,
    MOST_KEY_WORDS = 64,
    FIRST_SLOTS = 1 << 10,
    CACHED_ENTRIES = 1 << 12,
    AHEAD = 16 /* rows between the stages of a look-up */
};

/* Followed by its key, and then by its first row. */
typedef struct {
    wki_aggregate aggregate;
    uint64_t position;
    uint32_t key_words, row_bytes;
    uint64_t key[];
} entry;

typedef struct {
    _Alignas(64) wki_buffer entries;
    uint64_t *slots; /* the hash's high half, over the entry's offset plus 1; 0 if free */
    size_t slot_count, entry_count, rows;
} table;

typedef struct {
    wki_group_writer *writer;
    table *tables;
    int threads;
    size_t table_bytes;
    atomic_bool full;
} tables;

static size_t bytes_of(const entry *e)
{
    return wki_round_up(sizeof *e + 8 * (size_t)e->key_words + e->row_bytes, _Alignof(entry));
}

static entry *entry_at(const table *t, size_t offset)
{
    return (entry *)((char *)t->entries.data + offset);
}

typedef struct {
    uint64_t hash;
    size_t count;
    uint64_t words[MOST_KEY_WORDS];
} row_key;

WKI_INLINE uint64_t mix(uint64_t hash, uint64_t word)
{
    return ((hash ^ hash >> 32) + (word ^ word >> 29)) * 0x9E3779B97F4A7C15U;
}

/* False if the key is too long. */
WKI_INLINE bool load_key(const wki_row_keys *keys, size_t row, row_key *restrict key)
{
    size_t count = 0;
    uint64_t hash = 0;
    for (int c = 0; c < keys->count; c++) {
        uint64_t value = keys->columns[c].values[row];
        bool has_text = keys->columns[c].is_text && value != WKI_MISSING;
        size_t length = has_text ? wki_span_length(value) : 0;
        if (count + 3 + length / 8 > MOST_KEY_WORDS)
            return false;
        key->words[count++] = has_text ? length : value;
        hash = has_text ? hash + length : mix(hash, value);
        /* Two words at a time, so that most keys take the same steps. */
        for (size_t at = 0; at < length; at += 16, count += 2) {
            const char *text = wki_span_text(keys, value) + at;
            size_t left = length - at;
            key->words[count] = wki_load8_of16(text, left, 0);
            key->words[count + 1] = wki_load8_of16(text, left, 1);
            hash = mix(mix(hash, key->words[count]), key->words[count + 1]);
        }
    }
    key->hash = hash >> 32;
    key->count = count;
    return true;
}

/* Linear probing, from the hash's top bits. */
WKI_INLINE size_t first_slot(const table *t, uint64_t hash)
{
    return hash * t->slot_count >> 32;
}

static bool grow(table *t)
{
    table larger = {.slot_count = t->slot_count ? 2 * t->slot_count : FIRST_SLOTS};
    larger.slots = calloc(larger.slot_count, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < t->slot_count; i++) {
        size_t at = first_slot(&larger, t->slots[i] >> 32);
        while (t->slots[i] && larger.slots[at])
            at = (at + 1) & (larger.slot_count - 1);
        larger.slots[at] |= t->slots[i];
    }
    free(t->slots);
    t->slots = larger.slots;
    t->slot_count = larger.slot_count;
    return true;
}

/* NULL if the table is full, or if keys collide as no fair hash would have them. */
WKI_INLINE entry *find(table *t, const row_key *key, const wki_piece *piece, size_t row)
{
    enum { MOST_PROBES = 200 };
    size_t at = first_slot(t, key->hash);
    for (int probes = 0; t->slots[at]; at = (at + 1) & (t->slot_count - 1)) {
        entry *e = entry_at(t, (uint32_t)t->slots[at] - 1);
        if (t->slots[at] >> 32 == key->hash && e->key_words == key->count) {
            size_t same = 0;
            while (same < key->count && e->key[same] == key->words[same])
                same++;
            if (same == key->count)
                return e;
        }
        if (++probes == MOST_PROBES)
            return NULL;
    }
    uint64_t span = ((const uint64_t *)piece->spans.data)[row];
    entry fresh = {.position = piece->first_position + row,
                   .key_words = (uint32_t)key->count,
                   .row_bytes = (uint32_t)wki_span_length(span)};
    if (bytes_of(&fresh) > t->entries.capacity - t->entries.used)
        return NULL;
    entry *e = entry_at(t, t->entries.used);
    *e = fresh;
    memcpy(mempcpy(e->key, key->words, 8 * key->count),
           (const char *)piece->data.data + wki_span_offset(span), e->row_bytes);
    t->slots[at] = key->hash << 32 | (t->entries.used + 1);
    t->entries.used += bytes_of(e);
    return ++t->entry_count < t->slot_count / 4 || grow(t) ? e : NULL;
}

WKI_INLINE void prefetch_entry(const table *t, const row_key *key)
{
    size_t at = first_slot(t, key->hash);
    at = t->slots[at] >> 32 == key->hash ? at : (at + 1) & (t->slot_count - 1);
    const entry *e = entry_at(t, (uint32_t)t->slots[at] & ~1U);
    __builtin_prefetch(e);
    __builtin_prefetch((const char *)e + 64);
    __builtin_prefetch(e->key + key->count - 1);
}

static bool add_rows(const tables *all, table *t, const wki_piece *piece, size_t begin, size_t end)
{
    const wki_keys *keys = all->writer->job->keys;
    wk_op op = all->writer->op;
    bool integers = keys->readings[keys->table->key_count - 1].integers;
    const uint64_t *operands = piece->parts[keys->part_count - 1].data;
    row_key pending[2 * AHEAD];
    for (size_t row = begin; row < end + 2 * AHEAD; row++) {
        row_key *key = &pending[row % (2 * AHEAD)];
        if (row >= begin + 2 * AHEAD) {
            entry *e = find(t, key, piece, row - 2 * AHEAD);
            if (!e)
                return false;
            wki_aggregate_add(&e->aggregate, op, integers, operands[row - 2 * AHEAD]);
        }
        if (row < end && !load_key(&piece->keys, row, key))
            return false;
        if (t->entry_count > CACHED_ENTRIES && row >= begin + AHEAD && row < end) {
            __builtin_prefetch(&t->slots[first_slot(t, key->hash)]);
            prefetch_entry(t, &pending[(row - AHEAD) % (2 * AHEAD)]);
        }
    }
    t->rows += end - begin;
    /* If keys have hardly repeated by now, the table will not hold them all. */
    return t->rows < wki_max(all->table_bytes, LEAST_TABLE_BYTES) / 512 ||
           t->entry_count < t->rows - t->rows / 8;
}

static void add_piece(tables *all, const wki_piece *piece)
{
#pragma omp parallel for num_threads(wki_team(all->writer->job->ctx, 32 * piece->count))
    for (int i = 0; i < all->threads; i++) {
        size_t share = wki_divide_up(piece->count, (size_t)all->threads);
        size_t begin = wki_min(share * (size_t)i, piece->count);
        if (!add_rows(all, &all->tables[omp_get_thread_num()], piece, begin,
                      wki_min(begin + share, piece->count)))
            all->full = true;
    }
}

static wk_status empty_tables(tables *all)
{
    wk_context *ctx = all->writer->job->ctx;
    wk_status st = WK_OK;
    for (table *t = all->tables; t < all->tables + all->threads && st == WK_OK; t++) {
        free(t->slots);
        *t = (table){t->entries, .slots = NULL};
        st = wki_buffer_fit(ctx, &t->entries, all->table_bytes);
        all->full |= !grow(t);
    }
    return st;
}

static wk_status read_input(tables *all)
{
    wki_reader *reader = all->writer->job->reader;
    wki_reading readings[WKI_MOST_KEYS] = {{0}};
    wk_status st = empty_tables(all);
    while (st == WK_OK && !reader->last && !all->full) {
        bool started_again = false;
        st = wki_next_piece(reader, &started_again);
        if (st == WK_OK && started_again)
            st = empty_tables(all);
        bool is_changed = false;
        for (int k = 0; k < reader->body.table.key_count; k++) {
            is_changed |= !wki_same_reading(&readings[k], &reader->keys.readings[k]);
            readings[k] = reader->keys.readings[k];
        }
        /* A key's parts now mean other values, so the entries so far must not be found again. */
        for (table *t = all->tables; is_changed && t < all->tables + all->threads && t->slots; t++)
            memset(t->slots, 0, t->slot_count * sizeof *t->slots);
        if (st == WK_OK && !all->full)
            add_piece(all, &reader->piece);
    }
    return st;
}

static wk_status append_entry(wki_group_writer *w, wki_piece *piece, const entry *e)
{
    wk_context *ctx = w->job->ctx;
    uint64_t span = wki_span(piece->data.used, e->row_bytes);
    piece->count++;
    piece->longest = wki_max(piece->longest, e->row_bytes);
    wk_status st = wki_buffer_append(ctx, &piece->spans, &span, sizeof span);
    if (st == WK_OK)
        st = wki_buffer_append(ctx, &piece->data, e->key + e->key_words, e->row_bytes);
    return st == WK_OK ? wki_buffer_append(ctx, &w->partials, &e->aggregate, sizeof e->aggregate)
                       : st;
}

/* The entries in the order of their first rows, so that the stable sort finds each group's first.
 */
static wk_status collect(const tables *all, wki_piece *piece)
{
    wki_file_job *job = all->writer->job;
    size_t count = 0;
    for (int i = 0; i < all->threads; i++)
        count += all->tables[i].entry_count;
    wk_status st = wki_buffer_fit(job->ctx, &job->digits, count * sizeof(uint64_t));
    if (st == WK_OK)
        st = wki_buffer_fit(job->ctx, &job->picks, count * sizeof(entry *));
    uint64_t *positions = job->digits.data;
    const entry **entries = job->picks.data;
    size_t listed = 0;
    for (const table *t = all->tables; t < all->tables + all->threads && st == WK_OK; t++)
        for (size_t at = 0; at < t->entries.used; at += bytes_of(entries[listed++])) {
            entries[listed] = entry_at(t, at);
            positions[listed] = entries[listed]->position;
        }
    if (st == WK_OK)
        st = wki_job_sort(job, WK_U64, positions, (void *)entries, sizeof(entry *), count, 0);
    piece->count = piece->longest = piece->data.used = piece->spans.used = 0;
    piece->first_position = 0;
    for (size_t i = 0; i < listed && st == WK_OK; i++)
        st = append_entry(all->writer, piece, entries[i]);
    wki_findings unused;
    return st == WK_OK ? wki_parse_keys(job->keys, piece, true, &unused) : st;
}

wk_status wki_preaggregate(wki_group_writer *writer, bool *fits)
{
    wki_file_job *job = writer->job;
    tables all = {writer, .threads = wki_threads(job->ctx)};
    /* A quarter for the tables, as much for what is collected from them, and the rest to sort it.
     */
    all.table_bytes = wki_min(wki_max(LEAST_TABLE_BYTES, ALL_TABLE_BYTES / (size_t)all.threads),
                              job->memory_bytes / 4 / (size_t)all.threads);
    job->reader->memory_bytes = wki_min(job->memory_bytes / 4, wki_cached_piece_bytes(job));
    wk_status st =
        wki_alloc_array(job->ctx, (size_t)all.threads, sizeof(table), (void **)&all.tables);
    if (st != WK_OK)
        return st;
    memset(all.tables, 0, (size_t)all.threads * sizeof(table));
    /* The many small pieces make one phase. */
    wk_phase_callback *on_phase = job->ctx->on_phase;
    double began = wki_phase_begin(job->ctx);
    job->ctx->on_phase = NULL;
    st = read_input(&all);
    job->ctx->on_phase = on_phase;
    wki_phase_end(job->ctx, began, "aggregate", WKI_CPU,
                  all.full ? "too many groups" : "hash tables");
    *fits = !all.full;
    if (st == WK_OK && *fits)
        st = collect(&all, &job->reader->piece);
    for (int i = 0; i < all.threads; i++) {
        wki_buffer_free(&all.tables[i].entries);
        free(all.tables[i].slots);
    }
    free(all.tables);
    return st;
}
