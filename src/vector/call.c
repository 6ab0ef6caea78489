#include "vector/call.h"

#include "core/cost/choice.h"
#include "core/gpu.h"
#include "core/memory.h"

enum { X, Y, OUT, COUNTS, SLOTS };

/* Large enough that a piece's launches and waits vanish beside its copy. */
#define STAGED_PIECE_BYTES (64 * WKI_MIB)

/* Keeps every kernel's grid below 2^31 blocks. */
#define DIRECT_PIECE_BYTES ((size_t)1 << 40)

wk_status wki_vector_check(wk_context *ctx, wk_type type, unsigned flags, unsigned known_flags)
{
    wk_status st = wki_check_flags(ctx, flags, known_flags);
    return st == WK_OK ? wki_check_type(ctx, type) : st;
}

/* Threads that have gone to sleep take some 50 microseconds to wake, in which one sums 1 MiB. Past
 * that, most of them are taken at once: OpenMP ends those that a smaller team leaves over, and must
 * then start them anew. */
int wki_vector_threads(const wk_context *ctx, size_t bytes)
{
    return bytes < 3 * WKI_MIB / 2 ? 1
                                   : (int)wki_min((size_t)wki_threads(ctx), bytes / (96 * WKI_KIB));
}

static wk_status admit(wk_context *ctx, wki_array arrays[SLOTS])
{
    wk_status st = WK_OK;
    for (int slot = 0; slot < SLOTS && st == WK_OK; slot++)
        if (arrays[slot].name)
            st = wki_admit_arrays(ctx, &arrays[slot], 1);
    for (int written = OUT; written < SLOTS; written++) {
        for (int read = X; read < OUT && st == WK_OK; read++) {
            wki_array pair[] = {arrays[read], arrays[written]};
            bool in_place = written == OUT && pair[0].data == pair[1].data;
            if (pair[0].name && pair[1].name && !in_place)
                st = wki_admit_arrays(ctx, pair, 2);
        }
    }
    return st;
}

static bool must_travel(const wki_array *array)
{
    return array->name && (array->kind == WK_HOST || array->kind == WK_PINNED);
}

static bool any_of_kind(const wki_array arrays[SLOTS], wk_memory kind)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (arrays[slot].name && arrays[slot].kind == kind)
            return true;
    return false;
}

typedef struct {
    size_t piece_count;
    void *stand_in[SLOTS]; /* for the arrays that travel */
    void *scratch;
} staging;

/* x and y each have their own stand-in unless they are one array; out takes over either's. */
static size_t lay_out(const wki_vector_method *method, wk_type type, const wki_array arrays[SLOTS],
                      void *base, staging *stage)
{
    wki_layout layout = {base, 0};
    for (int slot = 0; slot < SLOTS; slot++) {
        const wki_array *array = &arrays[slot];
        if (!must_travel(array))
            stage->stand_in[slot] = NULL;
        else if ((slot == Y && array->data == arrays[X].data) ||
                 (slot == OUT && must_travel(&arrays[X])))
            stage->stand_in[slot] = stage->stand_in[X];
        else if (slot == OUT && must_travel(&arrays[Y]))
            stage->stand_in[slot] = stage->stand_in[Y];
        else
            stage->stand_in[slot] = wki_layout_take(
                &layout, slot == COUNTS ? array->count : stage->piece_count, array->item_bytes);
    }
    size_t own_bytes =
        method->gpu_scratch_bytes ? method->gpu_scratch_bytes(type, stage->piece_count) : 0;
    stage->scratch = wki_layout_take(&layout, own_bytes, 1);
    return layout.bytes;
}

/* Takes the largest pieces that the GPU, the context's limit or the lent memory has room for. */
static wk_status reserve(wk_context *ctx, const wki_vector_method *method, wki_vectors all,
                         const wki_array arrays[SLOTS], staging *stage)
{
    bool staged = must_travel(&arrays[X]) || must_travel(&arrays[Y]) || must_travel(&arrays[OUT]);
    wk_status st = WK_OUT_OF_MEMORY;
    size_t tried_count = 0;
    for (size_t bytes = staged ? STAGED_PIECE_BYTES : DIRECT_PIECE_BYTES;
         st == WK_OUT_OF_MEMORY && bytes >= WKI_LEAST_PIECE_BYTES; bytes /= 2) {
        stage->piece_count = wki_min(all.count, bytes / wki_type_bytes(all.type));
        if (stage->piece_count == tried_count)
            continue;
        void *base = NULL;
        st = wki_scratch(ctx, WKI_GPU, lay_out(method, all.type, arrays, NULL, stage), &base);
        lay_out(method, all.type, arrays, base, stage);
        if (st == WK_OK && tried_count)
            ctx->error[0] = '\0';
        tried_count = stage->piece_count;
    }
    return st;
}

static wk_status run_piece(wk_context *ctx, const wki_vector_method *method, wki_vectors piece,
                           size_t first, const wki_array arrays[SLOTS], const staging *stage,
                           void *job)
{
    size_t item_bytes = wki_type_bytes(piece.type);
    size_t bytes = piece.count * item_bytes;
    char *home[COUNTS] = {NULL};
    void *on_gpu[COUNTS] = {NULL};
    wk_status st = WK_OK;
    for (int slot = X; slot <= OUT && st == WK_OK; slot++) {
        if (!arrays[slot].name)
            continue;
        home[slot] = (char *)arrays[slot].data + first * item_bytes;
        on_gpu[slot] = stage->stand_in[slot] ? stage->stand_in[slot] : home[slot];
        bool is_new_input = slot == X || (slot == Y && home[Y] != home[X]);
        if (arrays[slot].kind == WK_MANAGED)
            wki_gpu_prefetch(ctx, home[slot], bytes);
        else if (stage->stand_in[slot] && is_new_input)
            st = wki_gpu_copy(ctx, on_gpu[slot], WK_DEVICE, home[slot], arrays[slot].kind, bytes);
    }
    piece.x = on_gpu[X];
    piece.y = on_gpu[Y];
    piece.out = on_gpu[OUT];
    if (stage->stand_in[COUNTS])
        piece.counts = stage->stand_in[COUNTS];
    if (st == WK_OK)
        st = method->on_gpu(ctx, piece, first, stage->scratch, job);
    if (st == WK_OK && stage->stand_in[OUT])
        st = wki_gpu_copy(ctx, home[OUT], arrays[OUT].kind, piece.out, WK_DEVICE, bytes);
    return st;
}

static wk_status run_pieces(wk_context *ctx, const wki_vector_method *method, wki_vectors all,
                            const wki_array arrays[SLOTS], const staging *stage, void *job)
{
    double began = wki_phase_begin(ctx);
    wk_status st = WK_OK;
    for (size_t first = 0; st == WK_OK && first < all.count; first += stage->piece_count) {
        wki_vectors piece = all;
        piece.count = wki_min(stage->piece_count, all.count - first);
        st = run_piece(ctx, method, piece, first, arrays, stage, job);
    }
    if (st == WK_OK && stage->stand_in[COUNTS])
        st = wki_gpu_copy(ctx, all.counts, arrays[COUNTS].kind, stage->stand_in[COUNTS], WK_DEVICE,
                          all.bins * sizeof *all.counts);
    bool device_alone = !any_of_kind(arrays, WK_HOST) && !any_of_kind(arrays, WK_PINNED) &&
                        !any_of_kind(arrays, WK_MANAGED);
    if (st == WK_OK && (!device_alone || ctx->on_phase))
        st = wki_gpu_wait(ctx);
    wki_ran(ctx, WKI_GPU, method->gpu_method);
    if (st == WK_OK)
        wki_phase_end(ctx, began, method->phase, WKI_GPU, method->gpu_method);
    return st;
}

static wk_status run_on_cpu(wk_context *ctx, const wki_vector_method *method, wki_vectors all,
                            const wki_array arrays[SLOTS], void *job)
{
    wk_status st = wki_ready_for_cpu(ctx, arrays, SLOTS);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(ctx);
    st = method->on_cpu(ctx, all, job);
    wki_ran(ctx, WKI_CPU, method->cpu_method);
    if (st == WK_OK)
        wki_phase_end(ctx, began, method->phase, WKI_CPU, method->cpu_method);
    return st;
}

/* The model's elements have 4 bytes; only a histogram's time goes by their number. Managed memory
 * counts as being on the GPU already, since that is what it is chosen for. */
static wki_cost estimate(const wki_vector_method *method, const wki_array arrays[SLOTS])
{
    double words = method->work == WKI_WORK_HISTOGRAM ? 1 : (double)arrays[X].item_bytes / 4;
    wki_cost cost = wki_cost_of((wki_work_kind)method->work, (double)arrays[X].count * words);
    for (int slot = 0; slot < SLOTS; slot++)
        if (must_travel(&arrays[slot]) && (slot != Y || arrays[Y].data != arrays[X].data))
            wki_cost_copy(&cost, &arrays[slot], slot >= OUT ? WKI_COPY_OUT : WKI_COPY_IN);
    return cost;
}

wk_status wki_vector_run(wk_context *ctx, const wki_vector_method *method, wki_vectors all,
                         void *job)
{
    if (all.count == 0)
        return WK_OK;
    size_t bytes = wki_type_bytes(all.type);
    wki_array arrays[SLOTS] = {
        {method->x_name, all.x, all.count, bytes, bytes, WK_HOST},
        {method->y_name, all.y, all.count, bytes, bytes, WK_HOST},
        {method->out_name, all.out, all.count, bytes, bytes, WK_HOST},
        {all.bins ? "counts" : NULL, all.counts, all.bins, 8, 8, WK_HOST},
    };
    wk_status st = admit(ctx, arrays);
    if (st != WK_OK)
        return st;
    wki_cost cost = estimate(method, arrays);
    if (wki_choose_side(ctx, arrays, SLOTS, &cost) == WKI_CPU)
        return run_on_cpu(ctx, method, all, arrays, job);

    st = wki_gpu_enter(ctx);
    if (st != WK_OK)
        return st;
    staging stage = {0};
    st = reserve(ctx, method, all, arrays, &stage);
    bool cpu_steps_in =
        st == WK_OUT_OF_MEMORY && ctx->policy == WKI_AUTO && !any_of_kind(arrays, WK_DEVICE);
    if (st == WK_OK)
        st = run_pieces(ctx, method, all, arrays, &stage, job);
    st = wki_gpu_leave(ctx, st);
    return cpu_steps_in ? run_on_cpu(ctx, method, all, arrays, job) : st;
}
