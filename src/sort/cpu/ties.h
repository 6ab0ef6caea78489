/* In a stable sort a float's two zeros share a radix key, and so do its NaNs, so the keys that are
 * written from radix keys have lost their signs and payloads. But each kind comes out together and
 * in the order given, so a copy of them can be laid over the result. */
#ifndef WKI_SORT_CPU_TIES_H
#define WKI_SORT_CPU_TIES_H

#include "sort/cpu/team.h"

enum { WKI_MOST_TIE_STRIPES = 64 };

typedef struct {
    wki_simd simd;
    const wki_items *items;
    size_t count;
    int stripes;
    char *room;
    size_t room_bytes; /* for each key */
    struct {
        size_t zeros, nans; /* from the start of the stripe's room, and backwards from its end */
        bool is_whole;
    } saved[WKI_MOST_TIE_STRIPES];
} wki_ties;

/* Copies them from the keys as given. room has room_bytes for each key; false if that is too
 * little, which a key's own size, aligned, never is. */
bool wki_save_ties(wki_ties *ties, const wki_team *team, int threads, const wki_items *items,
                   size_t count, void *room, size_t room_bytes);

/* Into the sorted keys. */
void wki_restore_ties(const wki_ties *ties);

#endif
