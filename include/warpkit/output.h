/* Output that appears whole or not at all.
 *
 * Bytes for a regular file go to a temporary file beside it, which takes the file's place on
 * commit. So the file may also be an input, and a process killed at any moment leaves it old or
 * new. A symbolic link is followed, and the file keeps its permissions, its access control list
 * and, where allowed, its owner.
 * Standard output, pipes and devices cannot be taken back and are written directly. */
#ifndef WARPKIT_OUTPUT_H
#define WARPKIT_OUTPUT_H

#include "core.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct wk_output wk_output;

/* path NULL or "-" is standard output. A name that ends in .gz or .zst is written compressed.
 * The context must outlive the output, and holds its messages. *output is NULL after a failure. */
WK_API wk_status wk_output_open(wk_context *context, const char *path, wk_output **output);

/* An output that gathers its bytes in memory. wk_output_bytes gives those written so far, valid
 * until the next call on the output; for any other output it gives NULL. */
WK_API wk_status wk_output_open_memory(wk_context *context, wk_output **output);
WK_API const void *wk_output_bytes(const wk_output *output, size_t *count);

/* An output that hands its bytes on, in order: from any thread, but from one at a time. The
 * callback gives 0 or an errno value. */
typedef int wk_write_callback(void *user, const void *bytes, size_t count);
WK_API wk_status wk_output_open_callback(wk_context *context, wk_write_callback *callback,
                                         void *user, wk_output **output);

/* Small writes are buffered. After a failure, every later write and the commit fail too. */
WK_API wk_status wk_output_write(wk_output *output, const void *bytes, size_t count);

/* Finishes the output and puts it in place. Only wk_output_close may follow. */
WK_API wk_status wk_output_commit(wk_output *output);

/* Frees the handle; without a commit, the file stays as it was. Takes NULL. */
WK_API void wk_output_close(wk_output *output);

/* For a signal handler that is about to end the process. Most file systems keep the temporary
 * file nameless, so that it vanishes by itself; on the others this removes it. Takes NULL. */
WK_API void wk_output_abandon(const wk_output *output);

#ifdef __cplusplus
}
#endif

#endif
