/* The language server: Language Server Protocol 3.17 over standard input and output. */
#ifndef CLI_LSP_H
#define CLI_LSP_H

#include "occupancy/tools.h"

#include <pthread.h>
#include <stdatomic.h>

/* ---- protocol.c ---- */

typedef struct {
    char *bytes;
    size_t used, room;
} lsp_inbox;

/* Reads what standard input has now; false at its end. */
bool lsp_receive(lsp_inbox *inbox);

typedef enum { LSP_INCOMPLETE, LSP_MESSAGE, LSP_BROKEN } lsp_frame;

/* After LSP_MESSAGE, *message is NULL if the body is not JSON. After LSP_BROKEN there is no telling
 * where the next one starts. */
lsp_frame lsp_next(lsp_inbox *inbox, json_t **message);

/* These release result and parameters. */
void lsp_respond(json_t *id, json_t *result);
void lsp_refuse(json_t *id, int code, const char *message);
void lsp_notify(const char *method, json_t *parameters);
void lsp_request(const char *method);

/* The resolved path of a file: URI, to be freed; NULL for any other, or if it names no regular
 * file. */
char *lsp_path_of(const char *uri);

/* ---- analysis.c ---- */

typedef struct {
    const cli_run *run;
    char cc[256];           /* a list, or "" */
    int64_t threads;        /* or 0 */
    int64_t dynamic_shared; /* or WK_NOT_STATED */
} lsp_settings;

/* One compilation, on a thread of its own. */
typedef struct {
    const lsp_settings *settings;
    char *path;
    int done_file; /* gets a byte when the result is there */
    atomic_bool cancelled;
    pthread_t thread;

    /* {"findings": [{"path", "line", "word", "lens"?, "hover"?, "diagnostics"}...],
     *  "notes": [text...], "failure"?: text}. A finding is a kernel or an error of the compiler's.
     */
    json_t *result;
} lsp_job;

void *lsp_analyse(void *job);

/* ---- view.c ---- */

/* What an editor shows for the file at path, from the findings of all of results:
 * {"diagnostics": [...], "lenses": [...], "hovers": [...]}, each item as the protocol has it. */
json_t *lsp_view(const char *path, const json_t *results);

#endif
