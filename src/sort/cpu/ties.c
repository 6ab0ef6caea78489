#include "sort/cpu/ties.h"

#include "core/simd.h"
#include "sort/shapes.h"

#include <string.h>

typedef struct {
    char *start;
    size_t capacity; /* in keys */
} stripe_room;

static stripe_room room_of(const wki_ties *t, size_t index)
{
    wki_stripe stripe = wki_stripe_of(t->count, t->stripes, (int)index);
    size_t key_bytes = t->items->key_bytes;
    char *start = t->room + stripe.first * t->room_bytes;
    size_t bytes = stripe.count * t->room_bytes;
    size_t misaligned = wki_min(-(uintptr_t)start % key_bytes, bytes);
    return (stripe_room){start + misaligned, (bytes - misaligned) / key_bytes};
}

/* Most batches have none. In the others, each key is written to both ends of the room, and kept
 * where it belongs, so that no branch depends on it. */
#define DEFINE_SAVE(BITS)                                                                          \
    WKI_SIMD_BODY void save##BITS(wki_ties *t, size_t index)                                       \
    {                                                                                              \
        typedef uint##BITS##_t key_type;                                                           \
        enum { BATCH_KEYS = 64 };                                                                  \
        wki_stripe stripe = wki_stripe_of(t->count, t->stripes, (int)index);                       \
        stripe_room room = room_of(t, index);                                                      \
        key_type *saved = (key_type *)room.start;                                                  \
        const key_type size_mask = (key_type)t->items->order.flip_if_negative;                     \
        const key_type infinity = (key_type)t->items->order.infinity;                              \
        size_t front = 0;                                                                          \
        size_t back = room.capacity;                                                               \
        t->saved[index].is_whole = false;                                                          \
        for (size_t done = 0; done < stripe.count; done += BATCH_KEYS) {                           \
            const key_type *keys = (const key_type *)t->items->keys + stripe.first + done;         \
            size_t size = wki_min(BATCH_KEYS, stripe.count - done);                                \
            key_type any = 0;                                                                      \
            for (size_t i = 0; i < size; i++)                                                      \
                any |= (key_type)((keys[i] & size_mask) - 1) >= infinity;                          \
            if (any && back - front < size)                                                        \
                return;                                                                            \
            for (size_t i = 0; any && i < size; i++) {                                             \
                key_type key = saved[front] = saved[back - 1] = keys[i];                           \
                front += (key & size_mask) == 0;                                                   \
                back -= (key & size_mask) > infinity;                                              \
            }                                                                                      \
        }                                                                                          \
        t->saved[index].zeros = front;                                                             \
        t->saved[index].nans = room.capacity - back;                                               \
        t->saved[index].is_whole = true;                                                           \
    }
DEFINE_SAVE(16)
DEFINE_SAVE(32)
DEFINE_SAVE(64)

WKI_SIMD_BODY void save(wki_ties *t, size_t index)
{
    if (t->items->key_bytes == 2)
        save16(t, index);
    else if (t->items->key_bytes == 4)
        save32(t, index);
    else
        save64(t, index);
}
WKI_SIMD_VARIANTS(save, (wki_ties * t, size_t index), (t, index));

static void save_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    wki_ties *t = argument;
    save_variants[t->simd](t, index);
}

bool wki_save_ties(wki_ties *ties, const wki_team *team, int threads, const wki_items *items,
                   size_t count, void *room, size_t room_bytes)
{
    ties->simd = team->simd;
    ties->items = items;
    ties->count = count;
    ties->stripes = (int)wki_min((size_t)threads, WKI_MOST_TIE_STRIPES);
    ties->room = room;
    ties->room_bytes = room_bytes;
    wki_share_out(ties->stripes, (size_t)ties->stripes, save_stripe, ties);
    bool is_whole = true;
    for (int i = 0; i < ties->stripes; i++)
        is_whole &= ties->saved[i].is_whole;
    return is_whole;
}

static size_t first_sorted_zero(const wki_ties *t)
{
    const wki_items *items = t->items;
    uint64_t zero = wki_encode_key(items->key_bytes, items->order, 0, true);
    size_t low = 0;
    for (size_t end = t->count; low < end;) {
        size_t middle = low + (end - low) / 2;
        if (wki_compared_key_at(items->sorted_keys, items->key_bytes, items->order, middle, true) <
            zero)
            low = middle + 1;
        else
            end = middle;
    }
    return low;
}

typedef struct {
    const wki_ties *ties;
    size_t first_zero;
} restoring;

static void restore_stripe(void *argument, size_t index, int worker)
{
    (void)worker;
    const restoring *r = argument;
    const wki_ties *t = r->ties;
    size_t zeros_at = r->first_zero;
    size_t nans_at = t->count;
    for (size_t i = 0; i < (size_t)t->stripes; i++) {
        zeros_at += i < index ? t->saved[i].zeros : 0;
        nans_at -= i >= index ? t->saved[i].nans : 0;
    }
    char *keys = t->items->sorted_keys;
    size_t bytes = t->items->key_bytes;
    stripe_room room = room_of(t, index);
    memcpy(keys + zeros_at * bytes, room.start, t->saved[index].zeros * bytes);
    for (size_t i = 0; i < t->saved[index].nans; i++)
        wki_store_key(keys, bytes, nans_at + i,
                      wki_radix_key_at(room.start, bytes, WKI_PLAIN_ORDER, room.capacity - 1 - i));
}

void wki_restore_ties(const wki_ties *ties)
{
    restoring r = {ties, first_sorted_zero(ties)};
    wki_share_out(ties->stripes, (size_t)ties->stripes, restore_stripe, &r);
}
