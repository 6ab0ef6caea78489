#include "jobs/flow/checkpoint.h"

#include "jobs/flow/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t hash(uint64_t number, const char *bytes, size_t count)
{
    uint64_t h = wki_random(number), word = 0;
    size_t at = 0;
    for (; at + sizeof word <= count; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        h = wki_random(h ^ word);
    }
    if (at == count)
        return h;
    for (word = 0; at < count; count--)
        word = word << 8 | (uint8_t)bytes[count - 1];
    return wki_random(h ^ word);
}

uint64_t wki_checksum(const wk_context *ctx, uint64_t first, const void *items, size_t count,
                      size_t item_bytes)
{
    uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(wki_team(ctx, count *item_bytes))
    for (size_t i = 0; i < count; i++)
        sum += hash(first + i, (const char *)items + i * item_bytes, item_bytes);
    return sum;
}

static uint64_t history_key(const wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    const double scales[] = {c->info.cell_size, c->info.time_step,      c->density,
                             c->base_pressure,  c->info.reference_area, c->info.reference_speed};
    if (c->dialect != WKI_INI)
        return c->dialect;
    uint64_t key = hash(job->names.count, (const char *)scales, sizeof scales);
    for (size_t i = 0; i < c->probe_count; i++)
        key = hash(key, (const char *)c->probes[i].from, sizeof c->probes[i].from);
    return key;
}

static size_t cell_bytes(const wk_flow_job *job)
{
    return (size_t)job->solver->directions * job->solver->population_bytes;
}

static uint64_t records_offset(const wk_flow_job *job)
{
    wk_flow_box grid = wki_grid_box(job->c);
    return sizeof(wki_checkpoint_header) + wki_box_cells(&grid) * cell_bytes(job);
}

static uint64_t header_sum(const wki_checkpoint_header *header)
{
    return hash(0, (const char *)header, offsetof(wki_checkpoint_header, header_sum));
}

static wk_status refuse(const wk_flow_job *job, const char *cause)
{
    return wki_fail(job->ctx, WK_BAD_INPUT, "%s %s; without --resume, the run starts afresh",
                    job->checkpoint, cause);
}

static wk_status read_at(const wk_flow_job *job, int fd, uint64_t offset, void *to, size_t count)
{
    int error = wki_read_all(fd, to, count, offset);
    if (error == ENODATA)
        return refuse(job, "is cut short");
    if (error)
        return wki_fail(job->ctx, WK_IO_ERROR, "cannot read %s: %s", job->checkpoint,
                        strerror(error));
    return WK_OK;
}

/* Slab by slab into output, or if that is NULL out of fd. */
static wk_status move_populations(wk_flow_job *job, wk_output *output, int fd, uint64_t *sum)
{
    wk_flow_box grid = wki_grid_box(job->c), slab;
    size_t bytes = cell_bytes(job);
    wk_status st = WK_OK;
    for (size_t done = 0; st == WK_OK && wki_slab_at(&grid, done, &slab);) {
        size_t cells = wki_box_cells(&slab), at = sizeof(wki_checkpoint_header) + done * bytes;
        st = wki_buffer_fit(job->ctx, &job->slab, cells * bytes);
        if (st == WK_OK)
            st = output ? wk_flow_read_populations(job->flow, &slab, job->slab.data)
                        : read_at(job, fd, at, job->slab.data, cells * bytes);
        if (st != WK_OK)
            break;
        *sum += wki_checksum(job->ctx, done, job->slab.data, cells, bytes);
        st = output ? wki_write_at(output, at, job->slab.data, cells * bytes)
                    : wk_flow_write_populations(job->flow, &slab, job->slab.data);
        done += cells;
    }
    return st;
}

wk_status wki_save_populations(wk_flow_job *job, wk_output *output, uint64_t *sum)
{
    return move_populations(job, output, -1, sum);
}

wk_status wki_load_populations(wk_flow_job *job, int fd, uint64_t *sum)
{
    return move_populations(job, NULL, fd, sum);
}

/* ---- Saving ---- */

static wk_status save_records(const wk_flow_job *job, wk_output *output,
                              wki_checkpoint_header *header)
{
    wk_status st = WK_OK;
    for (uint64_t kind = 0; st == WK_OK && kind < WKI_RECORDS; kind++) {
        const wki_buffer *record = &job->records[kind];
        uint64_t lead[2] = {kind, record->used};
        uint64_t at = records_offset(job) + header->records_bytes;
        uint64_t word = header->records_bytes / 8;
        header->records_sum += wki_checksum(job->ctx, word, lead, 2, 8) +
                               wki_checksum(job->ctx, word + 2, record->data, record->used / 8, 8);
        header->records_bytes += sizeof lead + record->used;
        st = wki_write_at(output, at, lead, sizeof lead);
        if (st == WK_OK)
            st = wki_write_at(output, at + sizeof lead, record->data, record->used);
    }
    return st;
}

wk_status wki_save_checkpoint(wk_flow_job *job)
{
    const wk_flow_info *solver = job->solver;
    wki_checkpoint_header header = {
        .version = WKI_CHECKPOINT_VERSION,
        .directions = (uint32_t)solver->directions,
        .population_bytes = solver->population_bytes,
        .size = {solver->size[0], solver->size[1], solver->size[2]},
        .step = solver->step,
        .fingerprint = solver->fingerprint,
        .history_key = history_key(job),
    };
    memcpy(header.magic, WKI_CHECKPOINT_MAGIC, sizeof header.magic);
    wk_output *output = NULL;
    wk_status st = wk_output_open(job->ctx, job->checkpoint, &output);
    if (st == WK_OK)
        st = job->grid->save(job, output, &header.populations_sum);
    if (st == WK_OK)
        st = save_records(job, output, &header);
    header.header_sum = header_sum(&header);
    if (st == WK_OK)
        st = wki_write_at(output, 0, &header, sizeof header);
    /* It takes the place of the last one, so it must outlast a loss of power. */
    if (st == WK_OK && fdatasync(output->to.fd) != 0 && errno != EINVAL)
        output->error = errno;
    st = wki_finish_output(output, st);
    job->report.checkpoint = st == WK_OK ? job->checkpoint : NULL;
    return st;
}

/* ---- Loading ---- */

static wk_status check_header(const wk_flow_job *job, const wki_checkpoint_header *header,
                              uint64_t file_bytes)
{
    const wk_flow_info *solver = job->solver;
    if (memcmp(header->magic, WKI_CHECKPOINT_MAGIC, sizeof header->magic) != 0)
        return refuse(job, "is not a checkpoint");
    if (header->header_sum != header_sum(header))
        return refuse(job, "is damaged: its header's checksum is wrong");
    if (header->version != WKI_CHECKPOINT_VERSION)
        return refuse(job, "is of a later version, which a newer warpkit reads");
    if (header->size[0] != solver->size[0] || header->size[1] != solver->size[1] ||
        header->size[2] != solver->size[2])
        return refuse(job, "is from another case, with another grid");
    if (header->population_bytes != solver->population_bytes)
        return wki_fail(job->ctx, WK_BAD_INPUT,
                        "%s is in another precision: resume it with --precision f%llu",
                        job->checkpoint, 8 * (unsigned long long)header->population_bytes);
    if (header->fingerprint != solver->fingerprint)
        return refuse(job, "is from another case: the fluid, the faces, the obstacles or the "
                           "solver's settings differ");
    if (header->history_key != history_key(job))
        return refuse(job,
                      "is from another case: its history has other probes, units or references");
    uint64_t offset = records_offset(job);
    if (file_bytes < offset || file_bytes - offset < header->records_bytes)
        return refuse(job, "is cut short");
    if (file_bytes - offset > header->records_bytes || header->records_bytes % 8)
        return refuse(job, "is damaged: it is longer than its header says");
    return WK_OK;
}

/* Passes over the kinds of record that a later release may add. */
static wk_status load_records(wk_flow_job *job, int fd, const wki_checkpoint_header *header)
{
    size_t count = header->records_bytes / 8;
    wk_status st = wki_buffer_fit(job->ctx, &job->slab, 8 * count + 1);
    if (st == WK_OK)
        st = read_at(job, fd, records_offset(job), job->slab.data, 8 * count);
    if (st != WK_OK)
        return st;
    const uint64_t *words = job->slab.data;
    if (wki_checksum(job->ctx, 0, words, count, 8) != header->records_sum)
        return refuse(job, "is damaged: its history's checksum is wrong");
    for (int kind = 0; kind < WKI_RECORDS; kind++)
        job->records[kind].used = 0;
    for (size_t at = 0; st == WK_OK && at < count; at += 2 + words[at + 1] / 8) {
        if (count - at < 2 || words[at + 1] % 8 || words[at + 1] / 8 > count - at - 2)
            return refuse(job, "is damaged: a record's length is wrong");
        if (words[at] < WKI_RECORDS && words[at + 1] > 0)
            st = wki_buffer_append(job->ctx, &job->records[words[at]], words + at + 2,
                                   words[at + 1]);
    }
    size_t numbers = job->records[WKI_HISTORY].used / 8;
    if (st == WK_OK &&
        (job->names.count ? numbers % job->names.count != 0 : numbers != header->step))
        return refuse(job, "is damaged: its history's length is wrong");
    return st;
}

wk_status wki_load_checkpoint(wk_flow_job *job)
{
    struct stat status;
    int fd = open(job->checkpoint, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 && errno == ENOENT)
        return refuse(job, "does not exist");
    wk_status st = WK_OK;
    if (fd < 0 || fstat(fd, &status) != 0)
        st =
            wki_fail(job->ctx, WK_IO_ERROR, "cannot read %s: %s", job->checkpoint, strerror(errno));
    wki_checkpoint_header header;
    if (st == WK_OK)
        st = read_at(job, fd, 0, &header, sizeof header);
    if (st == WK_OK)
        st = check_header(job, &header, (uint64_t)status.st_size);
    if (st == WK_OK)
        st = load_records(job, fd, &header);
    uint64_t sum = 0;
    if (st == WK_OK)
        st = job->grid->load(job, fd, &sum);
    if (st == WK_OK && sum != header.populations_sum)
        st = refuse(job, "is damaged: its populations' checksum is wrong");
    if (st == WK_OK)
        st = job->grid->set_step(job, header.step);
    if (fd >= 0)
        close(fd);
    return st == WK_OK ? job->grid->run(job, 0, NULL) : st;
}
