/* Deciding how to read a column from what all its cells have shown, and saying why it cannot be. */
#ifndef WKI_TABLE_EVIDENCE_H
#define WKI_TABLE_EVIDENCE_H

#include "formats/table/keys.h"

/* A cell or a row, to name in a message. */
typedef struct {
    const char *file;
    unsigned long long line;
    wki_excerpt excerpt;
} wki_example;

typedef struct {
    wki_traits seen;
    uint64_t counts[WKI_COUNTS];           /* as in wki_tally */
    wki_example examples[WKI_TRAIT_COUNT]; /* the first with each trait that a message may name */
} wki_evidence;

#define WKI_TRAITS_TO_NAME                                                                         \
    (~(wki_traits)(WKI_NAN | WKI_REAL | WKI_NEGATIVE | WKI_HUGE | WKI_PAST_U64 | WKI_UNMARKED |    \
                   WKI_DOTTED | WKI_NANOS | WKI_IS_UTF8 | WKI_NOT_UTF8 | WKI_WIDE | WKI_LONG |     \
                   WKI_NO_CODE))

/* What the keys are read for. */
typedef enum { WKI_FOR_ORDER, WKI_FOR_VALUES } wki_purpose;

/* The best reading, given the earlier evidence and a new tally. */
wki_reading wki_decide(const wki_keys *keys, int key, wki_purpose purpose,
                       const wki_evidence *evidence, const wki_tally *tally);

/* Whether cells with the traits seen could sort otherwise under the new reading than the old. */
bool wki_changes_order(const wki_reading *old, const wki_reading *new, wki_traits seen);

bool wki_same_reading(const wki_reading *one, const wki_reading *other);

/* Once the whole column has been seen: refuses one that is wrong or ambiguous. */
wk_status wki_settle(const wki_keys *keys, int key, wki_purpose purpose,
                     const wki_evidence *evidence);

/* The type that holds the numbers of the first key. */
wk_type wki_values_type(const wki_keys *keys, const wki_evidence *evidence);

static inline const wki_example *wki_example_of(const wki_evidence *evidence, wki_traits traits)
{
    return &evidence->examples[wki_lowest_bit(evidence->seen & traits)];
}

#endif
