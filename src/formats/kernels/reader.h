/* What the readers of logs and binaries share. NVIDIA does not specify its binary formats; the
 * layouts here are as CUDA 12 and 13 write them. Nothing in an input is trusted. */
#ifndef WKI_KERNELS_READER_H
#define WKI_KERNELS_READER_H

#include "formats/kernels/list.h"
#include "formats/source.h"
#include "formats/spool.h"

#include <elf.h>

enum { WKI_CHUNK_BYTES = 1 << 16 };

/* A run of bytes in memory, a spool or a file. A file is read piece by piece, not mapped, so that
 * memory stays small and a file that shrinks meanwhile is an error and not a signal. */
typedef struct {
    const unsigned char *memory; /* or NULL */
    const wki_spool *spool;      /* or NULL */
    int file;
    uint64_t start, size;
} wki_source_extent;

typedef struct {
    wk_context *ctx;
    const char *name; /* of the input, for messages */
    wk_kernels *kernels;

    /* Told of each cubin that holds kernels, if set. */
    void (*on_cubin)(void *user, const void *cubin, size_t bytes);
    void *user;

    /* What was passed over, to explain an input without kernels. */
    size_t cubins, ptx_files, lto_files, source_lines;
    bool was_binary;
} wki_kernel_reader;

#define wki_damaged(reader, what)                                                                  \
    wki_fail((reader)->ctx, WK_BAD_INPUT,                                                          \
             "%s is damaged or cut short: %s; build or copy it again", (reader)->name, what)

/* Each of these reports a range that is outside the extent as damage to what. */
wk_status wki_extent_part(wki_kernel_reader *reader, wki_source_extent whole, uint64_t offset,
                          uint64_t size, const char *what, wki_source_extent *part);
wk_status wki_extent_copy(wki_kernel_reader *reader, wki_source_extent whole, uint64_t offset,
                          size_t size, const char *what, void *to);

/* The whole extent, and a zero byte after it, in memory that the caller frees. */
wk_status wki_extent_load(wki_kernel_reader *reader, wki_source_extent extent,
                          unsigned char **bytes);

/* The text of a regular file, which the caller frees whatever the status. */
wk_status wki_load_text(wk_context *ctx, const char *path, size_t most_bytes, char **text);

static inline uint64_t wki_little_endian(const unsigned char *bytes, size_t count)
{
    uint64_t value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

typedef struct {
    wki_source_extent file;
    Elf64_Ehdr header;
    Elf64_Shdr *sections;
    size_t section_count;
    unsigned char *names;
    size_t names_bytes;
} wki_elf;

/* Whatever the status, wki_elf_close must follow. */
wk_status wki_elf_open(wki_kernel_reader *reader, wki_source_extent file, wki_elf *elf);
void wki_elf_close(wki_elf *elf);
const char *wki_elf_name(const wki_elf *elf, const Elf64_Shdr *section);
const Elf64_Shdr *wki_elf_find(const wki_elf *elf, const char *name); /* or NULL */
wk_status wki_elf_content(wki_kernel_reader *reader, const wki_elf *elf, const Elf64_Shdr *section,
                          wki_source_extent *content);

/* Adds the input's kernels to reader->kernels. */
wk_status wki_read_kernels(wki_kernel_reader *reader, const wki_origin *origin);
wk_status wki_read_log(wki_kernel_reader *reader, wki_source *text);
wk_status wki_read_binary(wki_kernel_reader *reader, wki_source_extent binary);
bool wki_begins_as_binary(const unsigned char *head, size_t count);

/* cubin must be in memory. suffix is that of the architecture where a container gives it. */
wk_status wki_read_cubin(wki_kernel_reader *reader, wki_source_extent cubin, char suffix);

typedef enum {
    WKI_LEAVES_SHARED_ALONE,
    WKI_MAY_REACH_SHARED,
    WKI_REACHES_SHARED
} wki_shared_access;

/* Also takes warpgroups and setmaxnreg from the kernel's code. */
wki_shared_access wki_read_sass(wk_kernel *kernel, const unsigned char *code, size_t bytes);

/* Settles dynamic_shared for the kernels from first_entry on that this PTX defines. */
wk_status wki_read_ptx(wki_kernel_reader *reader, const char *text, size_t first_entry);

/* Gives a source and line to kernels[symbol], for each symbol where that is not NULL. Line tables
 * that cannot be understood are passed over. */
wk_status wki_read_lines(wki_kernel_reader *reader, const wki_elf *cubin, wk_kernel *const *kernels,
                         size_t symbol_count);

#endif
