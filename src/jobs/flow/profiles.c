/* Tables of the final flow: along lines, and on every wall. */
#include "jobs/flow/sample.h"

#include <math.h>
#include <stdio.h>

/* The stress's numbers are xx, yy, zz, xy, xz, yz. */
static const int stress_index[3][3] = {{0, 3, 4}, {3, 1, 5}, {4, 5, 2}};

static void put_headings(const wk_flow_case *c, wk_output *output, const char *stem,
                         const char *unit)
{
    for (int axis = 0; axis < c->info.dimensions; axis++) {
        char name[32];
        snprintf(name, sizeof name, "%s%c", stem, 'x' + axis);
        wki_put_heading(output, name, wki_unit(c, unit), ',');
    }
}

static void put_vector(const wk_flow_case *c, wk_output *output, const double vector[3])
{
    for (int axis = 0; axis < c->info.dimensions && axis < 3; axis++)
        wki_put_number(output, vector[axis], ',');
}

static void put_place(const wk_flow_case *c, wk_output *output, const double point[3])
{
    double place[3];
    for (int axis = 0; axis < 3; axis++)
        place[axis] = wki_from_lattice(c, axis, point[axis]);
    put_vector(c, output, place);
}

/* ---- Along lines ---- */

/* The root of half the sum of squares of the stress without its mean: on a wall, the wall shear. */
static double shear_of(const wk_flow_case *c, const double stress[WKI_STRESS_NUMBERS])
{
    int axes = c->info.dimensions == 3 ? 3 : 2;
    double mean = (stress[0] + stress[1] + (axes == 3 ? stress[2] : 0)) / axes, sum = 0;
    for (int i = 0; i < axes; i++)
        for (int j = 0; j < axes; j++)
            sum += pow(stress[stress_index[i][j]] - (i == j ? mean : 0), 2);
    return sqrt(sum / 2);
}

static wk_status write_line(wk_flow_job *job, const wki_case_line *line, wk_output *output)
{
    static const char *const stresses[] = {"stress_xy", "stress_xz", "stress_yz"};
    const wk_flow_case *c = job->c;
    int planes = c->info.dimensions == 3 ? 3 : 1;
    wki_put_heading(output, "distance", wki_unit(c, "m"), ',');
    put_headings(c, output, "", "m");
    put_headings(c, output, "u", "m/s");
    wki_put_heading(output, "speed", wki_unit(c, "m/s"), ',');
    wki_put_heading(output, "pressure", wki_unit(c, "Pa"), ',');
    wki_put_heading(output, "shear_stress", wki_unit(c, "Pa"), ',');
    for (int i = 0; i < planes; i++)
        wki_put_heading(output, stresses[i], wki_unit(c, "Pa"), ',');
    wki_put_text(output, "solid\n");
    for (uint64_t i = 0; i < line->points; i++) {
        double point[3], along[3];
        for (int axis = 0; axis < 3; axis++) {
            along[axis] =
                (line->to[axis] - line->from[axis]) * (double)i / (double)(line->points - 1);
            point[axis] = line->from[axis] + along[axis];
        }
        wki_flow_sample sample;
        wk_status st = wki_sample_at(job, point, true, &sample);
        if (st != WK_OK)
            return st;
        wki_put_number(output, wki_vector_length(along) * c->unit.length, ',');
        put_place(c, output, point);
        put_vector(c, output, sample.velocity);
        wki_put_number(output, wki_vector_length(sample.velocity), ',');
        wki_put_number(output, sample.pressure, ',');
        wki_put_number(output, shear_of(c, sample.stress), ',');
        for (int k = 0; k < planes; k++)
            wki_put_number(output, sample.stress[3 + k], ',');
        wki_put_number(output, sample.solid, '\n');
    }
    return WK_OK;
}

wk_status wki_write_profiles(wk_flow_job *job)
{
    wk_status st = WK_OK;
    for (size_t i = 0; st == WK_OK && i < job->c->profile_count; i++) {
        char name[WKI_FILE_NAME_BYTES];
        snprintf(name, sizeof name, "profile_%s.csv", job->c->profiles[i].name);
        wk_output *output = NULL;
        st = wki_job_output(job, name, &output);
        if (st == WK_OK)
            st = write_line(job, &job->c->profiles[i], output);
        st = wki_finish_output(output, st);
    }
    return st;
}

/* ---- On the walls ---- */

/* The grid goes by in tiles of so many cells a side, by its dimensions. */
enum { FLAT_TILE = 256, TILE = 48, BISECTIONS = 20 };

/* Where the link from a fluid cell's centre towards a solid one's meets the obstacle. */
static double crossing(const wki_case_obstacle *o, const double centre[3], int face)
{
    double outside = 0, inside = 1;
    for (int i = 0; o->shape && !o->staircase && i < BISECTIONS; i++) {
        double middle = (outside + inside) / 2, point[3] = {centre[0], centre[1], centre[2]};
        point[face / 2] += face % 2 ? middle : -middle;
        *(wki_obstacle_holds(o, point) ? &inside : &outside) = middle;
    }
    return round((outside + inside) / 2 * 1e4) / 1e4;
}

/* Away from the directions in which a small step leads into the shape. They are spread evenly
 * round a circle, or over a sphere along Fibonacci's spiral. */
static void find_normal(const wki_case_obstacle *o, bool flat, const double point[3],
                        double normal[3])
{
    int count = flat ? 96 : 400;
    double angle = flat ? 2 * M_PI / count : M_PI * (3 - sqrt(5));
    double sine = sin(angle), cosine = cos(angle), sum[3] = {0};
    double x = cos(angle / 2), y = sin(angle / 2);
    for (int i = 0; i < count; i++) {
        double z = flat ? 0 : (2.0 * i + 1) / count - 1, ring = sqrt(1 - z * z);
        double step[3] = {x * ring / 2, y * ring / 2, z / 2};
        bool inside = wki_obstacle_holds(
            o, (double[]){point[0] + step[0], point[1] + step[1], point[2] + step[2]});
        for (int axis = 0; axis < 3; axis++)
            sum[axis] += inside ? -step[axis] : step[axis];
        double turned = cosine * x - sine * y;
        y = sine * x + cosine * y;
        x = turned;
    }
    /* A plane gives a quarter of the count or more. Less is no one surface, as on a thin edge. */
    double length = wki_vector_length(sum);
    for (int axis = 0; length > count / 10.0 && axis < 3; axis++)
        normal[axis] = sum[axis] / length;
}

/* One row, for the link from a fluid cell towards that face, which ends in a solid cell. */
static void put_link(const wki_window *window, const int64_t cell[3], int face, wk_output *output)
{
    const wk_flow_case *c = window->job->c;
    int axis = face / 2;
    double sign = face % 2 ? 1 : -1, point[3], beyond[3];
    for (int a = 0; a < 3; a++)
        point[a] = beyond[a] = (double)cell[a] + 0.5;
    beyond[axis] += sign;
    double depth = beyond[axis] - (double)c->info.origin[axis];
    bool on_face = depth < 0 || depth > (double)c->info.cells[axis];
    const wki_case_obstacle *o = on_face ? NULL : wki_obstacle_at(c, beyond);
    if (on_face ? c->faces[face].kind != WKI_WALL : !o)
        return;
    point[axis] += sign * (o ? crossing(o, point, face) : 0.5);
    wki_flow_sample sample = wki_sample_near(window, cell, point);
    double *normal = sample.normal, shear[3] = {0}, pull = 0;
    for (int a = 0; on_face && a < 3; a++)
        normal[a] = a == axis ? -sign : 0;
    if (o && o->shape && !o->staircase)
        find_normal(o, c->info.dimensions == 2, point, normal);
    for (int k = 0; k < 9; k++) {
        shear[k / 3] += sample.stress[stress_index[k / 3][k % 3]] * normal[k % 3];
        pull += sample.stress[stress_index[k / 3][k % 3]] * normal[k % 3] * normal[k / 3];
    }
    for (int a = 0; a < 3; a++)
        shear[a] -= pull * normal[a];
    wki_put_heading(output, o ? o->name : wki_face_names[face], "", ',');
    put_place(c, output, point);
    put_vector(c, output, normal);
    put_vector(c, output, shear);
    wki_put_number(output, wki_vector_length(shear), ',');
    wki_put_number(output, sample.pressure, '\n');
}

static void put_cell(const wki_window *window, const int64_t cell[3], wk_output *output)
{
    const double *solid = window->state + WKI_STATE_SOLID;
    if (solid[wki_index_in(&window->box, cell) * WKI_STATE_NUMBERS] != 0)
        return;
    for (int face = 0; face < WKI_FACES; face++) {
        int64_t beyond[3] = {cell[0], cell[1], cell[2]};
        beyond[face / 2] += face % 2 ? 1 : -1;
        int64_t index = wki_index_in(&window->box, beyond);
        if (index >= 0 && solid[index * WKI_STATE_NUMBERS] != 0)
            put_link(window, cell, face, output);
    }
}

static bool may_touch_wall(const wk_flow_case *c, const wk_flow_box *box)
{
    bool touches = false;
    for (int axis = 0; axis < 3; axis++)
        touches |= (box->first[axis] == 0 && c->faces[2 * axis].kind == WKI_WALL) ||
                   ((size_t)box->first[axis] + box->count[axis] == c->grid[axis] &&
                    c->faces[2 * axis + 1].kind == WKI_WALL);
    for (size_t i = 0; !touches && i < c->obstacle_count; i++) {
        touches = true;
        for (int axis = 0; axis < 3 && !c->obstacles[i].inverted; axis++)
            touches &=
                c->obstacles[i].high[axis] >= (double)box->first[axis] &&
                c->obstacles[i].low[axis] <= (double)box->first[axis] + (double)box->count[axis];
    }
    return touches;
}

static wk_status put_tile(wk_flow_job *job, const wk_flow_box *tile, wk_output *output)
{
    wk_flow_box wide = wki_widen(job->c, tile, WKI_SAMPLE_REACH);
    if (!may_touch_wall(job->c, &wide))
        return WK_OK;
    wki_window window;
    wk_status st = wki_read_window(job, &wide, true, &window);
    for (size_t z = 0; st == WK_OK && z < tile->count[2]; z++)
        for (size_t y = 0; y < tile->count[1]; y++)
            for (size_t x = 0; x < tile->count[0]; x++)
                put_cell(&window,
                         (int64_t[]){tile->first[0] + (int64_t)x, tile->first[1] + (int64_t)y,
                                     tile->first[2] + (int64_t)z},
                         output);
    return st;
}

wk_status wki_write_wall_shear(wk_flow_job *job)
{
    const wk_flow_case *c = job->c;
    wk_output *output = NULL;
    wk_status st = wki_job_output(job, "wall_shear.csv", &output);
    if (st != WK_OK)
        return st;
    wki_put_text(output, "surface,");
    put_headings(c, output, "", "m");
    put_headings(c, output, "normal_", "");
    put_headings(c, output, "shear_", "Pa");
    wki_put_heading(output, "shear_stress", wki_unit(c, "Pa"), ',');
    wki_put_heading(output, "pressure", wki_unit(c, "Pa"), '\n');
    size_t side = c->info.dimensions == 2 ? FLAT_TILE : TILE;
    size_t tiles[3];
    for (int axis = 0; axis < 3; axis++)
        tiles[axis] = wki_divide_up(c->info.cells[axis], side);
    for (size_t number = 0; st == WK_OK && number < tiles[0] * tiles[1] * tiles[2]; number++) {
        wk_flow_box tile = wki_domain_box(c);
        for (size_t axis = 0, rest = number; axis < 3; rest /= tiles[axis++]) {
            size_t before = rest % tiles[axis] * side;
            tile.first[axis] += (int64_t)before;
            tile.count[axis] = wki_min(side, tile.count[axis] - before);
        }
        st = put_tile(job, &tile, output);
    }
    return wki_finish_output(output, st);
}
