/* Open addressing without locks. A thread writes a new name in its own pool, then publishes it with
 * one compare-and-swap; if another thread's copy got there first, the pool's bytes are used again.
 * The table and the block grow only between parallel regions. Places depend on the threads' timing
 * and on a seed that keeps a file from choosing its collisions, but no result does. */
#include "jobs/graph/dictionary.h"

#include "core/memory.h"
#include "formats/encoding.h"
#include "warpkit/graph.h"

#include <omp.h>
#include <stdlib.h>

enum { POOL_BYTES = 16 << 10, UNIT = sizeof(uint32_t), LEAST_SLOT_BITS = 6 };
/* One byte of Windows-1252 can become three of UTF-8. */
enum { MOST_GROWTH = 3 };
#define MOST_BLOCK_BYTES ((size_t)UNIT << 32)

static size_t name_bytes(size_t length)
{
    return wki_round_up(sizeof(wki_name) + length + 1, UNIT);
}

static size_t first_slot(const wki_dictionary *d, uint32_t hash)
{
    return hash >> (32 - d->slot_bits);
}

static size_t slot_count(const wki_dictionary *d)
{
    return d->slots ? (size_t)1 << d->slot_bits : 0;
}

size_t wki_dictionary_count(const wki_dictionary *d)
{
    size_t count = 0;
    for (int i = 0; i < d->threads; i++)
        count += d->pools[i].added;
    return count;
}

/* ---- Growing ---- */

static wk_status grow_table(wk_context *ctx, wki_dictionary *d, unsigned bits)
{
    size_t count = (size_t)1 << bits;
    _Atomic uint64_t *slots = NULL;
    wk_status st = wki_alloc_array(ctx, count, sizeof *slots, (void **)&slots);
    if (st != WK_OK)
        return st;
    _Atomic uint64_t *old = d->slots;
    size_t old_count = slot_count(d);
    d->slots = slots;
    d->slot_bits = bits;
#pragma omp parallel num_threads(wki_team(ctx, count * sizeof *slots))
    {
#pragma omp for
        for (size_t i = 0; i < count; i++)
            atomic_init(&slots[i], 0);
#pragma omp for
        for (size_t i = 0; i < old_count; i++) {
            uint64_t slot = atomic_load_explicit(&old[i], memory_order_relaxed);
            size_t at = first_slot(d, (uint32_t)(slot >> 32));
            while (slot && !atomic_compare_exchange_strong(&slots[at], &(uint64_t){0}, slot))
                at = (at + 1) & (count - 1);
        }
    }
    wki_free_pages((void *)old, old_count * sizeof *old);
    return WK_OK;
}

static wk_status start(wk_context *ctx, wki_dictionary *d)
{
    size_t threads = (size_t)wki_threads(ctx);
    wk_status st = wki_alloc_array(ctx, threads, sizeof *d->pools, (void **)&d->pools);
    if (st != WK_OK)
        return st;
    memset(d->pools, 0, threads * sizeof *d->pools);
    d->threads = (int)threads;
    d->claimed = UNIT; /* so that no name's slot is 0 */
    d->seed = wki_random((uintptr_t)d->pools ^ (uint64_t)(wki_now_ms() * 1e6));
    return WK_OK;
}

wk_status wki_dictionary_reserve(wk_context *ctx, wki_dictionary *d, size_t names,
                                 size_t text_bytes)
{
    wk_status st = d->pools ? WK_OK : start(ctx, d);
    if (st != WK_OK)
        return st;
    /* A pool is given up only for a name larger than its rest, so at most half is wasted. */
    size_t bytes = d->claimed + 2 * (names * name_bytes(UNIT) + MOST_GROWTH * text_bytes) +
                   2 * (size_t)d->threads * POOL_BYTES;
    size_t most = wki_dictionary_count(d) + names;
    if (bytes > MOST_BLOCK_BYTES || most > WK_MAX_VERTICES)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "the vertices' names pass the limit of 16 GiB: number the vertices");
    if (bytes > d->block.capacity) {
        d->block.used = d->block.data ? d->claimed : 0;
        st = wki_buffer_resize(ctx, &d->block, wki_max(bytes, 2 * d->block.capacity));
        if (st != WK_OK)
            return st;
    }
    unsigned bits = LEAST_SLOT_BITS;
    while (((size_t)3 << bits) / 4 < most)
        bits++;
    return bits > d->slot_bits ? grow_table(ctx, d, bits) : WK_OK;
}

/* The list takes the place of the table, from its start. */
wk_status wki_dictionary_list(wk_context *ctx, wki_dictionary *d, uint32_t **places, size_t *count)
{
    char *list = (char *)d->slots;
    *count = 0;
    for (size_t i = 0, slots = slot_count(d); i < slots; i++) {
        uint64_t slot = atomic_load_explicit(&d->slots[i], memory_order_relaxed);
        memcpy(list + *count * sizeof **places, &(uint32_t){(uint32_t)slot}, sizeof **places);
        *count += slot != 0;
    }
    *places = (uint32_t *)(void *)list;
    d->slots = NULL;
    return wki_resize_array(ctx, *count, sizeof **places, (void **)places);
}

void wki_dictionary_free(wki_dictionary *d)
{
    free((void *)d->slots);
    free(d->pools);
    wki_buffer_free(&d->block);
}

/* ---- Adding ---- */

static uint64_t fold(uint64_t a, uint64_t b)
{
    __extension__ unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Also gathers in *odd a high bit if any byte is zero or not ASCII. */
WKI_INLINE uint32_t hash_of(const wki_dictionary *d, const char *text, size_t length, uint64_t *odd)
{
    uint64_t hash = d->seed;
    for (size_t at = 0; at < length; at += 8) {
        uint64_t mask = wki_low_bits(8 * (length - at));
        uint64_t word = wki_load8(text + at) & mask;
        *odd |= (word | (word - WKI_EACH_BYTE(1))) & mask & WKI_EACH_BYTE(0x80);
        hash = fold(hash ^ word, 0x9E3779B97F4A7C15ULL);
    }
    return (uint32_t)(fold(hash, 0xBF58476D1CE4E5B9ULL) >> 32);
}

static wki_name_pool *pool_with_room(wki_dictionary *d, size_t length)
{
    wki_name_pool *pool = &d->pools[omp_get_thread_num()];
    if (pool->end - pool->at < name_bytes(length)) {
        size_t bytes = wki_max(POOL_BYTES, name_bytes(length));
        pool->at = atomic_fetch_add(&d->claimed, bytes);
        pool->end = pool->at + bytes;
    }
    return pool;
}

/* memcmp would read on into lines that no prefetch has brought. */
WKI_INLINE bool is_name(const wki_name *name, const char *text, size_t length)
{
    if (name->length != length)
        return false;
    if (length < 8)
        return length < 4
                   ? name->text[0] == text[0] && name->text[length / 2] == text[length / 2] &&
                         name->text[length - 1] == text[length - 1]
                   : memcmp(name->text, text, 4) == 0 &&
                         memcmp(name->text + length - 4, text + length - 4, 4) == 0;
    uint64_t differs = wki_load8(name->text + length - 8) ^ wki_load8(text + length - 8);
    for (size_t at = 0; at + 8 < length; at += 8)
        differs |= wki_load8(name->text + at) ^ wki_load8(text + at);
    return differs == 0;
}

/* text may be where the thread's pool would put it. */
static uint32_t intern(wki_dictionary *d, const char *text, uint32_t length, uint32_t hash)
{
    for (size_t at = first_slot(d, hash);; at = (at + 1) & (slot_count(d) - 1)) {
        uint64_t slot = atomic_load_explicit(&d->slots[at], memory_order_acquire);
        if (slot == 0) {
            wki_name_pool *pool = pool_with_room(d, length);
            uint32_t place = (uint32_t)(pool->at / UNIT);
            wki_name *name = wki_name_at(&d->block, place);
            name->length = length;
            memmove(name->text, text, length);
            name->text[length] = '\0';
            if (atomic_compare_exchange_strong(&d->slots[at], &slot,
                                               (uint64_t)hash << 32 | place)) {
                pool->at += name_bytes(length);
                pool->added++;
                return place;
            }
        }
        if (slot >> 32 == hash && is_name(wki_name_at(&d->block, (uint32_t)slot), text, length))
            return (uint32_t)slot;
    }
}

bool wki_dictionary_has(const wki_dictionary *d, wki_cell cell)
{
    if (!d->slots || cell.length == 0)
        return false;
    uint32_t hash = hash_of(d, cell.at, cell.length, &(uint64_t){0});
    for (size_t at = first_slot(d, hash); d->slots[at]; at = (at + 1) & (slot_count(d) - 1))
        if (is_name(wki_name_at(&d->block, (uint32_t)d->slots[at]), cell.at, cell.length))
            return true;
    return false;
}

/* For a name that has doubled quotes, or is not UTF-8. */
static uint32_t intern_rewritten(wki_dictionary *d, wki_cell cell, bool windows)
{
    size_t place = pool_with_room(d, MOST_GROWTH * cell.length)->at / UNIT;
    char *text = wki_name_at(&d->block, (uint32_t)place)->text;
    size_t length = 0;
    for (const char *at = cell.at, *end = at + cell.length; at < end;) {
        uint32_t character = wki_take_character(&at, windows ? at + 1 : end);
        at += character == '"' && cell.quoted;
        length += wki_put_utf8(character, text + length);
    }
    return intern(d, text, (uint32_t)length, hash_of(d, text, length, &(uint64_t){0}));
}

void wki_batch_flush(wki_name_batch *batch)
{
    wki_dictionary *d = batch->dictionary;
    for (size_t i = 0; i < batch->count; i++)
        __builtin_prefetch((const void *)&d->slots[first_slot(d, batch->names[i].hash)]);
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t hash = batch->names[i].hash;
        size_t at = first_slot(d, hash);
        uint64_t slot = 0;
        while ((slot = atomic_load_explicit(&d->slots[at], memory_order_relaxed)) &&
               slot >> 32 != hash)
            at = (at + 1) & (slot_count(d) - 1);
        const wki_name *name = wki_name_at(&d->block, (uint32_t)slot);
        __builtin_prefetch(name);
        __builtin_prefetch(name->text + (slot ? batch->names[i].length - 1 : 0));
    }
    for (size_t i = 0; i < batch->count; i++)
        *batch->names[i].place =
            intern(d, batch->names[i].text, batch->names[i].length, batch->names[i].hash);
    batch->count = 0;
}

bool wki_batch_add(wki_name_batch *batch, wki_cell cell, uint32_t *place)
{
    wki_dictionary *d = batch->dictionary;
    uint64_t odd = 0;
    uint32_t hash = hash_of(d, cell.at, cell.length, &odd);
    if (odd && memchr(cell.at, 0, cell.length))
        return false;
    bool windows =
        odd && !batch->from_utf16 && (batch->windows || !wki_is_utf8(cell.at, cell.length));
    if (windows || (cell.quoted && memchr(cell.at, '"', cell.length))) {
        *place = intern_rewritten(d, cell, windows);
        return true;
    }
    size_t i = batch->count++;
    batch->names[i].text = cell.at;
    batch->names[i].place = place;
    batch->names[i].length = (uint32_t)cell.length;
    batch->names[i].hash = hash;
    if (batch->count == WKI_BATCH_NAMES)
        wki_batch_flush(batch);
    return true;
}
