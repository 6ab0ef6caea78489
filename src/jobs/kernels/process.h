/* Running a compiler in a private temporary folder. */
#ifndef WKI_KERNELS_PROCESS_H
#define WKI_KERNELS_PROCESS_H

#include "core/string_list.h"

#include <limits.h>

typedef struct {
    wk_context *ctx;
    char folder[PATH_MAX / 2];
    char path[PATH_MAX]; /* of the file that was last asked for */
    wki_strings environment;
} wki_build_folder;

/* Close it after a failure too; that removes all that is in it. */
wk_status wki_build_folder_open(wk_context *ctx, wki_build_folder *f);
void wki_build_folder_close(wki_build_folder *f);

const char *wki_in_build_folder(wki_build_folder *f, const char *name);
wk_status wki_write_lines(wki_build_folder *f, const char *name, const wki_strings *lines);

/* Runs the command there, and leaves what it prints in the file "output". Whether it succeeded is
 * told by its product, since a program that ignores SIGCHLD gets no status. source is for messages.
 */
wk_status wki_run_in_build_folder(wki_build_folder *f, const wki_strings *command,
                                  const char *source);

#endif
