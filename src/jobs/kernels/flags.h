/* From a project's compile command to flags that are safe to give nvcc. */
#ifndef WKI_KERNELS_FLAGS_H
#define WKI_KERNELS_FLAGS_H

#include "formats/kernels/list.h"

typedef struct {
    wk_context *ctx;
    wki_strings arguments;
    wki_strings macros;          /* lines for a header: those that cannot go on a command line */
    wki_strings targets;         /* the flags that give machine code */
    wki_strings virtual_targets; /* the same, for architectures that were named only for PTX */
    wki_strings left_out;
    int option_files;
} wki_flags;

void wki_flags_free(wki_flags *flags);

/* Adds what may be kept of words, whose relative paths start from folder. With trusted, a flag that
 * is not known is kept too. */
wk_status wki_flags_take(wki_flags *flags, const wki_strings *words, const char *folder,
                         bool trusted);

wk_status wki_add_target(wk_context *ctx, wki_strings *targets, wki_arch virtual, wki_arch real);

/* Splits at spaces, minding quotes and backslashes as a shell does, and expands nothing. */
wk_status wki_split_command(wk_context *ctx, const char *command, wki_strings *words);

/* Adds the flags that a compile_commands.json has for source, a resolved path. database is a file
 * or folder, or NULL to look for one. */
wk_status wki_flags_from_database(wki_flags *flags, const char *database, const char *source,
                                  wk_kernels *notes);

#endif
