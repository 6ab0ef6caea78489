/* Any sort as a sort of plain unsigned words of 4, 8 or 16 bytes.
 *
 * For keys alone, a word is the key's code (sort/order.h). For an argsort or pairs it is the tie
 * code above the key's position: no two such words are equal, so whatever sorts them is stable. A
 * method therefore knows nothing of types, directions or values. */
#ifndef WKI_SORT_WORDS_WORDS_H
#define WKI_SORT_WORDS_WORDS_H

#include "core/call.h"
#include "sort/job.h"
#include "sort/order.h"

WKI_BEGIN_C

__extension__ typedef unsigned __int128 wki_uint128;

typedef struct {
    void *data;
    size_t count;      /* at least 1 */
    size_t bytes;      /* of a word */
    int position_bits; /* the low half of a word, or none */
    /* Not the identity only for a method that codes keys itself: data then holds keys. */
    wki_order order;
    const void *detail; /* the method's own */
} wki_words;

/* Leaves the words in order where they are. After WK_CANCELLED they are all still there. */
typedef wk_status wki_word_sort(wk_context *ctx, const wki_words *words, wki_layout *layout);

typedef struct {
    wki_word_sort *sorts[WKI_BACKENDS];
    bool gpu_codes_keys;
} wki_word_method;

/* A call whose arrays are the keys and then the values, and whose work is to sort by the method. */
typedef struct {
    wki_sort_job job;
    const wki_word_method *method;
    const void *detail;
} wki_word_job;

/* Its plan and its run. */
wki_call_step wki_sort_as_words;

/* ---- The passes around a sort, on each processor ---- */

typedef struct {
    wk_status (*pack)(wk_context *ctx, const wki_sort_job *job, const wki_words *words);
    /* Writes the keys of a sort of keys alone, and otherwise the positions to order. */
    wk_status (*unpack)(wk_context *ctx, const wki_sort_job *job, const wki_words *words,
                        int64_t *order);
    /* Item i becomes what item order[i] was; spare has room for them all. */
    wk_status (*permute)(wk_context *ctx, void *items, size_t item_bytes, size_t count,
                         const int64_t *order, void *spare);
} wki_word_passes;

extern const wki_word_passes wki_cpu_word_passes, wki_cuda_word_passes;
extern const wki_word_passes *const wki_word_passes_of[WKI_BACKENDS];

WKI_END_C

#endif
