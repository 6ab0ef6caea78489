/* Sorting .npy and raw files. Rank 0 reads the headers; then every rank reads an even share of the
 * elements, and writes its share of the result where that belongs. */
#include "core/float_mode.h"
#include "core/memory.h"
#include "formats/body.h"
#include "formats/output.h"
#include "formats/write_array.h"
#include "jobs/sort/file_sort.h"
#include "mpi/file.h"
#include "mpi/sort.h"
#include "sort/job.h"
#include "sort/keys.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    uint64_t offset, count; /* of the elements */
    uint64_t file_bytes;
    bool swapped, boolean;
} extent;

/* What rank 0 finds out for all. */
typedef struct {
    wki_npy array; /* the first file's, but for the count, which is that of all */
    wk_format input_format, output_format;
} findings;

typedef struct {
    const wki_group *group;
    const wk_file_sort *settings;
    const wk_input *input;
    extent *extents; /* one for each file */
    findings found;
    size_t key_bytes;
    wki_spread_sort sort;
} job;

static const char ALONE[] = "plain warpkit sort takes it";

/* ---- The headers, on rank 0 ---- */

static wk_status find_npy_elements(const job *j, const char *path, uint64_t *offset)
{
    unsigned char lead[12] = {0};
    wki_shared_file file;
    wk_status st = wki_file_open(j->group, path, &file);
    if (st == WK_OK)
        st = wki_file_read(&file, 0, lead, sizeof lead);
    size_t start = lead[6] == 1 ? 10 : 12, length = 0;
    for (size_t i = start; i-- > 8;)
        length = length << 8 | lead[i];
    *offset = start + length;
    return wki_file_close(&file, false, st);
}

static wk_status measure(const job *j, const wki_body *body, const char *path, size_t file_bytes,
                         extent *e)
{
    wk_context *ctx = j->group->ctx;
    const wki_npy *array = &body->array;
    if (!wki_is_binary(body->format))
        return wki_fail(ctx, WK_BAD_INPUT, "%s is text, and ranks sort .npy and raw files: %s",
                        path, ALONE);
    if (!wki_source_is_plain(body->source))
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s is compressed, so ranks cannot each read a part: unpack it, or %s",
                        path, ALONE);
    if (*array->time_code)
        return wki_fail(ctx, WK_BAD_INPUT, "%s holds times, and ranks sort numbers: %s", path,
                        ALONE);
    if (array->dimensions != 1)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s has %d dimensions, and ranks sort arrays of one: flatten it, or %s",
                        path, array->dimensions, ALONE);
    bool npy = body->format == WK_FORMAT_NPY;
    *e = (extent){.file_bytes = file_bytes, .swapped = array->swapped, .boolean = array->boolean};
    wk_status st = npy ? find_npy_elements(j, path, &e->offset) : WK_OK;
    size_t key_bytes = wk_type_size(array->type), bytes = file_bytes - e->offset;
    e->count = bytes / key_bytes;
    if (st == WK_OK && npy && e->count < array->count)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s is truncated: its header promises %zu elements, and it holds %zu", path,
                        array->count, bytes / key_bytes);
    if (st == WK_OK && npy && bytes > array->count * key_bytes)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s goes on after the %zu elements that its header promises: it is "
                        "damaged, or holds several arrays",
                        path, array->count);
    if (st == WK_OK && bytes % key_bytes != 0)
        return wki_fail(ctx, WK_BAD_INPUT,
                        "%s has %zu bytes, which is not a multiple of the %zu of one %s: it is "
                        "truncated, or of another --type",
                        path, bytes, key_bytes, wk_type_name(array->type));
    return st;
}

/* The usual reader tells the format, from an input of this file alone. */
static wk_status read_header(job *j, size_t index)
{
    wk_context *ctx = j->group->ctx;
    wki_origin origin = *wki_origin_at(j->input, index);
    size_t file_bytes = wki_origin_size(&origin);
    if (origin.bytes ||
        (file_bytes == WKI_UNKNOWN_SIZE && (origin.is_stdin || access(origin.name, F_OK) == 0)))
        return wki_fail(ctx, WK_BAD_ARGUMENT,
                        "%s is not a regular file, so ranks cannot each read a part of it",
                        origin.name);
    wk_input single = *j->input;
    single.origins = (wki_buffer){&origin, sizeof origin, sizeof origin};
    wki_body body = {.input = &single, .copy = {.ctx = ctx}};
    wk_status st = wki_body_open(&body);
    if (st == WK_OK)
        st = measure(j, &body, origin.name, file_bytes, &j->extents[index]);
    wki_npy *all = &j->found.array;
    if (index == 0) {
        j->found = (findings){.array = body.array, .input_format = body.format};
        all->count = 0;
    }
    if (st == WK_OK && body.array.type != all->type)
        st = wki_fail(ctx, WK_BAD_INPUT,
                      "%s holds %s, and the files before it %s: convert them to one type",
                      origin.name, wk_type_name(body.array.type), wk_type_name(all->type));
    all->boolean &= body.array.boolean;
    all->count += st == WK_OK ? j->extents[index].count : 0;
    wki_body_close(&body);
    return st;
}

static wk_status read_headers(job *j, wk_output *output)
{
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < wki_origin_count(j->input); i++)
        st = read_header(j, i);
    if (st == WK_OK && output)
        st = wki_guard_input(j->settings, j->input, output);
    if (st == WK_OK)
        st = wki_check_shareable(j->group, output);
    wk_format format = j->settings->output_format;
    if (!format && output)
        format = wk_format_of_path(output->name);
    j->found.output_format = format ? format : j->found.input_format;
    if (st == WK_OK && !wki_is_binary(j->found.output_format))
        return wki_fail(j->group->ctx, WK_BAD_ARGUMENT,
                        "ranks write .npy and raw files, not text: give -o such a file");
    return st;
}

/* ---- Each rank's share ---- */

static wk_status allocate(job *j)
{
    const wki_group *group = j->group;
    wk_context *ctx = group->ctx;
    wki_spread_sort *sort = &j->sort;
    size_t count = wk_mpi_share(j->found.array.count, group->ranks, group->rank);
    /* What is read, what is received, and the scratch of a sort. */
    size_t bytes = 3 * count * (j->key_bytes + sort->value_size);
    wk_status st = wki_check_node_memory(group, bytes, "the sort");
    if (j->settings->memory_bytes && bytes > j->settings->memory_bytes)
        st = wki_fail(ctx, WK_OUT_OF_MEMORY,
                      "each rank needs %zu bytes, more than --memory allows, and ranks do not "
                      "spill: use more of them, or %s",
                      bytes, ALONE);
    wki_pairs *both[] = {&sort->given, &sort->sorted};
    for (int i = 0; i < 2 && count > 0; i++) {
        both[i]->count = count;
        if (st == WK_OK)
            st = wki_alloc_array(ctx, count, j->key_bytes, &both[i]->keys);
        if (st == WK_OK && sort->value_size)
            st = wki_alloc_array(ctx, count, sort->value_size, &both[i]->values);
    }
    return st;
}

/* Each node may have a file of its own under the name, and only rank 0's has been examined. */
static wk_status open_same_file(const job *j, size_t index, wki_shared_file *file)
{
    const char *name = wki_origin_at(j->input, index)->name;
    size_t bytes = wki_origin_size(wki_origin_at(j->input, index));
    wk_status st = wki_file_open(j->group, name, file);
    if (st == WK_OK && bytes != j->extents[index].file_bytes)
        return wki_fail(j->group->ctx, WK_BAD_INPUT,
                        "%s is not of the size that rank 0 has found: it is changing, or the ranks "
                        "do not share one file system",
                        name);
    return st;
}

static wk_status read_share(const job *j)
{
    const wki_pairs *given = &j->sort.given;
    size_t first = wki_share_start(j->found.array.count, j->group->ranks, j->group->rank);
    wk_status st = WK_OK;
    for (size_t i = 0, file_first = 0; st == WK_OK && i < wki_origin_count(j->input); i++) {
        const extent *e = &j->extents[i];
        size_t from = wki_max(first, file_first);
        size_t end = wki_min(first + given->count, file_first + e->count);
        if (from < end) {
            char *keys = (char *)given->keys + (from - first) * j->key_bytes;
            wki_shared_file file;
            st = open_same_file(j, i, &file);
            if (st == WK_OK)
                st = wki_file_read(&file, e->offset + (from - file_first) * j->key_bytes, keys,
                                   (end - from) * j->key_bytes);
            st = wki_file_close(&file, false, st);
            wki_npy array = {j->found.array.type, .boolean = e->boolean, .swapped = e->swapped};
            if (st == WK_OK)
                wki_npy_decode(&array, keys, end - from);
        }
        file_first += e->count;
    }
    for (size_t i = 0; given->values && i < given->count; i++)
        ((uint64_t *)given->values)[i] = first + i;
    return st;
}

/* The ranks that have no keys are the last ones, so a rank's first key follows its neighbour's. */
static void drop_repeats(job *j)
{
    const wki_group *group = j->group;
    wki_pairs *sorted = &j->sort.sorted;
    wki_order order = wki_order_for(j->sort.type, j->sort.flags & WK_DESCENDING);
    size_t bytes = j->key_bytes, kept = 0;
    uint64_t last = 0, own_last = 0;
    if (sorted->count)
        own_last = wki_stable_key_at(sorted->keys, bytes, order, sorted->count - 1);
    wki_swap(group, group->rank + 1, &own_last, group->rank + 1 < group->ranks ? sizeof last : 0,
             group->rank - 1, &last, group->rank > 0 ? sizeof last : 0);
    for (size_t i = 0; i < sorted->count; i++) {
        uint64_t radix_key = wki_stable_key_at(sorted->keys, bytes, order, i);
        if (radix_key == last && (i > 0 || group->rank > 0))
            continue;
        last = radix_key;
        memmove((char *)sorted->keys + kept * bytes, (char *)sorted->keys + i * bytes, bytes);
        if (sorted->values)
            ((uint64_t *)sorted->values)[kept] = ((uint64_t *)sorted->values)[i];
        kept++;
    }
    sorted->count = kept;
}

static wk_status write_share(const job *j, wk_output *output, uint64_t *written)
{
    const wki_group *group = j->group;
    const wki_pairs *sorted = &j->sort.sorted;
    uint64_t first = sorted->count, total = sorted->count;
    wki_sum_below(group, &first, 1);
    wki_combine(group, &total, 1, MPI_SUM);
    *written = total = wki_min(total, j->settings->top);
    size_t count = wki_min(sorted->count, total - wki_min(first, total));

    wki_npy array = j->sort.value_size ? (wki_npy){.type = WK_I64} : j->found.array;
    array.dimensions = 1;
    array.shape[0] = total;
    void *items = j->sort.value_size ? sorted->values : sorted->keys;
    size_t item_bytes = wk_type_size(array.type);
    char header[WKI_NPY_HEADER_ROOM];
    size_t start = j->found.output_format == WK_FORMAT_NPY ? wki_npy_header(&array, header) : 0;
    if (start && array.swapped)
        wki_swap_bytes(items, items, count, item_bytes);

    wki_shared_file file;
    wk_status st = wki_file_join(group, output, &file);
    if (st == WK_OK && group->rank == 0)
        st = wki_file_write(&file, 0, header, start);
    if (st == WK_OK)
        st = wki_file_write(&file, start + first * item_bytes, items, count * item_bytes);
    return wki_agree(group, wki_file_close(&file, false, st));
}

/* ---- The call ---- */

static const char *name_unless_default(wk_context *ctx, const wk_algorithm *algorithm)
{
    int usual = 0;
    wki_find_algorithm(ctx, wk_sort_algorithm, NULL, &usual);
    return algorithm && algorithm != wk_sort_algorithm(usual) ? algorithm->name : NULL;
}

static wk_status share_findings(job *j, wk_output *output)
{
    const wki_group *group = j->group;
    const wk_file_sort *settings = j->settings;
    wk_context *ctx = group->ctx;
    size_t files = j->input ? wki_origin_count(j->input) : 0;
    wk_status st = WK_OK;
    if (!files || j->input->ctx != ctx)
        st = wki_fail(ctx, WK_BAD_ARGUMENT, "input is NULL, has no file, or is of another context");
    if (st == WK_OK)
        st = wki_alloc_array(ctx, files, sizeof *j->extents, (void **)&j->extents);
    if (st == WK_OK && group->rank == 0)
        st = read_headers(j, output);
    const uint64_t shared[] = {files, settings->flags, settings->top};
    st = wki_agree_on(group, st, shared, WKI_COUNT_OF(shared), "the files and the settings");
    if (st != WK_OK)
        return st;
    MPI_Bcast(&j->found, (int)sizeof j->found, MPI_BYTE, 0, group->comm);
    MPI_Bcast(j->extents, (int)(files * sizeof *j->extents), MPI_BYTE, 0, group->comm);
    j->key_bytes = wk_type_size(j->found.array.type);
    j->sort = (wki_spread_sort){.type = j->found.array.type,
                                .flags = settings->flags & (WK_DESCENDING | WK_FORCE),
                                .value_size = settings->flags & WK_POSITIONS ? sizeof(uint64_t) : 0,
                                .algorithm = name_unless_default(ctx, settings->algorithm)};
    return WK_OK;
}

static wk_status run(job *j, wk_output *output, wk_file_report *report)
{
    wk_context *ctx = j->group->ctx;
    wk_status st = share_findings(j, output);
    if (st != WK_OK)
        return st;
    double began = wki_phase_begin(ctx);
    st = wki_agree(j->group, allocate(j));
    if (st == WK_OK)
        st = read_share(j);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "read", WKI_CPU, "MPI-IO");
    st = wki_sort_across(j->group, st, &j->sort);
    if (st != WK_OK)
        return st;
    if (j->settings->flags & WK_UNIQUE)
        drop_repeats(j);
    began = wki_phase_begin(ctx);
    *report = (wk_file_report){j->found.input_format, .items_read = j->found.array.count};
    st = write_share(j, output, &report->items_written);
    if (st == WK_OK)
        wki_phase_end(ctx, began, "write", WKI_CPU, "MPI-IO");
    return st;
}

wk_status wk_mpi_file_sort_run(wk_file_sort *sort, MPI_Comm communicator, wk_input *input,
                               wk_output *output)
{
    WKI_KEEP_SUBNORMALS;
    wki_group group;
    wk_status st = sort ? wki_group_open(sort->ctx, communicator, &group) : WK_BAD_ARGUMENT;
    if (st != WK_OK)
        return st;
    job j = {.group = &group, .settings = sort, .input = input};
    sort->report = (wk_file_report){0};
    st = run(&j, output, &sort->report);
    free(j.extents);
    free(j.sort.given.keys);
    free(j.sort.given.values);
    free(j.sort.sorted.keys);
    free(j.sort.sorted.values);
    wki_group_close(&group);
    return st;
}
