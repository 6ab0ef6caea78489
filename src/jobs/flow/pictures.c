/* Speed, vorticity and pressure in one plane, each above a labelled colour scale. */
#include "core/memory.h"
#include "formats/flow/canvas.h"
#include "jobs/flow/job.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SPEED, VORTICITY, PRESSURE };
enum { SHADES = 253, SOLID_COLOUR = 253, INK = 254, PAPER = 255, ANCHORS = 7 };

/* In pixels. A larger plane shows every so many cells, and a smaller one is enlarged. */
enum { MOST_SIDE = 2048, USUAL_SIDE = 960, LEAST_WIDTH = 600, MARGIN = 16, GAP = 10, BAR = 16 };

/* The share of cells at each end that may lie off the scale: a corner or an edge has values far
 * above the rest. They are found from so many of the cells. */
static const double OUTLIERS[WKI_PICTURES] = {0, 0.02, 0.002};
enum { RANGE_CELLS = 20011 };

/* One scale grows steadily lighter; the other has white for 0. Both are told apart without red and
 * green. */
static const uint8_t rising[ANCHORS][3] = {{24, 16, 68},   {52, 62, 138},  {36, 112, 158},
                                           {30, 156, 148}, {94, 194, 110}, {190, 220, 70},
                                           {254, 240, 130}};
static const uint8_t diverging[ANCHORS][3] = {{16, 52, 120},   {52, 120, 190},  {156, 198, 228},
                                              {248, 248, 246}, {244, 178, 144}, {208, 88, 70},
                                              {124, 12, 34}};

typedef struct {
    const wk_flow_job *job;
    int axes[2]; /* to the right, and up */
    int count[2];
    size_t stride;
    const double *state;
    double *values; /* NaN in a solid cell */
} plane;

/* ---- Values ---- */

static const double *fluid_at(const plane *p, int x, int y)
{
    if (x < 0 || y < 0 || x >= p->count[0] || y >= p->count[1])
        return NULL;
    const double *cell =
        p->state + ((size_t)y * (size_t)p->count[0] + (size_t)x) * WKI_STATE_NUMBERS;
    return cell[WKI_STATE_SOLID] == 0 ? cell : NULL;
}

/* Of the velocity across that way, along it; one-sided beside a solid. */
static double slope(const plane *p, int x, int y, int way)
{
    const double *here = fluid_at(p, x, y);
    const double *before = fluid_at(p, x - !way, y - way), *after = fluid_at(p, x + !way, y + way);
    int k = 1 + p->axes[!way];
    double apart = (before && after ? 2.0 : 1.0) * (double)p->stride;
    return ((after ? after : here)[k] - (before ? before : here)[k]) / apart;
}

static void compute(const plane *p, int quantity)
{
    const wk_flow_case *c = p->job->c;
#pragma omp parallel for num_threads(wki_team(p->job->ctx, p->job->slab.used))
    for (int y = 0; y < p->count[1]; y++)
        for (int x = 0; x < p->count[0]; x++) {
            const double *cell = fluid_at(p, x, y);
            double *value = p->values + (size_t)y * (size_t)p->count[0] + (size_t)x;
            if (!cell)
                *value = NAN;
            else if (quantity == SPEED)
                *value =
                    sqrt(cell[1] * cell[1] + cell[2] * cell[2] + cell[3] * cell[3]) * c->unit.speed;
            else if (quantity == VORTICITY)
                *value = (slope(p, x, y, 0) - slope(p, x, y, 1)) / c->unit.time;
            else
                *value = wki_case_pressure(c, cell[0]);
        }
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void choose_range(const plane *p, int quantity, double *chosen, double range[2])
{
    size_t cells = (size_t)p->count[0] * (size_t)p->count[1], count = 0;
    double most = 0;
    for (size_t i = 0; i < cells; i++)
        most = fmax(most, fabs(p->values[i]));
    for (size_t i = 0; quantity != SPEED && i < wki_min(cells, RANGE_CELLS); i++) {
        double value = p->values[cells > RANGE_CELLS ? wki_random(i) % cells : i];
        if (!isnan(value))
            chosen[count++] = quantity == VORTICITY ? fabs(value) : value;
    }
    qsort(chosen, count, sizeof *chosen, compare_reals);
    size_t spared = (size_t)(OUTLIERS[quantity] * (double)count);
    range[0] = count > 0 ? chosen[spared] : 0;
    range[1] = count > 0 ? chosen[count - 1 - spared] : most;
    if (quantity == VORTICITY) {
        range[1] = fmax(range[1], most / 100);
        range[0] = -range[1];
    }
    if (range[1] - range[0] <= 1e-12 * most || most < 1e-30) {
        double half = most < 1e-30 ? 1 : most / 100;
        range[0] -= quantity == SPEED ? 0 : half;
        range[1] += half;
    }
}

/* ---- Drawing ---- */

static void mix_palette(wki_canvas *canvas, const uint8_t anchors[ANCHORS][3])
{
    for (int shade = 0; shade < SHADES; shade++) {
        double at = (double)shade * (ANCHORS - 1) / (SHADES - 1);
        int below = (int)fmin(at, ANCHORS - 2);
        for (int k = 0; k < 3; k++)
            canvas->palette[shade][k] = (uint8_t)lround(
                anchors[below][k] + (at - below) * (anchors[below + 1][k] - anchors[below][k]));
    }
    memset(canvas->palette[SOLID_COLOUR], 96, 3);
    memset(canvas->palette[INK], 24, 3);
    memset(canvas->palette[PAPER], 255, 3);
}

/* At a place counted in cells, from the fluid cells around it; NaN in a solid one. */
static double blend(const plane *p, double x, double y)
{
    if (!fluid_at(p, (int)x, (int)y))
        return NAN;
    double sum = 0, total = 0;
    for (int corner = 0; corner < 4; corner++) {
        int i = (int)(x + 0.5) - corner % 2, j = (int)(y + 0.5) - corner / 2;
        double weight = (1 - fabs(i + 0.5 - x)) * (1 - fabs(j + 0.5 - y));
        if (fluid_at(p, i, j)) {
            sum += weight * p->values[(size_t)j * (size_t)p->count[0] + (size_t)i];
            total += weight;
        }
    }
    return sum / total;
}

static void draw_plane(const plane *p, int zoom, const double range[2], int top, wki_canvas *canvas)
{
    int width = p->count[0] * zoom, height = p->count[1] * zoom;
    int left = (canvas->width - width) / 2;
    wki_canvas_fill(canvas, left - 1, top - 1, width + 2, height + 2, INK);
#pragma omp parallel for num_threads(wki_team(p->job->ctx, (size_t)width *(size_t)height))
    for (int row = 0; row < height; row++) {
        uint8_t *pixels = canvas->pixels + (size_t)(top + row) * (size_t)canvas->width + left;
        for (int column = 0; column < width; column++) {
            double value = blend(p, (column + 0.5) / zoom, (height - row - 0.5) / zoom);
            double shade = (value - range[0]) / (range[1] - range[0]) * SHADES;
            pixels[column] = isnan(value) ? SOLID_COLOUR
                                          : (uint8_t)(shade < 0        ? 0
                                                      : shade < SHADES ? shade
                                                                       : SHADES - 1);
        }
    }
}

/* Ticks at multiples of 1, 2 or 5 times a power of ten. */
static void draw_scale(const double range[2], int top, wki_canvas *canvas)
{
    int width = canvas->width - 2 * MARGIN;
    wki_canvas_fill(canvas, MARGIN - 1, top - 1, width + 2, BAR + 2, INK);
    for (int x = 0; x < width; x++)
        wki_canvas_fill(canvas, MARGIN + x, top, 1, BAR, (uint8_t)(x * SHADES / width));
    double span = range[1] - range[0], power = pow(10, floor(log10(span / 7)));
    double lead = span / 7 / power;
    double step = power * (lead > 5 ? 10 : lead > 2 ? 5 : 2);
    double size = fmax(fabs(range[0]), fabs(range[1]));
    int digits = (int)fmin(fmax(ceil(log10(size / step)) + 1, 6), 17), taken = 0;
    for (int tick = 0; tick < 8; tick++) {
        double value = (ceil(range[0] / step) + tick) * step + 0.0;
        if (value > range[1])
            break;
        char label[32];
        int length = WKI_LETTER_WIDTH * snprintf(label, sizeof label, "%.*g", digits, value);
        int x = MARGIN + (int)lround((value - range[0]) / span * (width - 1));
        int left = (int)fmin(fmax(x - length / 2.0, 2), canvas->width - length - 2);
        wki_canvas_fill(canvas, x, top + BAR, 1, GAP / 2 + 1, INK);
        if (left > taken) {
            wki_canvas_label(canvas, left, top + BAR + GAP, label, INK);
            taken = left + length + WKI_LETTER_WIDTH;
        }
    }
}

static const char *const names[WKI_PICTURES] = {"speed", "vorticity", "pressure"};

static void make_title(const wk_flow_job *job, int quantity, char *title, size_t room)
{
    static const char *const units[WKI_PICTURES] = {"m/s", "1/s", "Pa"};
    const wk_flow_case *c = job->c;
    double step = (double)job->solver->step;
    int length =
        c->info.si ? snprintf(title, room, "%s [%s]  t = %.5g s", names[quantity], units[quantity],
                              step * c->unit.time)
                   : snprintf(title, room, "%s [lattice units]  step %.0f", names[quantity], step);
    if (c->info.dimensions == 3)
        snprintf(title + length, room - (size_t)length, "  %c = %.4g%s", 'x' + c->slice_axis,
                 wki_from_lattice(c, c->slice_axis, (double)c->slice_index + 0.5),
                 wki_unit(c, " m"));
}

static wk_status write_picture(const plane *p, int quantity, const double range[2],
                               wk_output *output)
{
    char title[128], description[128];
    make_title(p->job, quantity, title, sizeof title);
    snprintf(description, sizeof description, "colours from %.9g to %.9g", range[0], range[1]);
    int zoom =
        (int)fmax(floor(fmin(USUAL_SIDE / (double)p->count[0], 0.7 * USUAL_SIDE / p->count[1])), 1);
    int top = MARGIN + WKI_LETTER_HEIGHT + GAP / 2, scale_top = top + p->count[1] * zoom + MARGIN;
    size_t width = wki_max(wki_max((size_t)p->count[0] * (size_t)zoom, LEAST_WIDTH),
                           WKI_LETTER_WIDTH * strlen(title));
    wki_canvas canvas = {(int)width + 2 * MARGIN,
                         .height = scale_top + BAR + 2 * GAP + WKI_LETTER_HEIGHT};
    wk_status st = wki_alloc_array(p->job->ctx, (size_t)canvas.width, (size_t)canvas.height,
                                   (void **)&canvas.pixels);
    if (st != WK_OK)
        return st;
    memset(canvas.pixels, PAPER, (size_t)canvas.width * (size_t)canvas.height);
    mix_palette(&canvas, quantity == VORTICITY ? diverging : rising);
    wki_canvas_label(&canvas, MARGIN, MARGIN, title, INK);
    draw_plane(p, zoom, range, top, &canvas);
    draw_scale(range, scale_top, &canvas);
    st = wki_canvas_write(&canvas, title, description, output);
    free(canvas.pixels);
    return st;
}

static wk_status read_plane(wk_flow_job *job, plane *p)
{
    const wk_flow_case *c = job->c;
    wk_flow_box box = wki_domain_box(c);
    *p = (plane){job, .axes = {c->slice_axis == 0, c->slice_axis == 2 ? 1 : 2}};
    p->stride = wki_divide_up(wki_max(box.count[p->axes[0]], box.count[p->axes[1]]), MOST_SIDE);
    box.first[c->slice_axis] = c->slice_index;
    box.count[c->slice_axis] = 1;
    for (int way = 0; way < 2; way++) {
        int axis = p->axes[way];
        box.stride[axis] = p->stride;
        box.count[axis] = wki_divide_up(box.count[axis], p->stride);
        p->count[way] = (int)box.count[axis];
    }
    wk_status st = wki_read_field(job, WK_FLOW_STATE, &box, &job->slab);
    if (st == WK_OK)
        st = wki_buffer_fit(job->ctx, &job->second_slab,
                            (wki_box_cells(&box) + RANGE_CELLS) * sizeof(double));
    p->state = job->slab.data;
    p->values = job->second_slab.data;
    return st;
}

static wk_status write_pictures(wk_flow_job *job, const char *prefix, const char *suffix)
{
    plane p;
    wk_status st = read_plane(job, &p);
    for (int quantity = 0; st == WK_OK && quantity < WKI_PICTURES; quantity++) {
        double range[2] = {job->c->ranges[quantity][0], job->c->ranges[quantity][1]};
        compute(&p, quantity);
        if (range[0] == range[1])
            choose_range(&p, quantity, p.values + (size_t)p.count[0] * (size_t)p.count[1], range);
        char name[WKI_FILE_NAME_BYTES];
        snprintf(name, sizeof name, "%s%s%s.png", prefix, names[quantity], suffix);
        wk_output *output = NULL;
        st = wki_job_output(job, name, &output);
        if (st == WK_OK)
            st = write_picture(&p, quantity, range, output);
        st = wki_finish_output(output, st);
    }
    return st;
}

wk_status wki_write_pictures(wk_flow_job *job, const char *prefix, const char *suffix)
{
    if (!(job->formats & WK_FLOW_PNG))
        return WK_OK;
    /* Their labels have decimal points, whatever the caller's locale. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return wki_fail(job->ctx, WK_OUT_OF_MEMORY, "out of memory");
    locale_t callers = uselocale(plain);
    wk_status st = write_pictures(job, prefix, suffix);
    uselocale(callers);
    freelocale(plain);
    return st;
}
