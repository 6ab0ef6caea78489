/* JSON-RPC messages, each after a header that gives its length. */
#include "lsp.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CHUNK_BYTES = 1 << 16, LONGEST_HEADER = 8192, LONGEST_BODY = 128 << 20 };

bool lsp_receive(lsp_inbox *inbox)
{
    if (inbox->room - inbox->used < CHUNK_BYTES) {
        size_t room = 2 * inbox->used + CHUNK_BYTES;
        char *bytes = realloc(inbox->bytes, room);
        if (!bytes)
            return false;
        *inbox = (lsp_inbox){bytes, inbox->used, room};
    }
    ssize_t got = read(STDIN_FILENO, inbox->bytes + inbox->used, CHUNK_BYTES);
    inbox->used += got > 0 ? (size_t)got : 0;
    return got > 0 || (got < 0 && (errno == EINTR || errno == EAGAIN));
}

/* SIZE_MAX if the header, which ends in an empty line, gives none. */
static size_t body_length(const char *header, const char *end)
{
    static const char FIELD[] = "Content-Length:";
    for (const char *line = header; line < end;
         line = memchr(line, '\n', (size_t)(end + 2 - line)), line++) {
        if (strncasecmp(line, FIELD, strlen(FIELD)) != 0)
            continue;
        const char *digits = line + strlen(FIELD) + strspn(line + strlen(FIELD), " \t");
        char *after = NULL;
        size_t length = isdigit((unsigned char)*digits) ? strtoul(digits, &after, 10) : SIZE_MAX;
        return after && isspace((unsigned char)*after) ? length : SIZE_MAX;
    }
    return SIZE_MAX;
}

lsp_frame lsp_next(lsp_inbox *inbox, json_t **message)
{
    size_t searched = inbox->used < LONGEST_HEADER ? inbox->used : LONGEST_HEADER;
    const char *end = searched ? memmem(inbox->bytes, searched, "\r\n\r\n", 4) : NULL;
    if (!end)
        return searched < LONGEST_HEADER ? LSP_INCOMPLETE : LSP_BROKEN;
    size_t start = (size_t)(end + 4 - inbox->bytes);
    size_t length = body_length(inbox->bytes, end);
    if (length > LONGEST_BODY)
        return LSP_BROKEN;
    if (inbox->used - start < length)
        return LSP_INCOMPLETE;
    *message = json_loadb(inbox->bytes + start, length, JSON_ALLOW_NUL | JSON_DECODE_ANY, NULL);
    inbox->used -= start + length;
    memmove(inbox->bytes, inbox->bytes + start + length, inbox->used);
    return LSP_MESSAGE;
}

static void send_message(json_t *message)
{
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    char *text = message ? json_dumps(message, JSON_COMPACT) : NULL;
    if (text)
        printf("Content-Length: %zu\r\n\r\n%s", strlen(text), text);
    fflush(stdout);
    free(text);
    json_decref(message);
}

void lsp_respond(json_t *id, json_t *result)
{
    send_message(json_pack("{sO so?}", "id", id, "result", result));
}

void lsp_refuse(json_t *id, int code, const char *message)
{
    send_message(json_pack("{sO? s{si so}}", "id", id, "error", "code", code, "message",
                           cli_json_text(message)));
}

void lsp_notify(const char *method, json_t *parameters)
{
    send_message(json_pack("{ss so}", "method", method, "params", parameters));
}

void lsp_request(const char *method)
{
    static int last_id;
    send_message(json_pack("{si ss}", "id", ++last_id, "method", method));
}

char *lsp_path_of(const char *uri)
{
    static const char *const STARTS[] = {"file://localhost/", "file:///", "file:/"};
    const char *at = NULL;
    for (size_t i = 0; !at && i < sizeof STARTS / sizeof *STARTS; i++)
        if (strncasecmp(uri, STARTS[i], strlen(STARTS[i])) == 0)
            at = uri + strlen(STARTS[i]) - 1;
    char *path = at && at[1] != '/' ? malloc(strlen(at) + 1) : NULL;
    if (!path)
        return NULL;
    size_t used = 0;
    for (; *at; at++) {
        path[used++] = *at;
        if (*at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            path[used - 1] = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
    }
    path[used] = '\0';
    struct stat about;
    bool is_file = strlen(path) == used && stat(path, &about) == 0 && S_ISREG(about.st_mode);
    char *resolved = is_file ? realpath(path, NULL) : NULL;
    free(path);
    return resolved;
}
