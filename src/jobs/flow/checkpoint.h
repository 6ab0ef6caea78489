/* The checkpoint's layout; docs/flow.md specifies it. All of it is little-endian.
 *
 * A cell's populations lie at an offset that follows from its place in the whole grid, and their
 * checksum is a sum over cells. So the parts of a grid can each write or check their own. */
#ifndef WKI_FORMATS_FLOW_CHECKPOINT_H
#define WKI_FORMATS_FLOW_CHECKPOINT_H

#include "core/context.h"

#define WKI_CHECKPOINT_MAGIC "WKFLOWCP"
enum { WKI_CHECKPOINT_VERSION = 1 };

typedef struct {
    char magic[8];
    uint32_t version, directions;
    uint64_t population_bytes;
    uint64_t size[3];
    uint64_t step;
    uint64_t fingerprint; /* the solver's */
    uint64_t history_key; /* of all that decides what the history's columns mean */
    uint64_t records_bytes;
    uint64_t populations_sum, records_sum;
    uint64_t spare[3];
    uint64_t header_sum; /* of the bytes before it */
} wki_checkpoint_header;

_Static_assert(sizeof(wki_checkpoint_header) == 128, "the stored layout");

/* The sum over count items, numbered from first, of a hash of each one's number and bytes. */
uint64_t wki_checksum(const wk_context *ctx, uint64_t first, const void *items, size_t count,
                      size_t item_bytes);

#endif
