/* warpkit lsp: the open documents, and what is done about each message. One file compiles at a
 * time, on another thread; a request about a file that is due for compiling waits for it. */
#include "lsp.h"

#include "occupancy/report.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    NOT_INITIALIZED = -32002,
    REQUEST_CANCELLED = -32800
};
enum { MESSAGE_WARNING = 2, MESSAGE_INFO = 3, STILL_RUNNING = -1 };

typedef struct {
    lsp_settings settings;
    bool initialized, shut_down, can_refresh_lenses;
    int exit_code;

    /* By URI: {"path", "due": bool, "result"?: of its job, "view"?: as last published}. */
    json_t *documents;
    json_t *waiting; /* requests */
    json_t *last_failure;

    lsp_job job;
    json_t *compiling; /* the job's document, or NULL */
    int done_pipe[2];
} server;

static const json_t *member(const json_t *object, const char *first, const char *second)
{
    return json_object_get(json_object_get(object, first), second);
}

static const char *uri_of(const json_t *message)
{
    const char *uri =
        json_string_value(member(json_object_get(message, "params"), "textDocument", "uri"));
    return uri ? uri : "";
}

static const char *path_of(const json_t *document)
{
    return json_string_value(json_object_get(document, "path"));
}

static bool is_due(const json_t *document)
{
    return json_is_true(json_object_get(document, "due"));
}

/* ---- Requests about a document ---- */

static json_t *hover_at(const json_t *view, const json_t *position)
{
    const json_t *hovers = json_object_get(view, "hovers");
    for (size_t i = 0; i < json_array_size(hovers); i++) {
        json_t *hover = json_array_get(hovers, i);
        if (json_equal(json_object_get(member(hover, "range", "start"), "line"),
                       json_object_get(position, "line")))
            return json_incref(hover);
    }
    return NULL;
}

static void answer_waiting(server *s)
{
    for (size_t i = 0; i < json_array_size(s->waiting);) {
        const json_t *request = json_array_get(s->waiting, i);
        const json_t *document = json_object_get(s->documents, uri_of(request));
        if (is_due(document)) {
            i++;
            continue;
        }
        const json_t *view = json_object_get(document, "view");
        bool is_hover = strstr(json_string_value(json_object_get(request, "method")), "hover");
        lsp_respond(json_object_get(request, "id"),
                    is_hover ? hover_at(view, member(request, "params", "position"))
                             : json_incref(json_object_get(view, "lenses")));
        json_array_remove(s->waiting, i);
    }
}

static void on_question(server *s, json_t *message)
{
    json_array_append(s->waiting, message);
}

static void on_cancel(server *s, json_t *message)
{
    for (size_t i = json_array_size(s->waiting); i-- > 0;) {
        json_t *id = json_object_get(json_array_get(s->waiting, i), "id");
        if (json_equal(id, member(message, "params", "id"))) {
            lsp_refuse(id, REQUEST_CANCELLED, "cancelled");
            json_array_remove(s->waiting, i);
        }
    }
}

/* ---- Compiling ---- */

static void publish(const char *uri, json_t *diagnostics)
{
    lsp_notify("textDocument/publishDiagnostics",
               json_pack("{ss so}", "uri", uri, "diagnostics", diagnostics));
}

/* One file's kernels may be defined in another, so every view is made again. */
static void update_views(server *s)
{
    json_t *results = json_array();
    const char *uri = NULL;
    json_t *document = NULL;
    json_object_foreach(s->documents, uri, document)
        json_array_append(results, json_object_get(document, "result"));
    json_object_foreach(s->documents, uri, document)
    {
        if (is_due(document))
            continue;
        json_t *view = lsp_view(path_of(document), results);
        if (!json_equal(view, json_object_get(document, "view")))
            publish(uri, json_incref(json_object_get(view, "diagnostics")));
        json_object_set_new(document, "view", view);
    }
    json_decref(results);
    if (s->can_refresh_lenses)
        lsp_request("workspace/codeLens/refresh");
}

static void tell(const char *method, int type, json_t *text)
{
    lsp_notify(method, json_pack("{si sO}", "type", type, "message", text));
}

static void take_result(server *s, json_t *document, json_t *result)
{
    const json_t *notes = json_object_get(result, "notes");
    json_t *failure = json_object_get(result, "failure");
    for (size_t i = 0; i < json_array_size(notes); i++)
        tell("window/logMessage", MESSAGE_INFO, json_array_get(notes, i));
    if (failure && !json_equal(failure, s->last_failure))
        tell("window/showMessage", MESSAGE_WARNING, failure);
    json_decref(s->last_failure);
    s->last_failure = json_incref(failure);
    json_object_set(document, "result", result);
    json_object_set_new(document, "due", json_false());
    json_object_del(document, "view");
    update_views(s);
}

static void finish_job(server *s)
{
    char byte = 0;
    pthread_join(s->job.thread, NULL);
    if (read(s->done_pipe[0], &byte, 1) == 1 && !s->job.cancelled)
        take_result(s, s->compiling, s->job.result);
    json_decref(s->job.result);
    json_decref(s->compiling);
    s->compiling = NULL;
    free(s->job.path);
}

static void start_job(server *s)
{
    const char *uri = NULL;
    json_t *document = NULL;
    json_object_foreach(s->documents, uri, document)
    {
        if (s->compiling || !is_due(document))
            continue;
        s->job = (lsp_job){&s->settings, strdup(path_of(document)), .done_file = s->done_pipe[1]};
        if (s->job.path && pthread_create(&s->job.thread, NULL, lsp_analyse, &s->job) == 0) {
            s->compiling = json_incref(document);
        } else {
            free(s->job.path);
            s->exit_code = cli_fail("cannot start a thread");
        }
    }
}

static void stop_compiling(server *s, const json_t *document)
{
    if (document && s->compiling == document)
        s->job.cancelled = true;
}

static void make_due(server *s, json_t *document)
{
    stop_compiling(s, document);
    json_object_set_new(document, "due", json_true());
}

static void on_open(server *s, json_t *message)
{
    char *path = lsp_path_of(uri_of(message));
    if (path && wk_kernels_is_source(path) && !json_object_get(s->documents, uri_of(message)))
        json_object_set_new(s->documents, uri_of(message),
                            json_pack("{so sb}", "path", json_string_nocheck(path), "due", true));
    free(path);
}

/* A new file is first found on the disk here. Any file may include a header, so saving one makes
 * them all due. */
static void on_save(server *s, json_t *message)
{
    on_open(s, message);
    const json_t *saved = json_object_get(s->documents, uri_of(message));
    const char *ending = saved ? strrchr(path_of(saved), '.') : NULL;
    const char *uri = NULL;
    json_t *document = NULL;
    json_object_foreach(s->documents, uri, document)
    {
        if (document == saved || (ending && strchr(ending, 'h')))
            make_due(s, document);
    }
}

static void on_close(server *s, json_t *message)
{
    stop_compiling(s, json_object_get(s->documents, uri_of(message)));
    if (json_object_del(s->documents, uri_of(message)) == 0) {
        publish(uri_of(message), json_array());
        update_views(s);
    }
}

/* ---- The server's life ---- */

/* An editor may take these from the project's files, so none of them names a program or a flag. */
static const char *take_settings(server *s, const json_t *options)
{
    wk_context *ctx = s->settings.run->ctx;
    const char *cc = s->settings.cc;
    json_int_t threads = s->settings.threads;
    json_int_t dynamic = s->settings.dynamic_shared;
    const char *shape = json_string_value(json_object_get(options, "threads"));
    uint64_t product = 0;
    if (json_object_size(options) &&
        (json_unpack((json_t *)options, "{s?s s?I}", "cc", &cc, "dynamicSmem", &dynamic) != 0 ||
         (shape ? !parse_shape(shape, &product)
                : json_unpack((json_t *)options, "{s?I}", "threads", &threads) != 0)))
        return "cc must be a string, and threads and dynamicSmem whole numbers; threads may also "
               "be "
               "a shape such as \"32x8\"";
    threads = !shape ? threads : product <= INT32_MAX ? (json_int_t)product : -1;
    char name[ITEM_BYTES];
    const wk_capability *known = NULL;
    for (const char *list = *cc ? cc : NULL; next_item(&list, name);)
        if (wk_occupancy_find_capability(ctx, name, &known) != WK_OK)
            return wk_error(ctx);
    if (strlen(cc) >= sizeof s->settings.cc)
        return "cc lists too many capabilities";
    if (threads < 0 || threads > INT32_MAX || dynamic < WK_NOT_STATED || dynamic > INT32_MAX)
        return "threads and dynamic shared memory must be from 0 to 2^31 - 1";
    memmove(s->settings.cc, cc, strlen(cc) + 1);
    s->settings.threads = threads;
    s->settings.dynamic_shared = dynamic;
    return NULL;
}

static void on_initialize(server *s, json_t *message)
{
    const json_t *params = json_object_get(message, "params");
    json_t *id = json_object_get(message, "id");
    const char *problem = s->initialized
                              ? "the server is already initialized"
                              : take_settings(s, json_object_get(params, "initializationOptions"));
    if (problem) {
        lsp_refuse(id, INVALID_PARAMS, problem);
        return;
    }
    s->initialized = true;
    s->can_refresh_lenses = json_is_true(
        member(member(params, "capabilities", "workspace"), "codeLens", "refreshSupport"));
    lsp_respond(id,
                json_pack("{s{s{sb si s{sb}} sb s{sb}} s{ss ss}}", "capabilities",
                          "textDocumentSync", "openClose", true, "change", 0, "save", "includeText",
                          false, "hoverProvider", true, "codeLensProvider", "resolveProvider",
                          false, "serverInfo", "name", "warpkit", "version", wk_version()));
}

static void on_shutdown(server *s, json_t *message)
{
    s->shut_down = true;
    stop_compiling(s, s->compiling);
    json_object_clear(s->documents);
    answer_waiting(s);
    lsp_respond(json_object_get(message, "id"), NULL);
}

static const struct {
    const char *method;
    bool is_request;
    void (*handle)(server *s, json_t *message);
} HANDLERS[] = {
    {"initialize", true, on_initialize},        {"shutdown", true, on_shutdown},
    {"textDocument/hover", true, on_question},  {"textDocument/codeLens", true, on_question},
    {"textDocument/didOpen", false, on_open},   {"textDocument/didSave", false, on_save},
    {"textDocument/didClose", false, on_close}, {"$/cancelRequest", false, on_cancel},
};

static void dispatch(server *s, json_t *message)
{
    const char *method = json_string_value(json_object_get(message, "method"));
    json_t *id = json_object_get(message, "id");
    if (!method) {
        if (!json_object_get(message, "result") && !json_object_get(message, "error"))
            lsp_refuse(id, message ? INVALID_REQUEST : PARSE_ERROR,
                       message ? "a message needs a method" : "the message is not JSON");
        return;
    }
    if (strcmp(method, "exit") == 0) {
        s->exit_code = s->shut_down ? CLI_DONE : CLI_FAILED;
        return;
    }
    bool ready = !s->shut_down && (s->initialized || strcmp(method, "initialize") == 0);
    for (size_t i = 0; ready && i < sizeof HANDLERS / sizeof *HANDLERS; i++) {
        if (strcmp(method, HANDLERS[i].method) == 0 && HANDLERS[i].is_request == (id != NULL)) {
            HANDLERS[i].handle(s, message);
            return;
        }
    }
    if (id && ready)
        lsp_refuse(id, METHOD_NOT_FOUND, "no such method");
    else if (id)
        lsp_refuse(id, s->shut_down ? INVALID_REQUEST : NOT_INITIALIZED,
                   s->shut_down ? "the server has shut down" : "initialize must come first");
}

static void take_input(server *s, lsp_inbox *inbox)
{
    bool open = lsp_receive(inbox);
    json_t *message = NULL;
    lsp_frame frame = LSP_INCOMPLETE;
    while (s->exit_code == STILL_RUNNING && (frame = lsp_next(inbox, &message)) == LSP_MESSAGE) {
        dispatch(s, message);
        json_decref(message);
        answer_waiting(s);
    }
    if (frame == LSP_BROKEN)
        s->exit_code = cli_fail("a message has no valid Content-Length header of at most 128 MiB; "
                                "warpkit lsp is for an editor to start");
    else if (!open && s->exit_code == STILL_RUNNING && inbox->used)
        s->exit_code = cli_fail("the input ended inside a message");
    else if (!open && s->exit_code == STILL_RUNNING)
        s->exit_code = s->shut_down ? CLI_DONE : CLI_FAILED;
}

static void serve(server *s, int signals)
{
    lsp_inbox inbox = {0};
    while (s->exit_code == STILL_RUNNING) {
        struct pollfd files[] = {
            {STDIN_FILENO, POLLIN, 0}, {s->done_pipe[0], POLLIN, 0}, {signals, POLLIN, 0}};
        poll(files, 3, -1);
        if (files[1].revents)
            finish_job(s);
        answer_waiting(s);
        if (files[0].revents)
            take_input(s, &inbox);
        if (files[2].revents)
            s->exit_code = CLI_FAILED;
        if (s->exit_code == STILL_RUNNING)
            start_job(s);
    }
    stop_compiling(s, s->compiling);
    if (s->compiling)
        finish_job(s);
    free(inbox.bytes);
}

static int run_lsp(cli_run *run)
{
    uint64_t threads = 0;
    uint64_t dynamic = cli_count(run, "dynamic-smem");
    if (cli_given(run, "threads") && !parse_shape(cli_text(run, "threads"), &threads))
        return cli_usage_error(run, "--threads takes a number or a shape, such as 256 or 32x8");
    server s = {.settings = {run, "", (int64_t)(threads <= INT32_MAX ? threads : UINT32_MAX),
                             cli_given(run, "dynamic-smem")
                                 ? (int64_t)(dynamic <= INT32_MAX ? dynamic : UINT32_MAX)
                                 : WK_NOT_STATED},
                .exit_code = STILL_RUNNING};
    snprintf(s.settings.cc, sizeof s.settings.cc, "%s",
             cli_given(run, "cc") ? cli_text(run, "cc") : "");
    const char *problem = take_settings(&s, NULL);
    if (problem)
        return cli_usage_error(run, "%s", problem);
    if (run->operand_count && run->operands[0][0] != '-')
        return cli_usage_error(run, "lsp takes no file: the editor names them");

    sigset_t endings;
    sigset_t before;
    block_endings(&endings, &before);
    int signals = signalfd(-1, &endings, SFD_CLOEXEC);
    s.documents = json_object();
    s.waiting = json_array();
    if (signals >= 0 && s.documents && s.waiting && pipe2(s.done_pipe, O_CLOEXEC) == 0)
        serve(&s, signals);
    else
        s.exit_code = cli_fail("out of memory or of files");
    json_decref(s.documents);
    json_decref(s.waiting);
    json_decref(s.last_failure);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return s.exit_code;
}

static const cli_option options[] = {
    {"cc", 0, CLI_TEXT, "CC,...",
     .help = "capabilities or cards; default: the build's, else each GPU's"},
    {"threads", 0, CLI_TEXT, "N",
     .help = "per block, for every kernel; default: its launch's, its bound, or a best size"},
    {"dynamic-smem", 0, CLI_SIZE, "B",
     .help = "per block, for every kernel; default: its launch's"},
    {"stdio", .help = "talk over standard input and output, as it always does"},
    {0},
};

static const cli_example examples[] = {
    {"lsp", "What an editor starts."},
    {"lsp --cc 8.6 --threads 256 -- -Iinclude",
     "For one kind of GPU and block size, with a flag for nvcc."},
    {0},
};

const cli_command cli_lsp = {
    .name = "lsp",
    .summary = "a language server that shows each kernel's occupancy",
    .operands = "[-- NVCC_FLAG...]",
    .most_operands = CLI_ANY_NUMBER,
    .description =
        "Gives an editor diagnostics, a hover and a code lens for each CUDA kernel, when "
        "its file is opened or saved. It runs only nvcc, and takes from a project's "
        "compile_commands.json only flags that are known to run nothing.",
    .options = {options, nvcc_options},
    .examples = examples,
    .ignores_device = true,
    .run = run_lsp,
};
