/* What a job's writers share: files in its folder, CSV cells, and the grid in slabs. */
#include "flow/solver.h"
#include "formats/csv.h"
#include "jobs/flow/job.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

/* At most 38 MiB of populations. */
enum { SLAB_CELLS = 1 << 18 };

wk_status wki_make_folder(wk_context *ctx, const char *folder)
{
    char path[PATH_MAX];
    size_t length = wki_min(strlen(folder), sizeof path - 1);
    for (size_t end = 1; end <= length; end++) {
        if (end < length && folder[end] != '/')
            continue;
        snprintf(path, sizeof path, "%.*s", (int)end, folder);
        struct stat status;
        int error = mkdir(path, 0777) == 0 ? 0 : errno;
        if (error && !(stat(path, &status) == 0 && S_ISDIR(status.st_mode)))
            return wki_fail(ctx, WK_IO_ERROR, "cannot make the folder %s: %s", path,
                            error == EEXIST ? "a file has that name" : strerror(error));
    }
    return WK_OK;
}

wk_status wki_job_output(const wk_flow_job *job, const char *name, wk_output **output)
{
    char path[PATH_MAX + WKI_FILE_NAME_BYTES];
    snprintf(path, sizeof path, "%s/%s", job->folder, name);
    return wk_output_open(job->ctx, path, output);
}

wk_status wki_finish_output(wk_output *output, wk_status st)
{
    if (st == WK_OK && output)
        st = wk_output_commit(output);
    wk_output_close(output);
    return st;
}

wk_status wki_write_at(wk_output *output, uint64_t offset, const void *bytes, size_t count)
{
    if (!output->error)
        output->error = wki_write_all(output->to.fd, bytes, count, (int64_t)offset);
    return wki_output_usable(output);
}

void wki_put_text(wk_output *output, const char *text)
{
    wk_output_write(output, text, strlen(text));
}

void wki_put_number(wk_output *output, double value, char after)
{
    value += 0.0; /* no -0 */
    wki_csv_number(output, WK_F64, &value, after);
}

void wki_put_heading(wk_output *output, const char *name, const char *unit, char after)
{
    char text[2 * WKI_INI_NAME_BYTES];
    snprintf(text, sizeof text, *unit ? "%s [%s]" : "%s%s", name, unit);
    wki_csv_text(output, text, WKI_CSV_KEEP_TEXT, after);
}

wk_flow_box wki_domain_box(const wk_flow_case *c)
{
    wk_flow_box box = {0};
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] = (int64_t)c->info.origin[axis];
        box.count[axis] = c->info.cells[axis];
    }
    return box;
}

wk_flow_box wki_grid_box(const wk_flow_case *c)
{
    return (wk_flow_box){.count = {c->grid[0], c->grid[1], c->grid[2]}};
}

bool wki_slab_at(const wk_flow_box *whole, size_t done, wk_flow_box *slab)
{
    if (done == wki_box_cells(whole))
        return false;
    *slab = *whole;
    size_t room = SLAB_CELLS;
    for (int axis = 0; axis < 3; axis++) {
        size_t at = done % whole->count[axis];
        done /= whole->count[axis];
        slab->first[axis] += (int64_t)at;
        slab->count[axis] = wki_max(wki_min(room, whole->count[axis] - at), 1);
        room /= whole->count[axis];
    }
    return true;
}

wk_status wki_read_field(const wk_flow_job *job, wk_flow_field field, const wk_flow_box *box,
                         wki_buffer *values)
{
    size_t bytes = wki_box_cells(box) * wki_flow_field_numbers(field) * sizeof(double);
    wk_status st = bytes > values->capacity ? wki_buffer_fit(job->ctx, values, bytes) : WK_OK;
    values->used = st == WK_OK ? bytes : 0;
    if (st == WK_OK)
        st = job->grid->read(job, field, box, values->data);
    if (st == WK_OK)
        wki_add_hydrostatics(job->c, field, box, values->data);
    return st;
}

void wki_add_hydrostatics(const wk_flow_case *c, wk_flow_field field, const wk_flow_box *box,
                          double *values)
{
    if ((field != WK_FLOW_STATE && field != WK_FLOW_MEAN) || wki_vector_length(c->gravity) == 0)
        return;
    for (size_t i = 0; i < wki_box_cells(box); i++, values += WKI_STATE_NUMBERS)
        for (size_t axis = 0, rest = i; axis < 3; rest /= box->count[axis++]) {
            double place = (double)box->first[axis] +
                           (double)(rest % box->count[axis] * wki_max(box->stride[axis], 1)) + 0.5;
            values[0] += 3 * c->density * c->gravity[axis] * (place - c->datum[axis]) *
                         c->unit.length / c->unit.pressure;
        }
}
