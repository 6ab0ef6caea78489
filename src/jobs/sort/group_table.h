/* A hash table from the keys of rows to their groups' aggregates, for one thread at a time. */
#ifndef WKI_FILE_SORT_GROUP_TABLE_H
#define WKI_FILE_SORT_GROUP_TABLE_H

#include "core/memory.h"
#include "jobs/sort/aggregate.h"
#include "jobs/sort/job.h"

#include <stdlib.h>

enum { WKI_MOST_KEY_WORDS = 64, WKI_MOST_ENTRY_BYTES = 1 << 30 /* in one table */ };

/* Followed by its key, and then by its first row. */
typedef struct {
    wki_aggregate aggregate;
    uint64_t position;
    uint32_t key_words, row_bytes;
    uint64_t key[];
} wki_group_entry;

/* The entries get their room beforehand, and the slots grow with them. */
typedef struct {
    _Alignas(64) wki_buffer entries;
    uint64_t *slots; /* a hash, over its entry's offset plus 1; 0 if free */
    size_t slot_count, entry_count;
    size_t rows; /* that found their entry */
} wki_group_table;

typedef struct {
    uint64_t hash; /* of 32 bits */
    size_t count;
    uint64_t words[WKI_MOST_KEY_WORDS];
} wki_group_key;

static inline size_t wki_entry_bytes(const wki_group_entry *e)
{
    return wki_round_up(sizeof *e + 8 * (size_t)e->key_words + e->row_bytes,
                        _Alignof(wki_group_entry));
}

static inline wki_group_entry *wki_entry_at(const wki_group_table *t, size_t offset)
{
    return (wki_group_entry *)((char *)t->entries.data + offset);
}

WKI_INLINE uint64_t wki_mix_key(uint64_t hash, uint64_t word)
{
    return ((hash ^ hash >> 32) + (word ^ word >> 29)) * 0x9E3779B97F4A7C15U;
}

/* False if the key is too long. */
WKI_INLINE bool wki_load_group_key(const wki_row_keys *keys, size_t row,
                                   wki_group_key *restrict key)
{
    size_t count = 0;
    uint64_t hash = 0;
    for (int c = 0; c < keys->count; c++) {
        uint64_t value = keys->columns[c].values[row];
        bool has_text = keys->columns[c].is_text && value != WKI_MISSING;
        size_t length = has_text ? wki_span_length(value) : 0;
        if (count + 3 + length / 8 > WKI_MOST_KEY_WORDS)
            return false;
        key->words[count++] = has_text ? length : value;
        hash = has_text ? hash + length : wki_mix_key(hash, value);
        /* Two words at a time, so that most keys take the same steps. */
        for (size_t at = 0; at < length; at += 16, count += 2) {
            const char *text = wki_span_text(keys, value) + at;
            size_t left = length - at;
            key->words[count] = wki_load8_of16(text, left, 0);
            key->words[count + 1] = wki_load8_of16(text, left, 1);
            hash = wki_mix_key(wki_mix_key(hash, key->words[count]), key->words[count + 1]);
        }
    }
    key->hash = hash >> 32;
    key->count = count;
    return true;
}

/* Linear probing, from the hash's top bits. */
WKI_INLINE size_t wki_first_slot(const wki_group_table *t, uint64_t hash)
{
    return hash * t->slot_count >> 32;
}

static inline bool wki_grow_slots(wki_group_table *t)
{
    wki_group_table larger = {.slot_count = wki_max(2 * t->slot_count, 1024)};
    larger.slots = wki_alloc_bytes(larger.slot_count * sizeof *larger.slots);
    if (!larger.slots)
        return false;
    memset(larger.slots, 0, larger.slot_count * sizeof *larger.slots);
    for (size_t i = 0; i < t->slot_count; i++) {
        size_t at = wki_first_slot(&larger, t->slots[i] >> 32);
        while (t->slots[i] && larger.slots[at])
            at = (at + 1) & (larger.slot_count - 1);
        larger.slots[at] |= t->slots[i];
    }
    free(t->slots);
    t->slots = larger.slots;
    t->slot_count = larger.slot_count;
    return true;
}

/* NULL if the key is new and finds no room, or if keys collide as no fair hash would have them. */
WKI_INLINE wki_group_entry *wki_find_group(wki_group_table *t, const wki_group_key *key,
                                           const wki_piece *piece, size_t row, bool may_add)
{
    enum { MOST_PROBES = 200 };
    size_t at = wki_first_slot(t, key->hash);
    for (int probes = 0; t->slots[at]; at = (at + 1) & (t->slot_count - 1)) {
        wki_group_entry *e = wki_entry_at(t, (uint32_t)t->slots[at] - 1);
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
    if (!may_add)
        return NULL;
    uint64_t span = ((const uint64_t *)piece->spans.data)[row];
    wki_group_entry fresh = {.position = piece->first_position + row,
                             .key_words = (uint32_t)key->count,
                             .row_bytes = (uint32_t)wki_span_length(span)};
    if (wki_entry_bytes(&fresh) > t->entries.capacity - t->entries.used)
        return NULL;
    wki_group_entry *e = wki_entry_at(t, t->entries.used);
    *e = fresh;
    memcpy(mempcpy(e->key, key->words, 8 * key->count),
           (const char *)piece->data.data + wki_span_offset(span), e->row_bytes);
    t->slots[at] = key->hash << 32 | (t->entries.used + 1);
    t->entries.used += wki_entry_bytes(e);
    /* Without more slots the probes grow longer, until their limit refuses a key. */
    if (++t->entry_count == t->slot_count / 4)
        wki_grow_slots(t);
    return e;
}

WKI_INLINE void wki_prefetch_group(const wki_group_table *t, const wki_group_key *key)
{
    size_t at = wki_first_slot(t, key->hash);
    at = t->slots[at] >> 32 == key->hash ? at : (at + 1) & (t->slot_count - 1);
    const wki_group_entry *e = wki_entry_at(t, (uint32_t)t->slots[at] & ~1U);
    __builtin_prefetch(e);
    __builtin_prefetch((const char *)e + 64);
    __builtin_prefetch(e->key + key->count - 1);
}

#endif
