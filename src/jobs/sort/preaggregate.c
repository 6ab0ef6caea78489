/* The input streams by in pieces that stay in the cache, and its groups gather in hash tables. Each
 * thread has a table of its own for the keys that it meets often. Any other row goes to the thread
 * whose partition of the hashes holds it, so that rare keys are stored once. A group can have
 * several entries, also when the reading of a column changes: the sort of their first rows brings
 * those together. */
#include "jobs/sort/groups.h"

#include "jobs/sort/group_table.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    LEAST_BYTES = 128 << 20, /* of all tables; or half of the input's */
    MOST_PARTITIONS = UINT8_MAX,
    CACHED_ENTRIES = 1 << 12,
    HITS_AN_ENTRY = 32, /* that let a thread's own table grow past the cache */
    BATCH_ROWS = 1 << 10,
    AHEAD = 16 /* rows between the stages of a look-up */
};

typedef struct {
    wki_group_writer *writer;
    wki_group_table *tables,
        *partitions; /* one for each thread; then the others, in the same array */
    int threads, partition_count;
    size_t bytes;      /* of all entries, at most */
    wki_buffer owners; /* a byte for each row of the piece: its partition plus 1, or 0 if added */
    atomic_bool full;
} tables;

/* The values of one row, and the texts of another, whose values have come by now. */
WKI_INLINE void prefetch_row(const wki_row_keys *keys, size_t far, size_t near)
{
    for (int c = 0; c < keys->count; c++) {
        __builtin_prefetch(&keys->columns[c].values[far]);
        if (keys->columns[c].is_text && keys->columns[c].values[near] != WKI_MISSING)
            __builtin_prefetch(wki_span_text(keys, keys->columns[c].values[near]));
    }
}

/* By other bits than the slot. */
WKI_INLINE uint8_t owner_of(const tables *all, const wki_group_key *key)
{
    uint64_t spread = (uint32_t)(key->hash * 0x9E3779B1U);
    return (uint8_t)(1 + (spread * (uint64_t)all->partition_count >> 32));
}

/* Adds the listed rows to a partition; or with no list, those from first on to a thread's own
 * table, and notes the owners of the rest. False if the tables cannot take a row. */
WKI_INLINE bool add_rows(const tables *all, wki_group_table *t, const wki_piece *piece,
                         const uint32_t *list, size_t first, size_t count)
{
    const wki_keys *keys = all->writer->job->keys;
    wk_op op = all->writer->op;
    bool integers = keys->readings[keys->table->key_count - 1].integers;
    const uint64_t *operands = piece->parts[keys->part_count - 1].data;
    uint8_t *owners = all->owners.data;
    wki_group_key pending[2 * AHEAD];
    for (size_t i = 0; i < count + 2 * AHEAD; i++) {
        wki_group_key *key = &pending[i % (2 * AHEAD)];
        if (i >= 2 * AHEAD) {
            size_t row = list ? list[i - 2 * AHEAD] : first + i - 2 * AHEAD;
            bool may_add = list || t->entry_count < CACHED_ENTRIES + t->rows / HITS_AN_ENTRY;
            wki_group_entry *e = wki_find_group(t, key, piece, row, may_add);
            if (!e && list)
                return false;
            if (e)
                wki_aggregate_add(&e->aggregate, op, integers, operands[row]);
            else
                owners[row] = owner_of(all, key);
            t->rows += e != NULL;
        }
        if (i < count && !wki_load_group_key(&piece->keys, list ? list[i] : first + i, key))
            return false;
        if (list && i + 2 * AHEAD < count) {
            prefetch_row(&piece->keys, list[i + 2 * AHEAD], list[i + AHEAD]);
            __builtin_prefetch(&operands[list[i]]);
        }
        if (t->entry_count > CACHED_ENTRIES && i >= AHEAD && i < count) {
            __builtin_prefetch(&t->slots[wki_first_slot(t, key->hash)]);
            wki_prefetch_group(t, &pending[(i - AHEAD) % (2 * AHEAD)]);
        }
    }
    return true;
}

static bool add_share(const tables *all, wki_group_table *t, const wki_piece *piece, int share)
{
    size_t begin = wki_share_start(piece->count, all->threads, share);
    size_t count = wki_share_start(piece->count, all->threads, share + 1) - begin;
    memset((uint8_t *)all->owners.data + begin, 0, count);
    return add_rows(all, t, piece, NULL, begin, count);
}

static bool add_partition(const tables *all, const wki_piece *piece, int partition)
{
    bool vector = all->writer->job->keys->table->dialect.vector;
    uint32_t list[BATCH_ROWS + 64];
    for (size_t row = 0; row < piece->count;) {
        size_t count = 0;
        for (; row < piece->count && count < BATCH_ROWS; row += 64) {
            uint64_t mine =
                wki_match64(vector, (const char *)all->owners.data + row, (char)(partition + 1));
            for (mine &= wki_low_bits(piece->count - row); mine; mine &= mine - 1)
                list[count++] = (uint32_t)(row + wki_lowest_bit(mine));
        }
        if (!add_rows(all, &all->partitions[partition], piece, list, 0, count))
            return false;
    }
    return true;
}

/* While keys have hardly repeated, n draws from g groups give about n^2 / 2g repeats. */
static bool will_overflow(const tables *all)
{
    double rows = 0, entries = 0, bytes = 0;
    for (const wki_group_table *t = all->partitions; t < all->partitions + all->partition_count;
         t++) {
        rows += (double)t->rows;
        entries += (double)t->entry_count;
        bytes += (double)t->entries.used;
    }
    double repeats = rows - entries;
    return repeats < rows / 8 && rows * bytes / (2 * repeats + 8) > (double)all->bytes;
}

static wk_status add_piece(tables *all, const wki_piece *piece)
{
    wk_context *ctx = all->writer->job->ctx;
    wk_status st = wki_buffer_fit(ctx, &all->owners, piece->count);
    if (st != WK_OK)
        return st;
#pragma omp parallel num_threads(wki_team(ctx, 32 * piece->count))
    {
#pragma omp for
        for (int i = 0; i < all->threads; i++)
            if (!add_share(all, &all->tables[omp_get_thread_num()], piece, i))
                all->full = true;
#pragma omp for nowait
        for (int i = 0; i < all->partition_count; i++)
            if (!all->full && !add_partition(all, piece, i))
                all->full = true;
    }
    all->full |= !all->writer->job->reader->last && will_overflow(all);
    return WK_OK;
}

static wki_group_table *end_of(const tables *all)
{
    return all->partitions + all->partition_count;
}

static wk_status empty_tables(tables *all)
{
    wk_context *ctx = all->writer->job->ctx;
    size_t own_bytes = all->bytes / 8 / (size_t)all->threads;
    size_t partition_bytes = all->bytes / 8 * 7 / (size_t)all->partition_count;
    wk_status st = WK_OK;
    for (wki_group_table *t = all->tables; t < end_of(all) && st == WK_OK; t++) {
        free(t->slots);
        *t = (wki_group_table){t->entries, .slots = NULL};
        size_t bytes = t < all->partitions ? own_bytes : partition_bytes;
        st = wki_buffer_fit(ctx, &t->entries, wki_min(bytes, WKI_MOST_ENTRY_BYTES));
        all->full |= !wki_grow_slots(t);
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
        for (wki_group_table *t = all->tables; is_changed && t < end_of(all) && t->slots; t++)
            memset(t->slots, 0, t->slot_count * sizeof *t->slots);
        if (st == WK_OK && !all->full)
            st = add_piece(all, &reader->piece);
    }
    return st;
}

static size_t entries_before(const tables *all, const wki_group_table *end)
{
    size_t count = 0;
    for (const wki_group_table *t = all->tables; t < end; t++)
        count += t->entry_count;
    return count;
}

/* Lists the entries as the writer's partials, in the order of their first rows, so that the stable
 * sort finds each group's first. */
static wk_status list_entries(const tables *all, size_t *count)
{
    wki_file_job *job = all->writer->job;
    wki_buffer *partials = &all->writer->partials;
    *count = entries_before(all, end_of(all));
    wk_status st = wki_buffer_fit(job->ctx, &job->digits, *count * sizeof(uint64_t));
    if (st == WK_OK)
        st = wki_buffer_fit(job->ctx, partials, *count * sizeof(wki_group_entry *));
    if (st != WK_OK)
        return st;
    partials->used = *count * sizeof(wki_group_entry *);
    uint64_t *keys = job->digits.data;
    const wki_group_entry **entries = partials->data;
#pragma omp parallel for schedule(dynamic) num_threads(wki_team(job->ctx, 64 * *count))
    for (const wki_group_table *t = all->tables; t < end_of(all); t++)
        for (size_t at = 0, i = entries_before(all, t); at < t->entries.used; i++) {
            __builtin_prefetch(wki_entry_at(t, wki_min(at + 4096, t->entries.used)));
            __builtin_prefetch(wki_entry_at(t, wki_min(at + 4096 + 64, t->entries.used)));
            entries[i] = wki_entry_at(t, at);
            keys[i] = entries[i]->position;
            at += wki_entry_bytes(entries[i]);
        }
    return wki_job_sort(job, WK_U64, keys, (void *)entries, sizeof(wki_group_entry *), *count, 0);
}

/* Makes the piece of the listed entries' first rows. */
static wk_status collect(const wki_group_writer *w, size_t count, wki_piece *piece)
{
    wk_context *ctx = w->job->ctx;
    wk_status st = wki_buffer_fit(ctx, &piece->spans, count * sizeof(uint64_t));
    if (st != WK_OK)
        return st;
    const wki_group_entry *const *entries = w->partials.data;
    uint64_t *spans = piece->spans.data;
#pragma omp parallel for num_threads(wki_team(ctx, 64 * count))
    for (size_t i = 0; i < count; i++)
        spans[i] = entries[i]->row_bytes;
    size_t bytes = 0;
    piece->count = count;
    piece->longest = piece->first_position = 0;
    for (size_t i = 0; i < count; i++) {
        size_t length = spans[i];
        piece->longest = wki_max(piece->longest, length);
        spans[i] = wki_span(bytes, length);
        bytes += length;
    }
    st = wki_buffer_fit(ctx, &piece->data, bytes);
    if (st != WK_OK)
        return st;
    piece->data.used = bytes;
#pragma omp parallel for num_threads(wki_team(ctx, 64 * count))
    for (size_t i = 0; i < count; i++) {
        const wki_group_entry *later = entries[wki_min(i + AHEAD, count - 1)];
        __builtin_prefetch(&later->key_words);
        __builtin_prefetch((const char *)later->key + 64);
        memcpy((char *)piece->data.data + wki_span_offset(spans[i]),
               entries[i]->key + entries[i]->key_words, entries[i]->row_bytes);
    }
    wki_findings unused;
    return wki_parse_keys(w->job->keys, piece, true, &unused);
}

wk_status wki_preaggregate(wki_group_writer *writer, bool *fits)
{
    wki_file_job *job = writer->job;
    tables all = {writer, .threads = wki_threads(job->ctx)};
    all.partition_count = (int)wki_min((size_t)all.threads, MOST_PARTITIONS);
    /* A quarter for the entries, and the rest for the slots and to sort what is collected. */
    all.bytes =
        wki_min(wki_max(LEAST_BYTES, job->reader->body.work.total / 2), job->memory_bytes / 4);
    job->reader->memory_bytes = wki_min(job->memory_bytes / 4, wki_cached_piece_bytes(job));
    size_t table_count = (size_t)all.threads + (size_t)all.partition_count;
    wk_status st = wki_buffer_fit(job->ctx, &writer->tables, table_count * sizeof(wki_buffer));
    if (st == WK_OK)
        st = wki_alloc_array(job->ctx, table_count, sizeof(wki_group_table), (void **)&all.tables);
    if (st != WK_OK)
        return st;
    memset(all.tables, 0, table_count * sizeof(wki_group_table));
    all.partitions = all.tables + all.threads;
    /* The many small pieces make one phase. */
    wk_phase_callback *on_phase = job->ctx->on_phase;
    double began = wki_phase_begin(job->ctx);
    job->ctx->on_phase = NULL;
    st = read_input(&all);
    job->ctx->on_phase = on_phase;
    wki_phase_end(job->ctx, began, "aggregate", WKI_CPU,
                  all.full ? "too many groups" : "hash tables");
    *fits = !all.full;
    size_t count = 0;
    if (st == WK_OK && *fits)
        st = list_entries(&all, &count);
    for (size_t i = 0; i < table_count; i++) {
        if (!*fits)
            wki_buffer_free(&all.tables[i].entries);
        ((wki_buffer *)writer->tables.data)[i] = all.tables[i].entries;
        free(all.tables[i].slots);
    }
    writer->tables.used = table_count * sizeof(wki_buffer);
    wki_buffer_free(&all.owners);
    free(all.tables);
    return st == WK_OK && *fits ? collect(writer, count, &job->reader->piece) : st;
}
