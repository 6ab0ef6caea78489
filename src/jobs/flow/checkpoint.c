#include "jobs/flow/checkpoint.h"

#include "flow/solver.h"
#include "jobs/flow/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdio.h>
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

size_t wki_block_bytes(const wk_flow_job *job, wki_cell_block block)
{
    return block.statistics ? sizeof(wki_flow_statistics) : cell_bytes(job);
}

wk_status wki_move_block(wk_flow_job *job, wki_cell_block block, const wk_flow_box *slab,
                         bool to_grid)
{
    if (block.statistics)
        return wki_flow_move_statistics(job->flow, slab, job->slab.data, to_grid);
    return to_grid ? wk_flow_write_populations(job->flow, slab, job->slab.data)
                   : wk_flow_read_populations(job->flow, slab, job->slab.data);
}

uint64_t wki_block_sum(const wk_flow_job *job, wki_cell_block block, uint64_t first,
                       const void *items, size_t cells)
{
    size_t words = sizeof(wki_flow_statistics) / 8;
    return block.statistics
               ? wki_checksum(job->ctx, block.first_word + first * words, items, cells * words, 8)
               : wki_checksum(job->ctx, first, items, cells, cell_bytes(job));
}

/* Slab by slab into output, or if that is NULL out of fd. */
static wk_status stream_block(wk_flow_job *job, wk_output *output, int fd, wki_cell_block block,
                              uint64_t *sum)
{
    wk_flow_box grid = wki_grid_box(job->c), slab;
    size_t bytes = wki_block_bytes(job, block);
    wk_status st = WK_OK;
    for (size_t done = 0; st == WK_OK && wki_slab_at(&grid, done, &slab);) {
        size_t cells = wki_box_cells(&slab), at = block.offset + done * bytes;
        st = wki_buffer_fit(job->ctx, &job->slab, cells * bytes);
        if (st == WK_OK)
            st = output ? wki_move_block(job, block, &slab, false)
                        : read_at(job, fd, at, job->slab.data, cells * bytes);
        if (st != WK_OK)
            break;
        *sum += wki_block_sum(job, block, done, job->slab.data, cells);
        st = output ? wki_write_at(output, at, job->slab.data, cells * bytes)
                    : wki_move_block(job, block, &slab, true);
        done += cells;
    }
    return st;
}

wk_status wki_save_block(wk_flow_job *job, wk_output *output, wki_cell_block block, uint64_t *sum)
{
    return stream_block(job, output, -1, block, sum);
}

wk_status wki_load_block(wk_flow_job *job, int fd, wki_cell_block block, uint64_t *sum)
{
    return stream_block(job, NULL, fd, block, sum);
}

static const wki_cell_block POPULATIONS = {.offset = sizeof(wki_checkpoint_header)};

static uint64_t statistics_bytes(const wk_flow_job *job)
{
    wk_flow_box grid = wki_grid_box(job->c);
    return wki_box_cells(&grid) * sizeof(wki_flow_statistics);
}

/* ---- Saving ---- */

static wk_status save_record(wk_flow_job *job, wk_output *output, uint64_t kind,
                             wki_checkpoint_header *header)
{
    const wki_buffer *record = kind < WKI_RECORDS ? &job->records[kind] : NULL;
    uint64_t lead[2] = {kind, record ? record->used : statistics_bytes(job)};
    uint64_t at = records_offset(job) + header->records_bytes;
    uint64_t word = header->records_bytes / 8;
    header->records_sum += wki_checksum(job->ctx, word, lead, 2, 8);
    header->records_bytes += sizeof lead + lead[1];
    wk_status st = wki_write_at(output, at, lead, sizeof lead);
    if (st != WK_OK || !record)
        return st == WK_OK ? job->grid->save(job, output,
                                             (wki_cell_block){at + sizeof lead, true, word + 2},
                                             &header->records_sum)
                           : st;
    header->records_sum += wki_checksum(job->ctx, word + 2, record->data, record->used / 8, 8);
    return wki_write_at(output, at + sizeof lead, record->data, record->used);
}

static wk_status save_records(wk_flow_job *job, wk_output *output, wki_checkpoint_header *header)
{
    const wk_flow_case *c = job->c;
    wki_run_record run = {!c->first_rules,
                          job->report.steady ||
                              header->step >= wki_max(c->info.steps, job->report.last_step),
                          c->mean_from, job->flow->info.samples};
    job->records[WKI_RUN].used = 0;
    wk_status st = wki_buffer_append(job->ctx, &job->records[WKI_RUN], &run, sizeof run);
    for (uint64_t kind = 0; st == WK_OK && kind < WKI_RECORDS + (run.samples > 0); kind++)
        st = save_record(job, output, kind, header);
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
        st = job->grid->save(job, output, POPULATIONS, &header.populations_sum);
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

/* So many bytes from the word-th of the records on, into record unless that is NULL. */
static wk_status read_record(wk_flow_job *job, int fd, uint64_t word, uint64_t bytes,
                             wki_buffer *record, uint64_t *sum)
{
    wk_status st = WK_OK;
    for (size_t now = 0; st == WK_OK && bytes > 0; bytes -= now, word += now / 8) {
        now = wki_min(bytes, 16 * WKI_MIB);
        st = wki_buffer_fit(job->ctx, &job->slab, now);
        if (st == WK_OK)
            st = read_at(job, fd, records_offset(job) + 8 * word, job->slab.data, now);
        *sum += st == WK_OK ? wki_checksum(job->ctx, word, job->slab.data, now / 8, 8) : 0;
        if (st == WK_OK && record)
            st = wki_buffer_append(job->ctx, record, job->slab.data, now);
    }
    return st;
}

/* The samples of the checkpoint's mean fields, if they are those that the case asks for; else 0. */
static uint64_t samples_to_keep(const wk_flow_job *job)
{
    const wki_buffer *record = &job->records[WKI_RUN];
    const wki_run_record *run = record->data;
    return record->used >= sizeof *run && job->c->mean_fields && run->mean_from == job->c->mean_from
               ? run->samples
               : 0;
}

/* Passes over the kinds of record that a later release may add. */
static wk_status load_records(wk_flow_job *job, int fd, const wki_checkpoint_header *header,
                              uint64_t *samples)
{
    uint64_t count = header->records_bytes / 8, sum = 0, lead[2] = {0, 0};
    wk_status st = WK_OK;
    for (int kind = 0; kind < WKI_RECORDS; kind++)
        job->records[kind].used = 0;
    for (uint64_t at = 0; st == WK_OK && at < count; at += 2 + lead[1] / 8) {
        st = read_at(job, fd, records_offset(job) + 8 * at, lead, sizeof lead);
        if (st != WK_OK)
            return st;
        if (lead[1] % 8 || lead[1] / 8 > count - at - 2)
            return refuse(job, "is damaged: a record's length does not fit its checksum");
        sum += wki_checksum(job->ctx, at, lead, 2, 8);
        if (lead[0] == WKI_STATISTICS && lead[1] == statistics_bytes(job) &&
            (*samples = samples_to_keep(job)) > 0)
            st = job->grid->load(
                job, fd, (wki_cell_block){records_offset(job) + 8 * (at + 2), true, at + 2}, &sum);
        else
            st = read_record(job, fd, at + 2, lead[1],
                             lead[0] < WKI_RECORDS ? &job->records[lead[0]] : NULL, &sum);
    }
    if (st == WK_OK && sum != header->records_sum)
        return refuse(job, "is damaged: its history's checksum is wrong");
    size_t numbers = job->records[WKI_HISTORY].used / 8;
    if (st == WK_OK &&
        (job->names.count ? numbers % job->names.count != 0 : numbers != header->step))
        return refuse(job, "is damaged: its history's length is wrong");
    return st;
}

bool wki_peek_checkpoint(const char *path, wki_run_record *run)
{
    wki_checkpoint_header header;
    struct stat status;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool sound = fstat(fd, &status) == 0 && !wki_read_all(fd, &header, sizeof header, 0) &&
                 header.header_sum == header_sum(&header);
    uint64_t lead[2] = {0, 0}, end = sound ? (uint64_t)status.st_size : 0;
    uint64_t at = sound ? sizeof header + header.size[0] * header.size[1] * header.size[2] *
                                              header.directions * header.population_bytes
                        : 0;
    sound = sound && at <= end && end - at == header.records_bytes;
    *run = (wki_run_record){0};
    for (uint64_t kind = 0; sound && at < end && kind <= WKI_RUN;
         at += sizeof lead + lead[1], kind++) {
        sound = !wki_read_all(fd, lead, sizeof lead, at) && lead[0] == kind &&
                lead[1] <= end - at - sizeof lead;
        if (sound && kind == WKI_RUN)
            sound = !wki_read_all(fd, run, sizeof *run, at + sizeof lead);
    }
    close(fd);
    return sound;
}

wk_status wk_flow_case_match_checkpoint(wk_flow_case *c, const char *folder)
{
    if (!c || !folder)
        return c ? wki_fail(c->ctx, WK_BAD_ARGUMENT, "folder is NULL") : WK_BAD_ARGUMENT;
    char path[PATH_MAX + WKI_FILE_NAME_BYTES];
    snprintf(path, sizeof path, "%s/checkpoint.wkc", folder);
    wki_run_record run;
    return wki_peek_checkpoint(path, &run) ? wki_case_change_rules(c, run.rules == 0) : WK_OK;
}

/* Sets the case and its solver up again if the checkpoint follows other rules, in the handles that
 * the caller has. */
static wk_status follow_rules(wk_flow_job *job)
{
    wki_run_record run;
    wk_flow_case *c = (wk_flow_case *)job->c;
    if (c->dialect != WKI_INI || !wki_peek_checkpoint(job->checkpoint, &run) ||
        c->first_rules == (run.rules == 0))
        return WK_OK;
    if (job->split)
        return wki_fail(
            job->ctx, WK_BAD_INPUT,
            "%s follows another release's defaults: call wk_flow_case_match_checkpoint first",
            job->checkpoint);
    wk_flow before = *job->flow, *flow = NULL;
    wk_status st = wki_case_change_rules(c, run.rules == 0);
    if (st == WK_OK)
        st = wk_flow_case_open_solver(c, &flow);
    if (st != WK_OK)
        return st;
    wk_flow_set_precision(flow, before.info.precision);
    wk_flow_set_variant(flow, before.info.variant);
    wk_flow_set_launch(flow, before.block, before.blocks);
    wk_flow_set_in_place(flow, before.in_place_asked);
    flow->planned_steps = before.planned_steps;
    st = wk_flow_case_add_obstacles(c, flow);
    *job->flow = *flow;
    *flow = before;
    wk_flow_close(flow);
    if (st == WK_OK)
        st = wk_flow_start(job->flow);
    job->first_mass = job->solver->mass;
    wki_strings_free(&job->names);
    wki_strings_free(&job->units);
    job->names = job->units = (wki_strings){0};
    job->report.column_count = 0;
    return st == WK_OK ? wki_name_columns(job) : st;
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
    uint64_t samples = 0;
    if (st == WK_OK)
        st = follow_rules(job);
    if (st == WK_OK)
        st = read_at(job, fd, 0, &header, sizeof header);
    if (st == WK_OK)
        st = check_header(job, &header, (uint64_t)status.st_size);
    if (st == WK_OK)
        st = load_records(job, fd, &header, &samples);
    uint64_t sum = 0;
    if (st == WK_OK)
        st = job->grid->load(job, fd, POPULATIONS, &sum);
    if (st == WK_OK && sum != header.populations_sum)
        st = refuse(job, "is damaged: its populations' checksum is wrong");
    if (st == WK_OK)
        st = job->grid->set_step(job, header.step, samples);
    if (fd >= 0)
        close(fd);
    return st == WK_OK ? job->grid->run(job, 0, NULL) : st;
}
