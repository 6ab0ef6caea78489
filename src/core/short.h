/* A call so short that the runner would take several times as long goes straight to the CPU. It may
 * do so only with what the runner would admit and place there, and leaves all else to the runner.
 */
#ifndef WKI_SHORT_H
#define WKI_SHORT_H

#include "core/device.h"
#include "core/placement/choice.h"
#include "core/process.h"

static inline bool wki_may_skip_runner(const wk_context *ctx)
{
    return ctx->policy != WKI_GPU_ONLY && !ctx->on_phase && !wki_forked();
}

/* has_driver is wki_driver_loaded(). */
static inline bool wki_is_plain_host_array(const void *data, size_t alignment, bool has_driver)
{
    return data && ((uintptr_t)data & (alignment - 1)) == 0 &&
           (!has_driver || wki_locate(data).kind == WK_HOST);
}

#endif
