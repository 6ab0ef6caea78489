/* The list of kernels that the readers fill. */
#ifndef WKI_KERNELS_LIST_H
#define WKI_KERNELS_LIST_H

#include "core/string_list.h"
#include "occupancy/model.h"

/* One input may describe a kernel at several stages of its build. The latest has the final figures,
 * and takes from the earlier ones what it does not state itself. */
typedef enum { WKI_FROM_PTXAS, WKI_FROM_OBJECT, WKI_FROM_LINKER } wki_stage;

typedef struct {
    wk_kernel kernel;
    wki_stage stage;
    size_t position;
} wki_entry;

struct wk_kernels {
    wk_context *ctx;
    wki_entry *entries;
    size_t count, room;
    wki_strings names, sources, notes;
    void **blocks; /* what the kernels' launches point to */
    size_t block_count, block_room;
};

wk_status wki_kernels_open(wk_context *ctx, wk_kernels **kernels);

/* Memory that lasts as long as the list. */
wk_status wki_kernels_alloc(wk_kernels *kernels, size_t bytes, void **block);

wk_kernel wki_blank_kernel(const char *name);

/* Adds a blank kernel. *kernel is valid until the next addition. */
wk_status wki_kernels_add(wk_context *ctx, wk_kernels *kernels, const char *name, size_t length,
                          wki_stage stage, wk_kernel **kernel);

void wki_kernel_set_arch(wk_kernel *kernel, wki_arch arch);

/* A note that is there already, or comes after very many, is dropped. */
wk_status wki_kernels_note(wk_context *ctx, wk_kernels *kernels, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Joins the stages of each kernel and drops repeats. Call it once all is read. */
wk_status wki_kernels_settle(wk_context *ctx, wk_kernels *kernels);

#endif
