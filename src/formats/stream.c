/* Each thread fills a block that fits its cache and writes it when its turn comes, so that filling
 * overlaps writing and the bytes reach the kernel while still hot. */
#include "formats/stream.h"

#include "core/memory.h"
#include "formats/output.h"

#include <omp.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { BLOCK_BYTES = 512 << 10, ALL_BLOCKS_BYTES = 8 << 20 };

static wk_status write_to_output(void *output, const void *bytes, size_t count)
{
    return wk_output_write(output, bytes, count);
}

wki_sink wki_output_sink(wk_output *output)
{
    return (wki_sink){.ctx = output->ctx,
                      .write = write_to_output,
                      .target = output,
                      .has_own_threads = output->compression != WKI_PLAIN};
}

wk_status wki_sink_write(const wki_sink *sink, const void *bytes, size_t count)
{
    if (count == 0)
        return WK_OK;
    if (!wki_is_utf16(sink->encoding))
        return sink->write(sink->target, bytes, count);
    iconv_t converter = NULL;
    wk_status st = wki_open_converter(sink->ctx, WKI_UTF8, sink->encoding, &converter);
    for (char *from = (char *)bytes; count > 0 && st == WK_OK;) {
        char units[8192];
        char *end = units;
        iconv(converter, &from, &count, &end, &(size_t){sizeof units});
        if (end > units)
            st = sink->write(sink->target, units, (size_t)(end - units));
        else
            st = wki_fail(sink->ctx, WK_BAD_INPUT,
                          "\"%s\" cannot be written as UTF-16: save all files as UTF-8",
                          wki_excerpt_of(from, count).text);
    }
    if (converter)
        iconv_close(converter);
    return st;
}

/* Writes a filled block, and then whatever of its items did not fit. */
static wk_status take_turn(const wki_sink *sink, const wki_stream_items *items, size_t next,
                           size_t end, char *block, size_t used, size_t room)
{
    wk_status st = wki_sink_write(sink, block, used);
    while (st == WK_OK && next < end)
        st = wki_sink_write(sink, block, items->fill(items->source, &next, end, block, room));
    if (st == WK_OK && sink->phase && omp_get_thread_num() == 0)
        st = wki_progress(sink->ctx, sink->phase, end, items->count);
    return st;
}

wk_status wki_stream(const wki_sink *sink, const wki_stream_items *items)
{
    if (items->count == 0)
        return WK_OK;
    size_t usual_bytes = wki_max(items->usual_bytes, 1);
    size_t total = items->count * usual_bytes;
    size_t threads = sink->has_own_threads ? 1 : (size_t)wki_team(sink->ctx, total);
    size_t block_bytes = wki_min(BLOCK_BYTES, ALL_BLOCKS_BYTES / threads);
    block_bytes = wki_min(block_bytes, wki_max(total / threads, 64 * WKI_KIB));
    size_t step = wki_max(block_bytes / usual_bytes, 1);
    size_t room = wki_max(block_bytes + block_bytes / 2, items->most_bytes);
    if (room * threads > 2 * ALL_BLOCKS_BYTES)
        threads = 1;
    size_t stride = wki_round_up(room + WKI_PADDING, 64);
    char *blocks = NULL;
    _Atomic wk_status st = wki_alloc_array(sink->ctx, threads, stride, (void **)&blocks);

#pragma omp parallel for ordered schedule(static, 1) num_threads(threads)
    for (size_t first = 0; first < items->count; first += step) {
        if (st != WK_OK)
            continue;
        char *block = blocks + (size_t)omp_get_thread_num() * stride;
        size_t next = first;
        size_t end = wki_min(first + step, items->count);
        size_t used = items->fill(items->source, &next, end, block, room);
#pragma omp ordered
        if (st == WK_OK)
            st = take_turn(sink, items, next, end, block, used, room);
    }
    free(blocks);
    return st;
}
