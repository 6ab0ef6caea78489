/* Seeded test keys, in the distributions that sorts find easy or hard. */
#ifndef WARPKIT_GENERATE_H
#define WARPKIT_GENERATE_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* "uniform", "normal" and so on, by index from 0; NULL past the last. idea, which may be NULL, gets
 * a line that describes it. */
WK_API const char *wk_distribution(int index, const char **idea);

/* Fills keys with count keys of the named distribution. The same arguments give the same
 * keys, whatever the threads or the kind of memory. */
WK_API wk_status wk_generate(wk_context *context, wk_type type, const char *distribution,
                             uint64_t seed, void *keys, size_t count);

#ifdef __cplusplus
}
#endif

#endif
