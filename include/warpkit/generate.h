/* Seeded test keys, in the shapes that sorts find easy or hard. */
#ifndef WARPKIT_GENERATE_H
#define WARPKIT_GENERATE_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The name of shape number index ("uniform", "normal", ...) and a line that describes it; NULL
 * past the last. */
WK_API const char *wk_shape_name(int index);
WK_API const char *wk_shape_description(int index);

/* Fills keys with count keys of the named shape. The same type, shape, seed and count give the
 * same keys, whatever the threads or the kind of memory. */
WK_API wk_status wk_generate(wk_context *context, wk_type type, const char *shape, uint64_t seed,
                             void *keys, size_t count);

#ifdef __cplusplus
}
#endif

#endif
