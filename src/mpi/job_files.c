#include "mpi/job.h"

#include "mpi/file.h"

/* A slab as runs of cells that follow each other in a file, which holds all the cells of whole. */
typedef struct {
    const wk_flow_box *whole, *slab;
    size_t cells, count; /* in a run; of runs */
} runs;

static runs runs_of(const wk_flow_box *whole, const wk_flow_box *slab)
{
    size_t cells = slab->count[0];
    for (int a = 1; a < 3 && slab->count[a - 1] == whole->count[a - 1]; a++)
        cells *= slab->count[a];
    return (runs){whole, slab, cells, wki_box_cells(slab) / cells};
}

/* The number, in the file, of a run's first cell. */
static uint64_t start_of_run(const runs *r, size_t run)
{
    size_t row = run * r->cells / r->slab->count[0];
    const size_t within[] = {0, row % r->slab->count[1], row / r->slab->count[1]};
    uint64_t number = 0;
    for (int a = 2; a >= 0; a--)
        number = number * r->whole->count[a] + within[a] +
                 (uint64_t)(r->slab->first[a] - r->whole->first[a]);
    return number;
}

/* ---- Fields ---- */

static wk_status write_slab(wk_flow_job *job, runs r, const wki_field_target *target,
                            wki_shared_file *file)
{
    size_t bytes = target->components * wk_type_size(target->type);
    wk_status st = wki_convert_states(job, target, wki_box_cells(r.slab));
    for (size_t run = 0; st == WK_OK && run < r.count; run++)
        st = wki_file_write(file, target->offset + start_of_run(&r, run) * bytes,
                            (char *)job->second_slab.data + run * r.cells * bytes, r.cells * bytes);
    return st;
}

static wk_status read_own_states(wk_flow_job *job, wk_flow_field field, const wk_flow_box *slab)
{
    size_t bytes = wki_box_cells(slab) * WKI_STATE_NUMBERS * sizeof(double);
    wk_status st = wki_buffer_fit(job->ctx, &job->slab, bytes);
    job->slab.used = st == WK_OK ? bytes : 0;
    if (st == WK_OK)
        st = wk_flow_read(job->flow, field, slab, WK_F64, job->slab.data);
    if (st == WK_OK)
        wki_add_hydrostatics(job->c, field, slab, job->slab.data);
    return st;
}

wk_status wki_write_fields_together(wk_flow_job *job, const wki_field_target *targets, size_t count)
{
    const wk_mpi_flow *split = job->split;
    wki_shared_file files[WKI_MOST_FIELD_TARGETS] = {0};
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < count; i++)
        st = wki_file_join(&split->group, targets[i].output, &files[i]);
    bool joined = st == WK_OK;

    size_t skipped[3];
    wk_flow_box domain = wki_domain_box(job->c), slab;
    wk_flow_box own = wki_box_within(&domain, &split->layout.owned, skipped);
    for (size_t done = 0; st == WK_OK && wki_slab_at(&own, done, &slab);) {
        for (size_t i = 0; st == WK_OK && i < count; i++) {
            if (i == 0 || targets[i].field != targets[i - 1].field)
                st = read_own_states(job, targets[i].field, &slab);
            if (st == WK_OK)
                st = write_slab(job, runs_of(&domain, &slab), &targets[i], &files[i]);
        }
        done += wki_box_cells(&slab);
    }
    for (size_t i = 0; i < count; i++)
        st = wki_file_close(&files[i], false, st);
    return joined ? wki_agree(&split->group, st) : st;
}

/* ---- Checkpoints ---- */

static wk_status move_slab(wk_flow_job *job, wki_shared_file *file, wki_cell_block block, runs r,
                           uint64_t *sum)
{
    size_t bytes = wki_block_bytes(job, block);
    wk_status st = wki_buffer_fit(job->ctx, &job->slab, wki_box_cells(r.slab) * bytes);
    if (st == WK_OK && file->writes)
        st = wki_move_block(job, block, r.slab, false);
    for (size_t run = 0; st == WK_OK && run < r.count; run++) {
        char *items = (char *)job->slab.data + run * r.cells * bytes;
        uint64_t first = start_of_run(&r, run);
        uint64_t offset = block.offset + first * bytes;
        st = file->writes ? wki_file_write(file, offset, items, r.cells * bytes)
                          : wki_file_read(file, offset, items, r.cells * bytes);
        *sum += st == WK_OK ? wki_block_sum(job, block, first, items, r.cells) : 0;
    }
    if (st == WK_OK && !file->writes)
        st = wki_move_block(job, block, r.slab, true);
    return st;
}

/* Closes the file, whose opening gave st. */
static wk_status move_block(wk_flow_job *job, wki_shared_file *file, wki_cell_block block,
                            wk_status st, uint64_t *sum)
{
    const wk_mpi_flow *split = job->split;
    wk_flow_box grid = wki_grid_box(job->c), slab;
    *sum = 0;
    for (size_t done = 0; st == WK_OK && wki_slab_at(&split->layout.owned, done, &slab);) {
        st = move_slab(job, file, block, runs_of(&grid, &slab), sum);
        done += wki_box_cells(&slab);
    }
    wki_combine(&split->group, sum, 1, MPI_SUM);
    return wki_agree(&split->group, wki_file_close(file, file->writes, st));
}

wk_status wki_save_together(wk_flow_job *job, wk_output *output, wki_cell_block block,
                            uint64_t *sum)
{
    const wk_mpi_flow *split = job->split;
    wki_shared_file file;
    wk_status st = wki_file_join(&split->group, output, &file);
    return st == WK_OK ? move_block(job, &file, block, st, sum) : wki_file_close(&file, false, st);
}

wk_status wki_load_together(wk_flow_job *job, wki_cell_block block, uint64_t *sum)
{
    const wk_mpi_flow *split = job->split;
    wki_shared_file file;
    wk_status st = wki_file_open(&split->group, job->checkpoint, &file);
    return move_block(job, &file, block, st, sum);
}
