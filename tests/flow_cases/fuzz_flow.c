/* The flow's readers. The first byte chooses one, and the rest is its file. */
#include "formats/flow/shape_files.h"
#include "formats/fuzz_support.h"
#include "jobs/flow/checkpoint.h"

#include <dirent.h>
#include <math.h>
#include <strings.h>
#include <unistd.h>

static wk_context *ctx;

static bool accepted(wk_status st)
{
    require(st == WK_OK || st == WK_BAD_INPUT || st == WK_BAD_ARGUMENT,
            "only the input is at fault", ctx);
    require(st == WK_OK || *wk_error(ctx), "a refusal has a message", ctx);
    return st == WK_OK;
}

static char folder[] = "/tmp/warpkit-fuzz-XXXXXX";

static const char *in_folder(const char *name)
{
    static char path[512];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static void put_file(const char *name, const void *bytes, size_t count)
{
    FILE *file = fopen(in_folder(name), "wb");
    require(file && fwrite(bytes, 1, count, file) == count && fclose(file) == 0,
            "a file is written", ctx);
}

static void empty_folder(const char *path)
{
    DIR *entries = opendir(path);
    for (const struct dirent *entry; entries && (entry = readdir(entries));)
        unlinkat(dirfd(entries), entry->d_name, 0);
    if (entries)
        closedir(entries);
    rmdir(path);
}

static void remove_folder(void)
{
    empty_folder(in_folder("frames"));
    empty_folder(folder);
}

/* A small case also takes two steps and writes its results. */
static void try_case(wk_flow_case *c, bool resume)
{
    const wk_flow_case_info *info = wk_flow_case_describe(c);
    require(isfinite(info->reynolds) && isfinite(info->mach) && info->relaxation_time >= 0.5,
            "the derived numbers are sound", ctx);
    wk_flow *flow = NULL;
    wk_flow_job *job = NULL;
    bool small = (double)info->cells[0] * (double)info->cells[1] * (double)info->cells[2] <= 200;
    if (small && accepted(wk_flow_case_open_solver(c, &flow)) &&
        accepted(wk_flow_case_add_obstacles(c, flow))) {
        wk_status st = wk_flow_start(flow);
        if (st == WK_OK)
            st = wk_flow_job_open(c, flow, folder, &job);
        wk_flow_job_set_steps(job, resume ? 40 : 2);
        wk_flow_job_set_checkpoints(job, 0);
        wk_flow_job_set_formats(job, info->steps % 1024 == 65 ? WK_FLOW_PNG : WK_FLOW_VTK);
        if (st == WK_OK && resume)
            st = wk_flow_job_resume(job);
        if (st == WK_OK)
            st = wk_flow_job_run(job);
        const wk_flow_report *report = wk_flow_job_report(job);
        bool done = st != WK_DIVERGED && accepted(st);
        for (size_t i = 0; done && !resume && i < report->column_count; i++)
            require(isfinite(report->values[i]), "the history is finite", ctx);
    }
    wk_flow_job_close(job);
    wk_flow_close(flow);
    wk_flow_case_close(c);
}

/* The files that a case names are left to the other readers' turns. */
static void fuzz_case(const wki_origin *origin)
{
    wki_flow_text text;
    wk_flow_case *c = NULL;
    bool names_file = false;
    if (wki_text_open(ctx, origin, WKI_MIB, &text) == WK_OK)
        for (const char *at = text.rest.begin + 1; at + 4 <= text.rest.end; at++)
            names_file |= (strncasecmp(at, "file", 4) == 0 && at[-1] != 'o') ||
                          (*at == '.' && strchr("cCdDtT", at[1]));
    wki_text_close(&text);
    if (!names_file &&
        accepted(wk_flow_case_read_bytes(ctx, "case", origin->bytes, origin->byte_count, &c)))
        try_case(c, false);
}

/* The parameters, a bar, and the obstacles. */
static void fuzz_classic(const wki_origin *origin)
{
    const char *bar = memchr(origin->bytes, '|', origin->byte_count);
    size_t first = bar ? (size_t)(bar - origin->bytes) : origin->byte_count;
    char parameters[512];
    put_file("parameters", origin->bytes, first);
    put_file("obstacles", bar ? bar + 1 : "", origin->byte_count - first - (bar != NULL));
    snprintf(parameters, sizeof parameters, "%s", in_folder("parameters"));
    wk_flow_case *c = NULL;
    if (accepted(wk_flow_case_read_classic(ctx, parameters, in_folder("obstacles"),
                                           first % 2 ? NULL : (size_t[]){8, 6}, &c)))
        try_case(c, false);
}

static void fuzz_mask(const wki_origin *origin)
{
    wki_mask mask;
    if (accepted(wki_read_mask(ctx, origin, false, &mask)))
        require(memchr(mask.solid, 1, mask.width * mask.height), "a mask has a solid pixel", ctx);
    free(mask.solid);
}

static void fuzz_stl(const wki_origin *origin)
{
    wki_buffer corners = {0};
    wk_shape *shape = NULL;
    if (accepted(wki_read_triangles(ctx, origin, &corners)) &&
        accepted(wki_shape_of_triangles(ctx, "stl", &corners, NULL, &shape))) {
        double low[3], high[3];
        wk_shape_bounds(shape, low, high);
        require(!wk_shape_contains(shape, high), "nothing lies above the top", ctx);
        for (size_t at = 0; at < corners.used / sizeof(double); at += 3)
            wk_shape_contains(shape, (double *)corners.data + at);
    }
    wk_shape_close(shape);
    wki_buffer_free(&corners);
}

/* The checksums are put right first, or nothing behind them would be reached. */
static void fuzz_checkpoint(const wki_origin *origin)
{
    static const char text[] = "[domain]\nunits = lattice\nsize = 2 1\n[fluid]\nomega = 1\n"
                               "[run]\nsteps = 20\nsteady = 1\nsteady_every = 10\n"
                               "[output]\nhistory_every = 10\n";
    enum {
        CELLS = 4 * 3,
        CELL_BYTES = 36,
        END = sizeof(wki_checkpoint_header) + CELLS * CELL_BYTES
    };
    size_t size = origin->byte_count;
    char *bytes = calloc(size + END, 1);
    require(bytes, "there is memory", ctx);
    wki_checkpoint_header *header = memcpy(bytes, origin->bytes, size);
    header->populations_sum = wki_checksum(ctx, 0, header + 1, CELLS, CELL_BYTES);
    header->records_bytes = size > END ? size - END : 0;
    header->records_sum = wki_checksum(ctx, 0, bytes + END, header->records_bytes / 8, 8);
    header->header_sum = wki_checksum(ctx, 0, header, 1, sizeof *header - 8);
    put_file("checkpoint.wkc", bytes, size);
    free(bytes);
    wk_flow_case *c = NULL;
    require(wk_flow_case_read_bytes(ctx, "case", text, sizeof text - 1, &c) == WK_OK,
            "the case is read", ctx);
    try_case(c, true);
    unlink(in_folder("checkpoint.wkc"));
}

static void fuzz_volume(const wki_origin *origin)
{
    put_file("volume", origin->bytes, origin->byte_count);
    wki_volume volume = {.size = {2, 3, 4}, .threshold = origin->byte_count % 2 ? NAN : 1};
    if (accepted(wki_read_volume(ctx, (char *)in_folder("volume"), &volume)))
        require(volume.solid.used == volume.size[0] * volume.size[1] * volume.size[2],
                "each voxel has a byte", ctx);
    wki_buffer_free(&volume.solid);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static void (*const readers[])(const wki_origin *) = {fuzz_case, fuzz_classic,    fuzz_mask,
                                                          fuzz_stl,  fuzz_checkpoint, fuzz_volume};
    if (!ctx) {
        require(wk_open(&ctx, "cpu") == WK_OK && mkdtemp(folder), "the context opens", ctx);
        atexit(remove_folder);
    }
    if (size > 0)
        readers[data[0] % 16 % WKI_COUNT_OF(readers)](
            &(wki_origin){"input", false, (const char *)data + 1, size - 1});
    return 0;
}
