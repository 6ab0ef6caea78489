/* The files that the classic programs write, column for column. */
#include "formats/number_text.h"
#include "formats/stream.h"
#include "jobs/flow/job.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* No line of any of the files is longer. */
enum { LINE_BYTES = 160, WHOLE_COLUMNS = 12, REAL_COLUMNS = 26 };

static char *put_right(char *to, size_t columns, const char *text, size_t length)
{
    size_t blanks = columns > length ? columns - length : 0;
    memset(to, ' ', blanks);
    memcpy(to + blanks, text, length);
    return to + blanks + length;
}

static char *put_whole(char *to, size_t columns, uint64_t value)
{
    char text[32];
    return put_right(to, columns, text, wki_numbers_to_lines(WK_U64, &value, 1, text) - 1);
}

/* C's %.12E, and a character after it. */
static char *put_bristol(char *to, double value, char after)
{
    to += wki_real_to_digits(value, true, 12, to);
    *to = after;
    return to + 1;
}

/* As gfortran lists a double: 17 digits, with an exponent of three unless the size is near 1. */
static char *put_anb(char *to, double value)
{
    char text[WKI_DIGITS_BYTES];
    double size = fabs(value);
    if (size == 0 || (size >= 0.1 && size < 1e16)) {
        int decimals = size == 0 ? 16 : size < 1 ? 17 : 16 - (int)log10(size);
        to =
            put_right(to, REAL_COLUMNS - 5, text, wki_real_to_digits(value, false, decimals, text));
        return put_right(to, 5, "", 0);
    }
    size_t length = wki_real_to_digits(value, true, 16, text);
    if (text[length - 4] == 'E') {
        memmove(text + length - 1, text + length - 2, 2);
        text[length++ - 2] = '0';
    }
    return put_right(to, REAL_COLUMNS, text, length);
}

typedef struct {
    const wk_flow_case *c;
    const double *values;
    size_t count; /* of averages */
    size_t first; /* the cell that values begin with */
} lines;

static size_t fill_history(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const lines *l = source;
    char *at = to;
    for (; *next < end && (size_t)(at - to) + LINE_BYTES <= room; ++*next) {
        double average = l->values[wki_min(*next, l->count - 1)];
        if (l->c->dialect == WKI_BRISTOL) {
            at = put_right(put_whole(at, 0, *next), 0, ":\t", 2);
            at = put_bristol(at, average, '\n');
        } else {
            at = put_anb(put_whole(at, WHOLE_COLUMNS, *next + 1), average);
            *at++ = '\n';
        }
    }
    return (size_t)(at - to);
}

wk_status wki_write_classic_history(const wk_flow_job *job)
{
    const wki_buffer *history = &job->records[WKI_HISTORY];
    bool anb = job->c->dialect == WKI_ANB;
    lines l = {job->c, history->data, .count = history->used / sizeof(double)};
    wk_output *output = NULL;
    wk_status st = wki_job_output(job, anb ? "anb_qxm.out" : "av_vels.dat", &output);
    if (st == WK_OK) {
        /* anb writes its last average once more when it has finished. */
        size_t count = l.count + (anb && l.count > 0 && l.count == job->report.last_step);
        wki_sink sink = wki_output_sink(output);
        st = wki_stream(&sink, &(wki_stream_items){count, 40, LINE_BYTES, fill_history, &l});
    }
    return wki_finish_output(output, st);
}

static size_t fill_state(const void *source, size_t *next, size_t end, char *to, size_t room)
{
    const lines *l = source;
    char *at = to;
    for (; *next < end && (size_t)(at - to) + LINE_BYTES <= room; ++*next) {
        const double *cell = l->values + *next * WKI_STATE_NUMBERS;
        size_t x = (l->first + *next) % l->c->grid[0], y = (l->first + *next) / l->c->grid[0];
        bool solid = cell[WKI_STATE_SOLID] != 0;
        double ux = cell[1] + 0.0, uy = cell[2] + 0.0;
        double pressure = (solid ? l->c->density : cell[0]) / 3;
        if (l->c->dialect == WKI_BRISTOL) {
            at = put_right(put_whole(at, 0, x), 1, "", 0);
            at = put_right(put_whole(at, 0, y), 1, "", 0);
            at = put_bristol(put_bristol(at, ux, ' '), uy, ' ');
            at = put_bristol(put_bristol(at, sqrt(ux * ux + uy * uy), ' '), pressure, ' ');
            at = put_whole(at, 0, solid);
        } else {
            at = put_whole(put_whole(at, WHOLE_COLUMNS, x + 1), WHOLE_COLUMNS, y + 1);
            at = put_anb(put_anb(put_anb(at, ux), uy), pressure);
            at = put_whole(at, WHOLE_COLUMNS, solid);
        }
        *at++ = '\n';
    }
    return (size_t)(at - to);
}

wk_status wki_write_classic_state(wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    wk_output *output = NULL;
    wk_status st =
        wki_job_output(job, c->dialect == WKI_ANB ? "anb.dat" : "final_state.dat", &output);
    if (st == WK_OK && c->dialect == WKI_ANB) {
        char header[LINE_BYTES];
        snprintf(header, sizeof header,
                 " VARIABLES = X, Y, VX, VY, PRESS, OBST\n ZONE I=%12zu , J=%12zu , F=POINT\n",
                 c->grid[0], c->grid[1]);
        wki_put_text(output, header);
    }
    wk_flow_box grid = wki_grid_box(c), slab;
    for (size_t done = 0; st == WK_OK && wki_slab_at(&grid, done, &slab);) {
        st = wki_read_field(job, WK_FLOW_STATE, &slab, &job->slab);
        lines l = {c, job->slab.data, .first = done};
        wki_sink sink = wki_output_sink(output);
        if (st == WK_OK)
            st = wki_stream(
                &sink, &(wki_stream_items){wki_box_cells(&slab), 115, LINE_BYTES, fill_state, &l});
        done += wki_box_cells(&slab);
    }
    return wki_finish_output(output, st);
}
